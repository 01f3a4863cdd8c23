// Prints the figures of docs/measurements.md: `npx jiti test/bench/statistics.ts [SEED]`.
import { seeded } from "../support/random.js";
import {
  coverage,
  DIFFERENCES,
  falseAlarms,
  intervalOfDifference,
  intervalOfMean,
  races,
  SCORES,
} from "../support/simulations.js";

const random = seeded(Number(process.argv[2] ?? 2027));
const percent = (share: number) => `${(share * 100).toFixed(1)}%`;

for (const [kind, families, interval] of [
  ["Mean", SCORES, intervalOfMean],
  ["Paired", DIFFERENCES, intervalOfDifference],
] as const) {
  for (const [family, populations] of Object.entries(families)) {
    const lowest = (n: number) =>
      Math.min(...populations.map((population) => coverage(random, population, { n, trials: 2000, interval })));
    console.log(`${kind}, ${family}: lowest coverage ${percent(lowest(20))} at n = 20, ${percent(lowest(500))} at 500`);
  }
}

for (const system of [
  { cases: 20, scorers: 1, repeat: 1 },
  { cases: 500, scorers: 1, repeat: 1 },
  { cases: 100, scorers: 5, repeat: 1 },
  { cases: 20, scorers: 1, repeat: 5 },
  { cases: 20, scorers: 5, repeat: 1, ratings: true },
]) {
  console.log(`False alarms, ${JSON.stringify(system)}: ${percent(falseAlarms(random, system, 1000))}`);
}

for (const rivals of [
  { disagree: 0.15, lead: 0.03 },
  { disagree: 0.15, lead: 0.015 },
  { disagree: 0.3, lead: 0.1 },
  { disagree: 0.15, lead: 0 },
  { disagree: 0.5, lead: 0, margin: 0 },
]) {
  const { median, first, second, equal } = races(random, rivals, 2000);
  const shares = `first ${percent(first)}, second ${percent(second)}, equal ${percent(equal)}`;
  console.log(`Race, ${JSON.stringify(rivals)}: median ${median} cases; ${shares}`);
}
