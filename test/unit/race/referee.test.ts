import { expect, it } from "vitest";
import { Referee } from "../../../src/core/race/referee.js";
import { makeRun, type RowSpec } from "../../support/make-run.js";

function refereed(first: (RowSpec | RowSpec[] | null)[], second: typeof first, repeat = 1) {
  const referee = new Referee({ repeat });
  for (const row of makeRun(first).results.reverse()) referee.record(0, row);
  for (const row of makeRun(second).results.reverse()) referee.record(1, row);
  return referee;
}

it("counts no case that was launched after one that is still out", () => {
  expect(refereed([1, null, 1], [0, 0, 0]).progress().cases).toBe(1);
  expect(refereed([1, "unscored", 1], [0, 0, 0]).progress()).toMatchObject({ cases: 1, skipped: 0 });
});

it("takes a case's repeats as one piece of evidence", () => {
  expect(refereed([[1, 0, 1, 1]], [[0, 0, 0, 1]], 4).progress()).toMatchObject({ cases: 1, means: [0.75, 0.25] });
});

it("scores a crash as zero, and skips a transport error or a case on which both failed", () => {
  const referee = refereed(["crash", "timeout", "bad_request"], [1, 1, "bad_request"]);
  expect(referee.progress()).toMatchObject({ cases: 1, skipped: 2, means: [0, 1], errors: [1, 0] });
});

it("stops at a score outside 0 to 1, for which its test would not hold", async () => {
  const referee = refereed([4], [2]);
  expect(referee.trouble?.message).toMatch(/scores from 0 to 1/);
  expect(await referee.admit(1)).toBe(false);
});
