import type * as Yaml from "yaml";
import { isRecord } from "../../core/loose-json.js";
import { formatCount } from "../../core/wording.js";
import { LIMITS, TOO_DEEP } from "../limits.js";
import { repeatedKey } from "./json.js";

/** A value with its offsets: far smaller than the parser's nodes, and with aliases resolved. */
export interface YamlNode {
  data: unknown;
  start: number;
  end: number;
  key?: { start: number; end: number };
  spelling?: string;
  /** Where its text starts in the file, for an item that was parsed alone: its offsets count from there. */
  offset?: number;
  children?: Map<string | number, YamlNode>;
  /** How many values, and levels, it would have with every alias written out. */
  size: number;
  height: number;
}

export interface Anchors {
  nodes: Map<string, YamlNode>;
  /** The values that aliases have added so far. */
  repeated: number;
  /** How much of the text only stands in for parts that are parsed alone. */
  padding?: number;
}

export class YamlFlaw extends Error {
  constructor(
    message: string,
    readonly start: number,
    readonly end: number,
  ) {
    super(message);
  }
}

export function toTree(yaml: typeof Yaml, node: Yaml.ParsedNode | null, anchors: Anchors): YamlNode {
  const [start, end] = node?.range ?? [0, 0];
  const tree: YamlNode = { data: null, start, end, size: 1, height: 0 };
  const flaw = (message: string, at: { start: number; end: number } = tree) => new YamlFlaw(message, at.start, at.end);
  if (!node) return tree;
  if (yaml.isAlias(node)) {
    const target = anchors.nodes.get(node.source);
    if (!target) throw flaw(`No anchor &${node.source} ends above this. Text that starts with * needs quotes.`);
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
  } else {
    const children = new Map<string | number, YamlNode>();
    const merged: YamlNode[] = [];
    for (const item of node.items) {
      const child = toTree(yaml, yaml.isPair(item) ? item.value : item, anchors);
      tree.size += child.size;
      tree.height = Math.max(tree.height, child.height + 1);
      if (!yaml.isPair(item)) {
        children.set(children.size, child);
        continue;
      }
      const key = toTree(yaml, item.key, anchors);
      if (key.children) throw flaw("Text that starts with {{ needs quotes around it.");
      const name = key.spelling ?? String(key.data);
      if (children.has(name)) throw flaw(repeatedKey(name), key);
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
