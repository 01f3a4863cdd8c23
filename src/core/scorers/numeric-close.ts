import { Type } from "@sinclair/typebox";
import { marked } from "../answers/marks.js";
import { matchNumber } from "../answers/match-number.js";
import { parseQuantity, SCALES, type Scale } from "../answers/quantities.js";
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
    const { keys, forms, right, pair } = matchNumber(written, output, testCase.input, { relative, tolerance, scale });
    if (right)
      return marked({ score: 1, reason: `Read ${clip(right.text, 80)} as the reply's final number` }, output, right.at);
    if (pair)
      return marked({ score: 1, reason: `Read ${clip(pair.text, 80)} as the reply's final answer` }, output, pair.at);
    const read = forms[0] ? `gives ${clip(forms[0].text, 80)}` : "commits to no single number";
    const bounds = [tolerance, relative && `${Number((relative * 100).toPrecision(12))}%`].filter(Boolean);
    const within = bounds.length > 0 ? `, within ${bounds.join(" or ")}` : "";
    const expected = [...new Set(keys.map((key) => key.text))].join(" or ");
    return marked({ score: 0, reason: `The reply ${read}; expected ${expected}${within}` }, output, forms[0]?.at);
  };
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

function expectedOf({ expected = [] }: Case): string[] {
  const texts = [expected].flat().map(String);
  const keys = texts.filter((text) => parseQuantity(text));
  if (keys.length > 0) return keys;
  const found = texts[0] === undefined ? "" : `, not ${quote(texts[0])}`;
  throw new CaseError("invalid_case", `numeric_close needs a "value", or a number as the case's "expected"${found}`);
}
