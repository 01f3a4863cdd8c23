import { isDeepStrictEqual } from "node:util";
import { distance } from "fastest-levenshtein";
import { UsageError } from "../../core/errors.js";
import { asText, fieldsOf, isRecord, jsonIn, objectsIn, recordsIn } from "../../core/loose-json.js";
import { search } from "../../core/regex/timed-search.js";
import { reaches, type ScoreContext, type Scorer, toScoreEntry } from "../../core/scorer.js";
import { jsonSchema } from "../../core/scorers/json-schema.js";
import { maxCost, maxLatency } from "../../core/scorers/limits.js";
import type { Case } from "../../core/suite.js";
import type { ScriptRef, TargetSpec } from "../../core/target-spec.js";
import { clip, plural, quote } from "../../core/wording.js";
import { type Config, inlineJavaScript, inlinePython } from "./config.js";
import { splitList } from "./csv-tests.js";
import type { Render } from "./templates.js";

/** Gets the assertion with its value rendered. Throws for a value that cannot work. Runs none of the user's code. */
export type AssertionType = (assertion: Assertion, config: Config) => Judge;

export interface Assertion {
  /** What it was made from, with no path of this machine: hashed to notice edits. */
  definition: object;
  /** Without `not-`. */
  type: string;
  negated: boolean;
  value: unknown;
  threshold?: number;
  weight?: number;
  /** The value is in this file's function. */
  script?: ScriptRef;
  transform?: ScriptRef;
  contextTransform?: ScriptRef;
  /** The judge or embedding model that the config names. */
  grader?: TargetSpec;
  rubricPrompt?: string;
  /** Its `config`, for scripts. */
  settings?: unknown;
  /** Of an `assert-set`. */
  members?: Assertion[];
}

export type Judge = (subject: Subject) => Judgement | Promise<Judgement>;

export interface Subject {
  /** After any transform: text or data. */
  output: unknown;
  text: string;
  /** What scripts get as `context`. */
  about: { prompt: string; vars: Record<string, unknown>; test: object; providerResponse: object };
  /** After the provider's own transform alone. */
  providerOutput: unknown;
  /** How many pairs of a prompt and a provider the config runs this test on. */
  columns: number;
  /** The `tools` that the model was given. */
  tools?: unknown;
  testCase: Case;
  context: ScoreContext;
  render: Render;
}

/** Before `not-` is applied. */
export interface Judgement {
  pass: boolean;
  /** 1 or 0, when absent. */
  score?: number;
  reason?: string;
}

/** One of our own scorers as an assertion. */
export function judgeWith(scorer: Scorer): Judge {
  return async ({ testCase, text, context }) => {
    const { passed, value, reason } = toScoreEntry(await scorer(testCase, text, context));
    return { pass: passed, score: value, reason };
  };
}

/** The assertions that need no model and no script. They differ from our criteria of the same names. */
export const TEXT_ASSERTIONS: Record<string, AssertionType> = {
  equals({ value }) {
    if (value === undefined) throw new UsageError('This needs a "value".');
    return ({ text }) => {
      const pass = typeof value === "object" ? isDeepStrictEqual(value, jsonIn(text)) : String(value) === text;
      return judged(pass, `Expected ${quote(asText(value))}, got ${quote(text)}`);
    };
  },
  ...containing("contains", (text) => text),
  ...containing("icontains", (text) => text.toLowerCase()),
  "starts-with"(assertion) {
    const start = textIn(assertion);
    return ({ text }) => judged(text.startsWith(start), `Does not start with ${quote(start)}`);
  },
  regex(assertion) {
    const pattern = new RegExp(textIn(assertion));
    return async ({ text }) => judged(await search(pattern, text), `Does not match ${pattern}`);
  },
  "is-json": withSchema("The whole output is not JSON", (text) => [jsonIn(text)].filter((json) => json !== undefined)),
  "contains-json": withSchema("The output holds no JSON object", objectsIn),
  levenshtein(assertion) {
    const [wanted, most] = [textIn(assertion), assertion.threshold ?? 5];
    return ({ text }) => judged(distance(text, wanted) <= most, `More than ${most} edits from ${quote(wanted)}`);
  },
  "word-count"({ value }) {
    const { min = 0, max = Number.POSITIVE_INFINITY } = isRecord(value) ? value : { min: value, max: value };
    const isGiven = isRecord(value) ? "min" in value || "max" in value : value !== undefined;
    if (!isGiven || !(Number(min) <= Number(max)))
      throw new UsageError('This needs a number, or "min" and "max", as its "value".');
    return ({ text }) => {
      const count = text.match(/\S+/g)?.length ?? 0;
      return judged(count >= Number(min) && count <= Number(max), `Has ${plural(count, "word")}`);
    };
  },
  "is-valid-openai-tools-call": () => validToolCalls,
  latency: (assertion) => judgeWith(maxLatency(thresholdOf(assertion))),
  cost: (assertion) => judgeWith(maxCost(thresholdOf(assertion))),
};

export const judged = (pass: boolean, reason: string): Judgement => (pass ? { pass } : { pass, reason });

export function textIn({ value }: Pick<Assertion, "value">): string {
  if (typeof value === "number" || (typeof value === "string" && value !== "")) return String(value);
  throw new UsageError(value === "" ? 'The "value" is empty.' : 'This needs text as its "value".');
}

function thresholdOf({ threshold }: Assertion): number {
  if (threshold === undefined) throw new UsageError('This needs a "threshold".');
  return threshold;
}

function containing(name: string, normal: (text: string) => string): Record<string, AssertionType> {
  const judge = (wanted: string[], all: boolean): Judge => {
    if (wanted.length === 0) throw new UsageError('This needs a list as its "value".');
    return ({ text }) => {
      const output = normal(text);
      const missing = wanted.filter((item) => !output.includes(normal(item)));
      const reason = `Missing ${missing.map(quote).join(all ? ", " : " or ")}`;
      return judged(all ? missing.length === 0 : missing.length < wanted.length, reason);
    };
  };
  const listIn = ({ value }: Assertion) =>
    typeof value === "string" ? splitList(value) : Array.isArray(value) ? value.map(String) : [];
  return {
    [name]: (assertion) => judge([textIn(assertion)], true),
    [`${name}-all`]: (assertion) => judge(listIn(assertion), true),
    [`${name}-any`]: (assertion) => judge(listIn(assertion), false),
  };
}

function withSchema(absent: string, find: (text: string) => unknown[]): AssertionType {
  return ({ value }) => {
    if (value && !isRecord(value)) throw new UsageError('The "value" must be a JSON Schema.');
    const fits = isRecord(value) ? judgeWith(jsonSchema(value)) : undefined;
    return async (subject) => {
      let last = judged(false, absent);
      for (const json of find(subject.text)) {
        last = fits ? await fits({ ...subject, text: JSON.stringify(json) }) : { pass: true };
        if (last.pass) break;
      }
      return last;
    };
  };
}

async function validToolCalls(subject: Subject): Promise<Judgement> {
  const calls = recordsIn(fieldsOf(subject.output).tool_calls ?? subject.output).map((call) => fieldsOf(call.function));
  if (calls.length === 0) return judged(false, "The output is no tool call");
  if (!Array.isArray(subject.tools)) throw new Error('The provider has no "tools" to check the call against.');
  const tools = recordsIn(subject.tools).map((tool) => fieldsOf(tool.function));
  for (const { name, arguments: given } of calls) {
    const tool = tools.find((declared) => declared.name === name);
    if (!tool || typeof given !== "string") return judged(false, `There is no tool ${quote(asText(name ?? ""))}`);
    const fits = judgeWith(jsonSchema({ type: "object", ...fieldsOf(tool.parameters) }));
    const { pass, reason } = await fits({ ...subject, text: given });
    if (!pass) return judged(false, `${name}: ${reason}`);
  }
  return { pass: true };
}

/** Their score is the user's own measure, which `not-` leaves as it is. */
export const SCRIPT_ASSERTIONS: Record<string, AssertionType> = {
  javascript: scripted(inlineJavaScript, false),
  python: scripted(inlinePython, true),
};

export const isScript = (type: string) => Object.hasOwn(SCRIPT_ASSERTIONS, type);

function scripted(inline: typeof inlineJavaScript, python: boolean): AssertionType {
  return (assertion, config) => {
    const script = assertion.script ?? inline(textIn(assertion), config);
    return async ({ output, about, context }) => {
      const returned = await context.runScript(script, [output, { ...about, config: assertion.settings }]);
      // promptfoo reads what Python returns as text too, and holds its objects to the threshold.
      const value =
        python && typeof returned === "string" ? (jsonIn(returned) ?? jsonIn(returned.toLowerCase())) : returned;
      const judgement = judgementOf(value, assertion.threshold, python);
      if (judgement) return judgement;
      const shown = clip(JSON.stringify(returned) ?? "nothing", 200);
      throw new Error(`The script returned ${shown}; it must return a boolean, a number or { pass, score, reason }.`);
    };
  };
}

function judgementOf(value: unknown, threshold: number | undefined, holdObjects: boolean): Judgement | undefined {
  if (typeof value === "boolean") return { pass: value, reason: `The script returned ${value}` };
  if (typeof value === "number") {
    const pass = threshold === undefined ? value > 0 : reaches(value, threshold);
    return { pass, score: value, reason: `The script returned ${value}` };
  }
  if (!isRecord(value)) return undefined;
  const { pass_, pass = pass_, score = Number(pass), reason } = value;
  if (typeof pass !== "boolean" || typeof score !== "number") return undefined;
  const enough = !holdObjects || threshold === undefined || reaches(score, threshold);
  return { pass: pass && enough, score, reason: typeof reason === "string" ? reason : undefined };
}
