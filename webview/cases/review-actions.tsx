import { useRef } from "preact/hooks";
import type { Params } from "../../src/report/viewer-messages.js";
import { useHost } from "../hosts/host.js";
import { Button, isPlainPress, useKeys } from "../parts/controls.js";

export interface ReviewProps extends Omit<Params<"reviewReply">, "accept"> {
  /** Of a case's replies, the keys are for this one, unless the focus is in another. */
  isMain: boolean;
}

/** Makes a reply the reference of its case, or turns what is wrong with it into a rubric. */
export function ReviewActions({ isMain, ...reply }: ReviewProps) {
  const { editor } = useHost();
  const root = useRef<HTMLDivElement>(null);
  const busy = useRef(false);
  const review = (accept: boolean) => async () => {
    if (busy.current) return;
    busy.current = true;
    await editor?.act("reviewReply", { ...reply, accept });
    busy.current = false;
  };
  useKeys((event) => {
    const target = event.target as HTMLElement;
    const accept = { a: true, r: false }[event.key.toLowerCase()];
    if (accept === undefined || !isPlainPress(event)) return;
    const isMine = target.closest(".answer")?.contains(root.current) ?? isMain;
    if (isMine && !target.closest("input, select, textarea")) void review(accept)();
  });
  const unavailable = !editor?.trusted && "Trust this workspace to review replies.";
  const [a, r] = isMain ? ["A", "R"] : [];
  return (
    <div class="outcome" ref={root}>
      <Button
        label="Accept as Reference"
        icon="thumbsup"
        shortcut={a}
        unavailable={unavailable}
        onClick={review(true)}
      />
      <Button label="Reject…" icon="thumbsdown" shortcut={r} unavailable={unavailable} onClick={review(false)} />
    </div>
  );
}
