import { relative } from "node:path";
import { UsageError } from "../../core/errors.js";
import { fieldsOf, isRecord } from "../../core/loose-json.js";
import type { ScriptRef } from "../../core/target-spec.js";
import { type Entry, itemsOf } from "../case-entries.js";
import { directoryOf, type Fault, isFileLink } from "../reading.js";
import { inside } from "../syntax/document.js";
import { type Config, loadFile, notSupported, orRefuse, scriptIn } from "./config.js";
import { linkedScript } from "./inline-code.js";

/** One value of a variable. */
export interface Value {
  value: unknown;
  /** As the config names it, which identifies the case: a file's path, and not its text. */
  written: unknown;
  file?: string;
  /** It is made by this function when the case runs. */
  script?: ScriptRef;
}

/** Each variable's values. A list of texts, or a glob, has several: the test runs once with each. */
export async function readVariables(entry: Entry, expand: boolean, faults: Fault[], config: Config) {
  const variables = new Map<string, Value[]>();
  for (const { data, place } of itemsOf(entry)) {
    const vars = await orRefuse(place, faults, async () => {
      const loaded = typeof data === "string" ? await loadFile(config.reading.resolve(data, place), config) : data;
      if (!isRecord(loaded)) throw new UsageError('"vars" must be an object, or the path of a file that holds one.');
      return loaded;
    });
    for (const [name, written] of Object.entries(fieldsOf(vars))) {
      const listed = expand && Array.isArray(written) && typeof written[0] === "string" ? written : [written];
      const values = listed.some(isFileLink)
        ? await orRefuse(inside(place, name), faults, () => Promise.all(listed.map((item) => valuesOf(item, config))))
        : undefined;
      variables.set(name, values?.flat() ?? listed.map((value) => ({ value, written: value })));
    }
  }
  return variables;
}

async function valuesOf(written: unknown, config: Config): Promise<Value[]> {
  if (!isFileLink(written)) return [{ value: written, written }];
  if (scriptIn(written)) {
    const script = linkedScript(written, "get_var", config);
    return [{ value: written, written, file: script.path, script }];
  }
  const values: Value[] = [];
  for (const file of config.reading.expand(written, config.root)) {
    if (MEDIA.test(file)) throw new UsageError(notSupported("A variable from a PDF, image, sound or video file"));
    const value = /\.ya?ml$/i.test(file)
      ? JSON.stringify(await loadFile(file, config))
      : config.reading.text(file).trim();
    values.push({ value, file, written: relative(directoryOf(config.root), file).replaceAll("\\", "/") });
  }
  return values;
}

const MEDIA = /\.(pdf|png|jpe?g|gif|webp|bmp|svg|mp[34]|wav|m4a|ogg|flac|webm|mov)$/i;

export function countCombinations(variables: Map<string, Value[]>): number {
  return [...variables.values()].reduce((count, values) => count * values.length, 1);
}

/** The Cartesian product, with the last variable changing fastest. */
export function combinations(variables: Map<string, Value[]>): [string, Value][][] {
  return Array.from({ length: countCombinations(variables) }, (_, index) => {
    let rest = index;
    const picked = [...variables].reverse().map(([name, values]): [string, Value] => {
      const value = values[rest % values.length] as Value;
      rest = Math.floor(rest / values.length);
      return [name, value];
    });
    return picked.reverse();
  });
}
