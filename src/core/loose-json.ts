// Files, servers and the user's code may give anything, so their data is read one checked field at a time.

export function isRecord(value: unknown): value is Record<string, unknown> {
  return isContainer(value) && !Array.isArray(value);
}

/** An object or an array. */
export function isContainer(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null;
}

export function fieldsOf(value: unknown): Record<string, unknown> {
  return isRecord(value) ? value : {};
}

export function recordsIn(value: unknown): Record<string, unknown>[] {
  return Array.isArray(value) ? value.map(fieldsOf) : [];
}

/** Empty, for anything that is not a string. */
export function stringIn(value: unknown): string {
  return typeof value === "string" ? value : "";
}

export function amountIn(value: unknown): number | undefined {
  return typeof value === "number" && Number.isFinite(value) && value >= 0 ? value : undefined;
}

/** Any value as text: data as JSON, and nothing as nothing. */
export function asText(value: unknown): string {
  return typeof value === "object" ? JSON.stringify(value) : String(value ?? "");
}

/** Nothing, for text that is not JSON. */
export function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** A tool call's arguments, which APIs give as JSON text. What is not JSON stays as it was written. */
export function argumentsIn(given: unknown): unknown {
  return typeof given === "string" ? (jsonIn(given.trim() || "{}") ?? given) : (given ?? {});
}
