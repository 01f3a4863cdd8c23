import { isDeepStrictEqual } from "node:util";
import { UsageError } from "../../core/errors.js";
import { asText, fieldsOf, isRecord, stringIn, subsetMismatches } from "../../core/loose-json.js";
import { callsIn, showCalls } from "../../core/scorers/tool-calls.js";
import type { ToolCall } from "../../core/transcript.js";
import { plural } from "../../core/wording.js";
import { mapTexts } from "../variables.js";
import { type AssertionType, type Judge, judged } from "./assertion-types.js";
import { unsupported } from "./config.js";

/** promptfoo reads these from a trace's spans. Here they read the tool calls that a run saw. */
export const TRAJECTORY_ASSERTIONS: Record<string, AssertionType> = {
  "trajectory:tool-used"({ value, negated }) {
    if (isRecord(value)) return counted(matcherIn(value), { ...value, min: numberOr(value.min, 1) });
    const matchers = stepsIn(typeof value === "string" ? [value] : value);
    // With `not-`, none of the tools may have been used.
    const holds = (calls: ToolCall[]) => matchers[negated ? "some" : "every"]((fits) => calls.some(fits));
    return onCalls(holds, `Missing a call to ${asText(value)}`);
  },
  "trajectory:tool-sequence"({ value }) {
    const { steps = value, mode } = fieldsOf(value);
    const matchers = stepsIn(steps);
    const isExact = (calls: ToolCall[]) =>
      calls.length === matchers.length && calls.every((call, at) => matchers[at]?.(call));
    const isInOrder = (calls: ToolCall[]) =>
      calls.reduce((next, call) => (matchers[next]?.(call) ? next + 1 : next), 0) === matchers.length;
    return onCalls(mode === "exact" ? isExact : isInOrder, `Missing the sequence ${asText(steps)}`);
  },
  "trajectory:tool-args-match"({ value }) {
    const fits = matcherIn(value);
    const { arguments: other, args = other, mode = "partial", defaults, ignore = [] } = fieldsOf(value);
    if (args === undefined) throw new UsageError('This needs "args" in its "value".');
    if (mode !== "partial" && mode !== "exact") throw new UsageError('"mode" must be "partial" or "exact".');
    const ignored = [ignore].flat().map(String);
    const isIgnored = (key: string) =>
      ignored.some((one) => one === key || (/[*?]/.test(one) && globOf(one).test(key)));
    const without = (given: unknown, usual: Record<string, unknown> = {}) => {
      const counts = ([key, held]: [string, unknown]) => !isIgnored(key) && !isDeepStrictEqual(held, usual[key]);
      return isRecord(given) ? Object.fromEntries(Object.entries(given).filter(counts)) : given;
    };
    const agree = mode === "exact" ? isDeepStrictEqual : hasAllOf;
    return (subject) => {
      const wanted = without(mapTexts(args, (text) => subject.render(text, subject.about.vars)));
      const matches = (call: ToolCall) => fits(call) && agree(without(call.arguments, fieldsOf(defaults)), wanted);
      return onCalls((calls) => calls.some(matches), `Missing a call with ${asText(wanted)}`)(subject);
    };
  },
  "trajectory:step-count"({ value }) {
    const { type, min, max } = fieldsOf(value);
    if (typeof min !== "number" && typeof max !== "number") throw new UsageError('Its "value" needs "min" or "max".');
    if (type === undefined) throw unsupported('Counting all of a trace\'s spans, without "type: tool",');
    return counted(matcherIn({ name: "*", ...fieldsOf(value) }), { min, max });
  },
};

type Matcher = (call: ToolCall) => boolean;

function onCalls(holds: (calls: ToolCall[]) => boolean, why: string | ((calls: ToolCall[]) => string)): Judge {
  return ({ context }) => {
    const calls = callsIn(context.reply);
    const made = calls.length > 0 ? `called ${showCalls(calls)}` : "no tool was called";
    return judged(holds(calls), `${typeof why === "string" ? why : why(calls)}; ${made}`);
  };
}

function counted(fits: Matcher, { min, max }: { min?: unknown; max?: unknown }): Judge {
  const [least, most] = [numberOr(min, 0), numberOr(max, Number.POSITIVE_INFINITY)];
  const count = (calls: ToolCall[]) => calls.filter(fits).length;
  const limit = (calls: ToolCall[]) => (count(calls) < least ? `minimum is ${least}` : `maximum is ${most}`);
  return onCalls(
    (calls) => count(calls) >= least && count(calls) <= most,
    (calls) => `${plural(count(calls), "matching call")}, and the ${limit(calls)}`,
  );
}

const numberOr = (value: unknown, otherwise: number) => (typeof value === "number" ? value : otherwise);

function stepsIn(list: unknown): Matcher[] {
  if (!Array.isArray(list) || list.length === 0) throw new UsageError('This needs one or more tools as its "value".');
  return list.map(matcherIn);
}

function matcherIn(step: unknown): Matcher {
  const { pattern, name, type = "tool" } = fieldsOf(step);
  const written = stringIn(step) || stringIn(pattern) || stringIn(name);
  if (String(type) !== "tool") throw unsupported(`A step of type ${asText(type)}`);
  if (!written) throw new UsageError('This needs a tool\'s "name" or "pattern" in its "value".');
  const glob = globOf(written);
  return (call) => glob.test(call.name);
}

function globOf(pattern: string): RegExp {
  const source = pattern.replace(/\W/g, (sign) => (sign === "*" ? ".*" : sign === "?" ? "." : `\\${sign}`));
  return new RegExp(`^${source}$`, "i");
}

/** Objects may have more keys, and lists must be as long. */
const hasAllOf = (given: unknown, wanted: unknown) => subsetMismatches(wanted, given, isDeepStrictEqual).length === 0;
