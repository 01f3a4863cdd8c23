import { hashOf } from "../../core/hash.js";
import type { ModelSpec, TargetSpec } from "../../core/target-spec.js";
import type { Workspace } from "../workspace.js";

/** One of the user's own systems, as it is on disk now. Nothing, for one that cannot be opened: a run says why. */
export function currentSystem(
  { environment }: Workspace,
  spec: Exclude<TargetSpec, ModelSpec>,
  known: KnownSystems = new Map(),
): Promise<CurrentSystem | undefined> {
  const read = async () => {
    const { openSystem } = await import("../../targets/systems/open-system.js");
    const system = await openSystem(spec, environment);
    await system.close?.();
    return { hash: hashOf(system.identity), files: system.files };
  };
  const key = JSON.stringify(spec);
  const reading = known.get(key) ?? read().catch(() => undefined);
  known.set(key, reading);
  return reading;
}

export interface CurrentSystem {
  /** The `system_hash` that a row would get. */
  hash: string;
  /** The absolute paths that the hash covers. */
  files: string[];
}

/** Test files often share a system, whose code is then read once. Empty it when that may have changed. */
export type KnownSystems = Map<string, Promise<CurrentSystem | undefined>>;
