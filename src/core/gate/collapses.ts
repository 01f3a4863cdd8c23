import binomialCdf from "@stdlib/stats-base-dists-binomial-cdf";
import { groupBy } from "../group-by.js";
import type { Result } from "../result.js";
import { reaches } from "../scorer.js";
import { pairedTest, spanOf } from "../statistics/paired-difference.js";
import { meanOver } from "../summary.js";
import { FALSE_ALARMS } from "./chance.js";
import type { Collapse } from "./gate-result.js";
import { type Compared, creditedScore, type Pairing } from "./pairing.js";

/** The tags, classes and fields that lost a third or more, where chance would not do that to any of so many. Worst first. */
export function findCollapses({ compared }: Pairing, maxDrop: number): Collapse[] {
  const groups = groupBy(compared.flatMap(membershipsOf), ({ kind, name }) => `${kind} ${name}`).filter(
    // A tag of every case is the suite, which the scorers speak for.
    ({ length, 0: { kind } }) => length >= FEWEST_CASES && (kind !== "tag" || length < compared.length),
  );
  const collapses = groups.flatMap((group): Collapse[] => {
    const [baseline, candidate] = [meanOver(group, ({ before }) => before), meanOver(group, ({ after }) => after)];
    const drop = baseline - candidate;
    if (reaches(maxDrop, drop) || !reaches(drop, baseline / 3)) return [];
    const [{ kind, name }] = group;
    return chanceOf(group) < FALSE_ALARMS / groups.length
      ? [{ kind, name, cases: group.length, baseline, candidate }]
      : [];
  });
  return collapses.sort((a, b) => b.baseline - b.candidate - (a.baseline - a.candidate) || b.cases - a.cases);
}

/** Chance can break every case of a smaller group too often, so it is not looked at, and costs the others nothing. */
const FEWEST_CASES = 4;

/**
 * The paired test takes no account of the cases that could have changed and did not, nor that all of them did: twelve
 * of twelve lost would not stand out among 77 classes. The second bound does. It supposes the most noise that there can
 * be, every case a coin toss in both runs.
 */
function chanceOf(group: Membership[]): number {
  const gains = group.map(({ before, after }) => after - before);
  const span = spanOf(group.flatMap(({ before, after }) => [before, after]));
  const lost = Math.floor(-gains.reduce((sum, one) => sum + one, 0) / span + 1e-9);
  return Math.min(pairedTest(gains).p / 2, binomialCdf(group.length - lost, 2 * group.length, 0.5));
}

interface Membership extends Pick<Collapse, "kind" | "name"> {
  before: number;
  after: number;
}

function membershipsOf(pair: Compared): Membership[] {
  const { before, after } = pair;
  const tagged = { before: before.score, after: creditedScore(pair) };
  const memberships = after.tags.map((name): Membership => ({ kind: "tag", name, ...tagged }));
  const add = (kind: Collapse["kind"], name: string, isRight: (row: Result) => boolean | undefined) => {
    const share = (rows: Result[]) => meanOver(rows, (row) => Number(isRight(row) ?? false));
    memberships.push({ kind, name, before: share(before.rows), after: share(after.rows) });
  };
  // An edited case may have another class, or other fields.
  for (const [scorer, { counts }] of pair.fate === "same" ? before.scorers : []) {
    // A crash leaves a row with neither, and is wrong on all of them.
    const entries = counts ? [...before.rows, ...after.rows].map(({ scores }) => scores[scorer]) : [];
    const expected = entries.find((entry) => entry?.class)?.class?.expected;
    if (expected !== undefined) add("class", expected, ({ scores }) => scores[scorer]?.class?.given === expected);
    for (const path of new Set(entries.flatMap((entry) => Object.keys(entry?.fields ?? {})))) {
      add("field", path, ({ scores }) => scores[scorer]?.fields?.[path]);
    }
  }
  return memberships;
}
