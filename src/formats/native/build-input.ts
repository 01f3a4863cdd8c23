import { suggestName } from "../../core/nearest-name.js";
import type { Case, Message } from "../../core/suite.js";
import type { Fault } from "../reading.js";
import { meaningOf } from "./key-names.js";
import type { Draft } from "./read-draft.js";
import type { Template, Texts } from "./read-texts.js";
import { fill, lookUp, variablesIn } from "./variables.js";

export type Input = Pick<Case, "input" | "system" | "history" | "vars" | "templated">;

/** Where the words of a case come from. */
export interface Layers {
  own: Texts;
  defaults: Texts;
  variant: Texts;
}

/** What one case sends under one variant of the prompt. */
export function buildInput(draft: Draft, { own, defaults, variant }: Layers, faults: Fault[]): Input {
  let vars = defaults.vars && own.vars ? { ...defaults.vars, ...own.vars } : (own.vars ?? defaults.vars);
  const hasVars = vars !== undefined && Object.keys(vars).length > 0;
  const render = (template: Template, given?: Record<string, string | undefined>): string => {
    const names = variablesIn(template.text);
    if (names.length === 0) return template.text;
    const textFor = (name: string) => {
      const value = given?.[meaningOf(name).name ?? ""];
      if (value !== undefined && meaningOf(name).kind === "field" && !isOwnVariable(name)) return value;
      const declared = vars && lookUp(vars, name);
      if (declared !== undefined || !mayNameKey(name)) return declared;
      const key = lookUp(draft.written, name);
      if (key !== undefined) vars = { ...vars, [name]: key };
      return key;
    };
    const unknown = names.filter((name) => textFor(name) === undefined);
    const isTemplate = hasVars || unknown.length < names.length || (given?.prompt !== undefined && template !== system);
    for (const name of isTemplate ? unknown : []) {
      const isOwn = template.place.document === draft.place.document && !given;
      const where = template.link ? ` in ${template.link}` : "";
      const advice = suggestName(name, Object.keys(vars ?? {})) || ' Add it to the case\'s "vars".';
      faults.push({ ...(isOwn ? template.place : draft.place), message: `{{${name}}}${where} has no value.${advice}` });
    }
    return fill(template.text, textFor);
  };
  const isOwnVariable = (name: string) => name !== "prompt" && vars !== undefined && lookUp(vars, name) !== undefined;
  // A row's columns and a data set's keys serve as variables. In ModelArena's cases, `{{name}}` is plain text.
  const mayNameKey = (name: string) =>
    (hasVars || !("criteria" in draft.written) || templates.length > 0) && meaningOf(name).name !== "prompt"
      ? true
      : meaningOf(name).name === "prompt" && name !== draft.keys.prompt;

  const wraps = (template: Template) => variablesIn(template.text).some((name) => meaningOf(name).name === "prompt");
  const inherited = defaults.prompt && (!own.prompt || wraps(defaults.prompt)) ? defaults.prompt : undefined;
  const wrapper = variant.prompt ?? inherited;
  const templates = wrapper ? [wrapper] : [];
  const system = variant.system ?? own.system ?? defaults.system;

  const words = own.prompt && render(own.prompt);
  const given = { prompt: words, system_prompt: own.system && render(own.system) };
  if (variant.prompt && !own.prompt && defaults.prompt) given.prompt = render(defaults.prompt, {});
  const input = wrapper ? render(wrapper, given) : words;
  if (variant.prompt && own.prompt && variablesIn(variant.prompt.text).length === 0) {
    const message =
      "This prompt leaves out what each case asks. Put {{prompt}} where that belongs, or make it a system_prompt.";
    faults.push({ ...variant.prompt.place, message, shared: true });
  }
  const history = (own.messages ?? defaults.messages)?.map(
    ({ content, ...turn }) => ({ ...turn, content: render(content, own.messages ? undefined : {}) }) as Message,
  );
  const systemText = system === own.system ? given.system_prompt : system && render(system, given);

  const templated = wrapper !== undefined || own.prompt?.link !== undefined;
  if (wrapper && own.prompt) vars = { ...vars, prompt: own.prompt.link ?? words };
  if (templated && own.messages?.length) vars = { ...vars, messages: history };
  return {
    input: input ?? "",
    system: systemText || undefined,
    history: history?.length ? history : undefined,
    vars: hasVars || templated || vars !== (own.vars ?? defaults.vars) ? vars : undefined,
    templated: templated || undefined,
  };
}
