import { divide, evaluate, hasVariables, isEqual, SAMPLES, subtract, type Value } from "./evaluate-maths.js";
import { isKnownUnit } from "./maths-tokens.js";
import { isIdentical, type Maths, nodesOf } from "./parse-maths.js";

type Group = Extract<Maths, { kind: "group" }>;
type Relation = Extract<Maths, { kind: "relation" }>;

/** Whether an answer has the value of the key, however either is written. */
export function hasSameValue(key: Maths, answer: Maths): boolean {
  return isIdentical(key, answer) || same(simplified(key), simplified(answer));
}

/** What a chain such as "x = 1/√2 ≈ 0.71" arrives at. */
export function resultOf(maths: Maths): Maths {
  if (!isEquation(maths)) return maths;
  return maths.parts.findLast((part, at) => !isRounding(part, maths.parts[at - 1])) ?? maths;
}

/** Whether a decimal only gives the expression before it to a few places. */
export function isRounding(decimal: Maths, exact: Maths | undefined): boolean {
  const places = placesOf(decimal);
  if (places === 0 || !exact || hasVariables(exact) || placesOf(exact) > 0) return false;
  const [rough, fine] = [evaluate(decimal), evaluate(exact)];
  return rough !== undefined && fine !== undefined && Math.abs(rough.re - fine.re) < Math.max(10 ** -places, 1e-12);
}

/** The decimal places of one number, with or without a sign and a unit, and 0 for anything else. */
function placesOf(maths: Maths): number {
  if (maths.kind === "measure") return placesOf(maths.parts[0]);
  if (isNegation(maths)) return placesOf(maths.parts[1] ?? maths);
  return maths.kind === "number" ? (maths.text.split(".")[1]?.length ?? 0) : 0;
}

const ZERO: Maths = { kind: "number", text: "0" };
const INFINITY: Maths = { kind: "symbol", text: "∞" };
const MINUS_INFINITY: Maths = { kind: "operation", name: "-", parts: [ZERO, INFINITY] };

function isNegation(maths: Maths): maths is Extract<Maths, { kind: "operation" }> & { name: "-" } {
  return maths.kind === "operation" && maths.name === "-" && isIdentical(maths.parts[0] ?? maths, ZERO);
}

function isEquation(maths: Maths): maths is Relation & { signs: ("=" | "∈")[] } {
  return maths.kind === "relation" && maths.signs.every((sign) => sign === "=" || sign === "∈");
}

/** The x of "x = 3". */
function nameOf(maths: Maths): string | undefined {
  const [first] = isEquation(maths) ? maths.parts : [];
  return first?.kind === "symbol" ? first.text : undefined;
}

/** With ± written out, inequalities as intervals, and an answer that is given in two forms given once. */
function simplified(maths: Maths): Maths {
  const items = (maths.kind === "group" && maths.shape === "list" ? maths.parts : [maths]).flatMap(withEachSign);
  const intervals = items.flatMap((item) => intervalOf(item) ?? []);
  const isUnion = intervals.length > 0 && intervals.length === items.length;
  const parts = (isUnion ? intervals : items).filter((item, at, all) => {
    const before = all[at - 1];
    return !before || !(same(before, item) || (all.length === 2 && isRounding(item, resultOf(before))));
  });
  return parts.length === 1 && parts[0] ? parts[0] : { kind: "group", shape: isUnion ? "union" : "list", parts };
}

function withEachSign(maths: Maths): Maths[] {
  if (!nodesOf(maths).some((node) => node.kind === "operation" && "±∓".includes(node.name))) return [maths];
  const choose = (node: Maths, signs: Record<string, string>): Maths => {
    if (!("parts" in node)) return node;
    const named = node.kind === "operation" ? { name: signs[node.name] ?? node.name } : {};
    return { ...node, ...named, parts: node.parts.map((part) => choose(part, signs)) } as Maths;
  };
  return [choose(maths, { "±": "+", "∓": "-" }), choose(maths, { "±": "-", "∓": "+" })];
}

/** 1 ≤ x < 2 is [1, 2). */
function intervalOf(maths: Maths): Group | undefined {
  if (maths.kind !== "relation" || !/^(?:[<≤]{1,2}|[>≥]{1,2})$/.test(maths.signs.join(""))) return undefined;
  const falls = /[>≥]/.test(maths.signs[0] ?? "");
  const [parts, signs] = falls ? [maths.parts.toReversed(), maths.signs.toReversed()] : [maths.parts, maths.signs];
  const at = parts.findIndex(hasVariables);
  if (parts[at]?.kind !== "symbol" || parts.filter(hasVariables).length > 1) return undefined;
  if (parts.length === 3 && at !== 1) return undefined;
  const open = /[≤≥]/.test(signs[at - 1] ?? "") ? "[" : "(";
  const close = /[≤≥]/.test(signs[at] ?? "") ? "]" : ")";
  return {
    kind: "group",
    shape: `${open}${close}`,
    parts: [parts[at - 1] ?? MINUS_INFINITY, parts[at + 1] ?? INFINITY],
  };
}

function same(key: Maths, answer: Maths): boolean {
  if (isIdentical(key, answer)) return true;
  if (key.kind === "relation" && answer.kind === "relation") return sameRelation(key, answer);
  if (isEquation(key)) return isDefinition(key) && same(resultOf(key), answer);
  if (isEquation(answer)) return same(key, resultOf(answer));
  if (key.kind === "group" && answer.kind === "group") return sameGroup(key, answer);
  if (key.kind === "measure" && answer.kind === "measure") {
    const differ = key.unit !== answer.unit && isKnownUnit(key.unit) && isKnownUnit(answer.unit);
    if (!differ) return same(key.parts[0], answer.parts[0]);
    return [key.unit, answer.unit].sort().join() === "rad,°" && sameAmount(key, answer);
  }
  // A unit may be left out, and 90° is both 90 and π/2.
  if (key.kind === "measure") return same(key.parts[0], answer) || sameAmount(key, answer);
  if (answer.kind === "measure" && answer.unit !== "%" && same(key, answer.parts[0])) return true;
  return isInfinity(key) ? isInfinity(answer) : sameAmount(key, answer);
}

function isInfinity(maths: Maths): boolean {
  return [INFINITY, { ...MINUS_INFINITY, name: "+" }].some((each) => isIdentical(each, maths));
}

/** "x = 3", "f(x) = 2x" and "(x, y) = (1, 2)" only name their right side. */
function isDefinition({ parts: [left] }: Relation): boolean {
  if (left?.kind !== "operation") return left?.kind !== "number";
  return left.name === "*" && left.parts.every(({ kind }) => kind === "symbol");
}

function sameAmount(key: Maths, answer: Maths): boolean {
  const pairs = atSamples([key, answer]);
  // A long decimal is within floating point of an irrational number, and is still not that number.
  const isLong = (maths: Maths) => nodesOf(maths).some((node) => placesOf(node) > 8);
  const mustBeExact = isLong(key) !== isLong(answer);
  return pairs.length > 0 && pairs.every(([a, b]) => a && b && isEqual(a, b) && (!mustBeExact || (a.exact && b.exact)));
}

/** The values of the expressions at each sample where they all have one. One sample alone may agree by chance. */
function atSamples(expressions: Maths[]): Value[][] {
  const varies = expressions.some(hasVariables);
  const rows = (varies ? [...SAMPLES.keys()] : [0])
    .map((sample) => expressions.flatMap((each) => evaluate(each, sample) ?? []))
    .filter((row) => row.length === expressions.length);
  return varies && rows.length < 2 ? [] : rows;
}

function sameRelation(key: Relation, answer: Relation): boolean {
  if (isEquation(key) && isEquation(answer) && isDefinition(key) && isDefinition(answer)) {
    const [wanted, given] = [nameOf(key), nameOf(answer)];
    if ((!wanted || !given || wanted === given) && same(resultOf(key), resultOf(answer))) return true;
  }
  // "2x = 6" is not yet "x = 3".
  if (nameOf(key) && !hasVariables(resultOf(key))) return false;
  if (key.parts.length !== 2 || answer.parts.length !== 2) return false;
  const [wanted, given] = [key, answer].map(({ signs: [sign = ""], parts }) =>
    /[>≥]/.test(sign) ? { sign: sign === ">" ? "<" : "≤", sides: parts.toReversed() } : { sign, sides: parts },
  );
  if (!wanted || wanted.sign !== given?.sign) return false;
  // Two equations are one when their sides differ by a constant factor, which an inequality needs to be positive.
  const factors = atSamples([...wanted.sides, ...given.sides]).flatMap(([a, b, c, d]) =>
    a && b && c && d && !isEqual(a, b) ? [divide(subtract(c, d), subtract(a, b))] : [],
  );
  const [factor] = factors;
  if (!factor || factors.length < 2 || !(/[<≤]/.test(wanted.sign) ? factor.re > 0 : factor.re !== 0)) return false;
  return factors.every((each) => isEqual(each, factor));
}

function sameGroup(key: Group, answer: Group): boolean {
  if (key.parts.length !== answer.parts.length) return false;
  const inOrder = (wanted: Maths[], given: Maths[]) => wanted.every((part, at) => same(part, given[at] ?? ZERO));
  const shapes = [key.shape, answer.shape].sort().join(" ");
  if (shapes === "list list" || shapes === "union union") {
    const left = [...answer.parts];
    return key.parts.every((part) => {
      const at = left.findIndex((each) => same(part, each));
      return at >= 0 && left.splice(at, 1).length > 0;
    });
  }
  if (shapes === "() list") {
    // "y = -1 and x = 3" is (3, -1), and "x = 3 or x = -1" is not.
    const [list, tuple] = key.shape === "list" ? [key, answer] : [answer, key];
    const names = list.parts.flatMap((part) => nameOf(part) ?? []);
    if (new Set(names).size < names.length || (list === key && names.length === 0)) return false;
    const byName = list.parts.toSorted((a, b) => (nameOf(a) ?? "").localeCompare(nameOf(b) ?? ""));
    return inOrder(tuple.parts, names.every((name) => /[a-cx-z]/.test(name)) ? byName : list.parts);
  }
  const isMatrix = shapes === "() matrix" || shapes === "[] matrix";
  return (key.shape === answer.shape || isMatrix) && inOrder(key.parts, answer.parts);
}
