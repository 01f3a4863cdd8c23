import { resolve } from "node:path";
import { endedRun, UsageError } from "../../core/errors.js";
import { caseOf, hashPairs, ORDERS, type Pair, pairUp } from "../../core/prefer/pairs.js";
import {
  DEFAULT_QUESTION,
  describePreference,
  type JudgedPair,
  outcomeOf,
  type PairOutcome,
  type Preference,
  SHARE,
  weighPairs,
} from "../../core/prefer/preference.js";
import { DEFAULT_SEED } from "../../core/race/race.js";
import { Referee } from "../../core/race/referee.js";
import type { Result } from "../../core/result.js";
import { collect, type Run, type RunHeader, type StreamedRun } from "../../core/run.js";
import { type FlatReply, unflatten } from "../../core/target.js";
import { readSuiteFile } from "../../formats/read-suite-file.js";
import { preferencesIn } from "../../store/names.js";
import { storedRun } from "../../store/read-rows.js";
import { listRuns } from "../../store/run-headers.js";
import { makerOf } from "../../targets/models/route.js";
import { isLoopback } from "../../targets/network/destination.js";
import { findRecorded } from "../attachment-files.js";
import type { FinishedRun, Rerun } from "../planning/run-request.js";
import { findRuns, type RunChoice } from "../results/find-run.js";
import type { OpenTarget } from "../targets/open-targets.js";
import type { Workspace } from "../workspace.js";
import type { ExecuteOptions } from "./execute-plan.js";
import { type Executable, executeUntilDecided, recordVerdict } from "./until-decided.js";

/** A run, or the name of a file that holds it. */
export type PreferSide = Run | (RunChoice & { name: string });

export interface PreferOptions {
  question?: string;
  /** Ends as soon as the evidence decides, as a race does. */
  stopEarly?: boolean;
}

/** What to plan, and how to carry that plan out. */
export interface Asking extends Rerun {
  execute(plan: Executable, options: ExecuteOptions, report?: (progress: string) => void): Promise<FinishedPreference>;
}

export interface FinishedPreference {
  preference: Preference;
  /** By case, for those that count. */
  outcomes: Record<string, PairOutcome>;
  run: FinishedRun;
}

/** Which of two runs is better, as a suite whose cases are pairs of replies and whose checks ask the judge. */
export async function askPreference(
  workspace: Workspace,
  sides: [baseline: PreferSide, candidate: PreferSide],
  { question: given, stopEarly }: PreferOptions,
): Promise<Asking> {
  const { root, files, secrets } = workspace;
  const question = given?.trim() || DEFAULT_QUESTION;
  const [baseline, candidate] = [await runOf(workspace, sides[0]), await runOf(workspace, sides[1])];
  const { pairs, leftOut } = pairUp(baseline.results, candidate.results);
  if (pairs.length === 0) {
    const turns = [baseline, candidate].filter(({ results }) => results.some((row) => row.turns)).length === 1;
    const advice = turns ? " A baseline keeps only a conversation's last reply, so name that run's file instead." : "";
    throw new UsageError(`The two runs have no case that both answered, so nothing is compared.${advice}`);
  }
  const byId = new Map(pairs.map((pair) => [pair.id, pair]));
  const { suite } = candidate;
  const path = resolve(root, suite.name);
  // The test file may name the rater and its endpoint.
  const file = suite.kind === "file" && files.exists(path) ? await readSuiteFile(path, files) : undefined;
  const cases = pairs.map((pair) => caseOf(pair, question, (record) => findRecorded(root, record)));
  const variants = [{ label: "default", suite: { name: suite.name, cases } }];
  const sources = [{ suite, variants, settings: { ...file?.settings, repeat: 1 } }];

  const execute: Asking["execute"] = async (plan, options, report) => {
    const referee = stopEarly ? new Referee({ repeat: 1 }) : undefined;
    const judged: (JudgedPair & Pick<Result, "index" | "question_id" | "error">)[] = [];
    const counts = { win: 0, loss: 0, tie: 0, error: 0 };
    const weigh = (row: Result) => {
      const { index, question_id, error } = row;
      const outcome = outcomeOf(row);
      // A pair that cannot be judged is no evidence for either side.
      const blank = error && { ...error, grader: true };
      referee?.record(0, { index, score: SHARE[outcome], error: blank });
      referee?.record(1, { index, score: 1 - SHARE[outcome], error: blank });
      if (error && endedRun(error)) return;
      judged.push({ index, question_id, error, outcome, ...evidenceIn(row, byId.get(question_id) as Pair) });
      counts[outcome]++;
      report?.(`${counts.win} for the candidate, ${counts.loss} for the baseline, ${counts.tie} tied`);
    };
    const { runs, graderCalls: calls, cost, stop } = await executeUntilDecided(plan, referee, options, weigh);
    const [run] = runs as [FinishedRun];
    const race = referee?.progress();
    const reached = race ? race.cases + race.skipped : pairs.length;
    const counted = judged.filter(({ index }) => index < reached).sort((a, b) => a.index - b.index);
    const findings = weighPairs(counted, race);
    const preference: Preference = {
      ...findings,
      // Whoever cancels has seen the score, and the pairs that were quick are no fair sample.
      verdict: stop ? "undecided" : findings.verdict,
      ...{ question: secrets.redact(question), rater: run.header.rater, pairs: pairs.length, left_out: leftOut },
      calls,
      cost,
      stop,
      error: counted.find(({ error }) => error)?.error?.message,
    };
    Object.assign(run.header, { preference, pairs_hash: hashPairs(pairs) } satisfies Judged);
    await recordVerdict(plan, run, { verdict: describePreference(preference).verdict, reached });
    const outcomes = Object.fromEntries(counted.map(({ question_id, outcome }) => [question_id, outcome]));
    return { preference, outcomes, run };
  };
  const models = [bothReplies(byId, [baseline, candidate].some(ranLocally))];
  const request = { sources, models, shuffleSeed: DEFAULT_SEED, reuse: true };
  return { request, flags: { resultsDir: preferencesIn(workspace.resultsDir) }, execute };
}

/** The newest preference that was asked on these very replies, with the judge's words on each case. */
export async function findPreference(workspace: Workspace, baseline: StreamedRun, candidate: StreamedRun) {
  const folder = preferencesIn(workspace.resultsDir);
  const headers: (RunHeader & Partial<Judged>)[] = await listRuns(folder, candidate.header.suite);
  if (headers.length === 0) return undefined;
  const hash = hashPairs(pairUp((await collect(baseline)).results, (await collect(candidate)).results).pairs);
  const header = headers.find(({ pairs_hash }) => pairs_hash === hash);
  if (!header?.preference) return undefined;
  const cases = new Map<string, Pick<Result, "scores" | "error">>();
  for await (const { index, question_id, scores, error } of storedRun(folder, header).rows()) {
    if (index < (header.race?.reached ?? 0)) cases.set(question_id, { scores, error });
  }
  const of = ({ id }: { id: string }) => {
    const pair = cases.get(id);
    return pair ? GROUPS[outcomeOf(pair)] : "Not judged";
  };
  return { preference: header.preference, cases, grouping: { of, order: [...Object.values(GROUPS), "Not judged"] } };
}

const GROUPS = { loss: "Baseline preferred", win: "Candidate preferred", error: "No verdict", tie: "Tied" };

/** What the header of such a run has besides. */
export interface Judged {
  preference: Preference;
  pairs_hash: string;
}

async function runOf(workspace: Workspace, side: PreferSide): Promise<Run> {
  if ("results" in side) return side;
  const { latest, earlier } = await findRuns(workspace, side.name, side);
  const runs = latest.length > 0 ? latest : earlier;
  if (runs.length === 1) return runs[0] as Run;
  const names = runs.map(({ model, template }) => `${model} (${template})`).join(", ");
  throw new UsageError(
    `${side.name} has several runs: ${names}. Choose with --model or --template, once for each side.`,
  );
}

/** Stands for the model. Its output shows both replies, so that a row can be read by itself. */
function bothReplies(pairs: Map<string, Pair>, local: boolean): OpenTarget {
  const replyTo = (id: string): FlatReply => {
    const [theirs = "(no reply)", ours = "(no reply)"] = pairs.get(id)?.replies ?? [];
    const output = `Baseline:\n${theirs}\n\nCandidate:\n${ours}`;
    // With no reply to find, every earlier run is read for its verdicts.
    return { output, tokens: null, cost_usd: 0, latency_ms: null, no_reuse: true };
  };
  const call: OpenTarget["call"] = async (_request, { caseId = "" }) => unflatten(replyTo(caseId));
  const named = { name: "candidate against baseline", identity: "pairs of replies" };
  return { ...named, kind: "system", reusable: false, local, recorded: true, replyTo, call };
}

function ranLocally({ settings: { endpoint, model } = {} }: Run): boolean {
  return URL.canParse(String(endpoint)) && isLoopback(new URL(String(endpoint))) && !makerOf(String(model));
}

function evidenceIn({ scores }: Result, { replies: [theirs = "", ours = ""] }: Pair): Omit<JudgedPair, "outcome"> {
  const [asA, asB] = ORDERS.map((name) => scores[name]);
  return { shares: asA?.judged && asB ? [asA.value, asB.value] : undefined, longerBy: ours.length - theirs.length };
}
