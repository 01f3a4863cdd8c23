import { UsageError } from "../../core/errors.js";
import { groupBy } from "../../core/group-by.js";
import { hashOf } from "../../core/hash.js";
import type { Job } from "../../core/run/job.js";
import { joinRivals } from "../../core/run/rivals.js";
import type { JobOptions } from "../../core/run/run-job.js";
import type { Picked, RunHeader } from "../../core/run.js";
import type { Grader } from "../../core/scorer.js";
import type { Suite } from "../../core/suite.js";
import type { Target } from "../../core/target.js";
import { parseTargetName, type TargetSpec } from "../../core/target-spec.js";
import { describePick, describeShutdown } from "../../core/wording.js";
import type { NewRun } from "../../store/run-writer.js";
import type { CallFile } from "../../store/stored-calls.js";
import type { BatchJournal } from "../../targets/models/open-models.js";
import { relativeName } from "../file-paths.js";
import { casesLeft, type Share } from "../history/cases-left.js";
import { hashSettings } from "../history/freshness.js";
import { isScoredOutputs } from "../history/history.js";
import { findEarlierAttempt, keyOf } from "../history/resume.js";
import { givenValues, namesOf, recordSetup } from "../history/setup.js";
import type { StoredWork } from "../history/stored-work.js";
import { advising, checkJudges, openGraders } from "../targets/open-graders.js";
import { flaggedParams, type OpenTarget, openTargets, type Source, type Targets } from "../targets/open-targets.js";
import type { Workspace } from "../workspace.js";
import { type Chosen, casesForTarget, chooseCases, withAnswerers } from "./choose-cases.js";
import { loadTestFile } from "./load-test-file.js";
import { pickDefault } from "./pick-defaults.js";
import { refuseBadSettings, refuseUnknownCases, refuseUnscorable } from "./refusals.js";
import type { RunRequest, SuiteSource } from "./run-request.js";

/** Everything about a run that can be known, and can go wrong, before a call is made. */
export interface Plan {
  workspace: Workspace;
  request: RunRequest;
  /** One per suite, prompt variant and target. */
  jobs: PlannedJob[];
  notes: string[];
  /** The defaults that the jobs use. */
  picks: Picked[];
  /** The files that the suites were read from. */
  inputs: string[];
  /** The files of the user's code that ran to make the cases, such as prompt functions. */
  ranCode: string[];
  /** Throws a `UsageError` for a key or a consent that is missing. */
  authorize(): Promise<void>;
  /** For a plan that is not executed. */
  close(): Promise<void>;
}

export interface PlannedJob extends Pick<JobOptions, "admit">, Pick<Share, "bystanders"> {
  job: Job & { target: OpenTarget; grader(grader: Grader): Promise<OpenTarget> };
  run: NewRun;
  /** Those that the cases declare, and the targets that some cases name for themselves. */
  graders: OpenTarget[];
  /** How many calls its judges and embedders have answered so far. */
  graderCalls: { made: number };
  /** The run that this one continues. */
  earlier?: RunHeader;
  batch?: BatchJournal;
  /** The replies of a job whose suite has no earlier runs to find them in. */
  stored?: StoredWork["replies"];
  /** For a traced system's own model calls. */
  calls?: CallFile;
  /** The conversation that a file of outputs gives, which a judge is paid to read. */
  recorded?(caseId: string, repeat: number): unknown;
  notes: string[];
  picks: Picked[];
}

/**
 * Needs no key and makes no call. With `listedOnly` it also runs none of the user's templates or scripts. Plans that are
 * given the same `targets` share a budget.
 */
export async function planRun(
  workspace: Workspace,
  request: RunRequest,
  { listedOnly = false, targets = openTargets(workspace, request) } = {},
): Promise<Plan> {
  refuseBadSettings(workspace, request);
  // The user's own code may throw a key as it loads.
  const rethrowRedacted = (thrown: unknown): never => {
    if (thrown instanceof Error) thrown.message = workspace.secrets.redact(thrown.message);
    throw thrown;
  };
  try {
    const ranCode = new Set<string>();
    const runScript: Targets["runScript"] = (script, args) => {
      ranCode.add(relativeName(workspace, script.path));
      return targets.runScript(script, args);
    };
    const sources = await loadSources(workspace, request, listedOnly ? undefined : runScript);
    const flagged = flaggedParams(workspace, request);
    const notes = sources.flatMap((source) => source.notes ?? []);
    const jobs: PlannedJob[] = [];
    const checks = checkJudges();
    for (const loaded of sources) {
      const { source, specs } = await withDefaults(workspace, request, targets, loaded);
      let pairings: Pairing[] = [];
      for (const { label, suite } of source.variants) {
        const all = await chooseCases(suite, request, flagged);
        for (const spec of specs) {
          const chosen = all && casesForTarget(all, spec.name, flagged);
          if (chosen)
            pairings.push({ source, suite, chosen, spec, checks, target: { model: spec.name, template: label } });
        }
      }
      if (request.only) pairings = await casesLeft(workspace, source, request.only, pairings);
      const first = jobs.length;
      for (const pairing of pairings) jobs.push(await planJob(workspace, request, targets, pairing));
      // Only a format that prepares its cases has checks that compare, and a large suite of another is not gone through.
      if (source.file?.variants[0]?.prepare) joinRivals(jobs.slice(first).map(({ job }) => job));
    }
    refuseUnknownCases(sources, request, jobs);
    notes.push(...new Set(jobs.flatMap((job) => job.notes)));
    for (const { run, earlier, job } of request.resume ? jobs : []) {
      if (earlier && !job.target.reusable) {
        notes.push(
          `${run.model} keeps its earlier replies. If what it reads or calls has changed since, start a new run.`,
        );
      }
      if (!earlier) notes.push(`No earlier run of ${run.suite.name} on ${run.model} matches, so it starts afresh.`);
    }
    // Whoever compares replies that exist did not ask for reuse.
    if (request.reuse && !jobs[0]?.job.target.replyTo && !workspace.files.exists(workspace.resultsDir)) {
      notes.push(`There is nothing to reuse, since ${workspace.root} has no results folder.`);
    }
    const asked = [...new Set(jobs.flatMap(({ job, graders }) => [job.target, ...graders]))];
    notes.push(...shutdownNotes(workspace, asked));
    const picks = groupBy(
      jobs.flatMap((job) => job.picks),
      describePick,
    ).map(([pick]) => pick);
    const authorize = async () => {
      for (const target of request.replay ? [] : asked) {
        await target.authorize?.().catch(async (thrown) => (await needsNoKey(plan, thrown)) || rethrowRedacted(thrown));
      }
    };
    const inputs = sources.flatMap((source) => source.inputs ?? []);
    const { close } = targets;
    const plan: Plan = { workspace, request, jobs, notes, picks, inputs, ranCode: [...ranCode], authorize, close };
    for (const planned of listedOnly ? [] : jobs) await keepCalls(plan, planned);
    return plan;
  } catch (thrown) {
    await targets.close();
    return rethrowRedacted(thrown);
  }
}

/** Before `authorize`, since loading an app can already call a model. */
async function keepCalls(plan: Plan, planned: PlannedJob): Promise<void> {
  const traced = [planned.job.target, ...planned.graders].filter((target) => target.keepCallsIn);
  if (traced.length === 0) return;
  planned.calls = await (await import("../history/stored-work.js")).openStoredCalls(plan, planned);
  for (const target of traced) target.keepCallsIn?.(planned.calls);
}

/** What a suite runs against. Its rater is picked only if one is wanted, and once, so that all its models share it. */
async function withDefaults(workspace: Workspace, request: RunRequest, targets: Targets, loaded: SuiteSource) {
  const picks: Picked[] = [];
  const pick = async (role: Picked["role"], tested?: Pairing["spec"][]) => {
    const picked = await pickDefault(workspace, role, { ...loaded, request, tested });
    picks.push(picked);
    return picked.name;
  };
  const named = targets.specsFor(loaded.settings);
  const specs = named.length > 0 ? named : [parseTargetName(await pick("model"), workspace.root)];
  let rater: Promise<string> | undefined;
  return { specs, source: { ...loaded, picks, defaultRater: () => (rater ??= pick("rater", specs)) } };
}

/** A step that only reads what an earlier one stored may lack the key. */
async function needsNoKey(plan: Plan, thrown: unknown): Promise<boolean> {
  const { reuse, resume } = plan.request;
  if (!(reuse || resume) || !(thrown instanceof UsageError) || thrown.remedy?.action !== "set-key") return false;
  return (await (await import("./estimate.js")).estimatePlan(plan)).calls === 0;
}

function shutdownNotes({ environment }: Workspace, targets: OpenTarget[]): Set<string> {
  const notes = targets.flatMap(({ name, settings }) => {
    const date = environment.shutdowns?.get(`${settings?.endpoint} ${settings?.model}`);
    return date ? `${name} ${describeShutdown(date)}.` : [];
  });
  return new Set(notes);
}

interface Pairing extends Share {
  source: SuiteSource & Source & { picks: Picked[] };
  checks: ReturnType<typeof checkJudges>;
  suite: Suite;
  spec: TargetSpec | Target;
}

async function planJob(
  workspace: Workspace,
  request: RunRequest,
  targets: Targets,
  pairing: Pairing,
): Promise<PlannedJob> {
  const { source, suite, chosen, spec, checks, bystanders } = pairing;
  const label = pairing.target.template;
  const batch: BatchJournal | undefined = request.batch ? { ids: [], add: () => {} } : undefined;
  const target = await targets.open(spec, source, batch);
  await refuseUnscorable(chosen.criteria, target, request);
  // A target that is given whole, such as a file of outputs, answers every case.
  const { cases, answerers } =
    "call" in spec ? { ...chosen, answerers: [] } : await withAnswerers(chosen, (own) => targets.open(own, source));
  const openGrader = (wanted: Grader) => targets.openGrader(wanted, source, target, batch);
  const { grader, usable, rater, requiredRater, notes, calls } = await openGraders(
    chosen.graders,
    openGrader,
    !request.replay,
  );

  const repeat = request.repeat ?? source.settings.repeat ?? 1;
  const scope = { ...chosen.scope, subjects: source.subjects };
  const described = {
    suite: source.suite,
    model: target.name,
    template: label,
    rater,
    scope,
    planned: chosen.cases.length * repeat,
    repeat,
    settings: workspace.secrets.redact({
      ...target.settings,
      target: hashOf(target.identity),
      batch: request.batch,
      budget_usd: workspace.settings.budget,
    }),
  };
  const named =
    !!request.models?.length && !(request.narrowsModels && namesOf(workspace, source.settings).includes(spec.name));
  const default_rater = source.picks.find(({ role }) => role === "rater")?.name;
  const given = { ...givenValues(workspace, named), ...(default_rater && { default_rater }) };
  const run: NewRun = { ...described, key: keyOf(described, request.shuffleSeed), given };

  // A run that had no rater for its expected sentences goes on once it has one.
  const unrated = keyOf({ ...described, rater: requiredRater }, request.shuffleSeed);
  const earlier = await findEarlierAttempt(workspace, request, run.suite, [run.key, unrated]);
  // What was sent as a batch is collected, not bought again, even if the user leaves out --batch this time.
  if (earlier?.batches && !batch) return planJob(workspace, { ...request, batch: true }, targets, pairing);
  batch?.ids.push(...(earlier?.batches ?? []));

  const { concurrency } = workspace.settings;
  const ceiling =
    workspace.sourceOf("concurrency") === "flag" ? concurrency : (source.settings.concurrency ?? concurrency);
  const paced = [target, ...answerers].every((one) => isPaced(one) || one.recorded);
  const labels: Job["labels"] = {
    benchmark: source.suite.name,
    model: target.name,
    template: label,
    rater_model: rater,
  };
  if (source.file) {
    if ("call" in spec) labels.settings_hash = hashSettings(source.settings, target.name);
    else labels.setup = await recordSetup(workspace, { model: target.name, ...source }, given, chosen.graders);
  }
  const job: PlannedJob["job"] = {
    suite: { ...suite, cases },
    target,
    labels,
    repeat,
    window: batch && isPaced(target) ? Number.POSITIVE_INFINITY : (ceiling ?? windowFor(paced, chosen)),
    grader,
    runScript: targets.runScript,
    secrets: workspace.secrets,
    replay: request.replay,
    root: workspace.root,
  };
  // Outputs cost nothing to read, and a batch that is paid for must be collected whoever judges it.
  if (!isScoredOutputs(run) && !target.recorded && !earlier?.batches) {
    const direct = async (wanted: Grader) => advising(await targets.openGrader(wanted, source, target), wanted);
    job.beforeBuying = checks(batch ? direct : grader, batch !== undefined);
  }
  const picks = source.picks.filter(({ role, name }) => role === "model" || usable.some((one) => one.name === name));
  return { job, run, graders: [...usable, ...answerers], graderCalls: calls, earlier, batch, bystanders, notes, picks };
}

const isPaced = ({ kind, authorize }: OpenTarget) => kind === "model" && authorize !== undefined;

/** An endpoint's pacer finds its own limit below this. */
const PACED_WINDOW = 256;
/** The user's own system has no pacer, and may be a development server. */
const UNPACED_WINDOW = 8;
/** A call in flight holds its attachments several times over. */
const ATTACHED_BYTES_IN_FLIGHT = 32 * 2 ** 20;

function windowFor(paced: boolean, { attachedBytes }: Chosen): number {
  return Math.min(paced ? PACED_WINDOW : UNPACED_WINDOW, Math.ceil(ATTACHED_BYTES_IN_FLIGHT / attachedBytes));
}

async function loadSources(workspace: Workspace, request: RunRequest, runScript?: Targets["runScript"]) {
  const sources = [...(request.sources ?? [])];
  const files = await Promise.allSettled(
    [...new Set(request.files)].map((file) => loadTestFile(workspace, file, request, runScript)),
  );
  const failures = files.flatMap((file) => (file.status === "rejected" ? [file.reason] : []));
  if (failures.length > 1 && failures.every((failure) => failure instanceof UsageError)) {
    throw new UsageError(failures.map(({ message }) => message).join("\n"), failures[0]?.remedy);
  }
  if (failures.length > 0) throw failures[0];
  sources.push(...files.flatMap((file) => (file.status === "fulfilled" ? [file.value] : [])));
  if (request.benchmark !== undefined) {
    const { loadBenchmark } = await import("../benchmarks/load-benchmark.js");
    sources.push(await loadBenchmark(workspace, request.benchmark, request.subjects));
  }
  return sources;
}
