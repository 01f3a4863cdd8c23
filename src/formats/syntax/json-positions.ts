import { createScanner } from "jsonc-parser";
import type { Path } from "./document.js";

export interface JsonNode {
  start: number;
  end: number;
  key?: { start: number; end: number };
  children?: Map<string | number, JsonNode>;
}

/** The value at a path in well-formed JSON, or the last on the way. Only the containers on the path are indexed. */
export function findJson(text: string, root: JsonNode, path: Path): JsonNode {
  let node = root;
  for (const step of path) {
    node.children ??= childrenOf(text, node);
    const child = node.children.get(step);
    if (!child) break;
    node = child;
  }
  return node;
}

function childrenOf(text: string, parent: JsonNode): Map<string | number, JsonNode> {
  const children = new Map<string | number, JsonNode>();
  const scanner = createScanner(text, true);
  scanner.setPosition(parent.start);
  const next = () => {
    scanner.scan();
    return text[scanner.getTokenOffset()];
  };
  const token = () => ({ start: scanner.getTokenOffset(), end: scanner.getPosition() });
  const opening = next();
  if (opening !== "{" && opening !== "[") return children;
  for (let first = next(); first !== undefined && first !== "}" && first !== "]"; first = next()) {
    if (first === ",") continue;
    let name: string | number = children.size;
    let key: JsonNode["key"];
    if (opening === "{") {
      [name, key] = [scanner.getTokenValue(), token()];
      next();
      first = next();
    }
    const { start } = token();
    if (first === "{" || first === "[") scanner.setPosition(endOfContainer(text, start));
    children.set(name, { start, end: scanner.getPosition(), key });
  }
  return children;
}

/** Everything up to the next bracket that is in no string or comment. Several times faster than reading tokens. */
const TO_BRACKET = /(?:[^"/[\]{}]+|"[^"\\]*(?:\\.[^"\\]*)*"|\/\/[^\r\n]*|\/\*[\s\S]*?\*\/)*/y;

export function endOfContainer(text: string, start: number): number {
  let depth = 0;
  for (let at = start; at < text.length; at = TO_BRACKET.lastIndex) {
    depth += text[at] === "{" || text[at] === "[" ? 1 : -1;
    if (depth === 0) return at + 1;
    TO_BRACKET.lastIndex = at + 1;
    TO_BRACKET.test(text);
  }
  return text.length;
}
