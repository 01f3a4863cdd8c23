import { Composer, visit } from "yaml";
import type { CaseForm } from "../core/generate/ask-for-cases.js";
import type { Dropped, WrittenCase } from "../core/generate/generation.js";
import { asText, fieldsOf, isRecord, jsonIn, objectsIn, stringIn } from "../core/loose-json.js";
import { clip, listSome } from "../core/wording.js";
import { isSameName, meaningOf, roleOfName } from "./columns/column-names.js";
import { tokens } from "./syntax/yaml.js";
import { valueNamed } from "./variables.js";

/** What may be cases in a writer's reply: JSON or YAML, fenced or not, whole or broken. A broken item is its text. */
export function itemsInReply(reply: string, truncated = false): unknown[] {
  const text = reply.replace(/\r\n?/g, "\n").trim();
  // An indented fence is a part of a case.
  const fences = [...text.matchAll(/^(`{3,}|~{3,})[^\n`]*\n([\s\S]*?)(?:^\1|$(?![\s\S]))/gm)];
  return (fences.length > 0 ? fences.map(([, , inner = ""]) => inner) : [text]).flatMap((part, at, all) => {
    const json = jsonIn(part);
    if (json !== undefined) return itemsOf(json);
    const [, indent] = /^( *)- +[{"']?\w+["']?:/m.exec(part) ?? [];
    if (indent === undefined) return objectsIn(part, (each) => jsonIn(each) ?? yamlIn(each)).flatMap(itemsOf);
    const whole = itemsOf(yamlIn(part));
    // Item by item, so that a slip in one costs only that one.
    const apart = part.match(new RegExp(`^${indent}- .*(?:\\n(?:${indent} .*|(?=\\n)))*`, "gm")) ?? [];
    const items = whole.length > 0 ? whole : apart.map((item) => itemsOf(yamlIn(item))[0] ?? item);
    // Unlike JSON, YAML that was cut off still looks whole.
    return truncated && at === all.length - 1 ? items.slice(0, -1) : items;
  });
}

function itemsOf(data: unknown): unknown[] {
  if (Array.isArray(data)) return data;
  if (!isRecord(data)) return [];
  if (Object.keys(data).some((key) => /^(prompt|vars|criteria|expected)$/.test(keyOf(key)))) return [data];
  const lists = [data.test_cases, data.cases, ...Object.values(data)];
  return (lists.find((each) => Array.isArray(each) && each.some(isRecord)) as unknown[]) ?? [];
}

function yamlIn(text: string): unknown {
  try {
    const [document, second] = new Composer({ logLevel: "silent" }).compose(tokens(text));
    if (!document || second) return undefined;
    visit(document, {
      // As in a test file, 1.10 and 007 stay as they are written where text is expected.
      Scalar(_key, node, path) {
        const key = String((path.findLast((each) => "key" in each) as { key?: unknown } | undefined)?.key);
        if (typeof node.value === "number" && /contains|equals|exact/.test(key)) node.value = node.source;
      },
    });
    // Through JSON, which refuses an alias that holds itself.
    return document.errors.length > 0 ? undefined : JSON.parse(JSON.stringify(document.toJS()));
  } catch {
    return undefined;
  }
}

export interface Proposal {
  label: string;
  written: WrittenCase;
  /** Where in the documents the writer says the answer is. */
  quote?: string;
}

/** A case is built from the keys that are known to be harmless, so nothing else of the writer's can reach a file. */
export function toProposal(item: unknown, { variables, takesPrompt }: CaseForm): Proposal | Dropped {
  const own: Record<string, unknown> = {};
  const criteria: Record<string, unknown> = {};
  const loose: Record<string, unknown> = {};
  for (const [key, value] of Object.entries(fieldsOf(item))) {
    if (value === null) continue;
    const isVariable = variables.some((name) => isSameName(name, key));
    if (isVariable && valueNamed(fieldsOf(fieldsOf(item).vars), key) === undefined) loose[key] = value;
    else (meaningOf(key).kind === "criterion" ? criteria : own)[keyOf(key)] = value;
  }
  // Criteria also come as one requirement in words, or as a list of those or of objects.
  const listed = [own.criteria ?? []].flat();
  const requirements = listed.filter((each) => typeof each === "string");
  if (requirements.length > 0) criteria.rubric ??= requirements.join("\n");
  for (const [key, value] of listed.flatMap((each) => Object.entries(fieldsOf(each))))
    if (value !== null) criteria[keyOf(key)] = value;
  if (Array.isArray(criteria.rubric)) criteria.rubric = criteria.rubric.map(asText).join("\n");

  const given = { ...loose, ...fieldsOf(own.vars) };
  const vars = Object.fromEntries(variables.map((name) => [name, valueNamed(given, name) ?? undefined]));
  let prompt = asText(own.prompt ?? "").trim() || undefined;
  const label = clip(asText(own.name ?? prompt ?? Object.values(given)[0] ?? item).replace(/\s+/g, " "), 80);
  const drop = (reason: Dropped["reason"], detail: string) => ({ case: label, reason, detail });
  if (!isRecord(item)) return drop("invalid", "It cannot be read as a case.");

  const [reference] = /file:\/\/|\$\{[^}"]*\}/i.exec(JSON.stringify(item)) ?? [];
  const refused = [
    ...Object.keys(own).filter((key) => NOT_FOR_WRITERS.test(key)),
    ...Object.keys(criteria).filter((name) => !isPlain(name, criteria[name])),
  ];
  if (reference) return drop("not_allowed", `It has ${clip(reference, 40)}, which would read a file or a variable.`);
  if (refused.length > 0)
    return drop("not_allowed", `Its ${clip(listSome(refused), 80)} is not a plain criterion or a rubric.`);

  const missing = variables.filter((name) => vars[name] === undefined);
  if (takesPrompt === false && prompt && missing.length === 1 && roleOfName(missing[0] ?? "") === "prompt")
    vars[missing.pop() ?? ""] = prompt;
  if (missing.length > 0) return drop("invalid", `It gives no value to ${listSome(missing)}.`);
  if (takesPrompt === false || (!takesPrompt && Object.values(vars).includes(prompt))) prompt = undefined;
  if (takesPrompt && !prompt) return drop("invalid", "It has no prompt.");

  const expected = own.expected ?? (criteria.expected === true ? undefined : criteria.expected);
  // Beside most criteria an answer is only a reference, and the writer meant one that it listed among them as a check.
  if (criteria.expected !== undefined) criteria.expected = true;
  if (Object.keys(criteria).length === 1) delete criteria.expected;
  const written: WrittenCase = {
    name: own.name === undefined ? undefined : label || undefined,
    context: stringIn(own.context) || undefined,
    prompt,
    vars: variables.length > 0 ? vars : undefined,
    expected,
    criteria: Object.keys(criteria).length > 0 ? criteria : undefined,
    tags: ["generated"],
  };
  return { label, written, quote: stringIn(own.quote) || undefined };
}

function keyOf(key: string): string {
  const { kind, name } = meaningOf(key);
  return kind === "field" || kind === "criterion" ? name : key;
}

/** A case that has one would not mean the same without it. Other keys, such as a writer's notes, are left out. */
const NOT_FOR_WRITERS =
  /^(attachments|tools|messages|turns|user|choices|output_schema|headers|extra_body|models?|rater|base_url|function|command|http|assert)$/;

function isPlain(name: string, value: unknown): boolean {
  // Its other forms can name a rater.
  if (name === "rubric")
    return (
      typeof value === "string" ||
      (isRecord(value) && Object.entries(value).every(([key, text]) => key !== "rater" && typeof text === "string"))
    );
  if (name === "refuses") return typeof value === "boolean";
  // As text it is a path.
  if (name === "json_schema") return isRecord(value);
  return /^(expected|(not_)?contains|contains_any|equals|exact|regex|m(in|ax)_length|json_(valid|subset)|numeric_close|classify)$/.test(
    name,
  );
}
