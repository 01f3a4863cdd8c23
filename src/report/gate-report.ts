import { type GateOptions, gate } from "../core/gate/gate.js";
import type { Run } from "../core/run.js";
import { gateConsole } from "./gate-console.js";
import { gateJunit } from "./gate-junit.js";
import { gateMarkdown } from "./gate-markdown.js";
import type { GateReport, RunName } from "./gate-outline.js";

export type GateFormat = "console" | "junit" | "markdown" | "json";

export function gateReport(baseline: Run, candidate: Run, options?: GateOptions): GateReport {
  return { ...gate(baseline, candidate, options), baseline: nameOf(baseline), candidate: nameOf(candidate) };
}

export function gateText(report: GateReport, format: GateFormat, colour = false): string {
  if (format === "json") return `${JSON.stringify(report, null, 2)}\n`;
  return { console: gateConsole, junit: gateJunit, markdown: gateMarkdown }[format](report, colour);
}

function nameOf({ id, suite, model, template, rater, started_at }: Run): RunName {
  return { id, suite, model, template, rater, started_at };
}
