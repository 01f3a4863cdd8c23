import { isRecord } from "../../core/loose-json.js";
import { formatCount } from "../../core/wording.js";
import { LIMITS, TOO_DEEP } from "../limits.js";
import { attempt, type Fault, type Reading } from "../reading.js";
import { type Document, inside, type Place } from "../syntax/document.js";

/** The document's data with each `$ref` written out. Undefined, with a fault, when one cannot be followed. */
export async function resolveReferences(document: Document, faults: Fault[], reading: Reading): Promise<unknown> {
  let repeated = 0;
  let failed = false;
  const fail = (place: Place, message: string) => {
    if (!failed) faults.push({ ...place, message });
    failed = true;
  };

  async function resolve(data: unknown, place: Place, depth: number, following: unknown[]): Promise<unknown> {
    if (following.length > 0 && ++repeated > LIMITS.referencedValues) {
      fail(place, `References repeat more than ${formatCount(LIMITS.referencedValues)} values, which is the limit.`);
    }
    if (depth > LIMITS.depth) fail(place, TOO_DEEP);
    if (failed || typeof data !== "object" || data === null) return data;
    if (following.length === 0 && !hasReference(data)) return data;
    const { $ref, ...rest } = data as Record<string, unknown>;
    const target = typeof $ref === "string" ? await find($ref, inside(place, "$ref")) : undefined;
    if (target && following.includes(target.data)) fail(place, "This $ref leads back to itself.");
    const entries: [string, unknown][] = [];
    for (const [key, value] of Object.entries(target ? rest : data)) {
      const at = inside(place, Array.isArray(data) ? Number(key) : key);
      entries.push([key, await resolve(value, at, depth + 1, following)]);
    }
    if (Array.isArray(data)) return entries.map(([, value]) => value);
    if (!target) return Object.fromEntries(entries);
    const referred = await resolve(target.data, target.place, depth + 1, [...following, target.data]);
    return isRecord(referred) ? { ...referred, ...Object.fromEntries(entries) } : referred;
  }

  async function find(reference: string, from: Place): Promise<{ data: unknown; place: Place } | undefined> {
    const [file, pointer = ""] = reference.split("#");
    const path = file ? attempt(from, faults, () => reading.resolve(file, from)) : from.document.file;
    failed ||= path === undefined;
    const holder = file && path ? await reading.document(path) : from.document;
    const steps = pointer
      .split("/")
      .slice(1)
      .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
    const data = steps.reduce(
      (value, step) => (Object.hasOwn(Object(value), step) ? Object(value)[step] : undefined),
      holder.data,
    );
    // A JSON Schema's own references start from the schema, and are left to its validator.
    const inSchema = !file && from.path.some((step) => step === "value" || step === "config");
    if (inSchema && (data === undefined || steps.length === 0)) return undefined;
    if (data === undefined) fail(from, `There is nothing at ${reference}.`);
    return { data, place: { document: holder, path: steps } };
  }

  const data = await resolve(document.data, { document, path: [] }, 0, []);
  return failed ? undefined : data;
}

function hasReference(data: unknown): boolean {
  return typeof data === "object" && data !== null && ("$ref" in data || Object.values(data).some(hasReference));
}
