import { basename } from "node:path";
import { attempt, type Fault, isFileLink, type Reading, withoutScheme } from "../reading.js";
import { inside, type Place } from "../syntax/document.js";
import type { TestFile } from "../test-file-schema.js";
import { uniqueName } from "../unique-name.js";
import { readTexts, type Texts } from "./read-texts.js";

export interface Prompt extends Texts {
  label: string;
}

/** The `prompts` of a file. A file with none has one variant, which changes nothing. */
export function readPrompts(entries: TestFile["prompts"], list: Place, faults: Fault[], reading: Reading): Prompt[] {
  const prompts = new Map<string, Prompt>();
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
      prompts.set(label, { label, ...readTexts({ fields, keys: {}, place }, faults, reading) });
    }
  });
  return prompts.size > 0 ? [...prompts.values()] : [{ label: "default", files: [] }];
}
