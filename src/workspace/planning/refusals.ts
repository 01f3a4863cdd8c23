import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { UsageError } from "../../core/errors.js";
import { suggestName } from "../../core/problem.js";
import { FETCH_PRICES } from "../../core/wording.js";
import { folderOf } from "../../store/names.js";
import { relativeName } from "../file-paths.js";
import type { OpenTarget } from "../targets/open-targets.js";
import type { Workspace } from "../workspace.js";
import type { PlannedJob } from "./plan-run.js";
import type { RunRequest, SuiteSource } from "./run-request.js";

/** Throws a `UsageError` for a criterion that no reply of this model could be scored by, before one is paid for. */
export async function refuseUnscorable(criteria: ReadonlySet<string>, target: OpenTarget, request: RunRequest) {
  if (criteria.has("max_first_token_ms") && !target.streams) {
    const why = request.batch ? "a batch is not streamed. Run without batch" : `${target.name} gives its reply whole`;
    throw new UsageError(`max_first_token_ms needs a streamed reply, and ${why}.`);
  }
  if (target.kind !== "model" || request.replay) return;
  const onContext = ON_CONTEXT.find((name) => criteria.has(name));
  if (onContext) {
    throw new UsageError(
      `${onContext} checks the documents that a system retrieved, and ${target.name} is a model, which returns none. Run your own system, or take the criterion out.`,
    );
  }
  if (criteria.has("max_latency_ms") && request.batch) {
    throw new UsageError("A batch has no latency, so max_latency_ms cannot be scored. Run without batch.");
  }
  if (
    criteria.has("max_cost_usd") &&
    !mayReportCost(target) &&
    (await target.price?.({ input: 1, output: 1 })) === null
  ) {
    throw new UsageError(
      `No price is known for ${target.name}, so max_cost_usd cannot be scored. Set its price, or ${FETCH_PRICES}.`,
      {
        action: "open-settings",
        setting: "prices",
      },
    );
  }
}

export const ON_CONTEXT = ["context_recall", "context_precision", "faithfulness"];

/** These routers put the cost in each reply. */
const mayReportCost = ({ name, settings }: OpenTarget) => /openrouter|pulze/.test(`${name} ${settings?.endpoint}`);

/** Refuses to look for stored replies in the wrong place, and so buy them again, when they are in a folder above. */
export function refuseWrongFolder(
  { root: here, settings }: Workspace,
  { files = [], reuse, replay, resume }: RunRequest,
): void {
  for (const file of reuse || replay || resume ? files.filter((name) => typeof name === "string") : []) {
    const path = resolve(here, file);
    const keepsRuns = (root: string) =>
      existsSync(
        join(resolve(root, settings.resultsDir), folderOf({ kind: "file", name: relativeName({ root }, path) })),
      );
    if (keepsRuns(here)) continue;
    for (let root = here; root !== dirname(root); ) {
      root = dirname(root);
      if (keepsRuns(root)) throw new UsageError(`The runs of ${file} are kept in ${root}. Run evallens from there.`);
    }
  }
}

export function refuseBadSettings({ problems }: Workspace, request: RunRequest): void {
  const setting = problems[0]?.setting;
  if (problems.length > 0) {
    throw new UsageError(
      problems.map(({ message }) => message).join("\n"),
      setting && { action: "open-settings", setting },
    );
  }
  for (const name of ["limit", "repeat"] as const) {
    const value = request[name] ?? 1;
    if (!Number.isInteger(value) || value < 1) throw new UsageError(`${name} must be a whole number of at least 1.`);
  }
  if (request.cases && (request.shard || request.batch)) {
    throw new UsageError("Single cases are not sharded or batched. Give them a tag, and use --tag.");
  }
  if (request.replay && request.batch) throw new UsageError("--replay makes no call, so it cannot go with --batch.");
  if (request.resume && request.cases) {
    throw new UsageError("Single cases are not resumed. Use --reuse to keep the replies that they already have.");
  }
}

export function refuseUnknownCases(sources: SuiteSource[], { cases, tags }: RunRequest, jobs: PlannedJob[]): void {
  if (!cases && !tags && jobs.length > 0) return;
  const names = new Set<string>();
  const knownTags = new Set<string>();
  for (const { variants } of sources) {
    for (const { id, name = id, tags: own = [] } of variants[0]?.suite.cases ?? []) {
      names.add(id).add(name);
      for (const tag of own) knownTags.add(tag.toLowerCase());
    }
  }
  const name = cases?.find((wanted) => !names.has(wanted));
  if (name !== undefined) throw new UsageError(`There is no case "${name}".${suggestName(name, [...names])}`);
  const tag = tags?.find((wanted) => !knownTags.has(wanted.toLowerCase()));
  if (tag !== undefined) throw new UsageError(`No case has the tag "${tag}".${suggestName(tag, [...knownTags])}`);
  if (jobs.length === 0) throw new UsageError("There are no cases to run.");
}
