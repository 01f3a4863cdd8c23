import { CaseError } from "../../core/errors.js";
import { fieldsOf, jsonIn } from "../../core/loose-json.js";
import { clip } from "../../core/wording.js";
import type { HttpResponse } from "../network/http-fetch.js";
import { valueAt } from "./http-template.js";

/** An endpoint's response, in the form that a function would return it. `path` says where the answer is. */
export function findAnswer({ text, headers }: HttpResponse, path: string | undefined): unknown {
  const json = jsonIn(text);
  if (path !== undefined) {
    const output = valueAt(json, path);
    if (output == null) throw new CaseError("crash", `The response has nothing at "${path}": ${clip(text, 300)}`);
    return { ...fieldsOf(json), output };
  }
  if (headers["content-type"]?.includes("event-stream")) {
    throw new CaseError("setup", "The endpoint streams its answer as events. Ask it for a whole response instead.");
  }
  if (typeof json === "string" && headers["content-type"]?.includes("json")) return json;

  const whole = fieldsOf(json);
  for (const [at, name] of PLACES) {
    const holder = fieldsOf(valueAt(json, at));
    const output = holder[name];
    const found =
      name === "output" ? output != null : name === "tool_calls" ? Array.isArray(output) : typeof output === "string";
    if (!found || (whole.error && name === "message")) continue;
    return name === "tool_calls" ? { ...whole, ...holder } : { ...whole, ...holder, output };
  }
  return whole.error ? { output: undefined, error: whole.error } : text;
}

/** The surest names first, so that the "OK" of `{ message: "OK", data: { answer } }` is not taken for the answer. */
const NAMES = [
  "output",
  "answer",
  "response",
  "reply",
  "completion",
  "content",
  "text",
  "result",
  "tool_calls",
  "message",
];
const HOLDERS = ["$", "choices.0.message", "choices.0", "message", "data"];
const PLACES = NAMES.flatMap((name) => HOLDERS.map((holder) => [holder, name] as const));
