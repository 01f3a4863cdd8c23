import { isDeepStrictEqual } from "node:util";
import { distance } from "fastest-levenshtein";
import { objectsIn } from "../../core/embedded-json.js";
import { UsageError } from "../../core/errors.js";
import { asText, fieldsOf, isRecord, jsonIn, recordsIn } from "../../core/loose-json.js";
import { search } from "../../core/regex/timed-search.js";
import { jsonSchema } from "../../core/scorers/json-schema.js";
import { maxCost, maxLatency } from "../../core/scorers/limits.js";
import { plural, quote } from "../../core/wording.js";
import { splitList } from "./csv-tests.js";
import {
  type Assertion,
  type AssertionType,
  type Judge,
  type Judgement,
  judgeWith,
  type Subject,
} from "./judgement.js";

/** The assertions that need no model and no script. They differ from our criteria of the same names. */
export const TEXT_ASSERTIONS: Record<string, AssertionType> = {
  equals: {
    build({ value }) {
      if (value === undefined) throw new UsageError('This needs a "value".');
      return ({ text }) => {
        const pass = typeof value === "object" ? isDeepStrictEqual(value, jsonIn(text)) : String(value) === text;
        return judged(pass, `Expected ${quote(asText(value))}, got ${quote(text)}`);
      };
    },
  },
  ...containing("contains", (text) => text),
  ...containing("icontains", (text) => text.toLowerCase()),
  "starts-with": {
    build(assertion) {
      const start = textIn(assertion);
      return ({ text }) => judged(text.startsWith(start), `Does not start with ${quote(start)}`);
    },
  },
  regex: {
    build(assertion) {
      const pattern = new RegExp(textIn(assertion));
      return async ({ text }) => judged(await search(pattern, text), `Does not match ${pattern}`);
    },
  },
  "is-json": withSchema("The whole output is not JSON", (text) => [jsonIn(text)].filter((json) => json !== undefined)),
  "contains-json": withSchema("The output holds no JSON object", objectsIn),
  levenshtein: {
    build(assertion) {
      const [wanted, most] = [textIn(assertion), assertion.threshold ?? 5];
      return ({ text }) => judged(distance(text, wanted) <= most, `More than ${most} edits from ${quote(wanted)}`);
    },
  },
  "word-count": {
    build({ value }) {
      const { min = 0, max = Number.POSITIVE_INFINITY } = isRecord(value) ? value : { min: value, max: value };
      if (
        value === undefined ||
        !(Number(min) <= Number(max)) ||
        (isRecord(value) && !("min" in value || "max" in value))
      ) {
        throw new UsageError('This needs a number, or "min" and "max", as its "value".');
      }
      return ({ text }) => {
        const count = text.match(/\S+/g)?.length ?? 0;
        return judged(count >= Number(min) && count <= Number(max), `Has ${plural(count, "word")}`);
      };
    },
  },
  "is-valid-openai-tools-call": { build: () => validToolCalls },
  latency: { build: (assertion) => judgeWith(maxLatency(thresholdOf(assertion))) },
  cost: { build: (assertion) => judgeWith(maxCost(thresholdOf(assertion))) },
};

const judged = (pass: boolean, reason: string): Judgement => (pass ? { pass } : { pass, reason });

export function textIn({ value }: Assertion): string {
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
    [name]: { build: (assertion) => judge([textIn(assertion)], true) },
    [`${name}-all`]: { build: (assertion) => judge(listIn(assertion), true) },
    [`${name}-any`]: { build: (assertion) => judge(listIn(assertion), false) },
  };
}

function withSchema(absent: string, find: (text: string) => unknown[]): AssertionType {
  return {
    build({ value }) {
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
    },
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
