import type { ComponentChildren } from "preact";
import type { ShownStatus } from "../../src/core/browse/causes.js";
import type { Summary } from "../../src/core/summary.js";
import type { Asked } from "../hosts/host.js";
import { Button, Icon, type IconName } from "./controls.js";

/** Draws an answer once it is there, and until then says that it is loading or why it failed. */
export function Await<Value>({ asked, children }: { asked: Asked<Value>; children(value: Value): ComponentChildren }) {
  if (asked.error !== undefined) {
    return (
      <Empty icon="error" title="These results cannot be shown" alert>
        <p>{asked.error}</p>
        <Button label="Try Again" onClick={asked.retry} />
      </Empty>
    );
  }
  return <>{asked.value === undefined ? <Loading /> : children(asked.value)}</>;
}

export function Loading() {
  return (
    <div class="empty loading" role="status">
      <Icon name="loading" />
      <p>Reading results…</p>
    </div>
  );
}

export function Empty(props: { icon: IconName; title: string; alert?: boolean; children?: ComponentChildren }) {
  return (
    <div class="empty" role={props.alert ? "alert" : undefined}>
      <Icon name={props.icon} />
      <h2>{props.title}</h2>
      {props.children}
    </div>
  );
}

export function Notice({ kind, children }: { kind: "info" | "warning" | "error"; children: ComponentChildren }) {
  return (
    <div class={`notice ${kind}`} role={kind === "error" ? "alert" : "note"}>
      <Icon name={kind} />
      <div>{children}</div>
    </div>
  );
}

export function Notices({ kind = "info", texts }: { kind?: "info" | "warning"; texts: string[] }) {
  return texts.map((text) => <Notice kind={kind}>{text}</Notice>);
}

/** A status is told by shape, colour and word, so that no reader depends on one of them. */
export function StatusWord({ status, word }: { status: ShownStatus; word?: string }) {
  return (
    <span class={`status ${status}`}>
      <Icon name={LOOKS[status].icon} />
      {word ?? LOOKS[status].word}
    </span>
  );
}

const LOOKS = {
  passed: { icon: "passFilled", word: "Passed" },
  failed: { icon: "error", word: "Failed" },
  error: { icon: "warning", word: "Error" },
  waiting: { icon: "eye", word: "Waiting for review" },
} as const;

export function Marks(props: {
  passes: number;
  attempts: number;
  truncated?: boolean;
  reused?: boolean;
  rechecked?: string;
}) {
  const { passes, attempts, truncated, reused, rechecked } = props;
  const flaky = passes > 0 && passes < attempts;
  return (
    <>
      {attempts > 1 && (
        <span class={flaky ? "mark caution" : "mark"}>
          {flaky && "Flaky: "}
          {passes} of {attempts} passed
        </span>
      )}
      {rechecked && (
        <span
          class={`mark ${rechecked.startsWith("Broken") ? "failed" : "caution"}`}
          title="It did worse than in the baseline, and was asked again. Only the first result counts in the figures."
        >
          {rechecked}
        </span>
      )}
      {truncated && (
        <span class="mark caution" title="The token cap cut this reply short.">
          Truncated
        </span>
      )}
      {reused && (
        <span class="mark" title="This reply was stored by an earlier run. The model was not asked again.">
          Reused
        </span>
      )}
    </>
  );
}

export function PassBar({ summary }: { summary: Pick<Summary, "passed" | "failed" | "errors" | "waiting"> }) {
  const { passed, failed, errors, waiting = 0 } = summary;
  const parts = { passed, failed, error: errors - waiting, waiting };
  return (
    <span class="outcome-bar" aria-hidden="true">
      {Object.entries(parts).map(([kind, count]) => count > 0 && <i class={kind} style={{ flexGrow: count }} />)}
    </span>
  );
}
