import { jsonIn } from "./loose-json.js";

/**
 * The outermost JSON objects in a text, in order, whatever prose or fences surround them. `parse` gives nothing for
 * a candidate that it cannot read. An object that never closes is no candidate.
 */
export function objectsIn(text: string, parse: (candidate: string) => unknown = jsonIn): object[] {
  const found: object[] = [];
  const opening = /\{\s*(?:["'“}]|\w+\s*:)/g;
  let falseStarts = 0;
  for (let start = opening.exec(text); start && falseStarts < MOST_FALSE_STARTS; start = opening.exec(text)) {
    const end = closingOf(text, start.index);
    const object = end === undefined ? undefined : parse(text.slice(start.index, end));
    if (object && end !== undefined) {
      found.push(object);
      opening.lastIndex = end;
    } else {
      falseStarts++;
    }
  }
  return found;
}

/** Each false start may read to the end of the text, so their number bounds the time. */
const MOST_FALSE_STARTS = 200;

function closingOf(text: string, start: number): number | undefined {
  let depth = 0;
  let inString = false;
  for (let at = start; at < text.length; at++) {
    const char = text[at];
    if (char === "\\") at++;
    else if (char === '"') inString = !inString;
    else if (!inString && char === "{") depth++;
    else if (!inString && char === "}" && --depth === 0) return at + 1;
  }
  return undefined;
}
