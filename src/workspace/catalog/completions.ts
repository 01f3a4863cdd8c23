import { createScanner } from "jsonc-parser";
import { stringify } from "yaml";
import { type Guide, guideAt, type Snippet } from "./guide.js";
import { type Cursor, readLine } from "./key-at.js";
import type { Typing } from "./writing-aids.js";

export interface Completion {
  label: string;
  kind: "Snippet" | "Value" | "Property";
  description?: string;
  /** With tab stops, and with the whole indentation of each further line. */
  text: string;
  /** The columns of the cursor's line that it replaces. */
  from: number;
  to: number;
  /** What the replaced text is matched against. */
  filter: string;
  /** The offset at which the member before it lacks a comma. */
  commaAt?: number;
}

/** What may be written at the cursor. `root` is the guide of the whole file, and `guide` that of the cursor's place. */
export function completionsAt(typing: Typing, cursor: Cursor, root: Guide, guide: Guide = {}): Completion[] {
  const { text, syntax, column, offset } = typing;
  const lines = text.split(/\r?\n/);
  const line = lines[typing.line] ?? "";
  const isYaml = syntax === "yaml";
  const words = [...line.matchAll(isYaml ? /[\w$]+/g : /"[\w$]*"?|[\w$]+/g)];
  const word = words.find(({ index, 0: written }) => index <= column && column <= index + written.length);
  const [from, to] = word ? [word.index, word.index + word[0].length] : [column, column];
  const [before, after] = [line.slice(0, from), line.slice(to)];
  const gap = isYaml && /[-:]$/.test(before) ? " " : "";
  const indent = isYaml ? " ".repeat(from + gap.length) : (/^\s*/.exec(line)?.[0] ?? "");
  const [start, end] = syntax === "jsonl" ? [offset - column, offset - column + line.length] : [0, text.length];
  const commas = isYaml
    ? undefined
    : commasAround(text.slice(start, offset - column + from), text.slice(offset - column + to, end));
  const item = (label: string, kind: Completion["kind"], written: string, description?: string): Completion => ({
    ...{ label, kind, description, from, to, filter: word?.[0].startsWith('"') ? `"${label}"` : label },
    text: gap + written.replaceAll("\n", `\n${indent}`) + (commas?.after ? "," : ""),
    commaAt: commas?.before && start + commas.before,
  });

  const offered = (of: Guide | undefined) => (of?.defaultSnippets ?? []).filter((snippet) => !isShape(snippet));
  const others = lines.filter((each, at) => at !== typing.line && !/^\s*(#|\/\/|---|$)/.test(each));
  const isAlone = /^\s*(#|$)/.test(after) && before.trim() === "" && (syntax === "jsonl" || others.length === 0);
  const fits = ({ label }: Snippet) =>
    label === undefined || (!isYaml && (cursor.path.length > 0 ? commas?.isFree : isAlone));
  const items = (cursor.inValue ? offered(guide).filter(fits) : []).map(({ label, body, description }) =>
    item(label ?? String(body), label ? "Snippet" : "Value", render(body, syntax), description),
  );
  // In YAML a whole file or case brings its own indentation, and a case its dash.
  const dash =
    isYaml && /^\s*-?\s*$/.test(before) && /^\s*(#|$)/.test(after) ? dashOfCase(lines, typing.line, from) : undefined;
  const wholes = [
    ...(isYaml && isAlone ? offered(root).map((snippet) => ({ ...snippet, lead: "" })) : []),
    ...(dash ? offered(guideAt(root, ["test_cases", 0])).map((snippet) => ({ ...snippet, lead: dash })) : []),
  ];
  for (const { label = "", body, description, lead } of wholes) {
    const text = lead + render(body, syntax).replaceAll("\n", `\n${" ".repeat(lead.length)}`);
    items.push({ label, kind: "Snippet", description, text, from: 0, to, filter: before.trimStart() + label });
  }

  const hasValue = /^"?\s*:/.test(after);
  for (const [key, child] of cursor.inValue ? [] : Object.entries(guide.properties ?? {})) {
    if (key === "$schema" || (cursor.siblings.includes(key) && key !== cursor.key)) continue;
    const [shape] = child.defaultSnippets?.filter(isShape) ?? [];
    const value = isYaml ? (YAML_VALUES[shape?.label ?? ""] ?? " $1") : ` ${shape ? render(shape.body, syntax) : "$1"}`;
    const name = isYaml ? key : `"${key}"`;
    items.push(item(key, "Property", hasValue ? name : `${name}:${value}`, child.description));
  }
  return items;
}

/** Empty quotes or brackets: worth inserting after a key, and not worth offering. */
const isShape = ({ label, description }: Snippet) => label !== undefined && description === undefined;

const YAML_VALUES: Record<string, string> = { "{}": "\n  $1", "[]": "\n  - $1" };

function render(body: unknown, syntax: string): string {
  const text =
    syntax === "yaml"
      ? stringify(body, { defaultKeyType: "PLAIN", defaultStringType: "QUOTE_DOUBLE" }).trimEnd()
      : JSON.stringify(body, null, syntax === "jsonl" ? undefined : "\t");
  return text.replace(/"\^([^"]*)"/g, "$1");
}

/** What a new case on this line starts with, such as "  - ". Nothing, unless the line is in the list and between its cases. */
function dashOfCase(lines: string[], line: number, column: number): string | undefined {
  const read = (some: string[]) => some.map(readLine).filter(({ isBlank }) => !isBlank);
  const [above, [next]] = [read(lines.slice(0, line)), read(lines.slice(line + 1, line + 200))];
  const top = above.findLastIndex(({ keyColumn, key }) => keyColumn === 0 && key !== undefined);
  const header = lines.slice(0, line).findLast((each) => /^[^\s#-]/.test(each));
  if (header === undefined ? next?.keyColumn === 0 : !/^test_cases:\s*(#|$)/.test(header)) return undefined;
  const first = above[top + 1] ?? (next?.keyColumn === 0 ? undefined : next);
  const dash = first ? first.dash : top === -1 ? 0 : (readLine(lines[line] ?? "").dash ?? (column || 2));
  if (dash === undefined || (next && next.dash !== dash && next.keyColumn > 0)) return undefined;
  // Further in, the cursor is at some part of the case above.
  const own = readLine(lines[line] ?? "").dash;
  if (above[top + 1] && (own === undefined ? column > dash + 2 : own > dash + 1)) return undefined;
  return `${" ".repeat(dash)}- `;
}

/** A member of a JSON list or object needs a comma between it and each neighbour. */
function commasAround(before: string, after: string) {
  const scanner = createScanner(before, true);
  let end = 0;
  for (scanner.scan(); scanner.getTokenOffset() < before.length; scanner.scan()) end = scanner.getPosition();
  const next = createScanner(after, true);
  next.scan();
  const following = after.charAt(next.getTokenOffset());
  return {
    before: /^$|[[{:,]/.test(before.charAt(end - 1)) ? undefined : end,
    after: !/^$|[\]}:,]/.test(following),
    /** No value stands here, or is being continued. */
    isFree: end > 0 ? !/^[\w"]/.test(after) : following === "",
  };
}
