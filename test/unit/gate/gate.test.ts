import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { gate } from "../../../src/core/gate/gate.js";
import type { Result } from "../../../src/core/result.js";
import { makeRun, type RowSpec } from "../../support/make-run.js";
import { times } from "../../support/random.js";

const failing = (count: number, of: number) => times(of, (at) => Number(at >= count));
const row = (exact: number, fields: Partial<Result>): RowSpec => ({ values: { exact }, ...fields });
const edited = (exact: number) => row(exact, { case_hash: "edited" });
const mustPass = (exact: number) => row(exact, { must_pass: true });
const ids = (cases: { id: string }[]) => cases.map(({ id }) => id);

describe("by default", () => {
  it("names each scorer that dropped, with its means and its drop", () => {
    const good = { values: { exact: 1, contains: 1, tone: 1 } };
    const result = gate(makeRun([good, good]), makeRun([good, { values: { exact: 0, contains: 1, tone: 0.5 } }]));
    expect(result).toMatchObject({ ok: false, verdict: "fail" });
    expect(result.regressions).toMatchObject([
      { scorer: "exact", baseline: 1, candidate: 0.5, drop: 0.5 },
      { scorer: "tone", baseline: 1, candidate: 0.75, drop: 0.25 },
    ]);
    expect(result.reasons[0]).toBe("exact dropped by 0.500, from 1.000 to 0.500; the limit is 0.02.");
  });

  it("passes a drop of exactly the limit, whatever floating point says", () => {
    expect(gate(makeRun(failing(0, 100)), makeRun(failing(2, 100))).ok).toBe(true);
    expect(gate(makeRun([0.8]), makeRun([0.7]), { maxDrop: 0.1 }).ok).toBe(true);
    expect(gate(makeRun([0.8]), makeRun([0.7799])).reasons[0]).toContain("dropped by 0.0201");
  });

  it("counts a missing scorer as a regression, even one that scored 0", () => {
    const { regressions } = gate(makeRun([{ values: { exact: 1, tone: 0 } }]), makeRun([1]));
    expect(regressions).toMatchObject([{ scorer: "tone", candidate: null, status: "missing" }]);
  });

  it("scores a crash as zero", () => {
    const result = gate(makeRun([1, 1]), makeRun([1, "crash"]));
    expect(result).toMatchObject({ verdict: "fail", broken: [{ id: "c1", reason: "crash: It went wrong." }] });
  });

  it("pairs cases by id, and lists the broken, the fixed and the worst tags", () => {
    const tagged = (scores: number[]) => scores.map((score, at) => row(score, { tags: [at < 2 ? "refund" : "hours"] }));
    const candidate = makeRun(tagged([0, 1, 1, 1]));
    const result = gate(makeRun(tagged([1, 1, 0, 1])), { ...candidate, results: candidate.results.toReversed() });
    expect([result.ok, ids(result.broken), ids(result.fixed)]).toEqual([true, ["c0"], ["c2"]]);
    expect(result.worstTags).toEqual([{ tag: "refund", cases: 2, broken: 1, baseline: 1, candidate: 0.5, drop: 0.5 }]);
    expect(result.difference).toMatchObject({ n: 4, mean: 0, p: 1 });
  });

  it("shows a check of weight 0 without gating on it, unless the baseline weighed it", () => {
    const scored = (value: number, weight?: number) =>
      makeRun([row(1, { scores: { exact: { value: 1, passed: true }, tone: { value, passed: true, weight } } })]);
    expect(gate(scored(1, 0), scored(0, 0))).toMatchObject({ ok: true, scorers: [{}, { status: "informational" }] });
    expect(gate(scored(1), scored(0, 0)).verdict).toBe("fail");
  });

  it.each([-1, Number.NaN])("refuses the limit %d", (maxDrop) => {
    expect(() => gate(makeRun([1]), makeRun([1]), { maxDrop })).toThrow(/maximum drop/);
  });
});

describe("when the suite changed", () => {
  it("keeps the baseline when cases are added, and lets them offset nothing", () => {
    expect(gate(makeRun([1]), makeRun([1, 0]))).toMatchObject({ ok: true, added: ["c1"] });
    expect(gate(makeRun([1]), makeRun([0, ...failing(0, 99)])).verdict).toBe("fail");
  });

  it("counts an edited case's loss and not its gain", () => {
    expect(gate(makeRun([1, 0]), makeRun([0, edited(1)]))).toMatchObject({
      verdict: "fail",
      edited: ["c1"],
      fixed: [],
    });
    expect(gate(makeRun([1, 1]), makeRun([1, edited(0)])).verdict).toBe("fail");
  });

  it("asks for a new baseline when removed or edited cases could hide a regression", () => {
    for (const changed of [null, edited(1)]) {
      const { verdict, reasons } = gate(makeRun([1, 1]), makeRun([1, changed]));
      expect([verdict, reasons]).toEqual(["inconclusive", [expect.stringContaining("set a new baseline")]]);
    }
  });

  it("passes when they could not", () => {
    expect(gate(makeRun([1, 0]), makeRun([1, null]))).toMatchObject({ ok: true, removed: ["c1"] });
    expect(gate(makeRun(failing(0, 100)), makeRun([null, edited(1), ...failing(0, 98)])).ok).toBe(true);
  });

  it("never passes a regression because its cases were removed or made easier", () => {
    const score = fc.constantFrom(0, 0.4, 1, 1);
    const cases = fc.array(fc.tuple(score, score, fc.constantFrom("keep", "remove", "ease")), { minLength: 1 });
    const property = fc.property(cases, fc.constantFrom(0, 0.02, 0.3), (all, maxDrop) => {
      const baseline = makeRun(all.map(([before]) => before));
      const honest = makeRun(all.map(([, after]) => after));
      const doctored = makeRun(all.map(([, after, how]) => ({ keep: after, remove: null, ease: edited(1) })[how]));
      return gate(baseline, honest, { maxDrop }).ok || !gate(baseline, doctored, { maxDrop }).ok;
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
  });

  it("compares a renamed suite, and not another suite with the same ids", () => {
    const suite = { kind: "file", name: "other.eval.json" } as const;
    expect(gate(makeRun([1]), makeRun([1], { suite })).ok).toBe(true);
    expect(gate(makeRun([1]), makeRun([edited(0)], { suite }))).toMatchObject({
      verdict: "inconclusive",
      reasons: [expect.stringContaining("share no case")],
      difference: null,
    });
  });

  it("does not compare the scores of different raters", () => {
    const judged = (value: number, rater: string, exact = 1) => {
      const scores = { exact: { value: exact, passed: true }, rubric: { value, passed: true, judged: rater } };
      return makeRun([row(1, { scores })], { rater });
    };
    for (const value of [0, 1]) expect(gate(judged(1, "a"), judged(value, "b")).verdict).toBe("inconclusive");
    expect(gate(judged(1, "a"), judged(1, "b", 0)).verdict).toBe("fail");
    expect(gate(makeRun([1], { rater: "a" }), makeRun([1], { rater: "b" })).verdict).toBe("inconclusive");
  });
});

describe("a must-pass case", () => {
  const rest = failing(0, 199);

  it("fails the gate within the limit, when added, and when it failed before", () => {
    expect(gate(makeRun([...rest, mustPass(1)]), makeRun([...rest, mustPass(0)])).verdict).toBe("fail");
    expect(gate(makeRun(rest), makeRun([...rest, mustPass(0)]), { significant: true }).verdict).toBe("fail");
    expect(gate(makeRun([mustPass(0)]), makeRun([mustPass(0)])).reasons).toEqual([
      "1 must-pass case failed: Question 0.",
    ]);
  });

  it("cannot be unmarked, removed, edited or lost on the way", () => {
    const verdicts = [0, null, edited(1), "network" as const].map(
      (last) => gate(makeRun([...rest, mustPass(1)]), makeRun([...rest, last])).verdict,
    );
    expect(verdicts).toEqual(["fail", "inconclusive", "inconclusive", "inconclusive"]);
  });
});

describe("with gaps in a run", () => {
  const baseline = makeRun(failing(0, 100));

  it("never passes an unfinished candidate, and fails one that has already regressed", () => {
    const stopped = (cases: number[]) => makeRun(cases, { state: "stopped", planned: 100 });
    expect(gate(baseline, stopped(failing(0, 99)))).toMatchObject({ verdict: "inconclusive", unanswered: ["c99"] });
    expect(gate(baseline, stopped(failing(1, 5))).verdict).toBe("inconclusive");
    expect(gate(baseline, stopped(failing(3, 5))).verdict).toBe("fail");
    expect(gate(baseline, stopped([])).verdict).toBe("inconclusive");
  });

  it("gives no verdict against a baseline that is unfinished or has transport errors", () => {
    expect(gate(makeRun([1], { state: "interrupted" }), makeRun([0])).verdict).toBe("inconclusive");
    expect(gate(makeRun([1, "server"]), makeRun([0, 0])).verdict).toBe("inconclusive");
    expect(gate(makeRun([1, "crash"]), makeRun([1, 0])).ok).toBe(true);
  });

  it("neither blames the candidate for transport errors nor lets them hide a regression", () => {
    const lost = (count: number, broken = 0) =>
      gate(baseline, makeRun([...times(count, () => "server" as const), ...failing(broken, 100 - count)]));
    expect([lost(2), lost(3), lost(1, 2), lost(3, 3), lost(100)].map(({ verdict }) => verdict)).toEqual([
      "pass",
      "inconclusive",
      "inconclusive",
      "fail",
      "inconclusive",
    ]);
    expect(lost(3)).toMatchObject({ broken: [], reasons: [expect.stringContaining("Transport errors")] });
  });

  it("passes a sample or shard only against the same selection", () => {
    const sample = makeRun(failing(0, 99), { scope: { kind: "sample", limit: 99 } });
    const shard = makeRun([1], { scope: { kind: "shard", shard: { index: 1, count: 2, of: "" } } });
    expect(gate(baseline, sample)).toMatchObject({ verdict: "inconclusive", removed: [] });
    expect(gate(baseline, shard).reasons[0]).toContain("Merge the shards");
    expect(gate(sample, sample).ok).toBe(true);
  });
});

describe("with --significant", () => {
  const verdictFor = (broken: number, of: number) =>
    gate(makeRun(failing(0, of)), makeRun(failing(broken, of)), { significant: true });

  it("fails a clear drop, passes when a drop is ruled out, and otherwise cannot tell", () => {
    expect(verdictFor(8, 20)).toMatchObject({ verdict: "fail", casesNeeded: null });
    expect(verdictFor(1, 500)).toMatchObject({ verdict: "pass", casesNeeded: null });
    expect(verdictFor(1, 6)).toMatchObject({ verdict: "inconclusive", regressions: [] });
  });

  it("says how many more cases would settle it", () => {
    expect(verdictFor(1, 6).casesNeeded).toBe(30);
    expect(verdictFor(6, 36).verdict).toBe("fail");
    const more = verdictFor(0, 6).casesNeeded ?? 0;
    expect([verdictFor(0, 5 + more).verdict, verdictFor(0, 6 + more).verdict]).toEqual(["inconclusive", "pass"]);
    expect(verdictFor(1, 50).casesNeeded).toBeNull();
  });

  it("counts the cases needed in the whole suite, when only some use the scorer", () => {
    const suite = (tone: number) => makeRun([...failing(0, 9), { values: { exact: 1, tone } }]);
    expect(gate(suite(1), suite(0), { significant: true }).casesNeeded).toBe(60);
  });

  it("takes a case's repeats as one sample, and marks it flaky", () => {
    const result = gate(makeRun([failing(0, 50), failing(0, 50)]), makeRun([failing(40, 50), failing(0, 50)]), {
      significant: true,
    });
    expect(result).toMatchObject({ verdict: "inconclusive", difference: { n: 2, p: 1 }, flaky: ["c0"] });
    expect(result.broken).toMatchObject([{ id: "c0", baseline: 1, candidate: 0.2 }]);
  });
});
