import { isRecord } from "../../core/loose-json.js";
import { MERE_LIMITS } from "../columns/assign-answer.js";
import { DataSet, type DataSetOptions } from "../columns/data-set.js";
import { inside, type Place } from "../syntax/document.js";
import type { TestFile } from "../test-file-schema.js";
import { strayWeights } from "./build-checks.js";
import { meaningOf, plainName } from "./key-names.js";
import { type Draft, readDraft } from "./read-draft.js";
import { readTexts, type Texts } from "./read-texts.js";
import type { Context } from "./read-value.js";
import { variablesIn } from "./variables.js";

/** What a test file or a benchmark says for all of its cases. */
export interface Shared {
  defaults: Draft;
  texts: Texts;
  options: DataSetOptions;
}

export function readShared(
  file: Pick<TestFile, "defaults" | "columns">,
  owner: Place,
  prompts: Texts[],
  context: Context,
  place = inside(owner, "defaults"),
): Shared {
  // Only our own names mean anything here, and the cases bring the question and its answer.
  const alone = { owner, given: new Map(), used: new Set<string>(), isComposed: false };
  const nothingGuessed = new DataSet([], { ...alone, sharedPrompt: "whole", hasSharedAnswer: true });
  const defaults = readDraft(file.defaults ?? {}, place, nothingGuessed, context);
  defaults.faults.push(...strayWeights(defaults));
  const texts = readTexts(defaults, defaults.faults, context.reading);

  const layers = [texts, ...prompts];
  const asked = layers.flatMap(({ prompt, system, context, messages = [] }) =>
    [prompt, system, context, ...messages.map(({ content }) => content)].flatMap((each) => variablesIn(each?.text)),
  );
  const criteria = [...defaults.criteria].filter(([, { value }]) => value !== null);
  const checked = variablesIn(JSON.stringify([defaults.fields.expected, criteria.map(([, { value }]) => value)]));
  const means = (field: string) => (name: string) => meaningOf(name).name === field;
  const sharedPrompts = layers.flatMap(({ prompt }) => (prompt ? [variablesIn(prompt.text)] : []));
  const needsAnswer = checked.some(means("expected")) || criteria.some(([name, { value }]) => readsAnswer(name, value));
  const areLimits = criteria.every(([name]) => MERE_LIMITS.test(name));
  const options: DataSetOptions = {
    owner,
    given: new Map(Object.entries(file.columns ?? {}).map(([role, names]) => [role, names ? [names].flat() : null])),
    used: new Set([...asked, ...checked].filter((name) => name !== "prompt").map(plainName)),
    isComposed: !asked.every((name) => meaningOf(name).kind === "field"),
    sharedPrompt:
      sharedPrompts.length === 0 ? undefined : sharedPrompts.flat().some(means("prompt")) ? "wraps" : "whole",
    hasSharedAnswer: defaults.fields.expected !== undefined,
    hasSharedTools: defaults.fields.tools !== undefined,
    sharedChecks: needsAnswer ? "need-answer" : criteria.length === 0 ? undefined : areLimits ? "limits" : "deciding",
  };
  return { defaults, texts, options };
}

/** These compare with the case's answer unless they are given a text or a value of their own. */
function readsAnswer(criterion: string, value: unknown): boolean {
  if (!/^(numeric_close|token_f1|edit_similarity|similar)$/.test(criterion)) return false;
  if (isRecord(value)) return value.value === undefined && value.text === undefined;
  return value === true || (typeof value === "number" && criterion !== "numeric_close");
}
