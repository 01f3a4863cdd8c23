import type { Picked, RunHeader } from "../../core/run.js";
import type { Environment } from "../../targets/environment.js";
import { DEFAULTS } from "../../targets/models/defaults.js";
import { providerNamed } from "../../targets/models/providers.js";
import { findEndpoint } from "../../targets/models/route.js";
import { isPlaceholderKey } from "../settings/settings.js";
import { type Asking, BARE, type Defaults, endpointNamedBy, ownDefaults } from "../targets/possible-defaults.js";
import type { Workspace } from "../workspace.js";
import type { RunRequest } from "./run-request.js";

/**
 * The model or the rater where the user names none: that of the first provider with a key. What is stored must not
 * depend on keys, so the suite's earlier pick stands where there is no key, and where stored replies are asked for.
 */
export async function pickDefault(workspace: Workspace, role: Role, context: PickContext = {}): Promise<Picked> {
  const { environment } = workspace;
  const { request = {}, settings, tested } = context;
  // A benchmark's runs are ranked together only under one rater, whichever command made them.
  const own = context.suite?.kind === "benchmark" && !request.apiKey ? [] : ownDefaults(context);
  const custom = endpointNamedBy(environment, settings) !== "provider";
  const candidates = [...new Set([...own, ...(custom ? [BARE] : DEFAULTS)])];
  const picked = (row: Defaults, why: string): Picked => ({ role, name: row[role], why });

  const asBefore = async () => {
    const runs = await earlierRuns(workspace, context);
    const alike = runs.filter(({ model }) => !tested || tested.some(({ name }) => name === model));
    const [row] = alike.flatMap((run) => candidates.filter((each) => wasPicked(run, role, each[role])));
    return row && picked(row, "it was picked for this suite before");
  };
  const wantsStored = request.replay || request.reuse || request.resume;
  const stored = wantsStored && (await asBefore());
  if (stored) return stored;

  for (const row of candidates) {
    if (custom && row === BARE) return picked(row, "you set an endpoint for names with no provider");
    const key = request.apiKey ? "an apiKey was passed" : await findKey(row, environment);
    if (key) return picked(row, own.includes(row) ? `it is from the tested model's provider, and ${key}` : key);
  }
  return (!wantsStored && (await asBefore())) || picked(candidates[0] ?? BARE, "no provider's key was found");
}

type Role = Picked["role"];

interface PickContext extends Asking {
  suite?: RunHeader["suite"];
  request?: RunRequest;
}

/** In words. */
async function findKey(row: Defaults, environment: Environment): Promise<string | undefined> {
  let endpoint: ReturnType<typeof findEndpoint>;
  try {
    endpoint = findEndpoint(row === BARE ? undefined : providerNamed(row.provider), environment);
  } catch {
    return undefined;
  }
  for (const name of endpoint.keyVariables) {
    const key = environment.variable(name);
    if (key && !isPlaceholderKey(key.value))
      return `${name} is set in ${key.source === ".env" ? "" : "the "}${key.source}`;
  }
  const { origin, host } = new URL(endpoint.url);
  return (await environment.storedKey(origin)) ? `the editor keeps a key for ${host}` : undefined;
}

/** Newest first. */
async function earlierRuns(workspace: Workspace, { suite, request }: PickContext): Promise<RunHeader[]> {
  if (!suite) return [];
  const { History } = await import("../history/history.js");
  const { runs } = await History.open(workspace, suite).catch(() => ({ runs: [] }));
  return runs.filter(({ id }) => typeof request?.resume !== "string" || id === request.resume);
}

function wasPicked({ model, rater, given }: RunHeader, role: Role, name: string): boolean {
  if (role === "model") return model === name && !given?.model;
  // A rater that only some replies need is picked even with no key, and then judges nothing.
  return given?.default_rater === name && rater !== null;
}
