import { resolve } from "node:path";
import { messageOf, UsageError } from "../../core/errors.js";
import { hashOf } from "../../core/hash.js";
import {
  type CheckedLabel,
  type CorrectedRate,
  correctedRate,
  type JudgedRow,
} from "../../core/labels/corrected-rate.js";
import { isContainer } from "../../core/loose-json.js";
import { suggestName } from "../../core/problem.js";
import type { Result } from "../../core/result.js";
import { type JudgedScore, type Label, Labels, labelKey, slotKey } from "../../core/review.js";
import { isMeasurement, type RunHeader, type StreamedRun } from "../../core/run.js";
import type { Check } from "../../core/scorer.js";
import { parseLabels, writeLabels } from "../../store/labels-file.js";
import { besideSuite, judgingOf, pathsOf } from "../../store/names.js";
import { allRows } from "../../store/read-rows.js";
import { listRuns } from "../../store/run-headers.js";
import { diskFiles } from "../disk-files.js";
import { relativeName } from "../file-paths.js";
import type { Workspace } from "../workspace.js";

type Suite = RunHeader["suite"];

/** From the disk each time, since a pull or an editor may change the file. Those that are set aside are among them. */
export function readLabels(workspace: Workspace, suite: Suite): Label[] {
  const [path, files] = [besideSuite(workspace, suite, "labels"), diskFiles()];
  return files.exists(path) ? parseLabels(files.read(path), path) : [];
}

/**
 * Sets aside the labels that were made under another wording of a rubric, or with `changed` false has them count again.
 * They stay in the file. Resolves to how many.
 */
export async function setMeaningChanged(workspace: Workspace, of: Suite | string, changed: boolean, scorer?: string) {
  const suite = typeof of === "string" ? labelledFile(workspace, of) : of;
  const [all, rubrics] = [readLabels(workspace, suite), await readRubrics(workspace, suite)];
  const scorers = [...new Set(all.map((label) => label.scorer))];
  if (scorer !== undefined && !scorers.includes(scorer))
    throw new UsageError(`No label is on a rubric named "${scorer}".${suggestName(scorer, scorers)}`);
  const moved = all.filter(
    (label) =>
      (scorer ?? label.scorer) === label.scorer &&
      (changed ? !label.set_aside && isReworded(label, rubrics.of(label)) !== false : label.set_aside),
  );
  for (const label of moved) label.set_aside = changed || undefined;
  if (moved.length > 0) writeLabels(besideSuite(workspace, suite, "labels"), all);
  return moved.length;
}

/** The suite of a test file that a user names. Throws a `UsageError` unless it has labels. */
export function labelledFile(workspace: Workspace, file: string): Suite {
  const suite: Suite = { kind: "file", name: relativeName(workspace, file) };
  if (!workspace.files.exists(resolve(workspace.root, file))) throw new UsageError(`${suite.name} does not exist.`);
  if (readLabels(workspace, suite).length > 0) return suite;
  throw new UsageError(`${suite.name} has no labels. Run it, and label some verdicts in the editor's Review tab.`);
}

/** A judged check, as the test file has it now. */
export interface Rubric {
  definition: unknown;
  words?: string;
  /** It is sent as it is written, so it can be checked against a stored verdict. */
  final: boolean;
  threshold?: number;
  alone: boolean;
}

export type Rubrics = Awaited<ReturnType<typeof readRubrics>>;

/** A row stores only the hash of its rubric, so the words come from the test file. */
export async function readRubrics({ root, files }: Workspace, suite: Suite) {
  const rubrics = new Map<string, Rubric>();
  const { readSuiteFile } = await import("../../formats/read-suite-file.js");
  const file = suite.kind === "file" ? await readSuiteFile(resolve(root, suite.name), files) : undefined;
  for (const { label, cases, prepare } of file?.variants ?? []) {
    for (const { id, checks = [], threshold } of cases) {
      for (const check of checks) {
        const { name: scorer, definition } = check;
        const slot = slotKey({ case: id, scorer });
        const rubric = { definition, final: !prepare, threshold, alone: standsAlone(check) };
        rubrics.set(`${label}\n${slot}`, rubric).set(slot, rubrics.get(slot) ?? rubric);
      }
    }
  }
  return {
    rater: file?.settings.rater,
    of(score: Pick<JudgedScore, "case" | "scorer" | "template">): Rubric | undefined {
      const rubric = rubrics.get(`${score.template}\n${slotKey(score)}`) ?? rubrics.get(slotKey(score));
      if (rubric) rubric.words ??= wordsOf(rubric.definition);
      return rubric;
    },
  };
}

/** It needs only the reply, so it can be asked again: not one turn of it, nor other models' replies. */
export const standsAlone = ({ turn, needsRivals }: Check) => turn === undefined && !needsRivals;

export function wordsOf(definition: unknown): string | undefined {
  if (!isContainer(definition)) return typeof definition === "string" ? definition : undefined;
  return wordsOf(definition.text ?? definition.value) ?? JSON.stringify(definition, null, 2);
}

/** Who gave the verdict, if it was under the rubric as it is now. A run with several judges joins their names. */
export function raterUnder({ definition }: Rubric, { rater, judged }: JudgedScore): string | undefined {
  return rater === null ? undefined : [rater, ...rater.split("+")].find((one) => hashOf([definition, one]) === judged);
}

/** Nothing, where it cannot be known. */
export function isReworded(label: Label, rubric: Rubric | undefined): boolean | undefined {
  if (rubric && label.wording !== undefined) return label.wording !== rubric.words;
  return rubric?.final ? raterUnder(rubric, label) === undefined : undefined;
}

export type ReplyHashes = Pick<JudgedScore, "reply" | "bare_reply">;

export function hashReply({ question, model_answer, steps = [] }: Result): ReplyHashes {
  const bare = hashOf([question, model_answer]);
  return steps.length > 0 ? { reply: hashOf([question, model_answer, ...steps]), bare_reply: bare } : { reply: bare };
}

/** The verdicts in a row of this run. */
export function verdictsIn(
  { question_id, scores }: Pick<Result, "question_id" | "scores">,
  { model, template, rater }: Pick<RunHeader, "model" | "template" | "rater">,
  hashes: ReplyHashes,
): JudgedScore[] {
  return Object.entries(scores).flatMap(([scorer, { judged, passed }]) =>
    judged ? { case: question_id, scorer, model, template, rater, judged, ...hashes, judge_passed: passed } : [],
  );
}

/** The files of rows that `judge` has stored. */
export async function judgingFiles(workspace: Workspace, suite: Suite): Promise<string[]> {
  const { resultsDir, suite: raters } = judgingOf(workspace.resultsDir, suite);
  return (await listRuns(resultsDir, raters)).map(({ id }) => pathsOf(resultsDir, id).rows);
}

/** Each has the key of its label as its id. */
export async function* judgingRows(workspace: Workspace, suite: Suite): AsyncGenerator<Result> {
  for (const path of await judgingFiles(workspace, suite)) for await (const { row } of allRows(path)) yield row;
}

/** What it takes to hold a suite's verdicts against its labels. */
export async function openChecking(workspace: Workspace, suite: Suite) {
  const rubrics = await readRubrics(workspace, suite);
  const tried = new Map<string, boolean>();
  for await (const { question_id, scores } of judgingRows(workspace, suite)) {
    for (const { judged, passed } of Object.values(scores)) if (judged) tried.set(`${question_id}\n${judged}`, passed);
  }

  /** The labels on whose replies the judge of these verdicts has spoken: here, when it was labelled, or when it was tried. */
  const check = (verdicts: JudgedScore[], labels: Labels): CheckedLabel[] => {
    const checked = new Map<string, CheckedLabel>();
    const judges = new Map<string, string>();
    for (const verdict of verdicts.filter((one) => labels.cases.has(one.case))) {
      const label = labels.on(verdict);
      if (label) checked.set(labelKey(label), { label, passed: verdict.judge_passed });
      judges.set(slotKey(verdict), verdict.judged);
    }
    for (const label of labels.list.filter((one) => !checked.has(labelKey(one)))) {
      const judged = judges.get(slotKey(label));
      const passed = judged === label.judged ? label.judge_passed : tried.get(`${labelKey(label)}\n${judged}`);
      if (passed !== undefined) checked.set(labelKey(label), { label, passed });
    }
    return [...checked.values()];
  };

  const correct = (rows: JudgedRow[], labels: Labels): CorrectedRate | undefined => {
    const whole = rows.map((row) => ({ ...row, threshold: row.verdicts[0] && rubrics.of(row.verdicts[0])?.threshold }));
    const verdicts = rows.flatMap((row) => row.verdicts);
    return correctedRate(whole, labels, check(verdicts, labels));
  };
  return { rubrics, check, correct };
}

/** The run, with the pass rate that its suite's labels correct. A labels file that cannot be read hides no result. */
export async function withCorrection<Run extends StreamedRun>(
  workspace: Workspace,
  run: Run,
  warn: (text: string) => void,
): Promise<Run> {
  try {
    const corrected = isMeasurement(run.header) ? await correctRun(workspace, run) : undefined;
    return corrected ? { ...run, header: { ...run.header, corrected } } : run;
  } catch (thrown) {
    warn(`The pass rate is not corrected by your labels: ${messageOf(thrown)}`);
    return run;
  }
}

async function correctRun(workspace: Workspace, { header, rows }: StreamedRun) {
  const labels = new Labels(readLabels(workspace, header.suite));
  if (labels.list.length === 0) return undefined;
  const judged: JudgedRow[] = [];
  for await (const row of rows()) {
    // Reasons would be most of the memory.
    const scores = Object.entries(row.scores).map(([name, { value, passed, weight }]) => [
      name,
      { value, passed, weight },
    ]);
    const verdicts = verdictsIn(row, header, hashReply(row));
    judged.push({ question_id: row.question_id, status: row.status, scores: Object.fromEntries(scores), verdicts });
  }
  return (await openChecking(workspace, header.suite)).correct(judged, labels);
}
