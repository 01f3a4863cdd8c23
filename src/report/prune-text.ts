import type { RunHeader } from "../core/run.js";
import type { Measured } from "../core/summary.js";
import { formatCost, formatCount, plural, runLabel } from "../core/wording.js";

/** What pruning would remove. */
export interface PrunePlan {
  /** One for each suite, model and prompt, the largest first. */
  groups: PruneGroup[];
  /** The number of runs that stay. */
  kept: number;
}

export interface PruneGroup extends Pick<RunHeader, "suite" | "model" | "template"> {
  runs: { id: string; bytes: number }[];
  /** The cost of each paid reply, a judge's included, that no run which stays has. */
  lost: Measured;
}

/** A sentence on the whole, and lines of detail, with at most `most` of the groups. */
export function describePrune({ groups, kept }: PrunePlan, most = groups.length) {
  if (groups.length === 0)
    return { headline: `There is nothing to remove. Kept: ${plural(kept, "run")}.`, details: [] };
  const lines = groups.slice(0, most).map((group) => {
    const lost = describeLost([group]);
    return `${runLabel(group)}: ${describeRuns(group.runs)}${lost && `, with ${lost}`}`;
  });
  if (groups.length > most) lines.push(`…and ${formatCount(groups.length - most)} more.`);
  const lost = describeLost(groups);
  return {
    headline: `Pruning would remove ${describeRuns(groups.flatMap(({ runs }) => runs))}, and keep ${plural(kept, "run")}.`,
    details: [
      ...lines,
      "",
      lost
        ? `Lost to reuse and replay: ${lost}, to requests that no kept run has. They would have to be bought again.`
        : "No paid reply would be lost to reuse.",
    ],
  };
}

/** "12 runs (3.4 MB)". */
export function describeRuns(runs: PruneGroup["runs"]): string {
  const bytes = runs.reduce((sum, run) => sum + run.bytes, 0);
  const [unit, size] = bytes >= 1e9 ? ["GB", 1e9] : bytes >= 1e6 ? ["MB", 1e6] : ["kB", 1e3];
  return `${plural(runs.length, "run")} (${(bytes / size).toFixed(1)} ${unit})`;
}

function describeLost(groups: PruneGroup[]): string {
  const total = (field: keyof Measured) => groups.reduce((sum, { lost }) => sum + lost[field], 0);
  const lost = { sum: total("sum"), known: total("known"), unknown: total("unknown") };
  const count = lost.known + lost.unknown;
  return count === 0 ? "" : `${plural(count, "paid reply", "paid replies")} (cost ${formatCost(lost)})`;
}
