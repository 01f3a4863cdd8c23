import { relative } from "node:path";
import type { Attachment } from "../../core/attachment.js";
import { UsageError } from "../../core/errors.js";
import { fieldsOf, isRecord } from "../../core/loose-json.js";
import type { ModelParams } from "../../core/suite.js";
import type { ScriptRef } from "../../core/target-spec.js";
import { caseEntries, uniqueName } from "../case-list.js";
import {
  child,
  directoryOf,
  type Entry,
  entryOf,
  type Fault,
  inside,
  isFileLink,
  itemsOf,
  type Place,
} from "../syntax/document.js";
import { givenOutputProvider } from "./app-providers.js";
import type { Assertion } from "./assertion-types.js";
import { numberIn, readAssertion } from "./assertions.js";
import {
  type Config,
  isDataLink,
  linkedScript,
  loadFile,
  notSupported,
  orRefuse,
  readTransform,
  refusal,
  resolveReferences,
  scriptIn,
  type Transform,
  unsupported,
  unsupportedKeys,
} from "./config.js";
import { testFromRow } from "./csv-tests.js";
import { paramsIn } from "./model-providers.js";
import type { NamedProviders, Provider } from "./providers.js";

/** One test with `defaultTest` merged in, before its variables are expanded. */
export interface Test {
  place: Place;
  description?: string;
  variables: Map<string, Value[]>;
  /** The variables that the test sets itself. */
  own: Set<string>;
  assertions: { name: string; assertion: Assertion; place: Place }[];
  threshold?: number;
  metadata: Record<string, unknown>;
  prefix: string;
  suffix: string;
  transform?: Transform;
  options: Record<string, unknown>;
  /** It answers this test in place of the config's providers. */
  provider?: Provider;
  providerOutput?: unknown;
  /** The test runs only with the providers, and the prompts, that these name. */
  providers?: string[];
  prompts?: string[];
  params?: ModelParams;
  faults: Fault[];
}

/** The tests as they are written, in the config or in the files that it names. */
export async function testEntries(list: Entry, faults: Fault[], config: Config): Promise<Entry[]> {
  const items = itemsOf(list).map(({ data }) => {
    const path = isRecord(data) && typeof data.path === "string" ? data.path : data;
    if (typeof path !== "string") return data;
    // Kept as a test, so that it is an error and not a gap.
    if (scriptIn(path) || /^(?!file:)\w+:\/\/|\.xlsx?(#|$)/.test(path)) return { [SOURCE]: path };
    return isFileLink(path) ? path : `file://${path}`;
  });
  const linked = { ...list, data: Array.isArray(list.data) ? items : items[0] };
  const listIn = async (path: string) => {
    const document = await config.reading.document(path);
    if (document.data === undefined) return undefined;
    return { ...entryOf(document), data: await resolveReferences(document, faults, config.reading) };
  };
  return [...(await caseEntries(linked, listIn, faults, config.reading))];
}

const SOURCE = "tests from";
const TEST_KEYS = ["vars", "assert", "description", "options", "metadata", "threshold", "provider", "providerOutput"];

/** A row with no `vars` or `assert`, as in a plain data set, is its variables. */
const isOnlyVariables = (row: object) => ![SOURCE, ...TEST_KEYS].some((key) => key in row);

/** A test as it is written. In a scenario, `base` is the entry of `config` that it runs with. */
type TestEntry = Entry & { base?: Entry };

export async function readTest(
  written: TestEntry,
  defaults: Entry,
  named: NamedProviders,
  config: Config,
): Promise<Test> {
  const faults: Fault[] = [];
  const asTest = (each: Entry) => (each.place.document.table ? testFromRow(each, faults) : each);
  const entry = written.base ? merged(asTest(written.base), asTest(written)) : asTest(written);
  const own = fieldsOf(entry.data);
  const shared = fieldsOf(defaults.data);
  const options = { ...fieldsOf(shared.options), ...fieldsOf(own.options) };
  if (own[SOURCE]) faults.push(refusal(entry.place, notSupported(`Taking tests from ${own[SOURCE]}`)));
  for (const layer of [defaults, entry]) {
    const keys = unsupportedKeys(layer, ["assertScoringFunction"]);
    keys.push(...unsupportedKeys(child(layer, "options"), ["storeOutputAs", "transformVars", "repeat", "factuality"]));
    faults.push(...keys.map((fault) => ({ ...fault, shared: layer === defaults })));
  }
  /** What is wrong in `defaultTest` is shown once, and not for each test. */
  const fromDefaults = async <Result>(read: (found: Fault[]) => Promise<Result>) => {
    const found: Fault[] = [];
    const result = await read(found);
    faults.push(...found.map((fault) => ({ ...fault, shared: true })));
    return result;
  };

  const expand = !options.disableVarExpansion;
  const inherited = await fromDefaults((found) => readVariables(child(defaults, "vars"), expand, found, config));
  const isBare = isOnlyVariables(own);
  const variables = await readVariables(isBare ? entry : child(entry, "vars"), expand, faults, config);

  const layerOf = (key: string) => child(!isBare && own[key] ? entry : defaults, key);
  const judges = [entry, defaults].map((layer) => child(child(layer, "options"), "provider"));
  // promptfoo takes the provider of `defaultTest` for the judge as well, where no other is named.
  const grader = judges.find(({ data }) => data) ?? child(defaults, "provider");
  const assertions = new Map<string, Test["assertions"][number]>();
  const add = async (list: Entry, found: Fault[]) => {
    for (const item of await linkedItems(list, found, config)) {
      const assertion = await readAssertion(item, found, { config, providers: named, grader, options });
      const { metric, type } = fieldsOf(item.data);
      const name = uniqueName(String(typeof metric === "string" && !metric.includes("{{") ? metric : type), assertions);
      if (assertion) assertions.set(name, { name, assertion, place: item.place });
    }
  };
  if (options.disableDefaultAsserts !== true) await fromDefaults((found) => add(child(defaults, "assert"), found));
  await add(child(entry, "assert"), faults);

  const settings = await orRefuse(entry.place, faults, async () => {
    if (!isRecord(entry.data)) throw new UsageError("A test must be an object.");
    const providerOutput = layerOf("providerOutput").data || undefined;
    const asked = layerOf("provider");
    const filter = (key: string) => {
      const { data } = layerOf(key);
      return Array.isArray(data) ? data.map(String) : undefined;
    };
    return {
      threshold: numberIn(own.threshold ?? shared.threshold, "threshold"),
      transform: readTransform(options.transform ?? options.postprocess, config),
      params: await paramsIn(options, config),
      providerOutput,
      provider: providerOutput ? givenOutputProvider(config) : asked.data ? await named.read(asked) : undefined,
      providers: filter("providers"),
      prompts: filter("prompts"),
    };
  });
  return {
    ...settings,
    options,
    place: entry.place,
    description: own.description === undefined || own.description === null ? undefined : String(own.description),
    variables: new Map([...(options.disableDefaultVars === true ? [] : inherited), ...variables]),
    own: new Set(variables.keys()),
    assertions: [...assertions.values()],
    metadata: { ...fieldsOf(shared.metadata), ...fieldsOf(own.metadata) },
    prefix: String(options.prefix ?? ""),
    suffix: String(options.suffix ?? ""),
    faults,
  };
}

/** The items of a list, with the items of each file that it links to in place of the link. */
async function linkedItems(list: Entry, faults: Fault[], config: Config): Promise<Entry[]> {
  const entries: Entry[] = [];
  for (const item of itemsOf(list)) entries.push(...itemsOf(await linkedEntry(item, faults, config)));
  return entries;
}

/** The entry itself or, for a `file://` of JSON or YAML, what that file holds. */
export async function linkedEntry(entry: Entry, faults: Fault[], config: Config): Promise<Entry> {
  const { data, place } = entry;
  if (!isDataLink(data)) return entry;
  const { reading, root } = config;
  const document = await orRefuse(place, faults, () => reading.document(reading.resolve(data, root)));
  return document ? entryOf(document) : { data: undefined, place };
}

/** Each scenario's tests, once with each entry of its `config`. */
export async function scenarioEntries(list: Entry, faults: Fault[], config: Config): Promise<TestEntry[]> {
  const entries: TestEntry[] = [];
  for (const scenario of await linkedItems(list, faults, config)) {
    const shared = await testEntries(child(scenario, "config"), faults, config);
    const written = await testEntries(child(scenario, "tests"), faults, config);
    if (shared.length === 0) faults.push({ ...scenario.place, message: 'A scenario needs a "config" list.' });
    for (const base of shared) {
      for (const test of written.length > 0 ? written : [{ ...base, data: {} }]) entries.push({ ...test, base });
    }
  }
  return entries;
}

function merged(base: Entry, test: Entry): Entry {
  const keysOf = (own: Record<string, unknown>): Record<string, unknown> =>
    isOnlyVariables(own) && !own.providers && !own.prompts ? { vars: own } : own;
  const [below, above] = [keysOf(fieldsOf(base.data)), keysOf(fieldsOf(test.data))];
  const both = (key: string) => ({ [key]: { ...fieldsOf(below[key]), ...fieldsOf(above[key]) } });
  // The test's own come first, so that their places are right.
  const assert = [test, base].flatMap((entry) => itemsOf(child(entry, "assert"))).map(({ data }) => data);
  return { ...test, data: { ...below, ...above, ...both("vars"), ...both("options"), ...both("metadata"), assert } };
}

/** One value of a variable. */
export interface Value {
  value: unknown;
  /** As the config names it, which identifies the case: a file's path, and not its text. */
  written: unknown;
  file?: string;
  /** It is this image, as a data URL, when the case runs. */
  image?: Attachment;
  /** It is made by this function when the case runs. */
  script?: ScriptRef;
}

/** Each variable's values. A list of texts, or a glob, has several: the test runs once with each. */
async function readVariables(entry: Entry, expand: boolean, faults: Fault[], config: Config) {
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
  for (const file of config.reading.expand(written, config.root)) values.push(await valueIn(file, config));
  return values;
}

async function valueIn(file: string, config: Config): Promise<Value> {
  const { reading, root } = config;
  if (/\.pdf$/i.test(file)) throw unsupported("A variable from a PDF, whose text promptfoo extracts,");
  if (MEDIA.test(file))
    throw unsupported("A variable from sound, video, or an image that is not PNG, JPEG, WebP or GIF");
  const written = relative(directoryOf(root), file).replaceAll("\\", "/");
  if (/\.(png|jpe?g|gif|webp)$/i.test(file))
    return { value: written, file, written, image: reading.attachment(file, root) };
  const value = /\.ya?ml$/i.test(file) ? JSON.stringify(await loadFile(file, config)) : reading.text(file).trim();
  return { value, file, written };
}

const MEDIA = /\.(bmp|svg|hei[cf]|avif|tiff?|mp[34]|wav|m4a|ogg|flac|webm|mov)$/i;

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
