import { join } from "node:path";
import type { RunEvent } from "../core/run.js";
import { TEST_FILE_GLOBS } from "../formats/test-file-names.js";
import { folderOf } from "../store/names.js";
import { confine, pathInside } from "../workspace/agent/confine.js";
import { Catalog } from "../workspace/catalog/catalog.js";
import { addCase, type FileEdit, writeEdit } from "../workspace/editing/change-cases.js";
import { isWithin, relativeName } from "../workspace/file-paths.js";
import type { FinishedRun, RunRequest } from "../workspace/planning/run-request.js";
import type { ExecuteOptions } from "../workspace/running/execute-plan.js";
import type { Workspace, WorkspaceOptions } from "../workspace/workspace.js";
import { createEngine, type RunPlan } from "./engine.js";
import { Spending } from "./spending.js";

/** What a front gives the engine of a coding agent. */
export interface AgentHost {
  /** May throw a `UsageError`, as for a folder that is not trusted. */
  options(): WorkspaceOptions;
  /** On the user's own word, and never from a file of the workspace. */
  limits(): { usd: number; calls: number };
  /** Where the user changes them. */
  advice: string;
  spending: Spending;
  pickedModels?(): string[] | undefined;
  execute?(plan: RunPlan, options: ExecuteOptions): Promise<FinishedRun[]>;
  write?(edit: FileEdit): Promise<void>;
}

export { Spending };

/** All that a coding agent can do in one folder. It never leaves the folder, and spends only what the user allows. */
export function createAgentEngine(host: AgentHost) {
  const { spending } = host;
  const restrict = (workspace: Workspace) => {
    spending.cap.limit(host.limits().usd, `This is the cap on all that agents spend. ${host.advice}`);
    return confine(workspace, spending.cap);
  };
  const engine = createEngine(() => ({ ...host.options(), restrict }));
  // Nothing watches the files here, so each action reads them anew.
  const open = async () => {
    const workspace = await engine.open();
    const { root, resultsDir } = workspace;
    const reading = { workspace: async () => workspace, isUnsaved: () => false, log: workspace.environment.log };
    const catalog = new Catalog({ ...reading, root, pickedModels: () => host.pickedModels?.() }, () => {});
    const add = (file: string) => {
      const entry = catalog.add(pathInside(root, file));
      pathInside(resultsDir, join(resultsDir, folderOf(entry.suite)));
      return entry;
    };
    return { workspace, catalog, add };
  };

  /** In words, where there is nothing to run. */
  const plan = async ({ file, which, cases }: Selection, listedOnly = false) => {
    const { workspace, add } = await open();
    const entry = add(file);
    const listing = await entry.list();
    for (const target of [...listing.targets, ...(listing.file.settings.targets ?? [])])
      if (target.kind === "function") pathInside(workspace.root, target.script.path);
    const isBroken = listing.file.problems.some(({ severity }) => severity === "error");
    const chosen = cases || which === "all" || isBroken ? { cases } : await entry.requestFor(which);
    if (typeof chosen === "string") return chosen;
    const request: RunRequest = { files: [entry.path], models: host.pickedModels?.(), ...chosen };
    return engine.plan(request, { listedOnly });
  };

  /** Two additions at once would each be worked out for the text before the other. */
  let editing: Promise<unknown> = Promise.resolve();

  return {
    async testFiles() {
      const { workspace, catalog, add } = await open();
      const found = TEST_FILE_GLOBS.flatMap((glob) => workspace.files.glob(glob, workspace.root));
      for (const path of found) if (!isWithin(workspace.resultsDir, path)) add(path);
      return catalog.entries;
    },
    list: async (file: string) => (await open()).add(file).list(),

    async estimate(selection: Selection) {
      const planned = await plan(selection, true);
      return typeof planned === "string" ? planned : planned.estimate().finally(planned.close);
    },

    async run(selection: Selection, signal: AbortSignal, onProgress: (done: number, total: number) => void) {
      const made = await plan(selection);
      if (typeof made === "string") return made;
      let planned = made;
      try {
        await planned.authorize();
        planned = await spending.hold(made, host.limits().calls, "agents", host.advice);
        signal.throwIfAborted();
        const total = planned.jobs.reduce((sum, { run }) => sum + run.planned, 0);
        const onEvent = (event: RunEvent) => {
          if (event.type === "result") onProgress(planned.counts.total, total);
        };
        const options = { signal, onEvent };
        return { runs: await (host.execute?.(planned, options) ?? planned.execute(options)), notes: planned.notes };
      } finally {
        await planned.close();
      }
    },

    async compare(file: string, against: "previous" | "baseline") {
      const { workspace, add } = await open();
      const { compareLatest } = await import("../workspace/agent/compare-latest.js");
      return compareLatest(workspace, add(file).suite.name, against);
    },

    addCase(file: string, written: object) {
      const adding = editing.then(async () => {
        const { workspace, add } = await open();
        const { added, ...edit } = await addCase(workspace, add(file).path, written);
        await (host.write ?? writeEdit)(edit);
        return added;
      });
      editing = adding.catch(() => {});
      return adding;
    },

    /** "$0.02 of $1.00 spent" */
    describeSpending: () => spending.describe(host.limits()),

    /** Text as the agent may see it: with no secret, and with paths from the root. */
    async show(text: string) {
      const workspace = await createEngine(host.options).open();
      return workspace.secrets.redact(text).replaceAll(join(workspace.root, "/"), "");
    },
    nameOf: (path: string) => relativeName(host.options(), path),
  };
}

export type AgentEngine = ReturnType<typeof createAgentEngine>;

export interface Selection {
  file: string;
  which: "all" | "changed" | "failed";
  cases?: string[];
}
