import type { RunHeader } from "../run.js";
import type { Totals } from "../summary.js";
import { type Entrant, entrantOf } from "./entrants.js";

/** The run that speaks for an entrant on one subject, or on a whole test file. */
export interface Part {
  run: RunHeader;
  /** Absent for the whole run. */
  subject?: string;
  totals: Totals;
  /** The same for parts that answered the same cases. */
  cases: string;
  /** A later full run had other cases. */
  stale: boolean;
}

/** Each entrant's best run per subject, from complete runs that are given newest first. */
export function chooseParts(runs: RunHeader[], subjects?: string[]): { entrant: Entrant; parts: Part[] }[] {
  const entrants = new Map<string, { entrant: Entrant; parts: Map<string | undefined, Part> }>();
  const current = new Map<string | undefined, string>();
  for (const run of runs) {
    const entrant = entrantOf(run);
    const parts = entrants.get(entrant.key)?.parts ?? new Map<string | undefined, Part>();
    for (const [subject, totals] of unitsOf(run)) {
      if (totals.score.n === 0 || (subjects && !subjects.includes(subject ?? ""))) continue;
      const cases = casesOf(run, totals);
      const full = run.scope.kind === "full";
      if (full && !current.has(subject)) current.set(subject, cases);
      const held = parts.get(subject);
      if (held && standingOf(held.run) >= standingOf(run)) continue;
      parts.set(subject, { run, subject, totals, cases, stale: full && current.get(subject) !== cases });
    }
    if (parts.size > 0) entrants.set(entrant.key, { entrant, parts });
  }
  return [...entrants.values()].map(({ entrant, parts }) => ({ entrant, parts: [...parts.values()] }));
}

/** A test file is always run as a whole, and only some of its cases may have a subject. */
function unitsOf({ suite, summary }: RunHeader): [string | undefined, Totals][] {
  const subjects = Object.entries(summary.subjects);
  return suite.kind === "file" || subjects.length === 0 ? [[undefined, summary]] : subjects;
}

/** An older run is replaced only by one that is at least as whole and as clean. */
function standingOf({ scope, summary }: RunHeader): number {
  return (scope.kind === "full" ? 2 : 0) + (summary.transport_errors === 0 ? 1 : 0);
}

function casesOf({ source }: RunHeader, { score, cases_hash }: Totals): string {
  // Another tool's file does not say which cases it set out to run.
  if (source) return "";
  return `${score.n} ${cases_hash}`;
}
