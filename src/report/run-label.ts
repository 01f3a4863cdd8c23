import type { RunHeader } from "../core/run.js";
import { formatCount, plural } from "../core/wording.js";

/** "support.eval.yaml · openai/gpt-4o-mini", with the prompt variant or template where there is one. */
export function runLabel({ suite, model, template }: Pick<RunHeader, "suite" | "model" | "template">): string {
  return [suite.name, model, ...(template && template !== "default" ? [template] : [])].join(" · ");
}

/** Nothing, for a run that finished. */
export function describeUnfinished({ state, stop, summary, planned }: RunHeader): string | undefined {
  if (state === "complete") return undefined;
  return `Unfinished: ${formatCount(summary.total)} of ${plural(planned, "result")}.${stop ? ` ${stop.message}` : ""}`;
}
