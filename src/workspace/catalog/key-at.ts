import { findNodeAtLocation, getLocation, parseTree } from "jsonc-parser";
import type { KeyPath } from "./guide.js";

/** Where the cursor is in a file that is still being typed, and so may not parse. */
export interface Cursor {
  /** Of the object whose key is being written or, with `inValue`, of the value. */
  path: KeyPath;
  inValue: boolean;
  /** The whole key under the cursor. */
  key?: string;
  /** The keys that the object has already. */
  siblings: string[];
}

export function cursorInJson(text: string, offset: number): Cursor {
  const { path, isAtPropertyKey } = getLocation(text, offset);
  if (!isAtPropertyKey) return { path, inValue: true, siblings: [] };
  const tree = parseTree(text);
  const parent = path.slice(0, -1);
  const siblings = (tree && findNodeAtLocation(tree, parent)?.children?.map((pair) => pair.children?.[0]?.value)) ?? [];
  return { path: parent, inValue: false, key: String(path.at(-1)), siblings };
}

/** Reads block style by its indentation alone, which holds up while a line is half written. */
export function cursorInYaml(lines: string[], line: number, column: number): Cursor {
  const here = readLine(lines[line] ?? "");
  const indent = here.isBlank ? column : here.keyColumn;
  const path: KeyPath = here.dash === undefined ? [] : [0];
  // Parents lie left of `limit`, except that a list may stand in the column of its own key.
  let limit = here.dash === undefined ? indent : here.dash;
  let inList = here.dash !== undefined;
  for (let above = line - 1; above >= 0 && (limit > 0 || inList); above--) {
    const { isBlank, dash, keyColumn, key } = readLine(lines[above] ?? "");
    if (isBlank) continue;
    if (key !== undefined && keyColumn < limit + Number(inList) && !(inList && dash === limit)) {
      path.unshift(key);
      [limit, inList] = [keyColumn, false];
    }
    if (dash !== undefined && dash < limit) {
      path.unshift(0);
      [limit, inList] = [dash, true];
    }
  }
  if (here.key !== undefined && column > here.colon) return { path: [...path, here.key], inValue: true, siblings: [] };
  return { path, inValue: false, key: here.key, siblings: siblingsInYaml(lines, line, indent) };
}

function siblingsInYaml(lines: string[], line: number, indent: number): string[] {
  const keys: string[] = [];
  const startsItem = readLine(lines[line] ?? "").dash !== undefined;
  for (const step of startsItem ? [1] : [-1, 1]) {
    for (let at = line + step; at >= 0 && at < lines.length; at += step) {
      const { isBlank, dash, keyColumn, key } = readLine(lines[at] ?? "");
      if (isBlank) continue;
      const leaves = (dash ?? keyColumn) < indent;
      if (key !== undefined && keyColumn === indent && (!leaves || step < 0)) keys.push(key);
      if (leaves) break;
    }
  }
  return keys;
}

export function readLine(text: string) {
  const [, spaces = "", bullet = "", written] = /^( *)(-(?: +|$))?(?:([^\s#:][^:#]*):(?= |$))?/.exec(text) ?? [];
  const keyColumn = spaces.length + bullet.length;
  return {
    isBlank: /^\s*(#|$)/.test(text),
    dash: bullet ? spaces.length : undefined,
    keyColumn,
    key: written?.trim().replace(/^["']|["']$/g, ""),
    colon: keyColumn + (written?.length ?? 0),
  };
}
