import { basename } from "node:path";
import { isRecord } from "../../core/loose-json.js";
import { uniqueName } from "../case-list.js";
import { meaningOf, plainName } from "../columns/column-names.js";
import { DataSet, type DataSetOptions } from "../columns/data-set.js";
import { MERE_LIMITS } from "../columns/role-rules.js";
import type { Reading } from "../reading.js";
import { attempt, type Fault, inside, isFileLink, keyFault, type Place, withoutScheme } from "../syntax/document.js";
import type { TestCase, TestFile } from "../test-file-schema.js";
import { variablesIn } from "../variables.js";
import { strayWeights } from "./build-checks.js";
import { type Draft, placeOf, readDraft } from "./read-draft.js";

/** The words of a case, of the defaults or of a variant, with every `file://` replaced by its file's text. */
export interface Texts {
  prompt?: PlacedText;
  system?: PlacedText;
  context?: PlacedText;
  messages?: (Omit<NonNullable<TestCase["messages"]>[number], "content"> & { content: PlacedText })[];
  vars?: Record<string, unknown>;
  files: string[];
}

export interface PlacedText {
  text: string;
  place: Place;
  /** The `file://` that the text came from. */
  link?: string;
  /** Other people's data may hold double braces of its own, so there an unknown name is no mistake. */
  fills?: "known" | "none";
}

type Written = Pick<Draft, "fields" | "keys" | "place" | "faults">;

/** With `literal`, every text is taken as it stands. */
export function readTexts(draft: Written, reading: Reading, literal = draft.fields.as_written): Texts {
  const { prompt, system_prompt, context, messages, vars } = draft.fields;
  // With every key from the start, all have one shape, which is quicker to make and to read.
  const texts: Texts = {
    prompt: undefined,
    system: undefined,
    context: undefined,
    messages: undefined,
    vars,
    files: [],
  };
  const isOurs = (field: string) => {
    const [key = field, inner] = draft.keys[field] ?? [];
    return inner === undefined && meaningOf(String(key)).kind !== "other";
  };
  const read = (written: string, place: Place, field?: string): PlacedText => {
    if (literal) return { text: written, place, fills: "none" };
    const isData = field && (field === "context" || !isOurs(field));
    if (!isFileLink(written)) return isData ? { text: written, place, fills: "known" } : { text: written, place };
    const text = attempt(place, draft.faults, () => {
      const path = reading.resolve(written, place);
      texts.files.push(path);
      // Editors end a file with a line break, which is no part of the prompt.
      return reading.text(path).replace(/\n$/, "");
    });
    return { text: text ?? written, place, link: written };
  };
  if (prompt !== undefined) texts.prompt = read(prompt, placeOf(draft, "prompt"), "prompt");
  if (context) texts.context = read(context, placeOf(draft, "context"), "context");
  if (system_prompt !== undefined) texts.system = read(system_prompt, placeOf(draft, "system_prompt"), "system_prompt");
  texts.messages = messages?.map((message, at) => ({
    ...message,
    content: read(message.content, inside(placeOf(draft, "messages"), at, "content"), "messages"),
  }));
  if (texts.messages?.[0]?.role === "system") texts.system ??= texts.messages.shift()?.content;
  if (!texts.prompt && texts.messages?.at(-1)?.role === "user") texts.prompt = texts.messages.pop()?.content;
  for (const name in vars) {
    const value = vars[name];
    if (!isFileLink(value)) continue;
    const place = draft.keys.vars ? inside(placeOf(draft, "vars"), name) : inside(draft.place, name);
    texts.vars = { ...texts.vars, [name]: read(value, place).text };
  }
  return texts;
}

/** The `prompts` of a file. A file with none has one variant, which changes nothing. */
export function readPrompts(entries: TestFile["prompts"], list: Place, faults: Fault[], reading: Reading) {
  const prompts = new Map<string, Texts & { label: string }>();
  entries?.forEach((entry, at) => {
    const place = inside(list, at);
    const written = typeof entry === "string" ? { prompt: entry } : entry;
    const links = isFileLink(entry) ? attempt(place, faults, () => reading.expand(entry, place)) : undefined;
    if (isFileLink(entry) && !links) return;
    for (const fields of links?.map((path) => ({ ...written, prompt: `file://${path}` })) ?? [written]) {
      const link = [fields.prompt, fields.system_prompt].find(isFileLink);
      const fromFile = link && basename(withoutScheme(link)).replace(/(?<=.)\.[^.]*$/, "");
      const label = uniqueName(fields.label ?? (fromFile || `prompt ${at + 1}`), prompts);
      if (fields.label && fields.label !== label) {
        faults.push({ ...inside(place, "label"), message: `Another prompt has the label "${fields.label}".` });
      }
      prompts.set(label, { label, ...readTexts({ fields, keys: {}, place, faults }, reading) });
    }
  });
  return prompts.size > 0 ? [...prompts.values()] : [{ label: "default", files: [] }];
}

/** What a test file or a benchmark says for all of its cases. */
export interface Shared {
  defaults: Draft;
  texts: Texts;
  options: DataSetOptions;
  stream?: boolean;
}

/** `place` is where the defaults are written. */
export function readShared(file: Partial<TestFile>, place: Place, prompts: Texts[], reading: Reading): Shared {
  const owner: Place = { document: place.document, path: [] };
  // Only our own names mean anything here, and the cases bring the question and its answer.
  const alone = { owner, given: new Map(), used: new Set<string>(), isComposed: false };
  const nothingGuessed = new DataSet([], { ...alone, sharedPrompt: "whole", hasSharedAnswer: true });
  const defaults = readDraft(file.defaults ?? {}, place, nothingGuessed);
  defaults.faults.push(...strayWeights(defaults));
  const texts = readTexts(defaults, reading);

  const layers = [texts, ...prompts];
  const asked = layers.flatMap(({ prompt, system, context, messages = [] }) =>
    [prompt, system, context, ...messages.map(({ content }) => content)].flatMap((each) => variablesIn(each?.text)),
  );
  asked.push(...variablesIn(defaults.user?.goal));
  if (defaults.turns) defaults.faults.push(keyFault(inside(place, "turns"), 'Each case needs its own "turns".'));
  const inPaths = [defaults.fields.attachments ?? []].flat().flatMap(variablesIn);
  const criteria = [...defaults.criteria].filter(([, { value }]) => value !== null);
  const checked = variablesIn(JSON.stringify([defaults.fields.expected, criteria.map(([, { value }]) => value)]));
  const means = (field: string) => (name: string) => meaningOf(name).name === field;
  const sharedPrompts = layers.flatMap(({ prompt }) => (prompt ? [variablesIn(prompt.text)] : []));
  const needsAnswer = checked.some(means("expected")) || criteria.some(([name, { value }]) => readsAnswer(name, value));
  const areLimits = criteria.every(([name]) => MERE_LIMITS.test(name));
  const options: DataSetOptions = {
    owner,
    given: new Map(Object.entries(file.columns ?? {}).map(([role, names]) => [role, names ? [names].flat() : null])),
    used: new Set([...asked, ...inPaths, ...checked].filter((name) => name !== "prompt").map(plainName)),
    isComposed: !asked.every((name) => meaningOf(name).kind === "field"),
    sharedPrompt:
      sharedPrompts.length === 0 ? undefined : sharedPrompts.flat().some(means("prompt")) ? "wraps" : "whole",
    hasSharedAnswer: defaults.fields.expected !== undefined,
    hasSharedTools: defaults.fields.tools !== undefined,
    hasSharedAttachments: defaults.fields.attachments !== undefined,
    sharedChecks: needsAnswer ? "need-answer" : criteria.length === 0 ? undefined : areLimits ? "limits" : "deciding",
  };
  return { defaults, texts, options, stream: file.stream };
}

/** These compare with the case's answer unless they are given a text or a value of their own. */
function readsAnswer(criterion: string, value: unknown): boolean {
  if (criterion === "classify") return value !== false;
  if (!/^(numeric_close|token_f1|edit_similarity|similar)$/.test(criterion)) return false;
  if (isRecord(value)) return value.value === undefined && value.text === undefined;
  return value === true || (typeof value === "number" && criterion !== "numeric_close");
}
