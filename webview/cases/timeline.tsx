import { type MarkedSpan, markedSpans } from "../../src/core/browse/marked-spans.js";
import type { ShownRow } from "../../src/core/browse/shown-row.js";
import { groupBy } from "../../src/core/group-by.js";
import { asText } from "../../src/core/loose-json.js";
import type { Parting, TimelineEntry } from "../../src/core/timeline.js";
import { sumKnown, type Usage } from "../../src/core/transcript.js";
import { clip, formatCount, plural } from "../../src/core/wording.js";
import { Icon } from "../parts/controls.js";
import { formatSpent } from "../parts/figures.js";
import { Block, Folded } from "../parts/layout.js";
import { StatusWord } from "../parts/states.js";
import { indentJson } from "../text/lay-out.js";
import { Reply, Text } from "../text/text.js";

interface TimelineProps {
  label: string;
  entries: TimelineEntry[];
  /** Marks each turn that has checks of its own. */
  row?: Pick<ShownRow, "question" | "scores" | "error">;
  /** The places in `entries` at which another run went another way. */
  parted?: number[];
  folded?: boolean;
}

/** Several turns fold one by one. Where some need a look, only those start open. */
export function Timeline({ label, entries, row, parted = [], folded }: TimelineProps) {
  const turns = groupBy(entries, ({ turn }) => String(turn));
  const marked = new Set(parted.map((at) => entries[at]));
  const checksOf = ([first]: TimelineEntry[]) =>
    // A check that never ran is stored as failed, but found nothing wrong.
    Object.entries(row?.scores ?? {}).filter(
      ([, { turn, passed, reason }]) => turn === first?.turn && (passed || reason),
    );
  const failuresOf = (turn: TimelineEntry[]) =>
    checksOf(turn).filter(([, { passed, weight }]) => !passed && weight !== 0);
  const stopped = (turn: TimelineEntry[]) => row?.error !== undefined && !row.error.scorer && turn === turns.at(-1);
  const needsLook = (turn: TimelineEntry[]) =>
    failuresOf(turn).length > 0 || stopped(turn) || turn.some((entry) => marked.has(entry));
  const replies = turns.map((turn) => turn.findLast(({ kind }) => kind === "assistant"));
  const marksOf = (entry: TimelineEntry) => {
    const said = { turn: entry.turn, endsTurn: replies.includes(entry), isLast: replies.at(-1) === entry };
    return row && entry.kind === "assistant"
      ? markedSpans(entry.text, row.scores, { ...said, ofSeveralTurns: turns.length > 1 })
      : [];
  };
  const allOpen = !turns.some(needsLook);
  return (
    <Folded label={[label, countsOf(entries)].filter(Boolean).join(": ")} open={!folded}>
      {turns.length === 1 ? (
        <Steps entries={entries} marked={marked} marksOf={marksOf} />
      ) : (
        turns.map((turn) => {
          const failures = failuresOf(turn);
          const broke = stopped(turn) || failures.some(([name]) => name === row?.error?.scorer);
          const status = broke ? "error" : failures.length > 0 ? "failed" : checksOf(turn).length > 0 && "passed";
          const opening = turn.find((entry) => entry.kind === "user");
          return (
            <details class={`turn turn-${status || "unchecked"}`} open={allOpen || needsLook(turn)}>
              <summary>
                <Icon name="chevronRight" />
                <strong>Turn {turn[0]?.turn}</strong>
                {status && <StatusWord status={status} />}
                <span class="preview">
                  {clip((opening?.kind === "user" ? opening.text : row?.question) ?? "", 160)}
                </span>
                <span class="note spent">{spentIn(turn)}</span>
              </summary>
              {failures.map(([name, { reason }]) => (
                <p class="text">
                  <code>{name}</code> {reason}
                </p>
              ))}
              <Steps entries={turn} marked={marked} marksOf={marksOf} />
            </details>
          );
        })
      )}
    </Folded>
  );
}

/** The steps at which two runs of a case part, side by side. */
export function Partings({ partings, columns }: { partings: Parting[]; columns: string[] }) {
  return partings.map(({ what, sides }, at) => {
    const turn = Math.max(...sides.map((side) => side?.entry.turn ?? 1));
    const where = turn > 1 ? `, in turn ${turn}` : "";
    return (
      <Block label={`${at === 0 ? "Where the runs part" : "Later"}${where}: ${PARTED_BY[what]}`}>
        <div class="answers parting">
          {sides.map((side, column) => (
            <div>
              <div class="note">{columns[column]}</div>
              {side ? <Entry entry={{ ...side.entry, usage: undefined }} /> : <span class="muted">Had ended</span>}
            </div>
          ))}
        </div>
      </Block>
    );
  });
}

const PARTED_BY = { words: "other words", result: "another result", action: "another action" };

function countsOf(entries: TimelineEntry[]): string {
  const calls = entries.filter((entry) => entry.kind === "tool" && entry.call).length;
  const said = entries.filter(({ kind }) => kind === "user" || kind === "assistant").length;
  return [said > 0 && plural(said, "message"), calls > 0 && plural(calls, "tool call")].filter(Boolean).join(", ");
}

/** The sum over a turn's calls, without those of a simulated user. With a part unknown, it is unknown. */
function spentIn(turn: TimelineEntry[]): string {
  const usages = turn.flatMap(({ kind, usage }) => (kind !== "user" && usage) || []);
  const sum = (field: "latency_ms" | "cost_usd") =>
    usages.length > 0 ? sumKnown(usages.map((usage) => usage[field])) : null;
  return formatSpent({ latency_ms: sum("latency_ms"), cost_usd: sum("cost_usd") });
}

interface StepsProps {
  entries: TimelineEntry[];
  marked: Set<TimelineEntry | undefined>;
  marksOf(entry: TimelineEntry): MarkedSpan[];
}

function Steps({ entries, marked, marksOf }: StepsProps) {
  return (
    <ol class="timeline">
      {entries.map((entry) => (
        <li class={`by-${entry.kind}`}>
          <Entry entry={entry} parted={marked.has(entry)} marks={marksOf(entry)} />
        </li>
      ))}
    </ol>
  );
}

export function Entry({ entry, parted, marks }: { entry: TimelineEntry; parted?: boolean; marks?: MarkedSpan[] }) {
  const call = entry.kind === "tool" ? entry.call : undefined;
  const head = (
    <span class="outcome step-head">
      <span class="label">{call ? "Tool call" : SPEAKERS[entry.kind]}</span>
      {call && <code>{call.name}</code>}
      {parted && <span class="mark caution">Differs</span>}
      {entry.usage && <span class="note spent">{describeUsage(entry.usage)}</span>}
    </span>
  );
  if (entry.kind === "system" || entry.kind === "thinking") {
    return (
      <Folded label={SPEAKERS[entry.kind]}>
        <Text text={entry.text} />
      </Folded>
    );
  }
  if (entry.kind === "assistant") return <Reply text={entry.text} marks={marks} head={head} />;
  if (entry.kind !== "tool") {
    return (
      <div class="block">
        {head}
        <Text text={entry.text} brief="prompt" />
      </div>
    );
  }
  const given = asText(call?.arguments ?? "");
  return (
    <>
      {head}
      {given !== "" && given !== "{}" && <ToolData label="Arguments" text={given} />}
      {entry.result !== undefined && <ToolData label="Result" text={entry.result} />}
    </>
  );
}

const SPEAKERS = { system: "System prompt", user: "User", assistant: "Assistant", thinking: "Thinking", tool: "Tool" };

function describeUsage({ model, tokens, reused, ...spent }: Usage): string {
  const counted = tokens && `${formatCount(tokens.input)} in, ${formatCount(tokens.output)} out`;
  return [model, counted, formatSpent(spent), reused && "stored"].filter(Boolean).join(" · ");
}

/** A short text as it is; a long one folded to its first line. */
function ToolData({ label, text }: { label: string; text: string }) {
  if (text.length <= 160 && !text.includes("\n")) {
    return (
      <div class="tool-data">
        <span class="note">{label}</span>
        {text ? <span class="code text">{text}</span> : <span class="note">Empty</span>}
      </div>
    );
  }
  return (
    <details class="block">
      <summary class="tool-data">
        <span class="note">
          {label}
          <Icon name="chevronRight" />
        </span>
        <span class="code preview">{clip(text, 160)}</span>
      </summary>
      <div class="code">
        <Text text={indentJson(text)} />
      </div>
    </details>
  );
}
