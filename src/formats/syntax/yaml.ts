import * as yaml from "yaml";
import { isRecord } from "../../core/loose-json.js";
import type { Span } from "../../core/problem.js";
import { shouldYield, yieldToEventLoop } from "../../core/time-slice.js";
import { formatCount } from "../../core/wording.js";
import {
  type Document,
  errorAt,
  LIMITS,
  type Offsets,
  type Path,
  spansIn,
  TOO_DEEP,
  TOO_MANY,
  unreadable,
} from "./document.js";
import { repeatedKey } from "./json.js";

/** YAML 1.2, with anchors and merge keys. */
export async function readYaml(file: string, saved: string): Promise<Document> {
  const text = saved.replace(/\r\n?/g, "\n");
  const span = spansIn(file, text);
  let root: YamlNode;
  const anchors = noAnchors();
  try {
    if (text.length > LIMITS.yamlMegabytes * 2 ** 20) throw tooLarge(`${LIMITS.yamlMegabytes} MB for YAML`);
    root = (await parseByItem(file, text)) ?? parse(text, anchors);
  } catch (thrown) {
    if (!(thrown instanceof YamlFlaw)) throw thrown;
    return unreadable(file, [errorAt(span(thrown.start, thrown.end), thrown.message)]);
  }
  const find = (path: Path) => {
    let node = root;
    let offset = 0;
    for (const step of path) {
      const child = node.children?.get(step);
      if (!child) break;
      node = child;
      offset += child.offset ?? 0;
    }
    return { node, offset };
  };
  return {
    file,
    data: root.data,
    problems: [...anchors.unused].map(([name, { start, end }]) => {
      const from = text.lastIndexOf(`&${name}`, start);
      const message = `YAML takes &${name} for an anchor, and leaves it out of this text. Put quotes around the text.`;
      const edits = [{ ...span(from, end), text: JSON.stringify(text.slice(from, end)) }];
      return { ...span(from, end), severity: "warning", message, fixes: [{ title: "Put the text in quotes", edits }] };
    }),
    locate(path, part) {
      const { node, offset } = find(path);
      const at = (part && node.key) || node;
      const start = at.start + offset;
      let end = at.end + offset;
      while (end > start && /\s/.test(text[end - 1] as string)) end--;
      return span(start, end);
    },
    spelling: (path) => find(path).node.spelling,
  };
}

/** The data alone, or where the text stops being YAML. */
export function parseYaml(text: string): { data?: unknown; flaw?: Span & { isRepeat: boolean } } {
  try {
    return { data: parse(text, noAnchors()).data };
  } catch (thrown) {
    if (!(thrown instanceof YamlFlaw)) throw thrown;
    return { flaw: { ...spansIn("", text)(thrown.start, thrown.end), isRepeat: thrown.isRepeat } };
  }
}

function parse(text: string, anchors: Anchors): YamlNode {
  if (text.length - (anchors.padding ?? 0) > LIMITS.wholeYamlMegabytes * 2 ** 20) {
    throw tooLarge(`${LIMITS.wholeYamlMegabytes} MB for YAML that is not a plain list of cases, one to a dash`);
  }
  // The library's own check for repeated keys takes quadratic time.
  const composed = new yaml.Composer({ uniqueKeys: false }).compose(tokens(text), true, text.length);
  const documents = [...composed];
  for (const { errors, warnings } of documents) {
    const error = errors[0] ?? warnings.find(({ code }) => code === "TAG_RESOLVE_FAILED");
    if (!error) continue;
    throw new YamlFlaw(`Not valid YAML: ${ADVICE[error.code] ?? error.message}.`, ...error.pos);
  }
  const trees = documents.map(({ contents }) => toTree(contents, anchors));
  const [first, second] = trees.filter(({ data }) => data !== null);
  if (second)
    throw new YamlFlaw("A test file holds one YAML document. Remove the --- above.", second.start, second.end);
  return first ?? toTree(null, anchors);
}

/** Stops at the limit on nesting, before the rest has cost anything. An overflow inside the parser can end the process. */
export function* tokens(text: string): Generator<yaml.CST.Token> {
  const parser = new yaml.Parser();
  for (const lexeme of new yaml.Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) {
      yield token;
      if (token.type === "error") return;
    }
    if (parser.stack.length > LIMITS.depth + 2) throw new YamlFlaw(TOO_DEEP, parser.offset - 1, parser.offset);
  }
  yield* parser.end();
}

/** For a flaw that no small repair mends. */
const ADVICE: Partial<Record<yaml.ErrorCode, string>> = {
  BLOCK_AS_IMPLICIT_KEY: 'text that holds ": " needs quotes around it, and keys of one object must line up',
  TAB_AS_INDENT: "indent with spaces, not tabs",
  TAG_RESOLVE_FAILED: "text that starts with ! needs quotes around it",
  BAD_DQ_ESCAPE: "in double quotes a backslash is written twice; in single quotes, once",
};

function tooLarge(limit: string): YamlFlaw {
  const advice = "Keep the cases in a JSONL or CSV file, and link to it.";
  return new YamlFlaw(`This is over the limit of ${limit}. ${advice}`, 0, 1);
}

/**
 * Parses a long list of cases item by item. The parser's memory then stays small, and after an edit only the edited
 * item is parsed again. Gives nothing for a file that must be parsed whole, as one whose cases use anchors must.
 */
async function parseByItem(file: string, text: string): Promise<YamlNode | undefined> {
  const list = text.length > SMALL ? findList(text) : undefined;
  if (!list) return undefined;
  const { key, bounds, indent } = list;
  const [start = 0, end = 0] = [bounds[0], bounds.at(-1)];
  if (bounds.length > LIMITS.cases + 1) throw new YamlFlaw(TOO_MANY, start, start + 1);
  const earlier = parsed.get(file);
  const items = new Map<string, YamlNode>();
  const children = new Map<number, YamlNode>();
  let offset = 0;
  try {
    // One empty item keeps the list's place, and the offsets of all that follows it.
    const rest = `${text.slice(0, start)}${`${indent}- #`.padEnd(end - start - 1, "#")}\n${text.slice(end)}`;
    const root = parse(rest, { ...noAnchors(), padding: end - start });
    const holder = key === undefined ? root : root.children?.get(key);
    if (!holder || !Array.isArray(holder.data) || holder.data.length !== 1) return undefined;
    for (let at = 0; at + 1 < bounds.length; at++) {
      offset = bounds[at] as number;
      const part = text.slice(offset, bounds[at + 1]);
      if (!earlier?.has(part) && shouldYield()) await yieldToEventLoop();
      const anchors = noAnchors();
      const item = earlier?.get(part) ?? parse(part, anchors).children?.get(0);
      if (!item || anchors.nodes.size > 0) return undefined;
      items.set(part, item);
      children.set(at, { ...item, offset });
    }
    Object.assign(holder, { children, data: [...children.values()].map(({ data }) => data) });
    if (key !== undefined) Object.assign(root.data as object, { [key]: holder.data });
    parsed.delete(file);
    parsed.set(file, items);
    if (parsed.size > FILES_KEPT) parsed.delete(parsed.keys().next().value as string);
    return root;
  } catch (thrown) {
    if (!(thrown instanceof YamlFlaw)) throw thrown;
    if (thrown.message.startsWith("No anchor")) return undefined;
    throw new YamlFlaw(thrown.message, thrown.start + offset, thrown.end + offset);
  }
}

const SMALL = 20_000;
const FILES_KEPT = 3;
const parsed = new Map<string, Map<string, YamlNode>>();

/** Where each item of the block list of cases starts, and where the last one ends. */
function findList(text: string): { key?: string; indent: string; bounds: number[] } | undefined {
  const keyed = /^(test_cases|tests):[ \t]*(?:#.*)?$/m.exec(text);
  const content = /^( *)(?!---\s)([^\s#]\s?)/gm;
  content.lastIndex = keyed ? keyed.index + keyed[0].length : 0;
  const first = content.exec(text);
  if (!first || !/^-\s/.test(first[2] as string)) return undefined;
  const indent = first[1] as string;
  // Whatever belongs to an item is indented further than its dash.
  const outer = new RegExp(`(?<=\\n) {0,${indent.length}}[^\\s#]\\s?`, "g");
  outer.lastIndex = content.lastIndex;
  const bounds = [first.index];
  let line = outer.exec(text);
  for (; line?.[0].trimEnd() === `${indent}-` && /\s$/.test(line[0]); line = outer.exec(text)) bounds.push(line.index);
  bounds.push(line?.index ?? text.length);
  return bounds.length > 10 ? { key: keyed?.[1], indent, bounds } : undefined;
}

/** A value with its offsets: far smaller than the parser's nodes, and with aliases resolved. */
interface YamlNode extends Offsets {
  data: unknown;
  key?: Offsets;
  spelling?: string;
  /** Where its text starts in the file, for an item that was parsed alone: its offsets count from there. */
  offset?: number;
  children?: Map<string | number, YamlNode>;
  /** How many values, and levels, it would have with every alias written out. */
  size: number;
  height: number;
}

interface Anchors {
  nodes: Map<string, YamlNode>;
  /** Those on a line of plain text that no alias names, as in `prompt: &c. means what?`. */
  unused: Map<string, Offsets>;
  /** The values that aliases have added so far. */
  repeated: number;
  /** How much of the text only stands in for parts that are parsed alone. */
  padding?: number;
}

const noAnchors = (): Anchors => ({ nodes: new Map(), unused: new Map(), repeated: 0 });

class YamlFlaw extends Error {
  constructor(
    message: string,
    readonly start: number,
    readonly end: number,
    readonly isRepeat = false,
  ) {
    super(message);
  }
}

function toTree(node: yaml.ParsedNode | null, anchors: Anchors): YamlNode {
  const [start, end] = node?.range ?? [0, 0];
  const tree: YamlNode = { data: null, start, end, size: 1, height: 0 };
  const flaw = (message: string, at: Offsets = tree) => new YamlFlaw(message, at.start, at.end);
  if (!node) return tree;
  if (yaml.isAlias(node)) {
    const target = anchors.nodes.get(node.source);
    if (!target) throw flaw(`No anchor &${node.source} ends above this. Text that starts with * needs quotes.`);
    anchors.unused.delete(node.source);
    anchors.repeated += target.size;
    if (anchors.repeated <= LIMITS.repeatedValues) return { ...target, start, end, key: undefined };
    throw flaw(`Aliases repeat more than ${formatCount(LIMITS.repeatedValues)} values, which is the limit.`);
  }

  if (yaml.isScalar(node)) {
    const isPlainData = typeof node.value !== "object" || node.value === null;
    tree.data = isPlainData && typeof node.value !== "symbol" ? node.value : node.source;
    // Long text counts for more, since it is copied wherever it is hashed or sent.
    if (typeof tree.data === "string") tree.size += tree.data.length >> 7;
    else tree.spelling = node.source;
    const isOneLine = node.type === "PLAIN" && node.source.length === end - start;
    if (node.anchor && isOneLine && typeof tree.data === "string") anchors.unused.set(node.anchor, tree);
  } else {
    const children = new Map<string | number, YamlNode>();
    const merged: YamlNode[] = [];
    for (const item of node.items) {
      const child = toTree(yaml.isPair(item) ? item.value : item, anchors);
      tree.size += child.size;
      tree.height = Math.max(tree.height, child.height + 1);
      if (!yaml.isPair(item)) {
        children.set(children.size, child);
        continue;
      }
      const key = toTree(item.key, anchors);
      if (key.children) throw flaw("Text that starts with {{ needs quotes around it.");
      const name = key.spelling ?? String(key.data);
      if (children.has(name)) throw new YamlFlaw(repeatedKey(name), key.start, key.end, true);
      const { start, end } = key;
      if (name !== "<<")
        children.set(name, Object.assign(child, { key: { start, end } }, !item.value && { start, end }));
      else merged.push(...(Array.isArray(child.data) ? (child.children?.values() ?? []) : [child]));
    }
    for (const source of merged) {
      if (!isRecord(source.data)) throw flaw("Only objects can be merged with <<.", source);
      for (const [name, child] of source.children ?? []) if (!children.has(name)) children.set(name, child);
    }
    if (tree.height > LIMITS.depth) throw flaw(TOO_DEEP);
    const entries = [...children].map(([name, { data }]) => [name, data] as const);
    tree.data = yaml.isSeq(node) ? entries.map(([, data]) => data) : Object.fromEntries(entries);
    tree.children = children;
  }
  if (node.anchor) anchors.nodes.set(node.anchor, tree);
  return tree;
}
