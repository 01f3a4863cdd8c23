import { resolve } from "node:path";
import { UsageError } from "../../core/errors.js";
import type { GateRule } from "../../core/gate/gate-result.js";
import { refuseErrors } from "../../core/problem.js";
import type { RunHeader } from "../../core/run.js";
import type { Workspace } from "../workspace.js";

/** The rule that the CLI's gate and the editor's Compare both apply. A mistyped rule must not become the default one. */
export async function gateRule(workspace: Workspace, suite: RunHeader["suite"]): Promise<GateRule> {
  const { settings, problems, sourceOf } = workspace;
  const problem = problems.find(({ setting }) => !setting || RULES.includes(setting));
  if (problem) throw new UsageError(problem.message);
  const inFile = await limitsIn(workspace, suite);
  const limits = LIMITS.map(([name, key]) => [
    name,
    (sourceOf(name) === "flag" ? undefined : inFile?.[key]) ?? settings[name],
  ]);
  return { maxDrop: settings.maxDrop, significant: settings.significant, ...Object.fromEntries(limits) };
}

/** Each setting, and its key in a test file. */
const LIMITS = [
  ["minPass", "min_pass"],
  ["maxCostRise", "max_cost_rise"],
  ["maxLatencyRise", "max_latency_rise"],
] as const;
const RULES: string[] = ["maxDrop", "significant", ...LIMITS.map(([name]) => name)];

async function limitsIn({ root, files }: Workspace, { kind, name }: RunHeader["suite"]) {
  const path = resolve(root, name);
  // Most files have no limits, and a large one takes long to check.
  if (kind !== "file" || !/\.(ya?ml|jsonc?)$/i.test(name) || !files.exists(path)) return undefined;
  if (!/\bgate["']?\s*:/.test(files.read(path))) return undefined;
  const { streamSuiteFile } = await import("../../formats/read-suite-file.js");
  const { settings, problems } = await streamSuiteFile(path, files);
  refuseErrors(problems.filter(({ caseId }) => caseId === undefined));
  return settings.gate;
}
