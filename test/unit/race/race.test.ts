import { expect, it } from "vitest";
import { Race } from "../../../src/core/race/race.js";
import { rate, seeded } from "../../support/random.js";
import { races } from "../../support/simulations.js";

it("finds a lead of 3 points in a median of at most 1,400 of 14,042 cases", () => {
  const { median, first } = races(seeded(3), { disagree: 0.15, lead: 0.03 }, 500);
  expect(median).toBeLessThanOrEqual(1400);
  expect(first).toBeGreaterThan(0.97);
});

it("names a winner among equal models at most 5 times in 100, and otherwise mostly calls them equal", () => {
  const { first, second, equal } = races(seeded(4), { disagree: 0.15, lead: 0 }, 1000);
  expect(first + second).toBeLessThanOrEqual(0.05);
  expect(equal).toBeGreaterThan(0.9);
});

it("gives an interval that covers the truth although the race stopped on a good streak", () => {
  const random = seeded(5);
  const covered = rate(300, () => {
    const race = new Race();
    while (race.verdict === "undecided") race.add(Number(random() < 0.6), Number(random() < 0.7));
    const [low, high] = race.standing().interval;
    return low <= -0.1 && high >= -0.1;
  });
  expect(covered).toBeGreaterThanOrEqual(0.95);
});

it("does not call models equal because they agreed on a few cases", () => {
  const race = new Race();
  for (let at = 0; at < 100; at++) race.add(1, 1);
  expect(race.verdict).toBe("undecided");
  for (let at = 0; at < 400; at++) race.add(1, 1);
  expect(race.standing()).toMatchObject({ verdict: "equal", means: [1, 1], wins: [0, 0] });
  expect(race.standing().interval[1]).toBeLessThanOrEqual(0.02);
});

it("keeps its verdict when later cases arrive", () => {
  const race = new Race();
  while (race.verdict === "undecided") race.add(0.2, 0.9);
  const standing = race.standing();
  race.add(1, 0);
  expect(race.standing()).toEqual(standing);
  expect(standing.verdict).toBe("second");
  expect(standing.interval[1]).toBeLessThanOrEqual(0);
});

it.each([-0.1, 1, 2, Number.NaN])("refuses the margin %d", (margin) => {
  expect(() => new Race(margin)).toThrow(/margin/);
});
