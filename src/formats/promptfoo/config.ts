import { messageOf, UsageError } from "../../core/errors.js";
import { fieldsOf, isRecord } from "../../core/loose-json.js";
import type { Entry } from "../case-entries.js";
import { type Fault, isFileLink, type Reading, withoutScheme } from "../reading.js";
import { inside, type Place } from "../syntax/document.js";

/** What every step of reading a promptfoo config needs. */
export interface Config {
  reading: Reading;
  /** The config itself: every `file://` is taken from its folder, wherever it is written. */
  root: Place;
  /** Its `env` key. */
  env: Record<string, unknown>;
}

export function child({ data, place }: Entry, key: string): Entry {
  return { data: fieldsOf(data)[key], place: inside(place, key) };
}

/** What we cannot run is a warning, so that the rest of the file still does. Its cases become errors. */
export const refusal = (place: Place, message: string): Fault => ({ ...place, severity: "warning", message });

export const notSupported = (what: string) => `${what} is not supported.`;

/** A refusal for each of these keys that is set. */
export function unsupportedKeys({ data, place }: Entry, keys: readonly string[]): Fault[] {
  const isSet = (value: unknown) => Boolean(value) && !(Array.isArray(value) && value.length === 0);
  const present = keys.filter((key) => isSet(fieldsOf(data)[key]));
  return present.map((key) => ({ ...refusal(inside(place, key), notSupported(`promptfoo's "${key}"`)), part: "key" }));
}

/** The result of a step that may throw; what it throws becomes a refusal at this place. */
export async function orRefuse<Result>(place: Place, faults: Fault[], step: () => Result | Promise<Result>) {
  try {
    return await step();
  } catch (thrown) {
    faults.push(refusal(place, messageOf(thrown)));
    return undefined;
  }
}

export const isDataFile = (path: string) => /\.(json|ya?ml)$/i.test(path);

/** The data of a JSON or YAML file, and the trimmed text of any other. Throws a `UsageError`. */
export async function loadFile(path: string, { reading }: Config): Promise<unknown> {
  if (!isDataFile(path)) return reading.text(path).trim();
  const { data } = await reading.document(path);
  if (data === undefined) throw new UsageError(`${path} could not be read.`);
  return data;
}

/** The data with each `file://` in it replaced by what the file holds. */
export async function loadLinks(data: unknown, config: Config): Promise<unknown> {
  if (isFileLink(data)) {
    if (scriptIn(data)) throw new UsageError(notSupported("A value that a script makes"));
    return loadFile(config.reading.resolve(data, config.root), config);
  }
  if (Array.isArray(data)) return Promise.all(data.map((item) => loadLinks(item, config)));
  if (!isRecord(data)) return data;
  const values = await Promise.all(Object.values(data).map((value) => loadLinks(value, config)));
  return Object.fromEntries(Object.keys(data).map((key, at) => [key, values[at]]));
}

/** The parts of `file://check.js:name`, when that names code. */
export function scriptIn(link: string): { file: string; name?: string; python: boolean } | undefined {
  const [, file, ending, name] = /^(.+\.([cm]?[jt]s|py))(?::([\w$.]+))?$/i.exec(withoutScheme(link)) ?? [];
  return file === undefined ? undefined : { file, name, python: ending?.toLowerCase() === "py" };
}
