import { resolve } from "node:path";
import { UsageError } from "../../core/errors.js";
import { panelName } from "../../core/judge/panel.js";
import { type List, lazyMap } from "../../core/lazy-list.js";
import { fieldsOf, isContainer, isRecord } from "../../core/loose-json.js";
import { maskArguments, maskName } from "../../core/mask-secrets.js";
import { classesOf } from "../../core/scorers/classify.js";
import { buildCheck } from "../../core/scorers/criteria.js";
import { mergeParams, parseTargetName, splitCommand, type TargetSpec } from "../../core/target-spec.js";
import { shouldYield, yieldToEventLoop } from "../../core/time-slice.js";
import { assignIds, caseEntries, type Identity, placedCase } from "../case-list.js";
import { decisiveAmong, isReviewFlag, meaningOf, misspelt } from "../columns/column-names.js";
import { DataSet } from "../columns/data-set.js";
import { findCases, keysOfCases } from "../columns/find-cases.js";
import type { Reading } from "../reading.js";
import type { FileCase, SuiteContent } from "../suite-file.js";
import {
  attempt,
  child,
  type Document,
  directoryOf,
  type Entry,
  entryOf,
  type Fault,
  inside,
  isFileLink,
  itemsOf,
  keyFault,
  LIMITS,
  type Place,
  TOO_MANY,
  withoutScheme,
} from "../syntax/document.js";
import { defaultsSchema, type TestFile, testFileSchema } from "../test-file-schema.js";
import { buildCase } from "./build-case.js";
import { cachedCheck } from "./build-checks.js";
import { buildConversation, isConversation } from "./build-conversation.js";
import { type Draft, readDraft } from "./read-draft.js";
import { readPrompts, readShared, readTexts } from "./read-texts.js";
import { readValue, type Schema, show } from "./read-value.js";
import { Unfilled } from "./unfilled.js";

/** Our own format, which is ModelArena's and more: a whole file, or a bare list of cases. */
export async function readNative(document: Document, reading: Reading, mostHeld: number): Promise<SuiteContent> {
  const root: Place = { document, path: [] };
  const faults: Fault[] = [];
  const file = readSettings(fieldsOf(document.data), root, faults);
  const models = readTargets(file.models ?? [], inside(root, "models"), faults);
  const prompts = readPrompts(file.prompts, inside(root, "prompts"), faults, reading);
  const shared = readShared(file, inside(root, "defaults"), prompts, reading);
  const { defaults } = shared;
  defaults.faults.push(...straySettings(defaults));

  let entries = await readEntries(entryOf(document), faults, reading, shared.options.sharedPrompt !== "whole");
  if (entries.length * prompts.length > LIMITS.cases) {
    faults.push(keyFault(inside(root, "test_cases"), TOO_MANY));
    entries = [];
  }
  for (const fault of [...faults, ...defaults.faults]) reading.report(fault);

  const dataSet = new DataSet(entries, shared.options);
  const isHeld = entries.length * prompts.length <= mostHeld;
  const map: typeof lazyMap = isHeld ? Array.from : lazyMap;
  const drafts = map(entries, ({ data, place }) => {
    const draft = readDraft(data, place, dataSet);
    return { draft, own: readTexts(draft, reading) };
  });
  const ids = assignIds(lazyMap(drafts, ({ draft }) => identityOf(draft)));
  // Remembered checks would be most of what a streamed suite holds.
  const makeCheck = isHeld ? cachedCheck : buildCheck;
  const unfilled = new Unfilled(lazyMap(drafts, ({ draft }) => draft));
  const variants = prompts.map((variant) => {
    const context = { ...shared, reading, dataSet, variant, makeCheck, unfilled, classes: classesOf(() => cases) };
    const cases: List<FileCase> = map(drafts, ({ draft, own }, at) => {
      const build = isConversation(draft, defaults) ? buildConversation : buildCase;
      return placedCase(draft.place, build(ids[at] as string, draft, own, context));
    });
    return { label: variant.label, cases };
  });
  // Making a case is what finds its problems, and all must be known before a call is paid for.
  for (const { cases } of isHeld ? [] : variants) for (const _ of cases) if (shouldYield()) await yieldToEventLoop();
  for (const fault of dataSet.notes.strays()) reading.report(fault);

  const { name, description, base_url: baseUrl, embedding_model: embeddingModel, repeat, concurrency, gate } = file;
  const rater = Array.isArray(file.rater) ? panelName(file.rater) || undefined : file.rater;
  const targets = models.length > 0 ? models : undefined;
  const settings = { baseUrl, rater, embeddingModel, repeat, concurrency, gate, params: mergeParams(file), targets };
  return { name, description, settings, variants, mapping: dataSet.notes.mapping() };
}

const KEYS: Record<string, Schema> = { ...testFileSchema.properties, defaults: { type: "object" } };
const DECISIVE = decisiveAmong(Object.keys(KEYS));

function readSettings(whole: Record<string, unknown>, root: Place, faults: Fault[]) {
  const file: Record<string, unknown> = {};
  const isOurs = "test_cases" in whole;
  const ofCases = isOurs ? ["test_cases"] : keysOfCases({ data: whole, place: root });
  // Another tool's file is not the user's to mend, and may say much that is only about itself.
  const severity = isOurs || ofCases.length === 0 ? "error" : "warning";
  for (const [key, value] of Object.entries(whole)) {
    const place = inside(root, key);
    if (ofCases.includes(key) || value === null || value === undefined) continue;
    const mistakes: Fault[] = [];
    const meant = misspelt(key, DECISIVE);
    const isOfCase = Object.hasOwn(defaultsSchema.properties, key) && !/^(tags|context|choices|user)$/.test(key);
    if (Object.hasOwn(KEYS, key)) file[key] = readValue(KEYS[key] as Schema, value, place, mistakes);
    else if (meant) mistakes.push(keyFault(place, `Unknown key "${key}". Did you mean "${meant}"?`));
    else if (isOfCase && ofCases.length > 0)
      mistakes.push(keyFault(place, `"${key}" does nothing here. Put it under "defaults".`));
    for (const mistake of mistakes) faults.push({ ...mistake, severity });
  }
  return file as Omit<TestFile, "test_cases">;
}

function straySettings({ written, place }: Draft): Fault[] {
  return Object.keys(written).flatMap((key) => {
    const at = inside(place, key);
    if (key === "id" || key === "name") return keyFault(at, `Each case needs its own "${key}": a key or a column.`);
    const meant = !meaningOf(key).name && misspelt(key, DECISIVE);
    return meant ? keyFault(at, `"${key}" does nothing in "defaults". Put "${meant}" at the top of the file.`) : [];
  });
}

/** Where a template makes the prompt, a row may hold anything, and is no group of cases. */
async function readEntries(file: Entry, faults: Fault[], reading: Reading, mayGroup: boolean): Promise<List<Entry>> {
  const before = faults.length + reading.problems.length;
  const isKeyed = "test_cases" in Object(file.data) || (isRecord(file.data) && keysOfCases(file).length === 0);
  const list = isKeyed ? child(file, "test_cases") : file;
  if (!isContainer(list.data) && !isFileLink(list.data) && list.data !== null && list.data !== undefined) {
    const message = `The cases must be a list, or "file://" and a path, not ${show(list.data)}.`;
    faults.push({ ...list.place, message });
    return [];
  }
  const listIn = async (path: string) => {
    const linked = entryOf(await reading.firstChunk(path));
    if (linked.data === undefined) return undefined;
    if (!isRecord(linked.data) || !("test_cases" in linked.data)) return linked;
    if (linked.data.defaults) {
      const message = `Only the cases of a linked file are taken. Move these defaults to ${file.place.document.file}.`;
      faults.push(keyFault(inside(linked.place, "defaults"), message));
    }
    return child(linked, "test_cases");
  };
  const casesOf = (entry: Entry) => (mayGroup || isRecord(entry.data) ? findCases(entry) : itemsOf(entry));
  const entries = await caseEntries(list, listIn, faults, reading, casesOf);
  const explained = faults.length + reading.problems.length > before || faults.some(isAboutCases);
  if (entries.length === 0 && !explained && file.place.document.problems.length === 0) {
    const advice = file.place.document.table ? "Add a row under the header." : 'List them under "test_cases".';
    faults.push({ ...list.place, message: `This file has no cases. ${advice}` });
  }
  return entries;
}

const isAboutCases = ({ message }: Fault) => message.endsWith('"test_cases"?');

function identityOf({ fields, written, turns, user }: Draft): Identity {
  const { id, name, prompt, messages, vars, attachments } = fields;
  // A data set's record may have nothing but its own keys, for a template to name.
  const isNote = ([key, value]: [string, unknown]) =>
    meaningOf(key).kind === "other" && !(key === "review" && isReviewFlag(value));
  const notes = () => Object.fromEntries(Object.entries(written).filter(isNote));
  const input: unknown[] = [prompt, messages, vars ?? ((prompt ?? messages) === undefined ? notes() : {})];
  const ofTurns = turns?.map((turn) => identityOf(turn).input);
  if (turns || user) input.push(ofTurns, user?.goal);
  // By path, so that a case keeps its id when its image is edited.
  if (attachments) input.push([attachments].flat().map(withoutScheme));
  return { id: id === undefined ? undefined : String(id), name, input };
}

type ModelEntry = Exclude<NonNullable<TestFile["models"]>, string>[number];

/** The `models` of a file. */
function readTargets(models: NonNullable<TestFile["models"]>, place: Place, faults: Fault[]): TargetSpec[] {
  const targets = new Map<string, TargetSpec>();
  [models].flat().forEach((entry, at) => {
    attempt(inside(place, at), faults, () => {
      const target = toTarget(entry, directoryOf(place));
      if (targets.has(target.name)) throw new UsageError(`"${target.name}" is listed twice. Give each a "name".`);
      targets.set(target.name, target);
    });
  });
  return [...targets.values()];
}

const KINDS = ["model", "function", "command", "http"] as const;

const TARGET_KEYS: Record<TargetSpec["kind"], string[]> = {
  model: ["base_url", "temperature", "max_tokens", "reasoning_effort", "headers", "extra_body"],
  function: ["depends_on", "trace"],
  command: ["depends_on", "trace", "input"],
  http: ["depends_on", "method", "headers", "body", "output", "session"],
};

function toTarget(entry: ModelEntry, directory: string): TargetSpec {
  if (typeof entry === "string") return parseTargetName(entry, directory);
  const [kind, rival] = KINDS.filter((key) => entry[key] !== undefined);
  if (rival) throw new UsageError(`This has both "${kind}" and "${rival}". List them apart.`);
  const target = namedTarget(entry, directory);
  const stray = Object.keys(entry).find(
    (key) => key !== "name" && key !== kind && !TARGET_KEYS[target.kind].includes(key),
  );
  if (stray) throw new UsageError(`"${stray}" does not apply here. This takes ${TARGET_KEYS[target.kind].join(", ")}.`);

  const name = entry.name === undefined ? target.name : maskName(entry.name);
  if (target.kind === "model") return { ...target, name, baseUrl: entry.base_url, params: mergeParams(entry) };
  const paths = entry.depends_on ? [entry.depends_on].flat() : undefined;
  const system = { name, trace: entry.trace, dependsOn: paths?.map((path) => resolve(directory, withoutScheme(path))) };
  if (target.kind === "function") return { ...target, ...system };
  if (target.kind === "command") return { ...target, ...system, input: entry.input };
  const { method, headers, body, output, session } = entry;
  return { method, headers, body, output, session, ...target, ...system };
}

function namedTarget(entry: Exclude<ModelEntry, string>, directory: string): TargetSpec {
  const { command, http } = entry;
  if (command !== undefined) {
    const argv = typeof command === "string" || command.length === 0 ? splitCommand(String(command)) : command;
    const name = typeof command === "string" ? maskName(`exec:${command}`) : `exec:${maskArguments(argv).join(" ")}`;
    return { kind: "command", name, argv, cwd: directory };
  }
  if (http !== undefined) {
    const request = typeof http === "string" ? { url: http } : http;
    return { kind: "http", name: maskName(request.url), ...request };
  }
  const name = entry.function ?? entry.model ?? entry.name;
  if (name === undefined) throw new UsageError('This needs a "model", a "function", a "command" or "http".');
  const target = parseTargetName(name, directory);
  if (entry.function && target.kind !== "function") {
    throw new UsageError('"function" must name a TypeScript, JavaScript or Python file, as in "./bot.ts#answer".');
  }
  return target;
}
