import { stringify } from "yaml";
import { UsageError } from "../../core/errors.js";
import { isContainer, isRecord } from "../../core/loose-json.js";
import { isFileLink, type Offsets, type Path, valueAt } from "../syntax/document.js";
import type { Source, Step, TextEdit } from "./edit-cases.js";

/** Sets or takes away one key of an object in YAML or JSON, making the objects on the way to it. */
export function setKey(source: Source, path: Path, value: unknown): Step {
  return { edits: editsToSet(source, path, value), path, value };
}

export function appendItems(source: Source, path: Path, items: object[]): Step {
  const { text, document, eol } = source;
  const held = valueAt(document.data, path) ?? [];
  if (!Array.isArray(held) && !isFileLink(held)) throw new UsageError("The cases of this file are not a list.");
  const value = [held, items].flat();
  const step = (edits: TextEdit[]) => ({ edits, path, value });
  const isEmpty = path.length === 0 && value.length === items.length;
  const afterAll = (lines: string) => {
    const end = endOfLine(text, isEmpty ? text.trimEnd().length : source.offsetsOf([held.length - 1]).end);
    return step([{ start: end, end, text: (text.trim() ? eol + lines : lines + eol).replace(/\r?\n/g, eol) }]);
  };
  // JSON Lines has no brackets around its list.
  const isLines = isEmpty ? /\.(jsonl|ndjson)$/i.test(document.file) : text[source.offsetsOf([]).start] !== "[";
  if (!isYaml(source) && path.length === 0 && isLines)
    return afterAll(items.map((item) => inline(item, false)).join("\n"));
  if (path.length === 0 && document.data === null)
    return afterAll(isYaml(source) ? block(value, 2) : JSON.stringify(value, null, 2));
  if (path.length > 0 && (value.length === items.length || !Array.isArray(held)))
    return step(editsToSet(source, path, value));
  return step(insert(source, path, items));
}

function editsToSet(source: Source, path: Path, value: unknown): TextEdit[] {
  const [parent, key] = [path.slice(0, -1), String(path.at(-1))];
  const holder = valueAt(source.document.data, parent);
  if (value === undefined && !(isRecord(holder) && key in holder)) return [];
  if (!isRecord(holder) || source.text[source.offsetsOf(parent).start] === "*") {
    if (typeof parent.at(-1) !== "string") throw new UsageError("This case is not written as an object of its own.");
    // An alias is written out, since its anchor serves other cases too.
    return editsToSet(source, parent, { ...(isRecord(holder) && holder), [key]: value });
  }
  const members = membersOf(source, parent);
  const at = members.findIndex(({ name }) => name === key);
  const member = members[at];
  if (!member) return value === undefined ? [] : insert(source, parent, { [key]: value });
  if (value === undefined) return remove(source, parent, members, at);
  const { text, eol } = source;
  const lines = written(source, parent, { [key]: value }, member);
  if (isFlow(source, parent)) return [{ ...member, text: lines }];
  // A comment after the old value would be read as a part of a new one of several lines.
  const end = endOfLine(text, member.end);
  const [first, ...rest] = lines.split(eol);
  const isQuoted = rest.length > 0 && /^\S+ ["']/.test(lines);
  const comment = text.slice(member.end, end).trimEnd();
  return [{ start: member.start, end, text: isQuoted ? lines + comment : [first + comment, ...rest].join(eol) }];
}

/** A key with its value, or an item. */
interface Member extends Offsets {
  name: string | number;
}

/** In the order of the text, and without those that are merged in from elsewhere. */
function membersOf({ document, offsetsOf }: Source, path: Path): Member[] {
  const holder = valueAt(document.data, path) as object;
  const within = offsetsOf(path);
  const names = Array.isArray(holder) ? [...holder.keys()].slice(-2) : Object.keys(holder);
  return names
    .map((name) => ({ name, start: offsetsOf([...path, name], "key").start, end: offsetsOf([...path, name]).end }))
    .filter(({ start }) => start >= within.start && start < within.end)
    .sort((a, b) => a.start - b.start);
}

function insert(source: Source, path: Path, added: object): TextEdit[] {
  const { text, eol } = source;
  const whole = source.offsetsOf(path);
  const [last, before] = membersOf(source, path).reverse();
  const at = (place: number, inserted: string) => ({ start: place, end: place, text: inserted });
  if (!isFlow(source, path)) {
    const indent = " ".repeat(columnOf(text, whole.start));
    const between = text.slice(before?.end, last?.start);
    const gap = Array.isArray(added) && before && /\n[ \t]*\r?\n/.test(between) ? eol : "";
    const parts = Array.isArray(added) ? added.map((item) => [item]) : [added];
    const lines = parts.map((part) => eol + gap + indent + written(source, path, part, whole));
    const isMergedLast = !Array.isArray(added) && /\n\s*<<:/.test(text.slice(last?.end ?? 0, whole.end));
    let end = endOfLine(text, last && !isMergedLast ? last.end : whole.end);
    // A comment that is indented further belongs to what is above it.
    const below = new RegExp(`(?:\\s*[\\r\\n] {${indent.length + 1},}#[^\\r\\n]*)*`, "y");
    below.lastIndex = end;
    end += below.exec(text)?.[0].length ?? 0;
    return [at(end, lines.join(""))];
  }
  const lines = written(source, path, added, last);
  if (!last) return [at(whole.end - 1, lines)];
  if (!startsLine(text, last.start)) return [at(last.end, `, ${lines}`)];
  const [tail = "", comma] = /^[ \t]*(,)?(?:[ \t]*(?:\/\/|#).*)?/.exec(text.slice(last.end, whole.end)) ?? [];
  const next = at(last.end + tail.trimEnd().length, eol + indentAt(text, last.start) + lines + (comma ?? ""));
  return comma ? [next] : [at(last.end, ","), next];
}

function remove(source: Source, parent: Path, members: Member[], at: number): TextEdit[] {
  const { text } = source;
  const [before, member, after] = [members[at - 1], members[at] as Member, members[at + 1]];
  const cut = (start: number, end: number) => ({ start, end, text: "" });
  const flow = isFlow(source, parent);
  if (!flow && members.length === 1) return editsToSet(source, parent, {});
  const commaAfter = ({ end }: Member) => (flow && /^\s*,/.exec(text.slice(end, end + 200))?.[0].length) || 0;
  const end = member.end + commaAfter(member);
  const ownLine = startsLine(text, member.start) && text.slice(end, endOfLine(text, end)).trim() === "";
  const gap = (/^[ \t]*/.exec(text.slice(end, end + 200))?.[0] ?? "").length;
  const lineAbove = text.slice(0, member.start).replace(/(\r\n?|\n)[ \t]*$/, "").length;
  if (end > member.end || !flow || !before)
    return [
      ownLine && lineAbove < member.start ? cut(lineAbove, end + gap) : cut(member.start, after ? end + gap : end),
    ];
  // The comma before the last member goes with it.
  const comma = cut(before.end, before.end + commaAfter(before));
  const from = ownLine ? lineAbove : startsLine(text, member.start) ? member.start : comma.end;
  return [comma, cut(from, end)];
}

/** The members of `added` as the container at this path would have them, beside the member `like`. */
function written(source: Source, path: Path, added: object, like?: Offsets): string {
  const { text, eol } = source;
  const unit = /^([ \t]+)[^\s#/]/m.exec(text)?.[1] ?? "  ";
  if (!isFlow(source, path)) {
    const indent = " ".repeat(columnOf(text, like?.start ?? 0));
    return block(added, Array.isArray(added) ? 2 : Math.max(2, unit.length)).replace(/\n(?=(.)?)/g, (_, next) =>
      next ? eol + indent : eol,
    );
  }
  const isSpread = like && startsLine(text, like.start) && !isYaml(source);
  if (!isSpread) return inlineMembers(added, isYaml(source)).join(", ");
  const isOneLineEach = Array.isArray(added) && like.end <= endOfLine(text, like.start);
  const lines = isOneLineEach
    ? inlineMembers(added, false).join(",\n")
    : JSON.stringify(added, null, unit)
        .slice(2, -2)
        .replace(new RegExp(`^${unit}`, "gm"), "");
  return lines.replaceAll("\n", eol + indentAt(text, like.start));
}

function block(value: unknown, indent: number): string {
  const options = { indent, lineWidth: 0, aliasDuplicateObjects: false };
  const lines = stringify(value, options);
  // A block of text that keeps its blank ends would take in the blank lines after it.
  if (!/[|>]\d?\+$|[|>]\d[-+]?$|^\s*[ \t]$/m.test(lines)) return lines.slice(0, -1);
  const quoted = { ...options, blockQuote: false, doubleQuotedAsJSON: true };
  return stringify(value, { ...quoted, defaultKeyType: "PLAIN", defaultStringType: "QUOTE_DOUBLE" }).slice(0, -1);
}

/** On one line. JSON's values are YAML's too. */
function inline(value: unknown, yaml: boolean): string {
  if (!isContainer(value)) return JSON.stringify(value);
  const members = inlineMembers(value, yaml).join(", ");
  return Array.isArray(value) ? `[${members}]` : yaml ? `{ ${members} }` : `{${members}}`;
}

function inlineMembers(container: object, yaml: boolean): string[] {
  if (Array.isArray(container)) return container.map((item) => inline(item, yaml));
  return Object.entries(container)
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `${yaml && /^[a-z_]+$/.test(key) ? key : JSON.stringify(key)}: ${inline(value, yaml)}`);
}

const isYaml = ({ document }: Source) => /\.ya?ml$/i.test(document.file);

const isFlow = (source: Source, path: Path) =>
  !isYaml(source) || /[[{]/.test(source.text[source.offsetsOf(path).start] ?? "");

function lineBefore(text: string, at: number): string {
  let start = at;
  while (start > 0 && !/[\r\n\uFEFF]/.test(text[start - 1] as string)) start--;
  return text.slice(start, at);
}

const columnOf = (text: string, at: number) => lineBefore(text, at).length;
const startsLine = (text: string, at: number) => lineBefore(text, at).trim() === "";
const indentAt = (text: string, at: number) => /^\s*/.exec(lineBefore(text, at))?.[0] ?? "";

function endOfLine(text: string, from: number): number {
  const end = /[\r\n]|$/g;
  end.lastIndex = from;
  return end.exec(text)?.index ?? text.length;
}
