import { UsageError } from "../core/errors.js";
import type { GateOptions } from "../core/gate/gate-result.js";
import type { Workspace } from "./workspace.js";

/** The rule that the CLI's gate and the editor's Compare both apply. A mistyped rule must not become the default one. */
export function gateRule({ settings, problems }: Pick<Workspace, "settings" | "problems">): Required<GateOptions> {
  const problem = problems.find(({ setting }) => setting === "maxDrop" || setting === "significant" || !setting);
  if (problem) throw new UsageError(problem.message);
  return { maxDrop: settings.maxDrop, significant: settings.significant };
}
