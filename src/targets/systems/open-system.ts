import type { Target } from "../../core/target.js";
import type { ModelSpec, TargetSpec } from "../../core/target-spec.js";
import type { Environment } from "../environment.js";
import type { ChildEnvironment } from "../scripts/child-process.js";
import { commandSystem } from "./command-system.js";
import { httpSystem } from "./http-system.js";
import { identify } from "./identity.js";
import { scriptSystem } from "./script-system.js";
import type { System } from "./system.js";

/** `files` are those that its identity covers. */
export type SystemTarget = Target & Pick<System, "settings" | "authorize" | "files">;

/** The user's own function, command or endpoint as a target. Runs none of their code until `authorize` or `call`. */
export async function openSystem(
  spec: Exclude<TargetSpec, ModelSpec>,
  environment: Environment & ChildEnvironment,
): Promise<SystemTarget> {
  const { definition, files, ...system } =
    spec.kind === "function"
      ? scriptSystem(spec, environment)
      : spec.kind === "command"
        ? commandSystem(spec, environment)
        : httpSystem(spec, environment);
  for (const secret of spec.secrets ?? []) environment.noteSecret(secret);
  const entries = [...files, ...(spec.files ?? [])];
  return {
    ...system,
    name: spec.name,
    kind: "system",
    ...(await identify([spec.kind, definition, spec.definition], entries, spec.dependsOn ?? [], environment.root)),
    reusable: (spec.dependsOn?.length ?? 0) > 0,
  };
}
