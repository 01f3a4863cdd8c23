import { CaseError } from "../../core/errors.js";
import { asText, isContainer } from "../../core/loose-json.js";
import type { Request } from "../../core/target.js";
import { inputOf } from "./system.js";

/** A string that is one `{{name}}` becomes that value, of whatever type; elsewhere a value is inserted as text. */
export function fillBody(body: unknown, request: Request, fillSecrets: (text: string) => string): unknown {
  if (Array.isArray(body)) return body.map((item) => fillBody(item, request, fillSecrets));
  if (typeof body === "string") {
    const [before, name, after, more] = body.split(PLACEHOLDER);
    const whole = name !== undefined && before === "" && after === "" && more === undefined;
    return whole ? lookUp(name, request) : fillText(body, request, fillSecrets);
  }
  if (typeof body !== "object" || body === null) return body;
  return Object.fromEntries(Object.entries(body).map(([key, value]) => [key, fillBody(value, request, fillSecrets)]));
}

/** `fillSecrets` sees only the template's own text, so a case that holds `${KEY}` gets no key. */
export function fillText(
  template: string,
  request: Request,
  fillSecrets: (text: string) => string,
  encode = (text: string) => text,
): string {
  const parts = template.split(PLACEHOLDER);
  return parts.map((part, at) => (at % 2 === 0 ? fillSecrets(part) : encode(asText(lookUp(part, request))))).join("");
}

/** Follows a path such as `data.choices[0].text`. `$` is the value itself. */
export function valueAt(data: unknown, path: string): unknown {
  const keys = path.replace(/^\$/, "").match(/[^.[\]]+/g) ?? [];
  return keys.reduce((value, key) => (isContainer(value) && Object.hasOwn(value, key) ? value[key] : undefined), data);
}

export const PLACEHOLDER = /\{\{\s*([^{}\s]+)\s*\}\}/;

function lookUp(name: string, request: Request): unknown {
  const [input, { messages, system = "", vars, tools = [] }] = inputOf(request);
  const value = valueAt({ prompt: input, messages, system, tools, vars, ...vars, input }, name);
  if (value !== undefined) return value;
  throw new CaseError("invalid_case", `The endpoint's request uses {{${name}}}, and this case has no such variable.`);
}
