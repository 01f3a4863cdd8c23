import { diffWordsWithSpace } from "diff";
import { useMemo, useState } from "preact/hooks";
import { type CaseLine, worstOf } from "../../src/core/browse/case-table.js";
import { isWaiting, shownStatus } from "../../src/core/browse/causes.js";
import { paidAside } from "../../src/core/browse/conversations.js";
import type { ShownRow } from "../../src/core/browse/shown-row.js";
import { titleOf } from "../../src/core/case-title.js";
import { describeRecheck } from "../../src/core/gate/gate-wording.js";
import { partingsOf, stepsOf } from "../../src/core/timeline.js";
import { ENDINGS } from "../../src/core/turns.js";
import { formatCount, formatReplyCost, formatScore, plural } from "../../src/core/wording.js";
import type { Source } from "../../src/report/viewer-messages.js";
import { JudgeWords } from "../compare/judge-words.js";
import { useAnswer, useHost } from "../hosts/host.js";
import { Button, Icon, Select } from "../parts/controls.js";
import { formatSpent } from "../parts/figures.js";
import { Block, Facts } from "../parts/layout.js";
import { Await, Empty, Marks, Notice, StatusWord } from "../parts/states.js";
import { ReviewActions, type ReviewProps } from "./review-actions.js";
import { Partings } from "./timeline.js";
import { Question, Response, RowReply, Scores } from "./transcript.js";

interface DetailProps {
  source: Source;
  caseKey: string;
  columns: string[];
  onClose(): void;
}

export function CaseDetail({ source, caseKey: key, columns, onClose }: DetailProps) {
  const { editor } = useHost();
  const asked = useAnswer("detail", { source, key }, "rows");
  const line = asked.value;
  const first = line?.cells.flat()[0];
  const act = (method: "goToCase" | "runAgain") => () => line && editor?.act(method, { source, key: line.key });
  const untrusted = !editor?.trusted && "Trust this workspace to run cases.";
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a region that scrolls must take the focus.
    <section class="detail" aria-label="Case" tabIndex={0} key={line?.key}>
      <header class="detail-head row ruled">
        <h2>{first ? titleOf(first) : "Case"}</h2>
        <span class="field">
          {editor && line?.suite.kind === "file" && (
            <Button label="Go to Case" icon="goToFile" onClick={act("goToCase")} />
          )}
          {editor && line && (
            <Button label="Run Again" icon="refresh" unavailable={untrusted} onClick={act("runAgain")} />
          )}
        </span>
        <Button label="Close" icon="close" look="icon" onClick={onClose} />
      </header>
      <Await asked={asked}>
        {(found) =>
          found ? (
            <CaseBody line={found} columns={columns} source={source} />
          ) : (
            <Empty icon="beaker" title="This case has no result here" />
          )
        }
      </Await>
    </section>
  );
}

/** With more models than this, each reply is folded under its verdict. */
const MOST_OPEN = 4;

function CaseBody({ line, columns, source }: { line: CaseLine; columns: string[]; source: Source }) {
  const rows = line.cells.map(worstOf);
  // A comparison is of two stored runs, and a reference belongs to the test file as it is now.
  const reviewable = useHost().editor && line.suite.kind === "file" && source.kind !== "compare";
  const isCrowded = rows.filter(Boolean).length > MOST_OPEN;
  const passes = (column: number) => rows[column]?.status === "passed";
  const failing = isCrowded ? rows.findIndex((row, column) => row && !passes(column)) : -1;
  const main = failing >= 0 ? failing : rows.findIndex(Boolean);
  const asked = rows.filter((row) => row !== undefined);
  const [first] = asked as [ShownRow];
  const wording = (row: ShownRow) =>
    JSON.stringify([row.system, row.history, row.attachments, row.question, row.expected_answer]);
  const sameQuestion = asked.every((row) => wording(row) === wording(first));
  const labels = [first.subject, ...(first.tags ?? []), first.must_pass && "Must pass"].filter(Boolean);
  const [before, after] = source.kind === "compare" ? rows : [];
  const partings = before && after ? partingsOf(stepsOf(before), stepsOf(after)) : [];
  return (
    <div class="detail-body stack">
      {(labels.length > 0 || asked.length > 1) && (
        <div class="outcome verdicts">
          {isCrowded ? (
            <strong>{`Passed on ${formatCount(asked.filter(({ status }) => status === "passed").length)} of ${plural(asked.length, "model")}`}</strong>
          ) : (
            asked.length > 1 &&
            rows.map(
              (row, column) =>
                row && <StatusWord status={shownStatus(row)} word={`${columns[column]}: ${shownStatus(row)}`} />,
            )
          )}
          {labels.map((label) => (
            <span class="mark">{label}</span>
          ))}
        </div>
      )}
      {sameQuestion && <Question row={first} source={source} />}
      {source.kind === "compare" && source.byJudge && <JudgeWords source={source} caseId={line.id} />}
      <Partings partings={partings} columns={columns} />
      {before && after && (
        <Block label="What changed in the reply">
          <ReplyDiff before={before.model_answer} after={after.model_answer} />
        </Block>
      )}
      <div class={isCrowded ? "answers crowded" : "answers"}>
        {[...line.cells.entries()]
          .sort(([a], [b]) => (isCrowded ? Number(passes(a)) - Number(passes(b)) : 0))
          .map(
            ([column, attempts]) =>
              attempts.length > 0 && (
                <Answer
                  key={columns[column]}
                  label={columns[column]}
                  attempts={attempts}
                  folded={isCrowded ? column !== main : undefined}
                  review={reviewable ? { source, key: line.key, column, isMain: column === main } : undefined}
                  parted={partings.flatMap(({ sides }) => sides[column]?.at ?? [])}
                  questionFrom={sameQuestion ? undefined : source}
                />
              ),
          )}
      </div>
    </div>
  );
}

interface AnswerProps {
  label?: string;
  attempts: ShownRow[];
  /** Absent where it cannot be folded. */
  folded?: boolean;
  /** Absent where no test file can be edited. */
  review?: Omit<ReviewProps, "repeat">;
  /** Where the worst attempt, which is the one compared, parts from the other run. */
  parted: number[];
  /** With this, it shows its own question. */
  questionFrom?: Source;
}

function Answer({ label, attempts, folded, review, parted, questionFrom }: AnswerProps) {
  const [isFolded, fold] = useState(folded);
  const [repeat, setRepeat] = useState<string>();
  const row = attempts.find((attempt) => String(attempt.repeat) === repeat) ?? (worstOf(attempts) as ShownRow);
  const passes = attempts.filter(({ status }) => status === "passed").length;
  const facts = [
    !isWaiting(row) && `score ${formatScore(row.score, 1)}`,
    formatSpent(row),
    row.ending && `ended: ${ENDINGS[row.ending.kind]}`,
    row.judge_cost_usd !== undefined && `${paidAside(row)}: ${formatReplyCost(row.judge_cost_usd)}`,
    row.tokens && `${formatCount(row.tokens.input)} tokens in, ${formatCount(row.tokens.output)} out`,
    row.answered_by && `answered by ${row.answered_by}`,
  ];
  const head = (
    <div class="outcome">
      <h3>
        {folded === undefined ? (
          label
        ) : (
          <button type="button" aria-expanded={!isFolded} onClick={() => fold(!isFolded)}>
            <Icon name={isFolded ? "chevronRight" : "chevronDown"} />
            {label}
          </button>
        )}
      </h3>
      <StatusWord status={shownStatus(row)} />
      <Marks {...row} attempts={attempts.length} passes={passes} rechecked={describeRecheck(row)} />
      {attempts.length > 1 && (
        <Select
          label="Repeat"
          value={String(row.repeat)}
          options={attempts.map((one) => [String(one.repeat), `Repeat ${one.repeat + 1}: ${one.status}`])}
          onChange={setRepeat}
        />
      )}
    </div>
  );
  if (isFolded && folded !== undefined) return <article class="answer stack">{head}</article>;
  return (
    <article class="answer stack">
      {head}
      <Facts facts={facts} />
      {row.error && !isWaiting(row) && <Notice kind="error">{row.error.message}</Notice>}
      {review && (!row.error || row.error.scorer) && <ReviewActions {...review} repeat={row.repeat} />}
      <Scores row={row} />
      {questionFrom && <Question row={row} source={questionFrom} />}
      <Response row={row} parted={row === worstOf(attempts) ? parted : []} />
      {row.recheck?.tries.map((one, at) => (
        <details key={at}>
          <summary>
            Extra try {at + 1}: {one.status}
          </summary>
          {one.error && <Notice kind="error">{one.error.message}</Notice>}
          <Scores row={{ ...row, ...one, error: one.error }} />
          <RowReply row={one} />
        </details>
      ))}
      {row.clipped && <p class="note">Long text is clipped here. The results file (.jsonl) has it whole.</p>}
    </article>
  );
}

function ReplyDiff({ before, after }: { before: string; after: string }) {
  const changes = useMemo(() => changesBetween(before, after), [before, after]);
  if (before === after) return <p class="muted">Nothing: the two replies are the same.</p>;
  if (!changes) return <p class="muted">The replies differ too much to mark word by word. Both are below.</p>;
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a region that scrolls must take the focus.
    <section class="text boxed diff" aria-label="What changed in the reply" tabIndex={0}>
      {changes.map(({ same, removed, added }) => (
        <>
          {endsOf(same)}
          {removed && <del class="failed">{removed}</del>}
          {added && <ins class="passed">{added}</ins>}
        </>
      ))}
    </section>
  );
}

/** Much unchanged text would push the changes out of sight. */
function endsOf(same: string): string {
  if (same.length <= 300 && same.split("\n").length <= 5) return same;
  const head = same.slice(0, 100).split("\n", 2).join("\n");
  const tail = same.slice(head.length).slice(-100).split("\n").slice(-2).join("\n");
  return `${head.replace(/\s\S*$/, "")} […] ${tail.replace(/^\S*\s/, "")}`;
}

/** Changes that only a space keeps apart are joined, so that a rewritten phrase reads as a phrase. */
function changesBetween(before: string, after: string) {
  const parts = diffWordsWithSpace(before, after, { timeout: 60 });
  if (!parts) return undefined;
  let change = { same: "", removed: "", added: "" };
  const changes = [change];
  for (const [at, { value, added, removed }] of parts.entries()) {
    const bridges = !added && !removed && at > 0 && at < parts.length - 1 && value.trim() === "";
    if (removed || bridges) change.removed += value;
    if (added || bridges) change.added += value;
    if (added || removed || bridges) continue;
    change = { same: value, removed: "", added: "" };
    changes.push(change);
  }
  return changes;
}
