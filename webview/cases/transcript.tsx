import { markedSpans } from "../../src/core/browse/marked-spans.js";
import type { ShownRow } from "../../src/core/browse/shown-row.js";
import { stepsOf, timelineOf } from "../../src/core/timeline.js";
import { formatScore, plural } from "../../src/core/wording.js";
import type { Source } from "../../src/report/viewer-messages.js";
import { Block, Folded } from "../parts/layout.js";
import { StatusWord } from "../parts/states.js";
import { Reply, Text } from "../text/text.js";
import { Attachments } from "./attachments.js";
import { FieldDiff } from "./field-diff.js";
import { Entry, Timeline } from "./timeline.js";
import { Reason } from "./votes.js";

/** What was sent, and what was expected back. */
export function Question({ row, source }: { row: ShownRow; source: Source }) {
  return (
    <>
      {row.system && (
        <Folded label="System prompt">
          <Text text={row.system} />
        </Folded>
      )}
      {!!row.history?.length && (
        <Timeline
          label="Earlier turns"
          entries={timelineOf(row.history)}
          folded={row.history.length > 2 || JSON.stringify(row.history).length > 500}
        />
      )}
      {row.attachments && (
        <Block label={row.attachments.length > 1 ? "Attachments" : "Attachment"}>
          <Attachments records={row.attachments} source={source} />
        </Block>
      )}
      <Block label="Prompt">
        <Text text={row.question} brief="prompt" />
      </Block>
      {row.expected_answer !== null && (
        <Block label="Expected">
          <Text text={row.expected_answer} brief />
        </Block>
      )}
    </>
  );
}

/** All that came back, in the order that it happened. */
export function Response({ row, parted }: { row: ShownRow; parted?: number[] }) {
  const { context = [], thinking, steps, tool_calls } = row;
  const entries = steps?.length || tool_calls?.length ? stepsOf(row) : [];
  return (
    <>
      {context.length > 0 && (
        <Folded label={`Context: ${plural(context.length, "document")}`}>
          {context.map(({ id, text }) => (
            <Text text={id === undefined ? text : `[${id}] ${text}`} />
          ))}
        </Folded>
      )}
      {thinking && <Entry entry={{ kind: "thinking", text: thinking, turn: 1 }} />}
      {entries.length > 0 && (
        <Timeline key={row.repeat} label="Conversation" entries={entries} row={row} parted={parted} />
      )}
      {(row.model_answer ? entries.length === 0 : !row.error) && <RowReply row={row} />}
    </>
  );
}

export function RowReply({ row }: { row: Pick<ShownRow, "model_answer" | "scores"> }) {
  const { model_answer: text, scores } = row;
  // A conversation of one turn has no other messages.
  const marks = markedSpans(text, scores, { turn: 1, endsTurn: true, isLast: true });
  return <Reply text={text} marks={marks} head={<span class="label">Reply</span>} />;
}

export function Scores({ row, only }: { row: ShownRow; only?: string }) {
  // A check that never ran is stored as 0 for the averages' sake, but it did not find the reply wrong.
  const ran = !row.error || row.error.scorer !== undefined;
  const scores = Object.entries(row.scores).filter(([name]) => ran && (only ?? name) === name);
  if (scores.length === 0) return null;
  // The timeline marks each turn, and a long conversation's bare passes would push it out of sight.
  const told = scores.filter(([, { turn, passed, reason }]) => only || turn === undefined || !passed || reason);
  const untold = scores.length - told.length;
  return (
    <Block label={only ? "The judge's verdict" : "Scores"}>
      <ul class="scores">
        {told.map(([name, { passed, value, reason, dimensions, weight, judged, panel }]) => (
          <li key={name}>
            <div class="outcome">
              <StatusWord status={row.error?.scorer === name ? "error" : passed ? "passed" : "failed"} />
              <code>{name}</code>
              {value !== Number(passed) && <span>{formatScore(value, 1)}</span>}
              {judged && !only && <span class="mark">Judged</span>}
              {weight !== undefined && <span class="mark">{weight === 0 ? "Recorded only" : `Weight ${weight}`}</span>}
            </div>
            {!row.scores[name]?.differences?.some(({ given }) => given !== undefined) && (
              <Reason entry={{ value, passed, reason, panel }} />
            )}
            <FieldDiff row={row} scorer={name} />
            {dimensions && (
              <div class="outcome">
                {Object.entries(dimensions).map(([dimension, part]) => (
                  <span key={dimension} class="mark">{`${dimension} ${formatScore(part)}`}</span>
                ))}
              </div>
            )}
          </li>
        ))}
        {untold > 0 && (
          <li class="outcome">
            <StatusWord status="passed" />
            {plural(untold, "check")} on turns
          </li>
        )}
      </ul>
    </Block>
  );
}
