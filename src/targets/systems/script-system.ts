import { messageOf, UsageError } from "../../core/errors.js";
import type { FunctionSpec } from "../../core/target-spec.js";
import type { ChildEnvironment } from "../scripts/child-process.js";
import { openScripts } from "../scripts/open-scripts.js";
import { fromRoot } from "../scripts/own-files.js";
import { readReply } from "./read-reply.js";
import { argumentsOf, type System } from "./system.js";

export function scriptSystem({ script, args = argumentsOf }: FunctionSpec, environment: ChildEnvironment): System {
  const scripts = openScripts(environment);
  const settings = { function: fromRoot(environment.root, script.path), export: script.export };
  return {
    settings,
    definition: [settings, script.source],
    files: script.source === undefined ? [script.path] : [],
    authorize: () =>
      scripts.load(script).catch((thrown) => {
        throw new UsageError(messageOf(thrown));
      }),
    async call(request, signals) {
      const { value, ms, files } = await scripts.call(script, args(request), signals);
      return Object.assign(readReply(value, ms), { read_files: files });
    },
    close: scripts.close,
  };
}
