import { messageOf, UsageError } from "../../core/errors.js";
import { asText, fieldsOf } from "../../core/loose-json.js";
import { suggestName } from "../../core/problem.js";
import { type Grader, reaches } from "../../core/scorer.js";
import { quote } from "../../core/wording.js";
import { child, type Entry, type Fault, isFileLink, itemsOf } from "../syntax/document.js";
import {
  type Assertion,
  type AssertionType,
  isScript,
  type Judge,
  type Judgement,
  SCRIPT_ASSERTIONS,
  TEXT_ASSERTIONS,
} from "./assertion-types.js";
import {
  type Config,
  linkedScript,
  loadLinks,
  notSupported,
  orRefuse,
  readTransform,
  scriptIn,
  unsupported,
  unsupportedKeys,
} from "./config.js";
import { askingOwnGrader, GRADED_ASSERTIONS, graderRole } from "./graded-assertions.js";
import type { NamedProviders } from "./providers.js";
import { isTemplate, yamlIn } from "./templates.js";
import { TRAJECTORY_ASSERTIONS } from "./trajectory-assertions.js";

const TYPES = new Map<string, AssertionType>(
  Object.entries({ ...TEXT_ASSERTIONS, ...SCRIPT_ASSERTIONS, ...GRADED_ASSERTIONS, ...TRAJECTORY_ASSERTIONS }),
);

interface Scope {
  config: Config;
  providers: NamedProviders;
  /** The judge of the test's assertions that name none. */
  grader: Entry;
  /** The test's `options`, which may give the judge's prompt. */
  options: Record<string, unknown>;
}

/** One entry of `assert`, with its files loaded. Nothing, with a refusal, for one that we cannot run. */
export async function readAssertion(entry: Entry, faults: Fault[], scope: Scope): Promise<Assertion | undefined> {
  const { config, options } = scope;
  const fields = fieldsOf(entry.data);
  const { type: written, value, threshold, transform, contextTransform, config: settings } = fields;
  const negated = String(written).startsWith("not-");
  const type = String(written).replace(/^not-|:cosine$/g, "");
  const before = faults.length;
  faults.push(...unsupportedKeys(entry, ["normalizeUnicode"]));
  const assertion = await orRefuse(child(entry, "type").place, faults, async () => {
    const kind = TYPES.get(type);
    if (written === undefined) throw new UsageError('An assertion needs a "type".');
    if (!kind && written !== "assert-set") {
      const advice = /-(sql|xml|html)$|^trace-/.test(type) ? "" : suggestName(type, [...TYPES.keys()]);
      throw new UsageError(notSupported(`The assertion "${written}"`) + advice);
    }
    const read: Assertion = { definition: {}, type, negated, value, settings };
    read.threshold = numberIn(threshold, "threshold");
    read.weight = numberIn(fields.weight, "weight");
    read.transform = readTransform(transform, config)?.script;
    read.contextTransform = readTransform(contextTransform, config)?.script;
    if (written === "not-select-best") throw unsupported("not-select-best");
    if (!kind) {
      const members = await readMembers(child(entry, "assert"), faults, scope);
      const assert = members.map(({ definition, weight }) => ({ ...definition, weight }));
      return { ...read, members, definition: { type, threshold, assert } };
    }

    if (isScript(type) && isFileLink(value) && scriptIn(value)) read.script = linkedScript(value, "get_assert", config);
    else if (isFileLink(value) || Array.isArray(value)) read.value = await loadLinks(value, config);
    else if (type.endsWith("-json") && typeof value === "string")
      read.value = value && ((await yamlIn(value)) ?? value);
    const role = graderRole(type);
    if (role)
      read.grader = await scope.providers.grader(fields.provider ? child(entry, "provider") : scope.grader, role);
    const prompt = role === "judge" ? (fields.rubricPrompt ?? options.rubricPrompt) : undefined;
    if (prompt && type !== "llm-rubric") throw unsupported(`A rubricPrompt for ${type}`);
    if (prompt) read.rubricPrompt = asText(await loadLinks(prompt, config));
    // A value that is a template can be checked only once it is rendered.
    if (typeof read.value !== "string" || !isTemplate(read.value)) kind(read, config);
    const asWritten = { type: written, value: read.value, threshold, transform, config: settings };
    return { ...read, definition: { ...asWritten, rubricPrompt: read.rubricPrompt, contextTransform } };
  });
  return faults.length === before ? assertion : undefined;
}

async function readMembers(list: Entry, faults: Fault[], scope: Scope): Promise<Assertion[]> {
  const members: Assertion[] = [];
  const items = itemsOf(list);
  if (items.length === 0) throw new UsageError('An assert-set needs an "assert" list.');
  for (const item of items) {
    const member = await readAssertion(item, faults, scope);
    if (member) members.push(member);
  }
  return members;
}

export function numberIn(value: unknown, name: string): number | undefined {
  if (value === undefined || value === null) return undefined;
  if (typeof value === "number" && value >= (name === "weight" ? 0 : Number.NEGATIVE_INFINITY)) return value;
  throw new UsageError(`"${name}" must be a number${name === "weight" ? " of 0 or more" : ""}.`);
}

/** An assertion and, for a set, all that is in it. */
export const withMembers = (assertion: Assertion): Assertion[] => [
  assertion,
  ...(assertion.members ?? []).flatMap(withMembers),
];

export function gradersOf(assertion: Assertion, columns: number): Grader[] {
  return withMembers(assertion).flatMap(({ type, value, grader: spec }) => {
    const role = graderRole(type);
    const perValue = Array.isArray(value) && (type === "similar" || type === "g-eval") ? value.length : 1;
    // A contest takes two calls, which its two sides share.
    const length = type === "select-best" ? Math.max(columns - 1, 1) : perValue;
    return role ? Array.from({ length }, () => ({ role, model: spec?.name, spec })) : [];
  });
}

/** The judge of one assertion for one test's variables. Throws when its value, once rendered, cannot work. */
export function judgeFor(assertion: Assertion, fill: (template: string) => string, config: Config): Judge {
  const { type, value, negated, transform, script } = assertion;
  const one = (item: unknown) => (typeof item === "string" && !script ? fill(item) : item);
  const rendered = { ...assertion, value: Array.isArray(value) ? value.map(one) : one(value) };
  const kind = TYPES.get(type);
  let judge: Judge;
  try {
    judge = kind ? kind(rendered, config) : judgeSet(assertion, fill, config);
  } catch (thrown) {
    throw new Error(`${type}: ${messageOf(thrown)}`);
  }
  return async (given) => {
    const output = transform ? await given.context.runScript(transform, [given.output, given.about]) : given.output;
    if (output === undefined || output === null) throw new Error("The transform returned nothing.");
    const subject = { ...given, output, text: asText(output) };
    const judgement = await judge({ ...subject, context: askingOwnGrader(rendered, subject) });
    if (!negated) return judgement;
    const { pass, score, reason } = judgement;
    const what = `The output passes ${type}${rendered.value === undefined ? "" : ` ${quote(asText(rendered.value))}`}, and must not`;
    return {
      pass: !pass,
      score: score === undefined || isScript(type) ? score : 1 - score,
      reason: pass ? [what, reason].filter(Boolean).join(". ") : undefined,
    };
  };
}

function judgeSet({ members = [], threshold }: Assertion, fill: (template: string) => string, config: Config): Judge {
  const judges = members.map((member) => judgeFor(member, fill, config));
  return async (subject) => {
    const judgements: Judgement[] = await Promise.all(judges.map((judge) => judge(subject)));
    const weights = members.map(({ weight = 1 }) => weight);
    const weighted = judgements.map(({ pass, score = Number(pass) }, at) => score * (weights[at] as number));
    const score = sum(weights) > 0 ? sum(weighted) / sum(weights) : 0;
    const failed = judgements.filter(({ pass }, at) => !pass && weights[at] !== 0);
    const pass = threshold === undefined ? failed.length === 0 : reaches(score, threshold);
    return { pass, score, reason: failed.map(({ reason }) => reason).join("; ") || undefined };
  };
}

const sum = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0);
