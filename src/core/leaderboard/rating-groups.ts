import type { RunHeader } from "../run.js";

/** Runs of one suite whose scores mean the same thing. */
export interface RatingGroup {
  label: string;
  source: string | null;
  /** Newest first. */
  runs: RunHeader[];
}

/** Splits one suite's runs by who rated them and how. EvalLens's own come first, and then the most recently used. */
export function ratingGroups(newestFirst: RunHeader[]): RatingGroup[] {
  const byKey = (run: RunHeader) => !run.source && run.suite.kind === "benchmark" && run.rater === null;
  const anyRated = newestFirst.some((run) => !run.source && run.rater !== null);
  const labels = new Map<string, string | null>();
  for (const run of newestFirst) if (!anyRated || !byKey(run)) labels.set(labelOf(run), run.source ?? null);
  return [...labels]
    .map(([label, source]) => ({
      label,
      source,
      // Subjects that are scored by their key count the same under every template and rater.
      runs: newestFirst.filter((run) => labelOf(run) === label || (source === null && byKey(run))),
    }))
    .sort((a, b) => Number(a.source !== null) - Number(b.source !== null));
}

function labelOf({ suite, template, rater, source }: RunHeader): string {
  if (source) return `From ${source} (${template})${rater ? `, rated by ${rater}` : ""}`;
  if (rater === null) return "Scored without a rater";
  // A test file's `template` is a prompt variant, which competes with the others.
  return suite.kind === "file" ? `Rated by ${rater}` : `Template ${template}, rated by ${rater}`;
}
