import { UsageError } from "../../core/errors.js";
import { fieldsOf, isRecord } from "../../core/loose-json.js";
import { maskName } from "../../core/mask-secrets.js";
import type { Grader } from "../../core/scorer.js";
import type { ModelParams } from "../../core/suite.js";
import type { TargetSpec } from "../../core/target-spec.js";
import { uniqueName } from "../case-list.js";
import { type Entry, type Fault, inside, itemsOf } from "../syntax/document.js";
import {
  commandProvider,
  echoProvider,
  httpProvider,
  type Ignore,
  type ProviderOptions,
  refusedProvider,
  scriptProvider,
} from "./app-providers.js";
import {
  type Config,
  isDataLink,
  loadLinks,
  notSupported,
  orRefuse,
  readTransform,
  refusal,
  scriptIn,
  type Transform,
  unsupported,
} from "./config.js";
import { modelProvider } from "./model-providers.js";
import type { Prompt } from "./prompts.js";
import { deferEnv } from "./templates.js";
import type { Test } from "./tests.js";
import type { Settings } from "./vendors.js";

export interface Provider extends ProviderOptions {
  target: TargetSpec;
  /** What a model takes of a prompt's or a test's settings. Throws a `UsageError` for one that we cannot send. */
  paramsIn?(settings: Settings): Promise<ModelParams>;
  transform?: Transform;
  /** It is sent only the prompts that these name. */
  prompts?: string[];
  /** Why we cannot run it. */
  invalid?: string;
}

/** The `providers` of a config. One that we cannot run is still listed, and each of its cases is an error. */
export async function readProviders(list: Entry, faults: Fault[], config: Config): Promise<Provider[]> {
  const providers = new Map<string, Provider>();
  for (const { data: item, place } of itemsOf(list)) {
    const loaded = await orRefuse(place, faults, () => loadIfLinked(item, config));
    for (const data of [loaded ?? item].flat()) {
      const options = optionsOf(data);
      const read = await orRefuse(place, faults, () => readProvider({ data, place }, config));
      const name = uniqueName(options.label ?? read?.target.name ?? maskName(options.id), providers);
      const invalid = faults.at(-1)?.message ?? "";
      if (read) providers.set(name, { ...read, target: { ...read.target, name } });
      else providers.set(name, { ...options, invalid, target: refusedProvider(name, invalid, config) });
    }
  }
  return [...providers.values()];
}

/** Throws a `UsageError` for one that we cannot run. A setting that has no effect gets a warning. */
async function readProvider({ data, place }: Entry, shared: Config): Promise<Provider> {
  const options = optionsOf(data);
  const { transform, prompts } = fieldsOfProvider(data);
  const config = { ...shared, env: { ...shared.env, ...options.env } };
  const ignore = (key: string) => {
    const message = `The setting "${key}" of ${maskName(options.id)} is ignored.`;
    config.reading.report({ ...refusal(inside(place, "config", key), message), part: "key", shared: true });
  };
  const made = await toTarget(options, ignore, config);
  return {
    ...options,
    ...made,
    target: { ...made.target, name: maskName(made.target.name) },
    transform: readTransform(transform, config),
    prompts: Array.isArray(prompts) ? prompts.map(String) : undefined,
  };
}

const loadIfLinked = (data: unknown, config: Config) => (isDataLink(data) ? loadLinks(data, config) : data);

function optionsOf(data: unknown): ProviderOptions {
  const { id, label, config, env } = fieldsOfProvider(data);
  const own = isRecord(env) && { env };
  return { id: String(id), label: label === undefined ? undefined : String(label), config: fieldsOf(config), ...own };
}

/** A provider is written as its id, as `{ id, label, config }`, or as `{ [id]: { config } }`. */
function fieldsOfProvider(data: unknown): Record<string, unknown> {
  if (!isRecord(data)) return { id: data };
  const [id, fields] = "id" in data ? [data.id, data] : (Object.entries(data)[0] ?? ["", {}]);
  return { ...fieldsOf(fields), id };
}

async function toTarget(options: ProviderOptions, ignore: Ignore, config: Config) {
  const id = deferEnv(options.id, config.env);
  if (id === "echo") return { target: echoProvider(config) };
  if (id.startsWith("exec:")) return { target: commandProvider(options, config) };
  if (/^\$\{\w+\}$/.test(id) && Object.keys(options.config).length === 0) {
    throw new UsageError(`${notSupported("A provider that is one variable")} Write it out, or pass --model.`);
  }
  if (/^(https?(:|$)|\{\{|\$\{)/.test(id)) return { target: await httpProvider(options, ignore, config) };
  const link = id.replace(/^python:/, "");
  if (scriptIn(link)) return { target: scriptProvider(link, options, config) };
  if (id === "") throw new UsageError('A provider needs an "id".');
  return modelProvider(options, ignore, config);
}

/** The providers that tests name: judges, embedding models, and those that answer one test. Each is read once. */
export class NamedProviders {
  private readonly known = new Map<string, Provider>();

  constructor(
    /** The config's own `providers`. */
    private readonly listed: Provider[],
    private readonly config: Config,
  ) {}

  /** Throws a `UsageError` for one that we cannot run. */
  async read({ data, place }: Entry): Promise<Provider> {
    const loaded = await loadIfLinked(data, this.config);
    const key = JSON.stringify(optionsOf(loaded));
    if (!this.known.has(key)) {
      const { target, ...provider } = await readProvider({ data: loaded, place }, this.config);
      const taken = new Set([...this.known.values()].map((other) => other.target.name));
      const name = uniqueName(target.kind === "model" ? target.model : target.name, taken);
      this.known.set(key, { ...provider, target: { ...target, name } });
    }
    return this.known.get(key) as Provider;
  }

  /** Nothing, where the run's own is to be used. Throws as `read` does. */
  async grader({ data, place }: Entry, role: Grader["role"]): Promise<TargetSpec | undefined> {
    const loaded = await loadIfLinked(data, this.config);
    const { text, embedding } = fieldsOf(loaded);
    const written = (text ?? embedding) ? (role === "judge" ? text : embedding) : loaded;
    if (written === undefined || written === null) return undefined;
    const same = this.listed.find(({ id }) => id === written) ?? this.listed.find(({ label }) => label === written);
    const meant = same ? { id: same.id, config: same.config, env: same.env } : written;
    const { id } = optionsOf(meant);
    // One `provider` serves every assertion of a test, and a chat model cannot embed.
    if (written === loaded && /embed/.test(id) !== (role === "embedder")) return undefined;
    const { target } = await this.read({ data: meant, place });
    if (role === "embedder" && target.kind !== "model") throw unsupported(`Embedding by ${id}`);
    return target;
  }
}

/** Whether the filters of a test and a provider let them meet with this prompt. A target that is not listed has none. */
export function runsWith(test: Test, { names }: Prompt, provider: Provider | undefined): boolean {
  if (!isNamed(test.prompts, names)) return false;
  return !provider || (isNamed(test.providers, namesOf(provider)) && isNamed(provider.prompts, names));
}

/** What a filter names and the config lacks, which would leave tests out unnoticed. */
export function filterMistake(filters: Pick<Test, "prompts" | "providers">, prompts: Prompt[], providers: Provider[]) {
  const promptNames = () => prompts.flatMap(({ names }) => names);
  const prompt = filters.prompts?.find((name) => !isNamed([name], promptNames()));
  if (prompt !== undefined) return `No prompt has the label or id "${prompt}".`;
  const provider = filters.providers?.find((name) => !isNamed([name], providers.flatMap(namesOf)));
  return provider === undefined ? undefined : `No provider has the label or id "${provider}".`;
}

/** In full, by the part before a colon, or by a start that ends in `*`. */
function isNamed(filter: string[] | undefined, names: string[]): boolean {
  const matches = (wanted: string, name: string) =>
    name === wanted || name.startsWith(wanted.endsWith("*") ? wanted.slice(0, -1) : `${wanted}:`);
  return !filter || filter.some((wanted) => names.some((name) => matches(wanted, name)));
}

/** `openai:X` also names `openai:chat:X`. */
const namesOf = ({ id, label = id }: Provider) => [label, id, id.replace(/:(chat|messages):/, ":")];
