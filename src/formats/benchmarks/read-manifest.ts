import { isRecord } from "../../core/loose-json.js";
import type { Entry } from "../case-entries.js";
import { missingRoleOf, roleOfName } from "../columns/column-names.js";
import { meaningOf, misspelt, plainName } from "../native/key-names.js";
import { readPrompts } from "../native/read-prompts.js";
import { readShared, type Shared } from "../native/read-shared.js";
import type { Texts } from "../native/read-texts.js";
import { type Context, readValue } from "../native/read-value.js";
import type { Fault } from "../reading.js";
import type { Schema } from "../schema-mistakes.js";
import { type Document, inside, type Place } from "../syntax/document.js";
import { columnsSchema, type TestFile } from "../test-file-schema.js";

/** What `benchmark.json` says of how every question is asked and scored. */
export interface Manifest extends Shared {
  /** Its `prompt`, around each question. */
  variant: Texts;
  examples?: Entry;
  shots?: number;
}

/** It takes the keys of a test file's `defaults`, at its top or under that name. Its other keys only describe it. */
export function readManifest(document: Document, context: Context): Manifest {
  const root: Place = { document, path: [] };
  const { defaults: nested, ...top } = isRecord(document.data) ? document.data : {};
  const faults: Fault[] = [];
  const acting: Record<string, unknown> = {};
  const found: Partial<Record<keyof typeof OWN, Entry>> = {};
  for (const [key, data] of Object.entries(top)) {
    const place = inside(root, key);
    const own = Object.entries(OWN).find(([, pattern]) => pattern.test(plainName(key)))?.[0] as
      | keyof typeof OWN
      | undefined;
    const role = roleOfName(key);
    const meant = misspelt(key, Object.keys(OWN));
    if (own) found[own] = { data, place };
    else if (meant && !role)
      faults.push({ ...place, part: "key", message: `Unknown key "${key}". Did you mean "${meant}"?` });
    else if (DESCRIBING.test(key)) continue;
    else if (meaningOf(key).name || missingRoleOf(key) || (role && role !== "prompt" && role !== "expected"))
      acting[key] = data;
  }
  const valueOfKey = <Value>(entry: Entry | undefined, schema: Schema) =>
    entry && (readValue(schema, entry.data, entry.place, faults, context) as Value | undefined);
  // Rating templates write {question}, so a prompt may as well.
  const prompt = valueOfKey<string>(found.prompt, { type: "string" })?.replace(
    /(?<!\{)\{(question|context)\}(?!\})/g,
    "{{$1}}",
  );
  const [variant] = readPrompts(prompt ? [prompt] : undefined, found.prompt?.place ?? root, faults, context.reading);
  const file = {
    columns: valueOfKey<TestFile["columns"]>(found.columns, columnsSchema),
    defaults: { ...acting, ...(isRecord(nested) && nested) },
  };
  const shared = readShared(
    file,
    root,
    [variant as Texts],
    context,
    isRecord(nested) ? inside(root, "defaults") : root,
  );
  const shots = valueOfKey<number>(found.shots, { type: "integer", minimum: 0 });
  for (const fault of [...faults, ...shared.defaults.faults]) context.reading.report(fault);
  const options = { ...shared.options, literal: true, inOrder: true };
  return { ...shared, options, variant: variant as Texts, examples: found.examples, shots };
}

const OWN = {
  prompt: /^prompt(template)?$/,
  columns: /^columns$/,
  examples: /^(examples|fewshots?(examples)?)$/,
  shots: /^(n|num)?shots?$|^numfewshot$/,
};

const DESCRIBING = /^(id|name|description|tags|keywords)$/i;
