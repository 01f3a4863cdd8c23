import { UsageError } from "../../core/errors.js";
import { fieldsOf } from "../../core/loose-json.js";
import { maskName } from "../../core/mask-secrets.js";
import type { ModelParams } from "../../core/suite.js";
import type { ModelSpec } from "../../core/target-spec.js";
import type { ProviderOptions } from "./app-providers.js";
import { type Config, loadLinks, notSupported } from "./config.js";
import { deferEnv, isTemplate, mapTexts } from "./templates.js";
import { RESPONSES_FIELDS, refusedBy, type Settings, VENDORS } from "./vendors.js";

export interface ModelProvider {
  target: ModelSpec;
  /** What this model takes of a prompt's or a test's settings. Throws a `UsageError` for one that we cannot send. */
  paramsIn(settings: Settings): Promise<ModelParams>;
}

/** A provider such as `openai:chat:gpt-4o-mini`, as one of our models. Throws a `UsageError` for what we cannot run. */
export async function modelProvider(
  { id, config: written }: ProviderOptions,
  ignore: (key: string) => void,
  config: Config,
): Promise<ModelProvider> {
  const [, vendor = "", api, rest] =
    /^(\w+):(?:(chat|messages|responses|completion|embeddings?):)?(.+)$/.exec(deferEnv(id, config.env)) ?? [];
  const known = VENDORS.get(vendor);
  const otherApi = vendor !== "ollama" && (api === "completion" || OTHER_APIS.test(rest ?? ""));
  if (!known || !rest || otherApi || isTemplate(rest))
    throw new UsageError(notSupported(`The provider "${maskName(id)}"`));
  const { prefix = vendor, embedder, translate } = known;
  const embeds = /^embeddings?$/.test(api ?? rest);
  const model = rest === "chat" ? String(written.model ?? "") : (!api && embeds && embedder) || rest;

  const settings = mapTexts(written, (text) => deferEnv(text, config.env)) as Settings;
  const own = (suffix: string) => config.env[`${prefix.toUpperCase()}_${suffix}`];
  const { apiBaseUrl, apiHost, apiKey, apiKeyEnvar, headers, omitDefaults, ...others } = settings;
  const fields = [...(known.fields ?? []), ...(api === "responses" ? RESPONSES_FIELDS : [])];
  const refused = refusedBy(known, model, api === "responses", settings);
  const paramsFrom = async (given: Settings, onIgnored?: typeof ignore) => {
    const taken: Settings = {};
    for (const [key, value] of Object.entries(translate?.(given, id) ?? given)) {
      if (BEYOND_US.includes(key)) throw new UsageError(notSupported(`The setting "${key}" of ${id}`));
      if ((isParameter(key) || fields.includes(key)) && !refused.includes(key)) taken[key] = value;
      else if (!HARMLESS.includes(key)) onIgnored?.(key);
    }
    return paramsIn(taken, config, fields);
  };

  const url = apiHost ? `https://${apiHost}/v1` : (apiBaseUrl ?? own("BASE_URL") ?? own("API_BASE_URL"));
  const baseUrl = url === undefined || url === `\${${prefix.toUpperCase()}_BASE_URL}` ? undefined : String(url);
  if (baseUrl && isTemplate(baseUrl)) throw new UsageError(notSupported("A template in apiBaseUrl"));
  const key = apiKey ?? (apiKeyEnvar ? deferEnv(`{{env.${apiKeyEnvar}}}`, config.env) : own("API_KEY"));
  const isUsualKey = key === undefined || key === `\${${prefix.toUpperCase()}_API_KEY}`;
  const allHeaders = {
    ...(!isUsualKey && { authorization: `Bearer ${deferEnv(String(key), {})}` }),
    ...fieldsOf(headers),
  };

  const thinks = vendor === "anthropic" && (fieldsOf(settings.thinking).type ?? "disabled") !== "disabled";
  const defaults = thinks || embeds || omitDefaults ? {} : known.defaults(model);
  const params = {
    ...Object.fromEntries(Object.entries(defaults).filter(([name]) => !refused.includes(name))),
    ...(await paramsFrom(others, ignore)),
  };
  if (Object.keys(allHeaders).length > 0) {
    params.headers = Object.fromEntries(Object.entries(allHeaders).map(([name, value]) => [name, String(value)]));
  }
  const target: ModelSpec = { kind: "model", name: id, model: `${prefix}/${model}`, baseUrl, params };
  return { target: api === "responses" ? { ...target, api } : target, paramsIn: paramsFrom };
}

/** The model parameters among a provider's, a prompt's or a test's settings. */
export async function paramsIn(settings: Settings, config: Config, ownFields: string[] = []): Promise<ModelParams> {
  const params: ModelParams = {};
  const cap = CAPS.map((key) => settings[key]).find((value) => value !== undefined);
  if (cap !== undefined) params.max_tokens = numberIn(cap, "The token cap");
  if (settings.temperature !== undefined) params.temperature = numberIn(settings.temperature, "The temperature");
  const fields = Object.entries(settings).filter(([key]) => BODY_FIELDS.includes(key) || ownFields.includes(key));
  const body = { ...Object.fromEntries(fields), ...fieldsOf(settings.passthrough) };
  if (Object.keys(body).length === 0) return params;
  const extra_body = fieldsOf(await loadLinks(body, config));
  if (/\$\{|\{\{/.test(JSON.stringify(Object.values(extra_body)))) {
    throw new UsageError(notSupported("A template in a model's parameters"));
  }
  return { ...params, extra_body };
}

function numberIn(value: unknown, name: string): number {
  if (!Number.isFinite(Number(value))) throw new UsageError(`${name} must be a number.`);
  return Number(value);
}

const isParameter = (key: string) => [...CAPS, ...BODY_FIELDS, "temperature", "passthrough"].includes(key);

const OTHER_APIS =
  /^(assistant|image|realtime|live|moderation|transcription|video|voice|agents|chatkit|codex-sdk|claude-(code|agent-sdk))(:|$)/;
const CAPS = ["max_completion_tokens", "max_output_tokens", "max_tokens", "num_predict"];
const BODY_FIELDS = [
  ...["top_p", "top_k", "seed", "stop", "frequency_penalty", "presence_penalty", "logit_bias", "user"],
  ...["response_format", "tools", "tool_choice", "parallel_tool_calls", "reasoning_effort", "verbosity", "thinking"],
];
/** These change no reply. */
const HARMLESS = ["model", "apiKeyRequired", "showThinking", "maxRetries", "stream", "keep_alive"];
/** promptfoo acts on these, so a run without them would measure something else. */
const BEYOND_US = [
  ...["functions", "function_call", "functionToolCallbacks", "mcp", "tool_resources", "modalities", "audio"],
  ...["background", "previous_response_id", "output_format", "effort", "extra_body", "beta", "search_parameters"],
  ...["generationConfig", "systemInstruction", "responseSchema", "safetySettings", "toolConfig", "compound_custom"],
  "search_settings",
];
