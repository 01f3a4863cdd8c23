import { hasSameValue } from "./compare-maths.js";
import { languagesOf } from "./languages.js";
import { type MathsAnswer, readMaths } from "./match-maths.js";
import { parseMaths } from "./parse-maths.js";
import { askedScale, parseQuantity, type Quantity, SCALES, type Scale } from "./quantities.js";
import { readNumber } from "./read-number.js";

type Leeway = { relative?: number; tolerance?: number; scale?: Scale };

/** Of the `forms` of the reply's final number, `right` is close to a key. Failing that, the reply may give a key's `pair`. */
export function matchNumber(written: (string | number)[], reply: string, question: string, leeway: Leeway = {}) {
  const { scale, relative = 0, tolerance = 0 } = leeway;
  const keys = written
    .flatMap((key) => readingsOf(key, question, reply))
    .map((key) => (scale && !key.unit ? { ...key, unit: scale, text: `${key.text} ${scale}` } : key));
  const isClose = (key: Quantity, reading: number) => {
    const bound = Math.max(tolerance, relative * Math.abs(key.value));
    return Math.abs(reading - key.value) <= bound + ROUNDING * Math.max(Math.abs(key.value), bound);
  };
  const forms = readNumber(reply, question);
  const right = forms.find((form) =>
    keys.some((key) => inUnitsOf(key, form, question).some((reading) => isClose(key, reading))),
  );
  const pair = right ? undefined : written.map((key) => readPair(String(key), reply, question)).find(Boolean);
  return { keys, forms, right, pair };
}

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
