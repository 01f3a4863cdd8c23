import { basename } from "node:path";
import { messageOf, UsageError } from "../../core/errors.js";
import type { Target } from "../../core/target.js";
import type { FunctionSpec, ModelSpec, TargetSpec } from "../../core/target-spec.js";
import { relativeName } from "../disk-paths.js";
import type { Environment } from "../environment.js";
import { openScripts } from "../scripts/open-scripts.js";
import { STAND_IN_VARIABLE } from "../scripts/stand-in.js";
import { type CallPath, type Trace, Watcher } from "../watching/watcher.js";
import { commandSystem } from "./command-system.js";
import { httpSystem } from "./http-system.js";
import { identify } from "./identity.js";
import { readReturned } from "./read-returned.js";
import { argumentsOf, type System } from "./system.js";

/** `files` are those that its identity covers. */
export type SystemTarget = Target & Pick<System, "settings" | "authorize" | "files">;

/**
 * The user's own function, command or endpoint as a target. Runs none of their code until `authorize` or `call`. With a
 * `path`, its own model calls take that.
 */
export async function openSystem(
  spec: Exclude<TargetSpec, ModelSpec>,
  environment: Environment,
  path?: CallPath,
): Promise<SystemTarget> {
  const watcher = path && spec.kind !== "http" && spec.trace !== false ? new Watcher(path) : undefined;
  const { definition, files, ...system } =
    spec.kind === "function"
      ? scriptSystem(spec, environment, watcher)
      : spec.kind === "command"
        ? commandSystem(spec, environment, watcher)
        : httpSystem(spec, environment);
  for (const secret of spec.secrets ?? []) environment.noteSecret(secret);
  const entries = [...files, ...(spec.files ?? [])];
  return {
    ...system,
    ...watcher?.around(system.call),
    name: spec.name,
    kind: "system",
    ...(await identify([spec.kind, definition, spec.definition], entries, spec.dependsOn ?? [], environment.root)),
    reusable: (spec.dependsOn?.length ?? 0) > 0,
  };
}

function scriptSystem(
  { script, args = argumentsOf, standIn }: FunctionSpec,
  environment: Environment,
  watcher?: Watcher,
): System {
  const given = standIn && { [STAND_IN_VARIABLE]: JSON.stringify(standIn, ["path", "copy"]) };
  const variables = () => ({ ...environment.variables(), ...given });
  const scripts = openScripts({ ...environment, variables, overrides: watcher?.standIns }, watcher);
  const settings = { function: relativeName(environment, script.path), export: script.export };
  return {
    settings,
    definition: [settings, script.source, ...(standIn ? [basename(standIn.copy)] : [])],
    files: script.source === undefined ? [script.path] : [],
    authorize: () =>
      scripts.load(script).catch((thrown) => {
        throw new UsageError(messageOf(thrown));
      }),
    async call(request, signals, trace?: Trace) {
      const { value, ms, files } = await scripts.call(script, args(request), signals, trace);
      const reply = await readReturned(value, { request, ms, prices: environment.prices });
      return Object.assign(reply, { read_files: files });
    },
    close: scripts.close,
  };
}
