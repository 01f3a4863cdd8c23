import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { DATA, HAS_DATA } from "../../support/paths.js";
import { grade, RaterNeeded } from "./grade.js";

const linesOf = (...path: string[]) =>
  readFileSync(join(DATA, ...path), "utf8")
    .trim()
    .split(/\r?\n/);
const share = (flags: boolean[]) => flags.filter(Boolean).length / flags.length;

interface Row {
  set?: string;
  question: string;
  expected: string | string[];
  reply: string;
  correct: boolean;
}

/** A reply that needs the rater has not passed. */
async function verdictsOn(file: string, set?: string) {
  const rows = linesOf("replies", file).map((line): Row => JSON.parse(line));
  const verdicts = [];
  for (const { expected, reply, question, correct } of rows.filter((row) => !set || row.set === set)) {
    const passed = await grade(expected, reply, question).then(
      (verdict) => verdict.passed,
      (thrown) => (thrown instanceof RaterNeeded ? undefined : Promise.reject(thrown)),
    );
    verdicts.push({ passed: passed === true, rated: passed === undefined, correct });
  }
  return verdicts;
}

describe.skipIf(!HAS_DATA)("real replies", () => {
  it.each([
    ["short-answers.jsonl", "triviaqa", 0.95, 0.015],
    ["short-answers.jsonl", "natural-questions", 0.88, 0.015],
    ["gsm8k.jsonl", undefined, 0.997, 0.003],
    ["math.jsonl", undefined, 0.98, 0.005],
  ])(
    "expected agrees with the labels of %s %s",
    async (file, set, floor, ceiling) => {
      const verdicts = await verdictsOn(file, set);
      expect(share(verdicts.map(({ passed, correct }) => passed === correct))).toBeGreaterThanOrEqual(floor);
      expect(share(verdicts.map(({ passed, correct }) => passed && !correct))).toBeLessThanOrEqual(ceiling);
      expect(share(verdicts.map(({ rated }) => rated))).toBeLessThanOrEqual(0.02);
    },
    120_000,
  );

  it.each<[string, (label: string) => string]>([
    ["as it is", (label) => label],
    ["in words", (label) => label.replaceAll("_", " ")],
    ["in a sentence", (label) => `The category is **${label}**.`],
    ["in words in a sentence", (label) => `I would classify this as ${label.replaceAll("_", " ")}.`],
  ])(
    "each of Banking77's labels, %s, passes under itself and under no other",
    async (_how, write) => {
      const ends = linesOf("datasets", "banking77-test.csv").slice(1);
      const labels = [...new Set(ends.flatMap((line) => /,(\w+_\w+\??)$/.exec(line)?.[1] ?? []))];
      expect(labels).toHaveLength(77);
      const wrong = [];
      for (const key of labels) {
        for (const label of labels) {
          const { passed } = await grade(key, write(label), "Where is my card?");
          if (passed !== (key === label)) wrong.push(`${key}: ${write(label)}`);
        }
      }
      expect(wrong).toEqual([]);
    },
    120_000,
  );
});
