import { mergeParams } from "../../core/merge-params.js";
import type { Tool } from "../../core/suite.js";
import { placedCase } from "../placed-case.js";
import type { Fault } from "../reading.js";
import type { FileCase } from "../suite-file.js";
import { spanOf } from "../syntax/document.js";
import type { TestCase } from "../test-file-schema.js";
import { choice } from "./assign-keys.js";
import { type Building, buildChecks } from "./build-checks.js";
import { buildInput, type Layers } from "./build-input.js";
import { meaningOf } from "./key-names.js";
import { type Draft, placeOf } from "./read-draft.js";

/** One case under one variant of the prompt. A case with a problem is still listed, and marked `invalid`. */
export function buildCase(id: string, draft: Draft, defaults: Draft, layers: Layers, building: Building): FileCase {
  const faults = [...draft.faults];
  if (String(draft.fields.id ?? id) !== id) {
    faults.push({ ...placeOf(draft, "id"), message: `Another case has the id "${draft.fields.id}".` });
  }
  const { input, system, history, vars, templated } = buildInput(draft, layers, faults);
  if (faults.length === 0 && defaults.faults.length === 0 && input.trim() === "") faults.push(noPrompt(draft));
  const { checks, expected, files, places, checkCode } = buildChecks(draft, defaults, vars, faults, building);
  for (const fault of faults) building.reading.report(fault, id);

  const { fields: own, place } = draft;
  const { fields: shared } = defaults;
  const tags = [...listOf(shared.tags), ...listOf(own.tags)].map((tag) => tag.trim()).filter(Boolean);
  const tools = own.tools ?? shared.tools;
  return placedCase(place, {
    id,
    name: own.name || undefined,
    input,
    system,
    history,
    vars,
    templated,
    expected,
    checks,
    checkCode,
    tags: tags.length > 0 ? distinct(tags) : undefined,
    tools: tools?.length ? tools.map(toTool) : undefined,
    maxSteps: own.max_steps ?? shared.max_steps,
    params: mergeParams(shared, own),
    threshold: own.threshold ?? shared.threshold,
    mustPass: own.must_pass ?? shared.must_pass,
    invalid: (faults[0] ?? defaults.faults[0])?.message,
    files: distinct([...layers.variant.files, ...layers.defaults.files, ...layers.own.files, ...files]),

    spanOfCheck(name) {
      const at = places[checks.findIndex((check) => check.name === name)];
      return at && spanOf(at);
    },
  });
}

const listOf = (tags: string | string[] = []) => (typeof tags === "string" ? [tags] : tags);
const distinct = (items: string[]) => (items.length > 1 ? [...new Set(items)] : items);

function toTool({ reply, replies, ...tool }: NonNullable<TestCase["tools"]>[number]): Tool {
  const scripted = [...(replies ?? []), ...(reply === undefined ? [] : [{ reply }])];
  return scripted.length > 0 ? { ...tool, replies: scripted } : tool;
}

function noPrompt(draft: Draft): Fault {
  const { place, fields, keys, written } = draft;
  if (keys.prompt) return { ...placeOf(draft, "prompt"), message: "The prompt is empty." };
  if (fields.messages) return { ...placeOf(draft, "messages"), message: "The last message must be the user's." };
  const columns = Object.keys(written);
  if (!place.document.table || columns.some((column) => /^(prompt|messages)$/.test(meaningOf(column).name ?? ""))) {
    return { ...place, message: 'This case has no "prompt".' };
  }
  const names = columns.map((column) => `"${column}"`).join(", ");
  const example = JSON.stringify({ prompt: `{{${Object.keys(fields.vars ?? {})[0] ?? "COLUMN"}}}` });
  const mapping = `or keep the header and name the sheet in a test file with "defaults": ${example}`;
  return {
    document: place.document,
    path: [...place.path, columns[0] ?? ""],
    part: "key",
    shared: true,
    message: `It is unclear which of the columns ${names} is the prompt. Name it "prompt", ${mapping}.`,
    choices: () =>
      Object.keys(fields.vars ?? {}).map((column) => choice(place, column, "prompt", [[column, "prompt"]])),
  };
}
