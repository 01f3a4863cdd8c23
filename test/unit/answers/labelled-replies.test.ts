import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { choice } from "../../../src/core/scorers/choice.js";
import { type NumericCloseSpec, numericClose } from "../../../src/core/scorers/numeric-close.js";
import { DATA, HAS_DATA } from "../../support/paths.js";

function rowsOf<Row>(name: string): Row[] {
  const lines = readFileSync(join(DATA, "replies", name), "utf8")
    .trim()
    .split("\n");
  return lines.map((line) => JSON.parse(line));
}

const share = (flags: boolean[]) => flags.filter(Boolean).length / flags.length;

describe.skipIf(!HAS_DATA)("real replies", () => {
  it("choice passes 97% of right answers, and at most 1% under a wrong key", () => {
    type Row = { reply: string; choice: { options: string[]; labels: string[]; answer: string } };
    const rows = rowsOf<Row>("choices.jsonl");
    const passes = (row: Row, answer: string) =>
      choice({ ...row.choice, answer })({ id: "", input: "" }, row.reply).score === 1;
    const wrongKeys = ({ choice: { labels, answer } }: Row) => labels.filter((label) => label !== answer);

    expect(share(rows.map((row) => passes(row, row.choice.answer)))).toBeGreaterThanOrEqual(0.97);
    expect(share(rows.flatMap((row) => wrongKeys(row).map((key) => passes(row, key))))).toBeLessThanOrEqual(0.01);
  }, 60_000);

  it.each([
    ["its question", undefined],
    ["no question", ""],
    ["an unrelated question", "What is the total net revenue of Acme for the year, in USD billions?"],
  ])(
    "numeric_close agrees with 96%% of the annotators' labels, given %s",
    (_name, input) => {
      type Row = { question: string; reply: string; numeric_close: NumericCloseSpec; correct: boolean };
      const verdicts = rowsOf<Row>("numbers.jsonl").map((row) => ({
        passed: numericClose(row.numeric_close)({ id: "", input: input ?? row.question }, row.reply).score === 1,
        correct: row.correct,
      }));

      expect(share(verdicts.map(({ passed, correct }) => passed === correct))).toBeGreaterThanOrEqual(0.96);
      expect(share(verdicts.map(({ passed, correct }) => passed && !correct))).toBeLessThanOrEqual(0.025);
    },
    60_000,
  );
});
