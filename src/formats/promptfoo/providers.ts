import { UsageError } from "../../core/errors.js";
import { fieldsOf, isRecord } from "../../core/loose-json.js";
import { maskName } from "../../core/mask-secrets.js";
import type { TargetSpec } from "../../core/target-spec.js";
import { type Entry, itemsOf } from "../case-entries.js";
import { type Fault, isFileLink } from "../reading.js";
import { inside } from "../syntax/document.js";
import { uniqueName } from "../unique-name.js";
import {
  commandProvider,
  echoProvider,
  type ProviderOptions,
  refusedProvider,
  scriptProvider,
} from "./app-providers.js";
import { type Config, isDataFile, loadLinks, notSupported, orRefuse, refusal, scriptIn } from "./config.js";
import { httpProvider } from "./http-provider.js";
import { readTransform, type Transform } from "./inline-code.js";
import { type ModelProvider, modelProvider } from "./model-providers.js";
import { deferEnv } from "./templates.js";

export interface Provider extends ProviderOptions, Partial<Omit<ModelProvider, "target">> {
  target: TargetSpec;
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
    const linked = isFileLink(item) && isDataFile(item);
    const loaded = linked ? await orRefuse(place, faults, () => loadLinks(item, config)) : undefined;
    for (const data of [loaded ?? item].flat()) {
      const options = optionsOf(data);
      const read = await orRefuse(place, faults, () => readProvider({ data, place }, config));
      const name = uniqueName(options.label ?? read?.target.name ?? maskName(options.id), providers);
      const invalid = faults.at(-1)?.message ?? "";
      providers.set(
        name,
        read
          ? { ...read, target: { ...read.target, name } }
          : { ...options, invalid, target: refusedProvider(name, invalid, config) },
      );
    }
  }
  return [...providers.values()];
}

/** Throws a `UsageError` for one that we cannot run. A setting that has no effect gets a warning. */
export async function readProvider({ data, place }: Entry, shared: Config): Promise<Provider> {
  const options = optionsOf(data);
  const { transform, prompts } = fieldsOfProvider(data);
  const config = { ...shared, env: { ...shared.env, ...options.env } };
  const ignore = (key: string) => {
    const message = `The setting "${key}" of ${maskName(options.id)} is ignored.`;
    config.reading.report({ ...refusal(inside(inside(place, "config"), key), message), part: "key", shared: true });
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

export function optionsOf(data: unknown): ProviderOptions {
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

async function toTarget(options: ProviderOptions, ignore: (key: string) => void, config: Config) {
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
