import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { type Check, type ScoreContext, toScoreEntry } from "../../../src/core/scorer.js";
import { buildCheck } from "../../../src/core/scorers/criteria.js";
import { Secrets } from "../../../src/core/secrets.js";
import type { Case } from "../../../src/core/suite.js";
import type { Target } from "../../../src/core/target.js";
import { DATA, HAS_DATA } from "../../support/paths.js";
import { runOneCase } from "../../support/run-case.js";

const checkOf = (name: string, value: unknown) => buildCheck(name, value, (path) => path) as Check;

async function score(name: string, value: unknown, reply: string, more: Partial<Case> = {}) {
  const context = { ask: () => Promise.reject(new Error("no rater")) } as unknown as ScoreContext;
  return toScoreEntry(await checkOf(name, value).scorer({ id: "c", input: "Well?", ...more }, reply, context));
}

const CITIES = { options: ["Oslo", "Rome", "Bern"], answer: "B" };

describe("the words that a check marks", () => {
  // Each reply has «» around what must be marked.
  it.each<[string, unknown, string]>([
    ["contains", ["refund", "30 days"], "A «Refund» takes «30 days». «REFUND»s are free."],
    ["contains", ["it's", "absent"], "Straße… «it’s» here"],
    ["contains", "STRASSE", "Die ﬁese «Straße» dort"],
    ["contains_any", ["—"], "Größe a-b «—» c"],
    ["not_contains", "sorry", "I am **«sorry»**, really"],
    ["not_contains", "sorry", "Nothing to find"],
    ["regex", String.raw`#\d+`, "Order «#12», and #13"],
    ["any_of", [{ contains: ["one", "absent"] }, { contains: "two" }], "one and «two»"],
    ["choice", CITIES, "Answer: «B»"],
    ["choice", CITIES, "<think>The answer is B</think>\nA is wrong. The answer is **«B»**, as I said."],
    ["choice", CITIES, "B is tempting, but the answer is «C»."],
    ["choice", CITIES, "A capital, as we saw: $\\boxed{«A»}$"],
    ["numeric_close", 18, "She has 18 eggs and sells 9 at $2.\n\nSo she makes **«$18»** a day. (She had 18.)"],
    ["numeric_close", 5, "It is 12% of 100, so the answer is \\(\\boxed{«12\\%»}\\)."],
    ["numeric_close", 5, "I cannot say whether it is 5."],
    ["expected", "Paris", "It is not Lyon. It is _«Paris»_."],
    ["expected", "yes", "**«Yes»**, it is."],
    ["expected", "\\frac{1}{2}", "Take $\\frac{1}{2}$ of 1. The answer is $\\boxed{«\\frac{1}{2}»}$."],
    ["expected", "2\\sqrt{3}", "We get $x^2=12$, so the answer is $\\boxed{«2\\sqrt{3}»}$"],
    ["classify", ["billing", "refund"], "This is no refund request.\n\nCategory: «billing»"],
    ["classify", ["billing", "refund"], '{"not": "billing", "label": "«billing»"}'],
    ["classify", ["billing", "refund"], "billing"],
  ])("%s %j: %j", async (name, value, wanted) => {
    const reply = wanted.replace(/[«»]/g, "");
    const { marks = [] } = await score(name, value, reply, { expected: "billing" });
    const shown = marks.reduceRight(
      (text, [at, { length }]) => `${text.slice(0, at)}«${text.slice(at, at + length)}»${text.slice(at + length)}`,
      reply,
    );
    expect(shown).toBe(wanted);
  });

  it("are stored with the row, unless the reply holds a secret", async () => {
    const secrets = new Secrets();
    secrets.add("sk-abcdefghijklmnop1234");
    const marksIn = async (output: string) => {
      const messages = [{ role: "assistant", content: output }];
      const call = async () => ({ messages, tokens: null, cost_usd: null, latency_ms: 1 });
      const target = { name: "m", kind: "model", identity: "m", call } as unknown as Target;
      const testCase = { id: "c", input: "Key?", checks: [checkOf("regex", "sk-[a-z]+")] };
      return (await runOneCase(target, testCase, { secrets })).row?.scores.regex;
    };
    expect((await marksIn("It is sk-none."))?.marks).toEqual([[6, "sk-none"]]);
    expect(await marksIn("It is sk-abcdefghijklmnop1234.")).toEqual({ value: 1, passed: true });
  });

  it.skipIf(!HAS_DATA).each([
    ["choices", "choice", 0.95],
    ["numbers", "numeric_close", 0.95],
    ["gsm8k", "expected", 0.95],
    ["math", "expected", 0.9],
    ["short-answers", "expected", 0.95],
  ])(
    "are found in real replies (%s), and pass the check by themselves",
    { timeout: 120_000 },
    async (file, name, least) => {
      const lines = readFileSync(join(DATA, "replies", `${file}.jsonl`), "utf8")
        .trim()
        .split("\n");
      const step = Math.ceil(lines.length / 100);
      let [passes, withMarks, alone] = [0, 0, 0];
      for (const row of lines.filter((_, at) => at % step === 0).map((line) => JSON.parse(line))) {
        const again = (reply: string) =>
          score(name, row[name], reply, { input: row.question ?? "" }).catch(() => undefined);
        const entry = await again(row.reply);
        const [[at, words] = []] = entry?.marks ?? [];
        if (words) expect(row.reply.slice(at).startsWith(words)).toBe(true);
        // A short reply may be nothing but its answer.
        if (!entry?.passed || row.reply.length < 60) continue;
        passes++;
        if (words) withMarks++;
        if (words && (await again(words))?.passed) alone++;
      }
      expect(withMarks / passes).toBeGreaterThan(least);
      expect(alone / withMarks).toBeGreaterThan(least);
    },
  );
});
