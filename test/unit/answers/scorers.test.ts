import { Value } from "@sinclair/typebox/value";
import { describe, expect, it } from "vitest";
import { askedScale, isNumericAnswer } from "../../../src/core/answers/quantities.js";
import { CaseError, UsageError } from "../../../src/core/errors.js";
import type { ScoreContext } from "../../../src/core/scorer.js";
import { choice, choiceCriterion } from "../../../src/core/scorers/choice.js";
import type { BuildContext } from "../../../src/core/scorers/criterion.js";
import { type NumericCloseSpec, numericClose, numericCloseCriterion } from "../../../src/core/scorers/numeric-close.js";

const CASE = { id: "1", input: "" };
const BUILD = {} as BuildContext;

describe("choice", () => {
  const options = ["Oslo", "Rome"];

  it.each(["B", "b", "Rome"])("takes %j as the key", (answer) => {
    expect(choice({ options, answer })(CASE, "Answer: B").score).toBe(1);
  });

  it("takes a number as a label before it takes it as an option's text", () => {
    expect(choice({ options: [1, 2], labels: [0, 1], answer: 1 })(CASE, "1) 2").score).toBe(1);
  });

  it("passes either copy of a right option that is listed twice", () => {
    expect(choice({ options: ["Rome", "Oslo", "Rome"], answer: "C" })(CASE, "A").score).toBe(1);
  });

  it("says what it read and what was expected", () => {
    const scorer = choice({ options, answer: "B" });
    expect(scorer(CASE, "It is Rome")).toMatchObject({ score: 1, reason: `Read B ("Rome") as the reply's choice` });
    expect(scorer(CASE, "A")).toEqual({ score: 0, reason: 'The reply chose A ("Oslo"); expected B ("Rome")' });
    expect(scorer(CASE, "Hmm")).toEqual({
      score: 0,
      reason: 'The reply commits to no single option; expected B ("Rome")',
    });
  });

  it.each([
    [{ options, answer: "C" }, /names no option/],
    [{ options, answer: 1 }, /Use one of A, B/],
    [{ options, answer: "x", labels: ["x"] }, /2 options but 1 label/],
    [{ options, answer: "x", labels: ["x", "x"] }, /different/],
  ])("refuses %j before any request", (spec, message) => {
    expect(() => choiceCriterion.build(spec, BUILD)).toThrow(UsageError);
    expect(() => choiceCriterion.build(spec, BUILD)).toThrow(message);
  });
});

describe("numeric_close", () => {
  const capex = { value: "$1,577.00", scale: "million", relative: 0.01 } as const;

  it.each<[NumericCloseSpec, string, boolean]>([
    [{ value: 1250 }, "You owe $1,250.00.", true],
    [{ value: 8 }, "48", false],
    [{ value: -12 }, "12", false],
    [{ value: 12 }, "-12", false],
    [{ value: 1577, scale: "million" }, "$1.577 billion in FY2018", true],
    [capex, "1,577", true],
    [capex, "$1,577,000,000", true],
    [capex, "$1,577 billion", false],
    [capex, "1,577%", false],
    [capex, "Capital expenditure was $(1,577) million.", true],
    [capex, "Net income was $(1,577) million.", false],
    [{ value: "1.5 billion" }, "1,500 million", true],
    [{ value: 5 }, "5 million", false],
    [{ value: "12.4%" }, "0.124", true],
    [{ value: "12.4%" }, "12.4", true],
    [{ value: "12.4%" }, "0.124%", false],
    [{ value: 0.124 }, "12.4%", true],
    [{ value: 25 }, "25%", true],
    [{ value: 0.66, tolerance: 0.005 }, "0.66%", false],
    [{ value: "-3%" }, "Sales fell by 3%.", true],
    [{ value: "3%" }, "That is a 3% decrease.", true],
    [{ value: -3 }, "The score fell to 3.", false],
    [{ value: 0.68 }, "It is 0.6789, or 0.68 when rounded.", true],
    [{ value: 0.3 }, "0.30000000000000004", true],
    [{ value: 1e12 }, "1000000000001", false],
    [{ value: 1e-9 }, "0", false],
    [{ value: 1, tolerance: 0.1 }, "1.1", true],
    [{ value: 1, tolerance: 0.1 }, "1.1001", false],
    [{ value: 100, tolerance: 0.5, relative: 0.01 }, "101", true],
    [{ value: 1, tolerance: 0.5, relative: 0.01 }, "1.5", true],
    [{ value: "12.500 €" }, "Es sind 12500 Euro.", true],
    [{ value: "12.500" }, "Es sind 12.500 Stück.", true],
    [{ value: 12.5 }, "Es sind 12.500 Stück.", false],
    [{ value: "1,250" }, "Das sind 1,25 Euro.", false],
    [{ value: "3.5万" }, "35,000", true],
    [{ value: "48^\\circ" }, "The angle is 48 degrees.", true],
    [{ value: "\\frac{1}{3}" }, "0.333", false],
    [{ value: "1,2" }, "\\boxed{2, 1}", true],
    [{ value: "(12,102)" }, "\\boxed{(12, 102)}", true],
    [{ value: "(12,102)" }, "\\boxed{(102, 12)}", false],
    [{ value: 12 }, "12 + 30 = 42", false],
  ])("%j on %j passes: %s", (spec, reply, passes) => {
    expect(numericClose(spec)(CASE, reply).score === 1).toBe(passes);
  });

  it("compares with the case's expected answers when given only a tolerance", () => {
    expect(numericClose(0.01)({ ...CASE, expected: "3.14" }, "3.15").score).toBe(1);
    expect(numericClose(0.01)({ ...CASE, expected: ["2", "3,5"] }, "3.5").score).toBe(1);
    expect(numericClose(0.01)({ ...CASE, expected: "42 days" }, "42").score).toBe(1);
  });

  it("takes the scale from the question when the criterion names none", () => {
    const input = "What was capex (in USD millions)?";
    expect(numericClose({ value: 1577 })({ ...CASE, input }, "$1.577 billion").score).toBe(1);
  });

  it("takes a bare number in a file as the value", () => {
    expect(Value.Check(numericCloseCriterion.schema, 42)).toBe(true);
    expect(Value.Check(numericCloseCriterion.schema, { valeu: 42 })).toBe(false);
    expect(numericCloseCriterion.build(42, BUILD)?.scorer(CASE, "42", {} as ScoreContext)).toMatchObject({ score: 1 });
  });

  it("says what it read and what was expected", () => {
    expect(numericClose(capex)(CASE, "It was $1.4 billion.")).toMatchObject({
      score: 0,
      reason: "The reply gives $1.4 billion; expected $1,577.00 million, within 1%",
    });
    expect(numericClose({ value: 35000 })(CASE, "答案是3.5万").reason).toBe("Read 35,000 as the reply's final number");
    expect(numericClose({ value: 3 })(CASE, "Who knows")).toEqual({
      score: 0,
      reason: "The reply commits to no single number; expected 3",
    });
  });

  it("is an error, not a wrong answer, without a number to compare with", () => {
    expect(() => numericClose()({ ...CASE, expected: "Paris" }, "3")).toThrow(CaseError);
    expect(() => numericClose()(CASE, "3")).toThrow(CaseError);
    expect(() => numericClose({ value: "3 or 4" })).toThrow(UsageError);
    expect(() => numericClose({ value: "3 billion", scale: "million" })).toThrow(UsageError);
    expect(() => numericClose(-1)).toThrow(UsageError);
  });

  it("tells numeric answers from sentences", () => {
    expect(["$1577.00", "-0.02", "65.4%", "0", "10^{-4}", "50,\\!625"].every(isNumericAnswer)).toBe(true);
    expect(["Yes, by 2%", "There are none", "2 of 3", "3 segments", "", "7\\pi", "7x"].some(isNumericAnswer)).toBe(
      false,
    );
  });

  it("reads the scale that a question asks for", () => {
    expect(askedScale("What is net PP&E? Answer in USD billions.")).toBe("billion");
    expect(askedScale("Who paid $5 million?")).toBeUndefined();
  });
});
