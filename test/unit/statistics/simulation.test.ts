import { describe, expect, it } from "vitest";
import { seeded } from "../../support/random.js";
import {
  coverage,
  DIFFERENCES,
  falseAlarms,
  intervalOfDifference,
  intervalOfMean,
  SCORES,
} from "../../support/simulations.js";

describe.each([20, 500])("with %i cases, at least 93 in 100 intervals cover", (n) => {
  it.each(Object.entries(SCORES))("a mean of scores: %s", (_, populations) => {
    const random = seeded(n);
    for (const population of populations) {
      expect(coverage(random, population, { n, trials: 1000, interval: intervalOfMean })).toBeGreaterThanOrEqual(0.93);
    }
  });

  it.each(Object.entries(DIFFERENCES))("a paired difference: %s", (_, populations) => {
    const random = seeded(n);
    for (const population of populations) {
      const covered = coverage(random, population, { n, trials: 400, interval: intervalOfDifference });
      expect(covered).toBeGreaterThanOrEqual(0.93);
    }
  });
});

it.each([
  { cases: 200, scorers: 1, repeat: 1 },
  { cases: 60, scorers: 4, repeat: 1 },
  { cases: 20, scorers: 1, repeat: 5 },
  { cases: 20, scorers: 2, repeat: 1, ratings: true },
])("--significant fails an unchanged system at most 5 times in 100: %o", (system) => {
  expect(falseAlarms(seeded(1), system, 300)).toBeLessThanOrEqual(0.05);
});
