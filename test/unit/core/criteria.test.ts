import { describe, expect, it } from "vitest";
import { type ScoreContext, toScoreEntry } from "../../../src/core/scorer.js";
import { buildCheck } from "../../../src/core/scorers/criteria.js";
import { contains, exact } from "../../../src/core/scorers/text.js";

async function score(name: string, value: unknown, output: string) {
  const check = buildCheck(name, value, (path) => path);
  if (!check) throw new Error("It checks nothing.");
  return toScoreEntry(await check.scorer({ id: "1", input: "q" }, output, {} as ScoreContext));
}

describe("ModelArena's criteria", () => {
  it.each<[string, unknown, string]>([
    ["contains", ["hello", "WORLD"], "Hello, world"],
    ["contains", "30 days", "Within 30 DAYS."],
    ["contains", "οδος", "ΟΔΟΣΤΡΩΜΑ"],
    ["contains", "ni\u00F1o", "el nin\u0303o"],
    ["contains_any", ["cat", "dog"], "A Dog"],
    ["not_contains", "error", "All well"],
    ["regex", "\\d{3}-\\d{4}", "Call 555-1234 now"],
    ["regex", "^ni\u00F1o$", "nin\u0303o"],
    ["min_length", 3, "abc"],
    ["max_length", 3, "ok🙂"],
    ["max_length", 4, "nin\u0303o"],
    ["equals", "yes", "  YES\n"],
    ["equals", "ni\u00F1o", "nin\u0303o"],
    ["equals", ["yes", "y"], "Y"],
    ["equals", "a\nb", "a\r\nb"],
    ["exact", "Yes", " Yes "],
    ["json_valid", true, ' {"a": 1} '],
    ["json_valid", true, '```json\n{"a": 1}\n```'],
    ["json_valid", true, "Here it is:\n```\n[1, 2]\n```\nAnything else?"],
    ["json_valid", true, '```json\n{"code": "```js x```"}\n```'],
    ["json_valid", true, '```json{"a": 1}```'],
    ["custom", (reply: string) => [reply === "x", "not x"], "x"],
  ])("%s %j passes %j", async (name, value, output) => {
    expect(await score(name, value, output)).toMatchObject({ value: 1, passed: true });
  });

  it.each<[string, unknown, string, string]>([
    ["contains", ["a", "x", "y"], "abc", 'Missing "x", "y"'],
    ["not_contains", ["Error", "fail"], "an ERROR", 'Contains forbidden "Error"'],
    ["regex", ["^\\d+$", "answer"], "The answer is 42", "Does not match /^\\d+$/"],
    ["min_length", 4, "ok🙂", "Too short: 3 characters, and the minimum is 4"],
    ["max_length", 2, "ok🙂", "Too long: 3 characters, and the maximum is 2"],
    ["equals", "yes", "yes!", 'Expected "yes", got "yes!"'],
    ["exact", "Yes", "yes", 'Expected "Yes", got "yes"'],
    ["json_valid", true, "{'a': 1}", "Not valid JSON"],
    ["json_valid", true, "", "Not valid JSON"],
    ["custom", (reply: string) => [reply === "x", "not x"], "y", "not x"],
  ])("%s %j fails %j with its reason", async (name, value, output, reason) => {
    expect({ ...(await score(name, value, output)), marks: undefined }).toEqual({
      value: 0,
      passed: false,
      reason: expect.stringContaining(reason),
    });
  });

  it.each([
    ["contains", []],
    ["contains", ""],
    ["regex", ""],
    ["min_length", 0],
    ["json_valid", false],
    ["equals", null],
  ])("%s %j is no check, so it cannot make a case green", (name, value) =>
    expect(buildCheck(name, value, (path) => path)).toBeUndefined(),
  );

  it("suggests the nearest name for an unknown one", () => {
    expect(() => buildCheck("contians", "x", (path) => path)).toThrow('Did you mean "contains"?');
    expect(() => buildCheck("constructor", "x", (path) => path)).toThrow("Unknown criterion");
  });
});

describe("typography", () => {
  it.each([
    ["can't help", "I can’t help"],
    ["can’t help", "I can't help"],
    ['say "hi"', "Say “hi”"],
    ["30 days", "30\u00a0days"],
    ["30 days", "30\u202fdays"],
    ["e-mail", "e\u2011mail"],
    ["9-5", "9–5"],
    ["-3", "−3"],
    ["wait...", "Wait…"],
    ["password", "pass\u00adwo\u200brd"],
    ["office", "oﬃce"],
    ["A1", "Ａ１"],
    ["ガス", "ｶﾞｽ"],
  ])("does not hide %j in %j from the text checks", async (text, output) => {
    expect((await score("contains", text, output)).passed).toBe(true);
    expect((await score("contains_any", ["zzz", text], output)).passed).toBe(true);
    expect((await score("not_contains", text, output)).passed).toBe(false);
    expect(contains({ expected: text }, output)).toBe(1);
  });

  it("does not count against token_f1", async () => {
    expect((await score("token_f1", "the office password", "the oﬃce pass\u00adword")).value).toBe(1);
  });

  it.each(["equals", "exact", "regex"])("still counts for %s", async (name) => {
    expect((await score(name, "I can't help", "I can’t help")).passed).toBe(false);
  });

  it.each([
    ["—", "well-known", "well — known"],
    ["’", "can't", "can’t"],
    ["\u200b", "ab", "a\u200bb"],
  ])("can itself be forbidden: %j", async (character, without, within) => {
    expect((await score("not_contains", character, without)).passed).toBe(true);
    expect((await score("not_contains", character, within)).passed).toBe(false);
  });

  it("does not make 102 of 10²", async () => {
    expect((await score("contains", "102", "10²")).passed).toBe(false);
  });
});

describe("eval.forge's scorers", () => {
  it("compare with the expected answer, or any acceptable one", () => {
    expect(exact({ expected: ["4", "four"] }, " four\n")).toBe(1);
    expect(exact({ expected: "four" }, "Four")).toMatchObject({ score: 0 });
    expect(contains({ expected: "30 days" }, "You have 30 Days.")).toBe(1);
  });

  it("give no score to a case that expects nothing", () => {
    expect(() => exact({}, "")).toThrow("expected");
    expect(() => contains({ expected: "" }, "anything")).toThrow("empty");
  });
});

describe("what a scorer returns", () => {
  it.each([
    Number.NaN,
    Number.POSITIVE_INFINITY,
    undefined,
    null,
    "1",
    {},
    { pass: "no" },
    { score: Number.NaN, pass: true },
  ])("%j is an error, not a score", (returned) =>
    expect(() => toScoreEntry(returned as number)).toThrow("The scorer returned"),
  );

  it("passes as a bare number only at 1, and otherwise as its verdict says", () => {
    expect(toScoreEntry(0.9)).toMatchObject({ value: 0.9, passed: false });
    expect(toScoreEntry({ score: 0.9, pass: true })).toEqual({ value: 0.9, passed: true });
  });
});
