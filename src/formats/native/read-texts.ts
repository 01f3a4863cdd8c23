import { attempt, type Fault, isFileLink, type Reading } from "../reading.js";
import { inside, type Place } from "../syntax/document.js";
import type { TestCase } from "../test-file-schema.js";
import { meaningOf } from "./key-names.js";
import { type Draft, placeOf } from "./read-draft.js";

/** The words of a case, of the defaults or of a variant, with every `file://` replaced by its file's text. */
export interface Texts {
  prompt?: Template;
  system?: Template;
  context?: Template;
  messages?: (Omit<NonNullable<TestCase["messages"]>[number], "content"> & { content: Template })[];
  vars?: Record<string, unknown>;
  files: string[];
}

export interface Template {
  text: string;
  place: Place;
  /** The `file://` that the text came from. */
  link?: string;
  /** Other people's data may hold double braces of its own, so there an unknown name is no mistake. */
  fills?: "known" | "none";
}

/** With `literal`, every text is taken as it stands. */
export function readTexts(
  draft: Pick<Draft, "fields" | "keys" | "place">,
  faults: Fault[],
  reading: Reading,
  literal = false,
): Texts {
  const { prompt, system_prompt, context, messages, vars } = draft.fields;
  const texts: Texts = { files: [] };
  const isOurs = (field: string) => {
    const [key = field, inner] = draft.keys[field] ?? [];
    return inner === undefined && meaningOf(String(key)).kind !== "other";
  };
  const read = (written: string, place: Place, field?: string): Template => {
    if (literal) return { text: written, place, fills: "none" };
    if (field && (field === "context" || !isOurs(field)) && !isFileLink(written))
      return { text: written, place, fills: "known" };
    if (!isFileLink(written)) return { text: written, place };
    const text = attempt(place, faults, () => {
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
  texts.vars = vars;
  for (const name in vars) {
    const value = vars[name];
    if (!isFileLink(value)) continue;
    const place = draft.keys.vars ? inside(placeOf(draft, "vars"), name) : inside(draft.place, name);
    texts.vars = { ...texts.vars, [name]: read(value, place).text };
  }
  return texts;
}
