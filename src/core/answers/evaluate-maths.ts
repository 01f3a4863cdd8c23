import { type Maths, nodesOf } from "./parse-maths.js";

/** A complex number. It is also kept as a fraction while that is possible, so 2^100 + 1 is not 2^100. */
export interface Value {
  re: number;
  im: number;
  exact?: Fraction;
}
type Fraction = [over: bigint, under: bigint];

/**
 * What an expression comes to, with its variables given the values of one of the `SAMPLES`. It has no value where it
 * is undefined, or too large to work out at once.
 */
export function evaluate(maths: Maths, sample = 0): Value | undefined {
  if (maths.kind === "number") return fromDigits(maths.text);
  if (maths.kind === "symbol") return CONSTANTS.get(maths.text) ?? sampleOf(maths.text, sample);
  if (maths.kind !== "operation" && maths.kind !== "measure") return undefined;
  const values = maths.parts.map((part) => evaluate(part, sample));
  const [first, second = ZERO] = values;
  if (!first || values.includes(undefined)) return undefined;
  if (maths.kind === "measure") {
    if (maths.unit === "%") return divide(first, whole(100n));
    return maths.unit === "°" ? multiply(first, real(Math.PI / 180)) : first;
  }
  const value = OPERATIONS[maths.name]?.(first, second);
  // √x·√y is √(xy) wherever both are real, so a sample that leaves the real numbers says nothing.
  const leavesReals = /^(?:root|ln|log)$/.test(maths.name) && value?.im !== 0 && hasVariables(maths);
  return value && !leavesReals && (value.exact || Number.isFinite(size(value))) ? value : undefined;
}

export function isEqual(one: Value, other: Value): boolean {
  if (one.exact && other.exact) return one.exact[0] * other.exact[1] === other.exact[0] * one.exact[1];
  const gap = Math.hypot(one.re - other.re, one.im - other.im);
  return Number.isFinite(gap) && gap <= 1e-12 * Math.max(size(one), size(other));
}

export function hasVariables(maths: Maths): boolean {
  return nodesOf(maths).some((node) => node.kind === "symbol" && !CONSTANTS.has(node.text));
}

/** The lowest value of each sample and the width above it, in thousandths, then the step: some rules need integers. */
export const SAMPLES = [
  [100, 400, 1],
  [500, 450, 1],
  [1100, 2000, 1],
  [3100, 6000, 1],
  [11_000, 30_000, 1],
  [-900, 800, 1],
  [-9000, 7000, 1],
  [-4000, 8000, 1],
  [2000, 9000, 1000],
  [5000, 13_000, 1000],
] as const;

function sampleOf(name: string, sample: number): Value {
  const [lowest, width, step] = SAMPLES[sample] ?? SAMPLES[0];
  let hash = sample + 1;
  for (const letter of `${name}..`) hash = Math.imul(hash ^ (hash >>> 15) ^ letter.charCodeAt(0), 2654435761) >>> 0;
  return fraction(BigInt(lowest + Math.floor((hash % width) / step) * step), 1000n);
}

const MOST_BITS = 16_384;
const LARGEST = 1n << BigInt(MOST_BITS);
const bitsOf = (integer: bigint) => integer.toString(16).length * 4;
const real = (re: number): Value => ({ re, im: 0 });
const whole = (integer: bigint) => fraction(integer, 1n);
const size = ({ re, im }: Value) => Math.hypot(re, im);
const NONE = real(Number.NaN);
const ZERO = whole(0n);
const ONE = whole(1n);
const CONSTANTS = new Map([
  ["\\pi", real(Math.PI)],
  ["e", real(Math.E)],
  ["i", { re: 0, im: 1 }],
  ["∞", NONE],
]);

function fraction(over: bigint, under: bigint): Value {
  if (under === 0n || [over, -over, under, -under].some((part) => part > LARGEST)) return NONE;
  const excess = BigInt(Math.max(0, Math.min(bitsOf(over), bitsOf(under)) - 128));
  const re = Number(over >> excess) / Number(under >> excess);
  return { re: re === 0 && over !== 0n ? Number.NaN : re, im: 0, exact: [over, under] };
}

function fromDigits(text: string): Value {
  const [digits = "", exponent = "0"] = text.split("e");
  const shift = Number(exponent) - (digits.split(".")[1]?.length ?? 0);
  const [integer, scale] = [BigInt(digits.replace(".", "")), 10n ** BigInt(Math.abs(shift))];
  return shift < 0 ? fraction(integer, scale) : whole(integer * scale);
}

function integerOf({ exact }: Value): number | undefined {
  return exact && exact[0] % exact[1] === 0n ? Number(exact[0] / exact[1]) : undefined;
}

/** What is left when large terms cancel is rounding error, and stands for 0. */
const cleaned = (value: number, scale: number) => (Math.abs(value) < 1e-14 * scale ? 0 : value);

function add(a: Value, b: Value): Value {
  if (a.exact && b.exact) return fraction(a.exact[0] * b.exact[1] + b.exact[0] * a.exact[1], a.exact[1] * b.exact[1]);
  return { re: cleaned(a.re + b.re, Math.abs(a.re)), im: cleaned(a.im + b.im, Math.abs(a.im)) };
}

export const subtract = (a: Value, b: Value) => add(a, multiply(whole(-1n), b));

function multiply(a: Value, b: Value): Value {
  if (a.exact && b.exact) return fraction(a.exact[0] * b.exact[0], a.exact[1] * b.exact[1]);
  const scale = size(a) * size(b);
  if (scale === 0 && size(a) > 0 && size(b) > 0) return NONE;
  return { re: cleaned(a.re * b.re - a.im * b.im, scale), im: cleaned(a.re * b.im + a.im * b.re, scale) };
}

export function divide(a: Value, b: Value): Value {
  if (b.exact) return multiply(a, fraction(b.exact[1], b.exact[0]));
  return multiply(a, { re: b.re / size(b) / size(b), im: -b.im / size(b) / size(b) });
}

function raise(base: Value, exponent: Value): Value {
  const times = integerOf(exponent);
  if (base.exact && times !== undefined) {
    const [over, under] = times < 0 ? [base.exact[1], base.exact[0]] : base.exact;
    if (over === under || over === -under) return over === under || times % 2 === 0 ? ONE : whole(-1n);
    if (Math.max(bitsOf(over), bitsOf(under)) * Math.abs(times) > 4 * MOST_BITS) return NONE;
    return fraction(over ** BigInt(Math.abs(times)), under ** BigInt(Math.abs(times)));
  }
  if (size(base) === 0) return exponent.re > 0 ? ZERO : NONE;
  return exp(multiply(exponent, ln(base)));
}

function exp({ re, im }: Value): Value {
  const length = Math.exp(re) || Number.NaN;
  return { re: length * cleaned(Math.cos(im), Math.abs(im)), im: length * cleaned(Math.sin(im), Math.abs(im)) };
}

const ln = (value: Value): Value => ({ re: Math.log(size(value)), im: Math.atan2(value.im + 0, value.re) });

function root(value: Value, degree: Value): Value {
  const isOdd = (integerOf(degree) ?? 0) % 2 === 1;
  if (isOdd && value.im === 0 && value.re < 0) return subtract(ZERO, root(subtract(ZERO, value), degree));
  const result = raise(value, divide(ONE, degree));
  const nearest = Number.isFinite(result.re) && value.exact ? whole(BigInt(Math.round(result.re))) : NONE;
  const back = raise(nearest, degree);
  return back.exact && isEqual(back, value) ? nearest : result;
}

/** n·(n − step)·(n − 2·step)…, with at most `count` factors. */
function fallingFactorial(value: Value, step: number, count = Number.POSITIVE_INFINITY): Value {
  const top = integerOf(value);
  if (top === undefined || top < 0 || !Number.isSafeInteger(top) || Math.min(top, count) > 1000) return NONE;
  let product = 1n;
  for (let done = 0; done < count && top - done * step > 0; done++) product *= BigInt(top - done * step);
  return whole(product);
}

const onReals = (apply: (x: number) => number) => (a: Value) => (a.im === 0 ? real(apply(a.re)) : NONE);
const sin = (x: number) => cleaned(Math.sin(x), Math.abs(x));
const cos = (x: number) => cleaned(Math.cos(x), Math.abs(x));

const OPERATIONS: Record<string, (a: Value, b: Value) => Value> = {
  "+": add,
  "-": subtract,
  "*": multiply,
  "/": divide,
  "^": raise,
  "!": (n) => fallingFactorial(n, 1),
  "!!": (n) => fallingFactorial(n, 2),
  binom: (n, k) => (k.re > n.re ? ZERO : divide(fallingFactorial(n, 1, k.re), fallingFactorial(k, 1))),
  root,
  exp,
  ln,
  log: (a, base) => divide(ln(a), ln(base === ZERO ? real(10) : base)),
  abs: (a) => (a.exact ? multiply(a, whole(a.re < 0 ? -1n : 1n)) : real(size(a))),
  floor: onReals(Math.floor),
  ceil: onReals(Math.ceil),
  sin: onReals(sin),
  cos: onReals(cos),
  tan: onReals((x) => sin(x) / cos(x)),
  cot: onReals((x) => cos(x) / sin(x)),
  sec: onReals((x) => 1 / cos(x)),
  csc: onReals((x) => 1 / sin(x)),
  arcsin: onReals(Math.asin),
  arccos: onReals(Math.acos),
  arctan: onReals(Math.atan),
  sinh: onReals(Math.sinh),
  cosh: onReals(Math.cosh),
  tanh: onReals(Math.tanh),
};
