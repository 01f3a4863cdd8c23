import { countEvent, NO_COUNTS, type RunEvent } from "../core/run.js";
import type { Budget } from "../targets/models/budget.js";
import type { GenerateOptions, GenerateRequest } from "../workspace/generate/plan-generation.js";
import type { OptimizeRequest } from "../workspace/optimize/plan-optimization.js";
import type { Plan } from "../workspace/planning/plan-run.js";
import type { RunRequest } from "../workspace/planning/run-request.js";
import type { ExecuteOptions } from "../workspace/running/execute-plan.js";
import type { WritingOptions } from "../workspace/running/writer.js";
import type { Flags } from "../workspace/settings/settings.js";
import type { WorkspaceOptions } from "../workspace/workspace.js";

export { isTestFile } from "../formats/test-file-names.js";
export { relativeName } from "../workspace/file-paths.js";

export const loadMatchFiles = async () => (await import("../workspace/disk-files.js")).diskFiles().glob;
export const loadOpenAttachments = async () => (await import("../workspace/attachment-files.js")).openAttachments;

/**
 * All that a front can do in one folder. Each action reads the settings afresh, so that none depends on a watcher having
 * fired, and loads only the code that it needs.
 */
export function createEngine(options: () => WorkspaceOptions) {
  const hosts: WorkspaceOptions["hosts"] = new Map();
  let going = 0;
  // Runs that overlap keep one pace between them. A later one starts afresh, since a limit may have been lifted.
  const paced: Paced = (run) => {
    going++;
    return run.finally(() => --going === 0 && hosts.clear());
  };
  const open = async (flags?: Flags) => {
    const { openWorkspace } = await import("../workspace/workspace.js");
    const given = options();
    return openWorkspace({ ...given, hosts, flags: { ...given.flags, ...flags } });
  };
  const action = actionsOn(open);
  const contents = () => import("../workspace/benchmarks/list-contents.js");
  const labels = () => import("../workspace/labels/suite-labels.js");
  const pruning = () => import("../workspace/results/prune.js");
  return {
    open,
    /** Needs no key and makes no call. */
    async plan(
      request: RunRequest,
      { flags, listedOnly, cap }: { flags?: Flags; listedOnly?: boolean; cap?: Budget } = {},
    ) {
      if (request.judging) {
        const { planJudging } = await import("../workspace/labels/plan-judging.js");
        return toRunPlan(await planJudging(await open(flags), request, request.judging), paced);
      }
      const { planRun } = await import("../workspace/planning/plan-run.js");
      const workspace = await open(flags);
      if (cap) workspace.environment.cap = cap;
      return toRunPlan(await planRun(workspace, request, { listedOnly }), paced);
    },
    async planScoring(file: string, outputs: string, request: RunRequest) {
      const { planScoring } = await import("../workspace/planning/score-outputs.js");
      return toRunPlan(await planScoring(await open(), file, outputs, request), paced);
    },
    async planOptimization(request: OptimizeRequest, flags?: Flags) {
      const { planOptimization } = await import("../workspace/optimize/plan-optimization.js");
      const { plan, estimate, optimize, ...about } = await planOptimization(await open(flags), request);
      const run = (options: WritingOptions) => paced(optimize(options));
      return { ...toRunPlan(plan, paced), ...about, estimate: async () => estimate, optimize: run };
    },
    async planGeneration(request: GenerateRequest, flags?: Flags) {
      const { planGeneration } = await import("../workspace/generate/plan-generation.js");
      const { plan, estimate, generate, ...about } = await planGeneration(await open(flags), request);
      const run = (options: GenerateOptions) => paced(generate(options));
      return { ...toRunPlan(plan, paced), ...about, estimate: async () => estimate, generate: run };
    },
    writePrompt: action(() => import("../workspace/optimize/find-prompt.js"), "writePrompt"),
    failedCases: action(() => import("../workspace/planning/run-again.js"), "failedCases"),
    refuseWrongFolder: action(() => import("../workspace/planning/refusals.js"), "refuseWrongFolder"),
    readTests: action(() => import("../workspace/planning/load-test-file.js"), "readTests"),
    openRuns: action(() => import("../workspace/results/find-run.js"), "openRuns"),
    mergeShards: action(() => import("../workspace/running/merge-shards.js"), "mergeShards"),
    gate: action(() => import("../workspace/gate/gate-runs.js"), "gateRuns"),
    askPreference: action(() => import("../workspace/running/prefer.js"), "askPreference"),
    setBaselines: action(() => import("../workspace/gate/baseline.js"), "setBaselines"),
    leaderboard: action(() => import("../workspace/results/leaderboard.js"), "loadLeaderboard"),
    rankRaters: action(() => import("../workspace/labels/load-ranking.js"), "loadRanking"),
    setMeaningChanged: action(labels, "setMeaningChanged"),
    withCorrection: action(labels, "withCorrection"),
    planPrune: action(pruning, "planPrune"),
    prune: action(pruning, "prune"),
    listContents: action(contents, "listContents"),
    listBenchmarks: action(contents, "listBenchmarks"),
    listTemplates: action(contents, "listTemplates"),
    download: action(() => import("../workspace/benchmarks/download-benchmark.js"), "downloadBenchmark"),
    describeSettings: action(() => import("../workspace/settings/describe-settings.js"), "describeSettings"),
    updatePrices: action(() => import("../workspace/settings/update-prices.js"), "updatePrices"),
    importLog: action(() => import("../workspace/data-files/import-log.js"), "importLog"),
    init: action(() => import("../workspace/settings/init-workspace.js"), "initWorkspace"),
  };
}

export type Engine = ReturnType<typeof createEngine>;

/** A plan, with what can be done with it and how far it has come. */
export type RunPlan = ReturnType<typeof toRunPlan>;

export type OptimizationPlan = Awaited<ReturnType<Engine["planOptimization"]>>;

export type GenerationPlan = Awaited<ReturnType<Engine["planGeneration"]>>;

type Paced = <Value>(run: Promise<Value>) => Promise<Value>;

function toRunPlan(plan: Plan, paced: Paced) {
  const counts = { ...NO_COUNTS };
  const execute = async (options: ExecuteOptions) => {
    const counted = alsoTelling((event) => countEvent(counts, event), options);
    return paced((await loadRunner()).executePlan(plan, counted));
  };
  const executable = { ...plan, execute };
  const action = actionsOn(() => executable);
  const estimating = () => import("../workspace/planning/estimate.js");
  const racing = () => import("../workspace/running/race.js");
  return {
    ...executable,
    counts,
    estimate: async (jobs = plan.jobs) => (await estimating()).estimatePlan({ ...plan, jobs }),
    preview: action(estimating, "previewRequests"),
    race: action(racing, "runRace"),
    storedForRace: action(racing, "storedForRace"),
    rest: action(() => import("../workspace/planning/run-again.js"), "restOf"),
  };
}

/** The options, with a listener that hears each event before their own does. */
export function alsoTelling(listener: (event: RunEvent) => void, options: ExecuteOptions): ExecuteOptions {
  const onEvent = (event: RunEvent) => {
    listener(event);
    options.onEvent?.(event);
  };
  return { ...options, onEvent };
}

export const loadRunner = () => import("../workspace/running/execute-plan.js");

/** Makes a method of a module's function, whose first argument `subject` gives. The module is loaded at the first call. */
export function actionsOn<Subject>(subject: () => Subject | Promise<Subject>) {
  return <Module, Name extends keyof Module>(load: () => Promise<Module>, name: Name) =>
    (async (...given: unknown[]) => {
      const act = (await load())[name] as (...given: unknown[]) => unknown;
      return act(await subject(), ...given);
    }) as Module[Name] extends (subject: Subject, ...given: infer Given) => infer Value
      ? (...given: Given) => Promise<Awaited<Value>>
      : never;
}
