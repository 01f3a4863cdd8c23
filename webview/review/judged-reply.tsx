import type { ComponentChildren } from "preact";
import { titleOf } from "../../src/core/case-title.js";
import type { Review, Source } from "../../src/report/viewer-messages.js";
import { Attachments } from "../cases/attachments.js";
import { Question, Response, RowReply, Scores } from "../cases/transcript.js";
import { Block, Folded } from "../parts/layout.js";
import { Text } from "../text/text.js";

/** What a label is decided by, on one screen. All else that was sent or came back is folded under it. */
export function JudgedReply({ item, source }: { item: NonNullable<Review["item"]>; source: Source }) {
  const { row, scorer, rubric, model, agreed } = item;
  const { question, expected_answer, attachments, system, history, context, thinking } = row;
  // The row's prompt and reply are those of other turns, so the conversation stands in for them.
  const turn = row.scores[scorer]?.turn;
  const sent = system || history?.length;
  const parts = {
    "tool calls": row.tool_calls?.length,
    "other messages": row.steps?.length,
    documents: context?.length,
    thinking,
  };
  const came = Object.entries(parts).flatMap(([name, has]) => (has ? name : []));
  return (
    <article class="judged">
      <div class="outcome">
        <h2>{titleOf(row)}</h2>
        <span class="muted">{model}</span>
        {turn !== undefined && <span class="mark">Turn {turn}</span>}
        {agreed !== undefined && <span class="mark">{agreed ? "You agreed" : "You disagreed"}</span>}
      </div>
      {turn === undefined && (
        <div class="stack">
          <Block label="Prompt">
            <Text text={question} brief="prompt" />
          </Block>
          {expected_answer !== null && <FittedText label="Expected" text={expected_answer} />}
          <Fitted label="Reply" kind="reply">
            <RowReply row={row} />
          </Fitted>
        </div>
      )}
      <div class="stack">
        <Scores row={row} only={scorer} />
        {rubric && scorer !== "expected" && <FittedText label="Rubric" text={rubric} />}
      </div>
      <div class="stack judged-rest">
        {attachments && <Attachments records={attachments} source={source} />}
        {!!sent && (
          <Folded label="All that was sent">
            <Question row={{ ...row, attachments: undefined, expected_answer: null }} source={source} />
          </Folded>
        )}
        {came.length > 0 && (
          <Folded label={`All that came back: ${came.join(", ")}`} open={!!row.steps?.length}>
            <Response row={row} />
          </Folded>
        )}
      </div>
    </article>
  );
}

/** Scrolls by itself, so that it cannot push the others off the screen. */
function Fitted({ label, kind = "", children }: { label: string; kind?: string; children: ComponentChildren }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a region that scrolls must take the focus.
    <section class={`fitted ${kind}`} aria-label={label} tabIndex={0}>
      {children}
    </section>
  );
}

function FittedText({ label, text }: { label: string; text: string }) {
  return (
    <Block label={label}>
      <Fitted label={label}>
        <Text text={text} brief />
      </Fitted>
    </Block>
  );
}
