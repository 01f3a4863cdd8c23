import { jsonrepair } from "jsonrepair";
import { objectsIn } from "../embedded-json.js";

/**
 * The objects in a judge's reply, with slips of syntax mended and keys in lower case. One that was cut off is left
 * out: a verdict must not be completed by guessing.
 */
export function untidyObjectsIn(text: string): Record<string, unknown>[] {
  return objectsIn(text, mend).map((object) =>
    Object.fromEntries(Object.entries(object).map(([key, value]) => [key.toLowerCase(), value])),
  );
}

function mend(candidate: string): unknown {
  try {
    return JSON.parse(jsonrepair(candidate));
  } catch {
    return undefined;
  }
}
