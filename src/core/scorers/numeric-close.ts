import { Type } from "@sinclair/typebox";
import { hasSameValue } from "../answers/compare-maths.js";
import { languagesOf } from "../answers/languages.js";
import { marked } from "../answers/marks.js";
import { type MathsAnswer, readMaths } from "../answers/match-maths.js";
import { parseMaths } from "../answers/parse-maths.js";
import { askedScale, parseQuantity, type Quantity, SCALES, type Scale } from "../answers/quantities.js";
import { readNumber } from "../answers/read-number.js";
import { CaseError, UsageError } from "../errors.js";
import type { Verdict } from "../scorer.js";
import type { Case } from "../suite.js";
import { clip, quote } from "../wording.js";
import { defineCriterion } from "./criterion.js";

export interface NumericCloseSpec {
  /** A number, or text such as "$1,577.00" or "12.4%". The case's `expected` when absent. */
  value?: number | string;
  /** The largest difference, as a share of the value. */
  relative?: number;
  /** The largest difference, in the units of the value. */
  tolerance?: number;
  /** What the value is counted in. */
  scale?: Scale;
}

/** Passes when the number that the reply finally commits to is within either bound. A bare number is `tolerance`. */
export function numericClose(
  toleranceOrSpec: number | NumericCloseSpec = {},
): (testCase: Case, output: string) => Verdict {
  const spec = typeof toleranceOrSpec === "number" ? { tolerance: toleranceOrSpec } : toleranceOrSpec;
  const { value, scale, relative = 0, tolerance = 0 } = spec;
  if (!(relative >= 0 && tolerance >= 0)) throw new UsageError("The bounds of numeric_close must be 0 or more");
  if (scale !== undefined && !Object.hasOwn(SCALES, scale)) {
    throw new UsageError(`The scale of numeric_close must be one of ${Object.keys(SCALES).join(", ")}`);
  }
  const given = value === undefined ? undefined : parseQuantity(String(value));
  if (value !== undefined && !given) {
    throw new UsageError(`numeric_close needs one number as its value, not ${quote(String(value))}`);
  }
  if (scale && given?.unit && given.unit !== scale) {
    throw new UsageError(`The value ${quote(given.text)} of numeric_close cannot also have the scale "${scale}"`);
  }

  return (testCase, output) => {
    const written = value === undefined ? expectedOf(testCase) : [value];
    const keys = written
      .flatMap((key) => readingsOf(key, testCase.input, output))
      .map((key) => (scale && !key.unit ? { ...key, unit: scale, text: `${key.text} ${scale}` } : key));
    const forms = readNumber(output, testCase.input);
    const isClose = (key: Quantity, reading: number) => {
      const bound = Math.max(tolerance, relative * Math.abs(key.value));
      return Math.abs(reading - key.value) <= bound + ROUNDING * Math.max(Math.abs(key.value), bound);
    };
    const right = forms.find((form) =>
      keys.some((key) => inUnitsOf(key, form, testCase.input).some((reading) => isClose(key, reading))),
    );
    if (right)
      return marked({ score: 1, reason: `Read ${clip(right.text, 80)} as the reply's final number` }, output, right.at);
    const pair = written.map((key) => readPair(String(key), output, testCase.input)).find(Boolean);
    if (pair)
      return marked({ score: 1, reason: `Read ${clip(pair.text, 80)} as the reply's final answer` }, output, pair.at);
    const read = forms[0] ? `gives ${clip(forms[0].text, 80)}` : "commits to no single number";
    const bounds = [tolerance, relative && `${Number((relative * 100).toPrecision(12))}%`].filter(Boolean);
    const within = bounds.length > 0 ? `, within ${bounds.join(" or ")}` : "";
    const expected = [...new Set(keys.map((key) => key.text))].join(" or ");
    return marked({ score: 0, reason: `The reply ${read}; expected ${expected}${within}` }, output, forms[0]?.at);
  };
}

/** Whether an expected answer is one number and nothing else, as "$1,577.00" is and "Yes, by 2%" is not. */
export function isNumericAnswer(expected: string): boolean {
  return parseQuantity(expected)?.after === "";
}

const VALUE = 'The right number, or text such as "$1,577.00" or "12.4%".';

export const numericCloseCriterion = defineCriterion({
  schema: Type.Union(
    [
      Type.Number({ description: VALUE }),
      Type.String({ description: VALUE }),
      Type.Object(
        {
          value: Type.Optional(
            Type.Union([Type.Number(), Type.String()], { description: `${VALUE} The case's "expected" by default.` }),
          ),
          relative: Type.Optional(
            Type.Number({ minimum: 0, description: "The largest difference as a share of the value: 0.01 is 1%." }),
          ),
          tolerance: Type.Optional(
            Type.Number({ minimum: 0, description: "The largest difference, in the units of the value." }),
          ),
          scale: Type.Optional(
            Type.Union(
              (Object.keys(SCALES) as Scale[]).map((scale) => Type.Literal(scale)),
              { description: 'What the value is counted in. 1577 with "million" matches "$1.577 billion".' },
            ),
          ),
        },
        { additionalProperties: false },
      ),
    ],
    { description: "The number that the reply finally commits to is within either bound of the value." },
  ),
  build(given) {
    const spec = typeof given === "object" ? given : { value: given };
    return { scorer: numericClose(spec), needsExpected: spec.value === undefined };
  },
});

/** A few units in the last place of a double, so that 1.1 is within 0.1 of 1. */
const ROUNDING = 4 * Number.EPSILON;

/** A key of "12.500" is also read as the question's language reads it, or as a reply does that has the same digits. */
function readingsOf(key: string | number, question: string, reply: string): Quantity[] {
  const digits = typeof key === "string" ? /(?<![\d.,])\d{1,3}[.,]\d{3}(?![.,]?\d)/.exec(key)?.[0] : undefined;
  const local = digits && parseQuantity(String(key), languagesOf(reply.includes(digits) ? reply : "", question));
  return [parseQuantity(String(key)), local].flatMap((reading) => reading || []);
}

/** A key such as "1,2" or "(12,102)" looks like one number, and may be two. */
function readPair(key: string, reply: string, question: string): MathsAnswer | undefined {
  const pair = /^\(?-?\d+,\d+\)?$/.test(key) ? parseMaths(key) : undefined;
  if (pair?.kind !== "group") return undefined;
  const answer = readMaths(reply, question);
  return answer && hasSameValue(pair, answer.maths) ? answer : undefined;
}

function expectedOf({ expected = [] }: Case): string[] {
  const texts = [expected].flat().map(String);
  const keys = texts.filter((text) => parseQuantity(text));
  if (keys.length > 0) return keys;
  const found = texts[0] === undefined ? "" : `, not ${quote(texts[0])}`;
  throw new CaseError("invalid_case", `numeric_close needs a "value", or a number as the case's "expected"${found}`);
}

/** A key of 25 may be 25%. One such as 0.66 is a ratio, unless the question asks for a percentage. */
function isPercentage({ value }: Quantity, question: string): boolean {
  return Math.abs(value) >= 1 || /percent|%/i.test(question);
}

/** What the answer may mean in the key's units. There are two meanings when only one of them names a unit. */
function inUnitsOf(key: Quantity, { value, unit }: Quantity, question: string): number[] {
  if (unit === key.unit) return [value];
  if (unit === "percent") return key.unit ? [] : [value / 100, ...(isPercentage(key, question) ? [value] : [])];
  if (key.unit === "percent") return unit ? [] : [value, value * 100];
  const full = unit ? value * SCALES[unit] : value;
  if (key.unit) return unit ? [full / SCALES[key.unit]] : [value, value / SCALES[key.unit]];
  const asked = askedScale(question);
  return asked ? [full, full / SCALES[asked]] : [full];
}
