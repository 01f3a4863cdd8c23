import { CaseError, UsageError } from "../../core/errors.js";
import { hashOf, hashRequest } from "../../core/hash.js";
import { panelName } from "../../core/judge/panel.js";
import { isRecord } from "../../core/loose-json.js";
import type { Result } from "../../core/result.js";
import { type Label, Labels, labelKey } from "../../core/review.js";
import { checksFor, requestFor } from "../../core/run/job.js";
import { sharingCalls } from "../../core/run/rivals.js";
import type { Check, Grader } from "../../core/scorer.js";
import { type RubricOptions, rubric } from "../../core/scorers/rubric.js";
import type { Case } from "../../core/suite.js";
import type { Reply, Target } from "../../core/target.js";
import { judgingOf, pathsOf } from "../../store/names.js";
import { allRows } from "../../store/read-rows.js";
import { ReplyIndex, replyOf } from "../../store/stored-replies.js";
import { History } from "../history/history.js";
import { loadTestFile } from "../planning/load-test-file.js";
import { type Plan, type PlannedJob, planRun } from "../planning/plan-run.js";
import type { Judging, RunRequest, SuiteSource } from "../planning/run-request.js";
import { openTargets } from "../targets/open-targets.js";
import type { Workspace } from "../workspace.js";
import { labelledRows } from "./labelled-replies.js";
import { judgingFiles, judgingRows, labelledFile, readLabels, standsAlone, wordsOf } from "./suite-labels.js";

/**
 * A run for each rater and wording, whose cases are a test file's labels and whose replies are the stored ones. It is
 * kept apart from the file's own results, and takes every verdict that they or an earlier trial have paid for.
 */
export async function planJudging(workspace: Workspace, request: RunRequest, judging: Judging): Promise<Plan> {
  const suite = labelledFile(workspace, String(request.files?.[0]));
  const labels = new Labels(readLabels(workspace, suite));
  if (labels.list.length === 0)
    throw new UsageError(`Every label of ${suite.name} is set aside. Label some verdicts anew.`);
  const { runs } = await History.open(workspace, suite);
  const rows = new Map<string, Result>();
  /** A stored call serves only its own repeat, so a later repeat's verdict is known by its rubric and rater. */
  const judgedLater = new Set<string>();
  for await (const { row, label } of labelledRows(workspace, runs, labels)) {
    if (!rows.has(labelKey(label))) rows.set(labelKey(label), row);
    if (row.repeat > 0) judgedLater.add(`${labelKey(label)}\n${row.scores[label.scorer]?.judged}`);
  }
  for await (const row of judgingRows(workspace, suite)) if (!rows.has(row.question_id)) rows.set(row.question_id, row);
  const paths = [
    ...runs.map(({ id }) => pathsOf(workspace.resultsDir, id).rows),
    ...(await judgingFiles(workspace, suite)),
  ];
  const index = await indexOf(paths, labels);

  const apart = judgingOf(workspace.resultsDir, suite);
  // A rater that was picked or flagged would win over those that are being tried.
  const sourceOf: Workspace["sourceOf"] = (name) => (name === "rater" ? "default" : workspace.sourceOf(name));
  const trying = { ...workspace, resultsDir: apart.resultsDir, sourceOf };
  const asked = { models: [LABELLED], judging };
  const targets = openTargets(trying, asked);
  const sources = await loadTestFile(workspace, suite.name, {}, targets.runScript)
    .then((file) => sourcesFor(file, casesFor(file, labels.list, rows), judging, apart.suite))
    .catch(targets.closeAndThrow);
  const plan = await planRun(trying, { ...asked, sources }, { targets });

  const calls = new Map<string, Promise<Reply>>();
  for (const planned of plan.jobs) {
    const { job, run } = planned;
    const { grader } = job;
    // A panel and its members, tried side by side, ask the same at the same time.
    job.grader = async (wanted: Grader) => sharingCalls(await grader(wanted), calls);
    const isKnown = ({ id, checks }: Case) => judgedLater.has(`${id}\n${hashOf([checks?.[0]?.definition, run.rater])}`);
    const cases = [...job.suite.cases].filter((each) => run.template !== "default" || !isKnown(each));
    job.suite = { ...job.suite, cases };
    // One file for each rater and wording, however often they are tried.
    Object.assign(run, { scope: { kind: "cases" }, planned: cases.length });
    planned.stored = withReplies(index, planned, rows);
  }
  return plan;
}

const LABELLED: Target = {
  ...{ name: "labelled replies", kind: "system", identity: "labelled replies", reusable: false },
  call: () => Promise.reject(new CaseError("missing_reply", "The labelled reply is no longer stored.")),
};

function sourcesFor(file: SuiteSource, cases: Case[], judging: Judging, suite: SuiteSource["suite"]): SuiteSource[] {
  const variant = (label: string, own: Case[]) => ({ label, suite: { name: file.suite.name, cases: own } });
  const wordings = [...new Set(judging.rubrics)].map((text) =>
    variant(hashOf(text), reworded(cases, text, judging.scorer)),
  );
  // The file's own providers are kept, since a rater may be one of them.
  const { targets, baseUrl, embeddingModel, concurrency } = file.settings;
  return [...new Set(judging.raters.map(panelName))].map((rater) => ({
    suite,
    variants: [variant("default", cases), ...wordings],
    settings: { targets, baseUrl, embeddingModel, concurrency, rater },
  }));
}

/** One for each label, with that check alone, and the prompt as it was when the reply was given. */
function casesFor({ suite: { name }, variants }: SuiteSource, labels: Label[], rows: Map<string, Result>): Case[] {
  const wanted = new Set(labels.map((label) => label.case));
  const found = new Map<string, Case>();
  for (const { label: template, suite } of variants) {
    for (const each of suite.cases) {
      if (!wanted.has(each.id)) continue;
      const whole = { ...each, checks: checksFor(each, suite) };
      found.set(`${template}\n${each.id}`, whole).set(each.id, found.get(each.id) ?? whole);
    }
  }
  const cases = labels.flatMap((label): Case | [] => {
    const id = labelKey(label);
    const row = rows.get(id);
    const own = found.get(`${label.template}\n${label.case}`) ?? found.get(label.case);
    const check = own?.checks?.find((each) => each.name === label.scorer && each.graders && standsAlone(each));
    if (!own || !row || !check) return [];
    const { expected, attachments, vars, inputs } = own;
    const asked = { input: row.question, history: row.history, system: row.system };
    return withCheck({ id, ...asked, expected, attachments, vars, inputs }, check);
  });
  if (cases.length > 0) return cases;
  throw new UsageError(
    `No stored run has a reply that is labelled under a rubric of ${name}. Labels hold only hashes, so this needs the results folder in which they were made.`,
  );
}

/** The rater that is being tried also takes the place of one that the check names. The row's name keeps the wording. */
function withCheck(testCase: Case, check: Check): Case {
  const tried = (grader: Grader): Grader => (grader.role === "judge" ? { role: "judge" } : grader);
  const scorer: Check["scorer"] = (asked, output, context) =>
    check.scorer(asked, output, { ...context, ask: (grader, request) => context.ask(tried(grader), request) });
  const checks = [{ ...check, weight: undefined, graders: check.graders?.map(tried), scorer }];
  return { ...testCase, name: wordsOf(check.definition), checks };
}

function reworded(cases: Case[], text: string, scorer?: string): Case[] {
  const checkOf = ({ checks }: Case) => checks?.[0] as Check;
  const isRubric = ({ name, definition }: Check) =>
    name !== "expected" && typeof (isRecord(definition) ? definition.text : definition) === "string";
  const names = [...new Set(cases.map(checkOf).flatMap((check) => (isRubric(check) ? check.name : [])))];
  const [name, rival] = names.filter((one) => (scorer ?? one) === one);
  if (text.trim() === "") throw new UsageError("The wording to try is empty.");
  if (names.length === 0) throw new UsageError("No label is on a `rubric`, so there is none to reword.");
  if (!name || rival) throw new UsageError(`Say with --scorer which rubric the wording is for: ${names.join(", ")}.`);
  return cases.map((each) => {
    const check = checkOf(each);
    if (check.name !== name) return each;
    const options = isRecord(check.definition) ? (check.definition as RubricOptions) : undefined;
    return withCheck(each, {
      ...check,
      definition: options ? { ...options, text } : text,
      scorer: rubric(text, options),
    });
  });
}

async function indexOf(paths: string[], labels: Labels): Promise<ReplyIndex> {
  const index = new ReplyIndex(() => true);
  const wanted = new Set(labels.list.flatMap((label) => [label.case, labelKey(label)]));
  for (const path of paths) {
    for await (const stored of allRows(path)) if (wanted.has(stored.row.question_id)) index.add(path, stored, "any");
  }
  return index;
}

/** The labelled replies count as stored, so that an estimate prices only the verdicts that are missing. */
function withReplies(verdicts: ReplyIndex, { job }: PlannedJob, rows: Map<string, Result>) {
  const hashes = new Set(Array.from(job.suite.cases, (each) => hashRequest(LABELLED, requestFor(each, LABELLED), 0)));
  return {
    find: (hash: string, fromOtherRuns: boolean, id: string) =>
      hashes.has(hash)
        ? { ...replyOf(rows.get(id) as Result), read_files: undefined, reused: true }
        : verdicts.find(hash, fromOtherRuns, id),
    close: () => verdicts.close(),
  };
}
