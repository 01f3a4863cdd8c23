import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { UsageError } from "../../core/errors.js";
import type { Estimate } from "../../core/estimate.js";
import { splitExamples } from "../../core/optimize/examples.js";
import type { Optimization } from "../../core/optimize/optimization.js";
import { leastRoom, optimizePrompt } from "../../core/optimize/optimize.js";
import type { Result } from "../../core/result.js";
import { requestFor } from "../../core/run/job.js";
import type { Case } from "../../core/suite.js";
import { formatCount, formatUsd, plural } from "../../core/wording.js";
import { trialJournal } from "../../store/trial-journal.js";
import { relativeName } from "../file-paths.js";
import { readStoredWork } from "../history/stored-work.js";
import { estimatePlan } from "../planning/estimate.js";
import type { Plan } from "../planning/plan-run.js";
import type { RunRequest } from "../planning/run-request.js";
import { type Metered, withMeter } from "../running/meter.js";
import { openWriter, type WritingOptions } from "../running/writer.js";
import type { OpenTarget } from "../targets/open-targets.js";
import type { Workspace } from "../workspace.js";
import type { PromptEdit } from "./find-prompt.js";
import { planTrials } from "./plan-trials.js";
import { type Earlier, readEarlier, TrialRuns } from "./trial-runs.js";

export interface OptimizeRequest extends Pick<RunRequest, "models" | "params" | "tags" | "apiKey" | "reuse"> {
  /** The test file. */
  file: string;
  /** The prompt's file, where there is more than one or none can be found. */
  prompt?: string;
  writer?: string;
  /** For the whole optimisation, with what an earlier attempt at it bought. */
  maxCalls?: number;
  /** Also continues one that finished. */
  resume?: boolean;
  /** False writes nothing, and so nothing can be resumed. */
  store?: boolean;
}

export interface FinishedOptimization extends Optimization {
  edit?: PromptEdit;
}

/** Needs no key and makes no call. The plan's one job is the current prompt's, with the writer among its graders. */
export async function planOptimization(workspace: Workspace, asked: OptimizeRequest) {
  const { models, params, tags, apiKey, maxCalls } = asked;
  if (maxCalls !== undefined && !(Number.isInteger(maxCalls) && maxCalls > 0))
    throw new UsageError(`The most calls must be a whole number of at least 1; it is ${maxCalls}.`);
  const request = { files: [asked.file], models, params, tags, apiKey, repeat: 1 };
  return withMeter(workspace, request, (opened) => planWith(workspace, asked, opened));
}

async function planWith(workspace: Workspace, asked: OptimizeRequest, { request, targets, meter }: Metered) {
  const trials = await planTrials(workspace, request, targets, asked.prompt);
  const { site, planned, examples, trialOf, forget, settings } = trials;
  const { suite, model } = planned.run;
  const tested = planned.job.target;
  const split = splitExamples(examples);
  const writer = await openWriter(workspace, targets, { name: asked.writer, settings, suite, request, tested });

  const all = [...planned.job.suite.cases];
  const sample = split.open.slice(0, SAMPLED).map(({ place }) => all[place] as Case);
  const estimateOf = (job: typeof planned.job, run = planned.run) =>
    estimatePlan({ ...trials.plan, jobs: [{ ...planned, job, run }] });
  const ofSample = await estimateOf({ ...planned.job, suite: { ...planned.job.suite, cases: sample } });
  const reading = [site.text, ...split.open.slice(0, 8).flatMap(({ question }) => question), " ".repeat(3000)].join();
  const ofWriter = await estimateOf(writer.jobFor([{ id: "writer", input: reading }]), { ...planned.run, model: "" });
  const callsPerCase = ofSample.calls / sample.length;

  const leastCalls = Math.ceil(leastRoom(split) * callsPerCase) + 2;
  const usual = Math.min(1500, Math.max(300, 5 * examples.length)) * Math.ceil(callsPerCase);
  const maxCalls = asked.maxCalls ?? Math.max(usual, 2 * leastCalls);
  const tooLittle = "is too little to try a proposal and then test it";
  if (maxCalls < leastCalls)
    throw new UsageError(
      `${plural(maxCalls, "call")} ${tooLittle}. That takes ${formatCount(leastCalls)}. Nothing was spent.`,
    );
  const budget = await budgetFor(workspace, [tested, ...planned.graders], writer.target, sample);
  const leastUsd =
    budget && (leastRoom(split) * ofSample.priced_usd) / sample.length + (await budget.mostForWriter({ reading }));
  if (budget && leastUsd && budget.usd < leastUsd + budget.headroom) {
    const message = `A budget of ${formatUsd(budget.usd)} ${tooLittle}. That takes about ${formatUsd(leastUsd + budget.headroom)}. Nothing was spent.`;
    throw new UsageError(message, { action: "open-settings", setting: "budget" });
  }

  const file = relativeName(workspace, site.path);
  const again = Boolean(asked.resume || asked.reuse);
  const journal =
    asked.store === false ? undefined : trialJournal(workspace.resultsDir, suite, [file, model, site.text], again);
  const stored = (await readEarlier(workspace.root, journal)).calls;
  const heldOut = split.heldOut.flat().length;
  const notes = [...trials.plan.notes];
  if (split.heldOut.length < FEW_HELD_OUT) {
    const least = Math.ceil(600 / split.heldOut.length);
    notes.push(
      `With ${plural(heldOut, "held-out case")}, the final test can show only a gain of ${least} points or more.`,
    );
  }
  const plan: Plan = {
    ...trials.plan,
    jobs: [{ ...planned, graders: [...planned.graders, writer.target] }],
    notes,
    picks: [
      ...trials.plan.picks.filter(({ name }) => !writer.picks.some((pick) => pick.name === name)),
      ...writer.picks,
    ],
    authorize: () => trials.plan.authorize().then(writer.target.authorize),
  };

  async function optimize(options: WritingOptions): Promise<FinishedOptimization> {
    await plan.authorize();
    const { replies: reusable } = await readStoredWork({ ...plan, request: { reuse: asked.reuse } }, planned);
    const rows = journal?.open();
    let state: "finished" | "unfinished" | "useless" = "unfinished";
    let earlier: Earlier | undefined;
    let stage = "";
    const report = () =>
      options.onProgress?.(`${stage}: ${formatCount(meter.used.calls)} of up to ${plural(maxCalls, "call")}`);
    const append = (row: Result) => {
      rows?.append(row);
      report();
    };
    try {
      earlier = await readEarlier(workspace.root, journal);
      const setup = { trialOf, forget, writer, meter, maxCalls, callsPerCase, budget, reusable };
      const runs = new TrialRuns(setup, earlier, { ...options, append });
      const finding = await optimizePrompt(site.text, split, runs, (next) => {
        stage = next;
        report();
      });
      if (!finding.stop) state = "finished";
      const [before, after] = [site.fileWith(site.text), site.fileWith(finding.prompt)];
      const edit = finding.verdict === "better" ? { path: site.path, before, after } : undefined;
      const diff = edit
        ? createTwoFilesPatch(file, file, before, after, "", "", { headerOptions: FILE_HEADERS_ONLY })
        : null;
      const calls = { made: meter.made.known + meter.made.unknown, reused: meter.reused };
      return { ...finding, file, diff, model, writer: writer.target.name, calls, cost: meter.made, edit };
    } catch (thrown) {
      // Replies that did not come from their prompt must not be resumed.
      if (thrown instanceof UsageError) state = "useless";
      throw thrown;
    } finally {
      earlier?.replies.close();
      reusable?.close();
      rows?.close(state);
    }
  }

  const left = Math.max(0, maxCalls - stored);
  const rounds = Math.ceil(left / (CASES_A_ROUND * callsPerCase));
  const estimate = {
    ...combined(budget?.usd, [ofSample, (left - rounds) / ofSample.calls], [ofWriter, rounds]),
    stored,
  };
  const summary = `Improving ${file} for ${model}, with ${writer.target.name} as the writer. ${formatCount(heldOut)} of ${plural(examples.length, "case")} are held out.`;
  return { plan, summary, wasDone: journal?.wasDone, estimate, optimize };
}

const SAMPLED = 200;
const FEW_HELD_OUT = 40;
/** A guess, for the writer's share of the price. */
const CASES_A_ROUND = 30;

/** The worst cases are the budget's own: a token for each byte, and a reply as long as its cap. */
async function budgetFor({ settings }: Workspace, asked: OpenTarget[], writer: OpenTarget, sample: Case[]) {
  if (settings.budget === undefined) return undefined;
  const mostFor = async (target: OpenTarget, request: object, cap = target.settings?.max_tokens) => {
    const output = typeof cap === "number" ? cap : settings.budgetMaxTokens;
    return (await target.price?.({ input: Buffer.byteLength(JSON.stringify(request)) + 2000, output })) ?? 0;
  };
  const most = asked.flatMap((target) =>
    sample.map(({ attachments: _, ...each }) => mostFor(target, requestFor(each, target), each.params?.max_tokens)),
  );
  // The worst case of an app's own call is not known before it is made.
  const ofApp = asked.some(({ keepCallsIn }) => keepCallsIn) ? settings.budget / 5 : 0;
  const headroom = Math.max(ofApp, ...(await Promise.all(most)));
  return { usd: settings.budget, headroom, mostForWriter: (request: object) => mostFor(writer, request) };
}

/** So many times each of the estimates, at no more than the budget. */
function combined(budgetUsd: number | undefined, ...parts: [Estimate, times: number][]): Estimate {
  const sum = (field: "calls" | "judge_calls" | "input_tokens" | "output_tokens" | "priced_usd" | "judge_cost_usd") =>
    parts.reduce((total, [estimate, times]) => total + (estimate[field] ?? 0) * times, 0);
  const unpriced = [...new Set(parts.flatMap(([estimate]) => estimate.unpriced))];
  const priced_usd = Math.min(sum("priced_usd"), budgetUsd ?? Number.POSITIVE_INFINITY);
  return {
    ...(parts[0]?.[0] as Estimate),
    calls: Math.round(sum("calls")),
    judge_calls: Math.round(sum("judge_calls")),
    input_tokens: Math.round(sum("input_tokens")),
    output_tokens: Math.round(sum("output_tokens")),
    priced_usd,
    cost_usd: unpriced.length > 0 ? null : priced_usd,
    judge_cost_usd: unpriced.length > 0 ? null : sum("judge_cost_usd"),
    unpriced,
  };
}
