import { jsonrepair } from "jsonrepair";

/**
 * The JSON objects in a model's reply, in order, whatever prose or fences surround them, with their keys in lower
 * case. An object that never closes is left out: a verdict that was cut off must not be completed by guessing.
 */
export function objectsIn(text: string): Record<string, unknown>[] {
  const found: Record<string, unknown>[] = [];
  const opening = /\{\s*(?:["'“]|\w+\s*:)/g;
  let falseStarts = 0;
  for (let start = opening.exec(text); start && falseStarts < MOST_FALSE_STARTS; start = opening.exec(text)) {
    const end = closingOf(text, start.index);
    const object = end === undefined ? undefined : parse(text.slice(start.index, end));
    if (object && end !== undefined) {
      found.push(Object.fromEntries(Object.entries(object).map(([key, value]) => [key.toLowerCase(), value])));
      opening.lastIndex = end;
    } else {
      falseStarts++;
    }
  }
  return found;
}

/** Each false start reads to the end of the text, so their number bounds the time. */
const MOST_FALSE_STARTS = 20;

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

function parse(candidate: string): object | undefined {
  try {
    return JSON.parse(jsonrepair(candidate));
  } catch {
    return undefined;
  }
}
