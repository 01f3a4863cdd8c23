import { hashOf } from "../../core/hash.js";
import type { TargetSpec } from "../../core/target-spec.js";
import type { Workspace } from "../workspace.js";

/** One of the user's own systems, as it is on disk now. */
export interface CurrentSystem {
  /** The `system_hash` that a row would get. */
  hash: string;
  /** The absolute paths that the hash covers. */
  files: string[];
}

/** By name. Runs none of the user's code, and leaves out a system that cannot be opened: a run says why. */
export async function currentSystems(
  { environment }: Workspace,
  specs: TargetSpec[],
): Promise<Map<string, CurrentSystem>> {
  const systems = new Map<string, CurrentSystem>();
  for (const spec of specs) {
    if (spec.kind === "model") continue;
    const { openSystem } = await import("../../targets/systems/open-system.js");
    const system = await openSystem(spec, environment).catch(() => undefined);
    if (system) systems.set(spec.name, { hash: hashOf(system.identity), files: system.files });
    await system?.close?.();
  }
  return systems;
}
