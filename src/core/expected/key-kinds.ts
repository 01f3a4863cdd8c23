import { isContainer, jsonIn } from "../loose-json.js";

/** Whether a key says something, and so may be said in other words, where a short text only names something. */
export function isSentence(key: string): boolean {
  const words = key.split(/\s+/).length;
  return !objectIn(key) && (words > 12 || (words >= 3 && /\p{Ll}{2}[.!?]$/u.test(key)));
}

export function objectIn(key: string): object | undefined {
  const json = /^[[{]/.test(key) ? jsonIn(key) : undefined;
  return isContainer(json) ? json : undefined;
}
