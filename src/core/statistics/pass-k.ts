import type { Moments, Summary } from "../summary.js";
import { meanInterval } from "./intervals.js";

/** pass^k: the chance that k tries at a case all pass, as a mean over the cases. */
export interface PassK {
  k: number;
  rate: number;
  interval: ReturnType<typeof meanInterval>;
}

/**
 * pass^1, pass^2, …; none without repeats. A case that passed c of n repeats gives C(c, k) / C(n, k), which is unbiased.
 * It has no such estimate beyond n, so the list ends at the fewest repeats: every figure is then of the same cases.
 */
export function passK(summary: Summary): PassK[] {
  if (!summary.repeats || summary.waiting) return [];
  const groups = Object.entries(summary.repeats).flatMap(([repeats, byPasses]) =>
    byPasses.map((cases, passes) => ({ repeats: Number(repeats), passes, cases, chance: 1 })),
  );
  return Array.from({ length: repeatRange(summary)[0] }, (_, drawn) => {
    const moments: Moments = { n: summary.pass.n, sum: 0, squares: 0 };
    for (const group of groups) {
      group.chance *= Math.max(0, group.passes - drawn) / (group.repeats - drawn);
      moments.sum += group.cases * group.chance;
      moments.squares += group.cases * group.chance ** 2;
    }
    // Only the pass rate knows of the cases that were asked once.
    const of = drawn === 0 ? summary.pass : moments;
    return { k: drawn + 1, rate: of.sum / of.n, interval: meanInterval(of) };
  });
}

/** The few that fit beside the pass rate, which is pass^1: the next three, and the last. */
export function passKToShow(summary: Summary): PassK[] {
  return passK(summary).filter(({ k }, _, all) => k > 1 && (k <= 4 || k === all.length));
}

/** The highest k above 1 at which the runs that have one can be compared. */
export function sharedK(summaries: Summary[]): number | undefined {
  const highest = summaries.map((summary) => repeatRange(summary)[0]).filter((k) => k > 1);
  return highest.length > 0 ? Math.min(...highest) : undefined;
}

/** The fewest and the most repeats that a case has. */
export function repeatRange({ repeats = {}, pass }: Summary): [fewest: number, most: number] {
  const sizes = Object.keys(repeats).map(Number);
  const repeated = Object.values(repeats)
    .flat()
    .reduce((sum, cases) => sum + cases, 0);
  return [sizes.length > 0 && repeated === pass.n ? Math.min(...sizes) : 1, Math.max(1, ...sizes)];
}
