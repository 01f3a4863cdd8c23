import { UsageError } from "../../core/errors.js";
import { fieldsOf, isRecord } from "../../core/loose-json.js";
import type { TargetSpec } from "../../core/target-spec.js";
import { type Entry, itemsOf } from "../case-entries.js";
import { type Fault, isFileLink } from "../reading.js";
import { uniqueName } from "../unique-name.js";
import {
  commandProvider,
  echoProvider,
  type ProviderOptions,
  refusedProvider,
  scriptProvider,
} from "./app-providers.js";
import { type Config, isDataFile, loadLinks, orRefuse, scriptIn, unsupportedKeys } from "./config.js";
import { httpProvider } from "./http-provider.js";
import { modelProvider } from "./model-providers.js";

export interface Provider extends ProviderOptions {
  target: TargetSpec;
}

/** The `providers` of a config. One that we cannot run is still listed, and each of its cases is an error. */
export async function readProviders(list: Entry, faults: Fault[], config: Config): Promise<Provider[]> {
  const providers = new Map<string, Provider>();
  for (const { data: item, place } of itemsOf(list)) {
    const linked = isFileLink(item) && isDataFile(item);
    const loaded = linked ? await orRefuse(place, faults, () => loadLinks(item, config)) : undefined;
    for (const data of [loaded ?? item].flat()) {
      const options = optionsOf(data);
      const refusals = unsupportedKeys({ data, place }, ["transform", "prompts", "env"]);
      const target = refusals.length > 0 ? undefined : await orRefuse(place, refusals, () => toTarget(options, config));
      faults.push(...refusals);
      const name = uniqueName(options.label ?? target?.name ?? options.id, providers);
      const stand = target ? { ...target, name } : refusedProvider(name, refusals[0]?.message ?? "", config);
      providers.set(name, { ...options, target: stand });
    }
  }
  return [...providers.values()];
}

/** A provider is written as its id, as `{ id, label, config }`, or as `{ [id]: { config } }`. */
export function optionsOf(data: unknown): ProviderOptions {
  if (!isRecord(data)) return { id: String(data), config: {} };
  const [id, fields] = "id" in data ? [data.id, data] : (Object.entries(data)[0] ?? ["", {}]);
  const { label, config } = fieldsOf(fields);
  return { id: String(id), label: label === undefined ? undefined : String(label), config: fieldsOf(config) };
}

async function toTarget(options: ProviderOptions, config: Config): Promise<TargetSpec> {
  const { id } = options;
  if (id === "echo") return echoProvider(config);
  if (id.startsWith("exec:")) return commandProvider(options, config);
  if (/^(https?(:|$)|\{\{)/.test(id)) return httpProvider(options, config);
  const link = id.replace(/^python:/, "");
  if (scriptIn(link)) return scriptProvider(link, options, config);
  if (id === "") throw new UsageError('A provider needs an "id".');
  return modelProvider(id, options.config, config);
}
