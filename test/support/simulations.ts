import { gate } from "../../src/core/gate/gate.js";
import { Race } from "../../src/core/race/race.js";
import { type Interval, meanInterval } from "../../src/core/statistics/intervals.js";
import { pairedInterval } from "../../src/core/statistics/paired-difference.js";
import type { Moments } from "../../src/core/summary.js";
import { makeRun } from "./make-run.js";
import { type Random, rate, times } from "./random.js";

/** Values with their chances, so that the true mean is known exactly. */
export type Population = [value: number, chance: number][];

const passing = (chance: number): Population => [
  [1, chance],
  [0, 1 - chance],
];
const even = (values: number[], chance = 1): Population => values.map((value) => [value, chance / values.length]);
const changing = (fixed: number, broken: number): Population => [
  [1, fixed],
  [-1, broken],
  [0, 1 - fixed - broken],
];

export const SCORES: Record<string, Population[]> = {
  "0/1": [0.01, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.85, 0.95, 0.99].map(passing),
  "ratings piled near 1": [0.01, 0.05, 0.1, 0.14, 0.2].map((bad) => [...even([0.9, 1, 1], 1 - bad), [0, bad]]),
  "spread over 0 to 1": [even(times(11, (at) => at / 10)), even([0.4, 0.5, 0.6]), even([0, 0, 1 / 3, 1])],
  "outside 0 to 1": [
    [...even([4, 5, 5], 0.9), [1, 0.1]],
    even([-1, -0.2, 0.3, 1]),
    even([10, 20, 20, 30, 50, 80, 130, 400]),
  ],
};

export const DIFFERENCES: Record<string, Population[]> = {
  "0/1": [
    changing(0.01, 0.01),
    changing(0, 0.05),
    changing(0, 0.14),
    changing(0.06, 0.09),
    changing(0.25, 0.25),
    changing(0.5, 0.1),
    changing(0.02, 0.9),
  ],
  "small changes and rare collapses": [0.01, 0.05, 0.15].map((bad) => [...even([-0.1, 0, 0.1], 1 - bad), [-0.9, bad]]),
  "spread over -1 to 1": [even(times(11, (at) => at / 5 - 1)), even([-1, -2 / 3, -1 / 3, 0, 0, 1 / 3])],
};

export function momentsOf(values: number[]): Moments {
  const total = (power: number) => values.reduce((sum, value) => sum + value ** power, 0);
  return { n: values.length, sum: total(1), squares: total(2) };
}

export const intervalOfMean = (values: number[]) => meanInterval(momentsOf(values)) as Interval;
export const intervalOfDifference = (values: number[]) => pairedInterval(values);

export function coverage(
  random: Random,
  population: Population,
  { n, trials, interval }: { n: number; trials: number; interval(values: number[]): Interval },
): number {
  const truth = population.reduce((sum, [value, chance]) => sum + value * chance, 0);
  return rate(trials, () => {
    const [low, high] = interval(times(n, () => draw(random, population)));
    return low <= truth && truth <= high;
  });
}

export interface UnchangedSystem {
  cases: number;
  scorers: number;
  repeat: number;
  ratings?: boolean;
}

/** How often `significant` fails a second run of the same system, with no allowance for a drop. */
export function falseAlarms(random: Random, { cases, scorers, repeat, ratings }: UnchangedSystem, trials: number) {
  return rate(trials, () => {
    const ease = times(cases, () => Math.sqrt(random()));
    const score = (chance: number) => (ratings ? random() ** (1 - chance) : Number(random() < chance));
    const row = (chance: number) => ({ values: Object.fromEntries(times(scorers, (at) => [`s${at}`, score(chance)])) });
    const run = () => makeRun(ease.map((chance) => times(repeat, () => row(chance))));
    return gate(run(), run(), { significant: true, maxDrop: 0 }).verdict === "fail";
  });
}

export interface Rivals {
  disagree: number;
  lead: number;
  margin?: number;
}

/** Races over 14,042 cases, each drawn afresh. */
export function races(random: Random, { disagree, lead, margin }: Rivals, trials: number) {
  const population = changing((disagree + lead) / 2, (disagree - lead) / 2);
  const ends = times(trials, () => {
    const race = new Race(margin);
    let cases = 0;
    for (; cases < 14_042 && race.verdict === "undecided"; cases++) {
      const difference = draw(random, population);
      race.add(Number(difference >= 0), Number(difference <= 0));
    }
    return { cases, verdict: race.verdict };
  });
  const share = (verdict: string) => ends.filter((end) => end.verdict === verdict).length / trials;
  const median = ends.map(({ cases }) => cases).sort((a, b) => a - b)[Math.floor(trials / 2)] ?? Number.NaN;
  return { median, first: share("first"), second: share("second"), equal: share("equal") };
}

function draw(random: Random, population: Population): number {
  let left = random();
  for (const [value, chance] of population) {
    left -= chance;
    if (left < 0) return value;
  }
  return population[0]?.[0] ?? 0;
}
