import fc from "fast-check";
import { expect, it } from "vitest";
import { findChoice } from "../../../src/core/answers/read-choice.js";
import { readNumber } from "../../../src/core/answers/read-number.js";

const CHOICES = { options: ["1", "a b", "(", ""], labels: ["A", "B", "C", "D"] };
const PIECES = [
  ..."AB12 \n*_$([{)]}.,:-=/%\\<",
  "**",
  "answer is ",
  "option ",
  "\\boxed{",
  "\\frac{",
  "<think>",
  " million",
  "one ",
];

it("reads any text without throwing", () => {
  const text = fc.oneof(
    fc.string({ unit: "binary" }),
    fc.string({ unit: fc.constantFrom(...PIECES), maxLength: 80, size: "max" }),
  );
  fc.assert(
    fc.property(text, fc.array(text, { minLength: 4, maxLength: 4 }), (reply, options) => {
      expect([undefined, 0, 1, 2, 3]).toContain(findChoice(reply, { ...CHOICES, options })?.option);
      for (const { value } of readNumber(reply, options[0])) expect(Number.isFinite(value)).toBe(true);
    }),
    { seed: 7, numRuns: 500 },
  );
});

// Quadratic work on a megabyte takes minutes, so the test's own timeout catches it.
it.each(["1", " ", "*", "[", "(", "\n", "$", "1,", "A ", "\\boxed{", "der Preis ", "der die ", "1万"])(
  "finds the answer after a megabyte of %j",
  (piece) => {
    const filler = piece.repeat(2 ** 20 / piece.length);
    expect(findChoice(`x${filler}\n\nAnswer: B`, CHOICES)?.option).toBe(1);
    expect(readNumber(`x${filler}\n\nAnswer: 42`)[0]?.value).toBe(42);
  },
  30_000,
);
