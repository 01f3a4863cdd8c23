import { hashOf } from "../core/hash.js";
import type { ModelSpec, TargetSpec } from "../core/target-spec.js";
import type { Workspace } from "./workspace.js";

/** One of the user's own systems, as it is on disk now. */
export interface CurrentSystem {
  /** The `system_hash` that a row would get. */
  hash: string;
  /** The absolute paths that the hash covers. */
  files: string[];
}

/** Test files often share a system, whose code is then read once. Empty it when that may have changed. */
export type KnownSystems = Map<string, Promise<CurrentSystem | undefined>>;

/** By name. Runs none of the user's code, and leaves out a system that cannot be opened: a run says why. */
export async function currentSystems(
  { environment }: Workspace,
  specs: TargetSpec[],
  known: KnownSystems = new Map(),
): Promise<Map<string, CurrentSystem>> {
  const systems = new Map<string, CurrentSystem>();
  for (const spec of specs) {
    if (spec.kind === "model") continue;
    const key = JSON.stringify(spec);
    const reading = known.get(key) ?? readSystem(spec, environment).catch(() => undefined);
    known.set(key, reading);
    const system = await reading;
    if (system) systems.set(spec.name, system);
  }
  return systems;
}

async function readSystem(spec: Exclude<TargetSpec, ModelSpec>, environment: Workspace["environment"]) {
  const { openSystem } = await import("../targets/systems/open-system.js");
  const system = await openSystem(spec, environment);
  await system.close?.();
  return { hash: hashOf(system.identity), files: system.files };
}
