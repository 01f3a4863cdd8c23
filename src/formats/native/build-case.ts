import type { buildCheck } from "../../core/scorers/criteria.js";
import type { Case, Tool } from "../../core/suite.js";
import { mergeParams } from "../../core/target-spec.js";
import type { ChatMessage } from "../../core/transcript.js";
import { refuseTooMuch } from "../attachments/open-attachment.js";
import type { UnplacedCase } from "../case-list.js";
import { meaningOf } from "../columns/column-names.js";
import type { DataSet } from "../columns/data-set.js";
import { askMultipleChoice } from "../columns/read-choices.js";
import type { Reading } from "../reading.js";
import { attempt, type Fault, inside, isError, type Place, spanOf } from "../syntax/document.js";
import { fillPrompt, type Template } from "../templates/template.js";
import type { TestCase } from "../test-file-schema.js";
import { fill, lookUp, variablesIn } from "../variables.js";
import { buildChecks, type Checks } from "./build-checks.js";
import { type Draft, namesField, placeOf } from "./read-draft.js";
import { classPrompt } from "./read-expected.js";
import type { PlacedText, Shared, Texts } from "./read-texts.js";
import type { Unfilled } from "./unfilled.js";

/** All that a case is made from, beside what it says itself. */
export interface CaseContext extends Shared {
  reading: Reading;
  dataSet: DataSet;
  variant: Texts;
  makeCheck: typeof buildCheck;
  classes?: Case["classes"];
  unfilled: Unfilled;
  /** A benchmark's template, which goes around all the rest. */
  template?: Pick<Template, "prompt" | "system">;
  /** It is one turn of a conversation, or the whole, and the checks may all be on another. */
  isPart?: boolean;
  /** For a benchmark's open question: its rating, and its answer as the rater is to see it. */
  rated?: Pick<Checks, "checks" | "expected">;
}

/** One case under one variant of the prompt. A case with a problem is still listed, and marked `invalid`. */
export function buildCase(id: string, draft: Draft, texts: Texts, context: CaseContext): UnplacedCase {
  const { dataSet, defaults } = context;
  const faults = [...draft.faults];
  // A data set's ids are not the user's to mend, so there a repeated one just gets a suffix.
  if (String(draft.fields.id ?? id) !== id && "prompt" in draft.written && !dataSet.options.literal) {
    faults.push({ ...placeOf(draft, "id"), message: `Another case has the id "${draft.fields.id}".` });
  }
  const { input, system, history, attachments, vars, templated } = buildInput(draft, texts, faults, context);
  if (input === "" && !faults.some(isError) && !defaults.faults.some(isError)) faults.push(noPrompt(draft, dataSet));
  const { checks, expected, files, places, checkCode } = buildChecks(draft, vars, faults, context);
  const isInstructed =
    system !== undefined || history !== undefined || dataSet.options.sharedPrompt || defaults.choices;
  for (const fault of faults) context.reading.report(fault, id);

  const own = draft.fields;
  const shared = defaults.fields;
  const tags = [...listOf(shared.tags), ...listOf(own.tags)].map((tag) => tag.trim()).filter(Boolean);
  const tools = own.tools ?? shared.tools;
  const attached = attachments?.flatMap(({ path }) => path ?? []) ?? [];
  return {
    id,
    name: own.name || undefined,
    input,
    inputs: draft.inputs,
    system: isInstructed ? system : classPrompt(draft, dataSet),
    history,
    attachments,
    outputSchema: checks.find(({ name }) => name === "output_schema")?.definition as Case["outputSchema"],
    vars,
    templated,
    expected,
    classes: checks.some(({ name }) => name === "classify") ? context.classes : undefined,
    checks,
    checkCode,
    tags: tags.length > 0 ? distinct(tags) : undefined,
    tools: tools?.length ? tools.map(toTool) : undefined,
    maxSteps: own.max_steps ?? shared.max_steps,
    params: mergeParams(shared, own),
    stream: context.stream,
    threshold: own.threshold ?? shared.threshold,
    mustPass: own.must_pass ?? shared.must_pass,
    invalid: (faults.find(isError) ?? defaults.faults.find(isError))?.message,
    files: distinct([...context.variant.files, ...context.texts.files, ...texts.files, ...files, ...attached]),

    spanOfCheck(name) {
      const at = places[checks.findIndex((check) => check.name === name)];
      return at && spanOf(at);
    },
  };
}

const listOf = (texts: string | string[] = []) => (typeof texts === "string" ? [texts] : texts);
const distinct = (items: string[]) => (items.length > 1 ? [...new Set(items)] : items);

function toTool({ reply, replies, ...tool }: NonNullable<TestCase["tools"]>[number]): Tool {
  const scripted = [...(replies ?? []), ...(reply === undefined ? [] : [{ reply }])];
  return scripted.length > 0 ? { ...tool, replies: scripted } : tool;
}

function noPrompt(draft: Draft, dataSet: DataSet): Fault {
  const { place, fields, keys, written } = draft;
  if (keys.prompt) return { ...placeOf(draft, "prompt"), message: "The prompt is empty." };
  if (fields.messages) return { ...placeOf(draft, "messages"), message: "The last message must be the user's." };
  return dataSet.missing("prompt", written, place) ?? { ...place, message: 'This case has no "prompt".' };
}

/** What one case sends under one variant of the prompt. */
function buildInput(draft: Draft, own: Texts, faults: Fault[], building: CaseContext) {
  const { defaults: shared, texts: defaults, variant, template = {} } = building;
  const { options } = draft.choices ?? shared.choices ?? {};
  const withOptions = (text?: string) => (text?.trim() && options ? askMultipleChoice(text, options) : text);
  const declared = defaults.vars ? { ...defaults.vars, ...own.vars } : own.vars;
  const scope: Scope = { draft, faults, vars: declared, unfilled: building.unfilled };
  const words: Words = {
    prompt: own.prompt && withOptions(render(own.prompt, scope)),
    system_prompt: own.system && render(own.system, scope),
  };
  const wraps = ({ text }: PlacedText) =>
    variablesIn(text).some((name) => namesField(name, "prompt", draft) && lookUp(scope.vars, name) === undefined);
  const inherited = defaults.prompt && (!own.prompt || (!variant.prompt && wraps(defaults.prompt))) && defaults.prompt;
  let input = inherited ? render(inherited, scope, words) : words.prompt;
  if (variant.prompt) {
    if (own.prompt && variablesIn(variant.prompt.text).length === 0) {
      const message =
        "This prompt leaves out what each case asks. Put {{prompt}} where that belongs, or make it a system_prompt.";
      faults.push({ ...variant.prompt.place, shared: true, message });
    }
    input = render({ ...variant.prompt, mustFill: true }, scope, { ...words, prompt: input });
  }
  if (!own.prompt) input = withOptions(input);
  const context = own.context ?? defaults.context;
  const shown = context && render(context, scope, own.context ? undefined : words);
  const sharedSystem = variant.system ?? (own.system ? undefined : defaults.system);
  const system = sharedSystem ? render(sharedSystem, scope, words) : words.system_prompt;
  const history = (own.messages ?? defaults.messages)?.map(
    ({ content, ...turn }) =>
      ({ ...turn, content: render(content, scope, own.messages ? undefined : {}) }) as ChatMessage,
  );

  const attachments = attachmentsOf(scope, building);

  // The hash of a templated case leaves out its input and history, so its own words are kept among its variables.
  const wrapped = Boolean(inherited || variant.prompt);
  const templated = wrapped || own.prompt?.link !== undefined;
  let { vars } = scope;
  if (wrapped && own.prompt) vars = { ...vars, prompt: own.prompt.link ?? words.prompt };
  if (templated && own.messages?.length) vars = { ...vars, messages: history };
  if (templated && own.context) vars = { ...vars, context: own.context.link ?? shown };
  return {
    input: !input?.trim() ? "" : shown || template.prompt ? fillPrompt(template, input, shown) : input,
    system: [template.system, system].filter(Boolean).join("\n\n") || undefined,
    history: history?.length ? history : undefined,
    attachments,
    vars,
    templated: templated || undefined,
  };
}

/** The attachments that a case lists, or else the defaults, with the variables in their paths filled. */
function attachmentsOf(scope: Scope, { defaults, dataSet, reading }: CaseContext): Case["attachments"] {
  const { draft, faults } = scope;
  const owner = draft.fields.attachments ? draft : defaults;
  if (!owner.fields.attachments) return undefined;
  const pathOf = (text: string, place: Place) => {
    if (owner === defaults) return render({ text, place, mustFill: true }, scope, {});
    return dataSet.options.literal ? text : render({ text, place }, scope);
  };
  const listed = listOf(owner.fields.attachments);
  const whole = placeOf(owner, "attachments");
  const columns = owner.roles.get("attachments") ?? [];
  const attachments = listed.flatMap((written, at) => {
    const column = columns.length > 1 && columns.length === listed.length ? columns[at] : undefined;
    const place = column ? inside(owner.place, ...column.path) : whole.document.table ? whole : inside(whole, at);
    const before = faults.length;
    const path = pathOf(written, place);
    return (faults.length === before && attempt(place, faults, () => reading.attachment(path, place))) || [];
  });
  attempt(whole, faults, () => refuseTooMuch(attachments));
  return attachments.length > 0 ? attachments : undefined;
}

interface Scope {
  draft: Draft;
  /** Grows by each of the case's other keys that a template names. */
  vars?: Record<string, unknown>;
  faults: Fault[];
  unfilled: Unfilled;
}

/** The case's own prompt and system prompt, which the file's shared templates may name. */
type Words = Partial<Record<string, string>>;

/** `words` is given for a template that is not the case's own. */
function render(template: PlacedText & { mustFill?: boolean }, scope: Scope, words?: Words): string {
  const names = template.fills === "none" ? [] : variablesIn(template.text);
  if (names.length === 0) return template.text;
  const { draft } = scope;
  const hasVars = Object.keys(scope.vars ?? {}).length > 0;
  const { prompt: promptKey, system_prompt: systemKey } = draft.keys;
  const { [String(promptKey)]: _prompt, [String(systemKey)]: _system, ...otherKeys } = draft.written;
  // A data set's keys serve as variables, as a row's columns do. In ModelArena's cases, `{{name}}` is plain text.
  const record = words || hasVars || !("criteria" in draft.written) ? otherKeys : {};
  const textFor = (name: string) => {
    const declared = (name === "prompt" ? words?.prompt : undefined) ?? lookUp(scope.vars, name);
    if (declared !== undefined) return declared;
    const key = lookUp(record, name);
    if (key !== undefined) scope.vars = { ...scope.vars, [name]: key };
    const { kind, name: field } = meaningOf(name);
    return key ?? (namesField(name, "prompt", draft) ? words?.prompt : kind === "field" ? words?.[field] : undefined);
  };
  const unknown = names.filter((name) => textFor(name) === undefined);
  const mayBeText = !hasVars && unknown.length === names.length && !template.mustFill;
  const use = { draft, vars: scope.vars, isShared: words !== undefined, mayBeText };
  scope.faults.push(...scope.unfilled.faultsOf(unknown, template, use));
  return fill(template.text, textFor);
}
