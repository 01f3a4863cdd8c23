import { UsageError } from "../../core/errors.js";
import { fieldsOf } from "../../core/loose-json.js";
import { maskName } from "../../core/mask-secrets.js";
import { type ModelParams, REASONING_EFFORTS } from "../../core/suite.js";
import type { ModelSpec } from "../../core/target-spec.js";
import { mapTexts, mapValues } from "../variables.js";
import type { Ignore, ProviderOptions } from "./app-providers.js";
import { type Config, loadLinks, notSupported, unsupported } from "./config.js";
import { deferEnv, isTemplate } from "./templates.js";
import { type Settings, UNCAPPED, USUAL, VENDORS, type Vendor } from "./vendors.js";

/** A provider such as `openai:chat:gpt-6-luna`, as one of our models. Throws a `UsageError` for what we cannot run. */
export async function modelProvider(options: ProviderOptions, ignore: Ignore, config: Config) {
  const { id, config: written } = options;
  const [, vendor = "", api, rest] =
    /^(\w+):(?:(chat|converse|messages|responses|completion|embeddings?):)?(.+)$/.exec(deferEnv(id, config.env)) ?? [];
  const known = Object.hasOwn(VENDORS, vendor) ? VENDORS[vendor] : undefined;
  const otherApi = vendor !== "ollama" && (api === "completion" || OTHER_APIS.test(rest ?? ""));
  const notAtCloud = known?.cloud && /^(embeddings?|responses)$/.test(api ?? "");
  if (id === "promptfoo:simulated-user") {
    throw new UsageError(`${notSupported(`The provider "${id}"`)} In a test file of ours, give the case a "user".`);
  }
  if (!known || !rest || otherApi || notAtCloud || isTemplate(rest))
    throw unsupported(`The provider "${maskName(id)}"`);
  const { prefix = vendor, embedder, translate } = known;
  const embeds = /^embeddings?$/.test(api ?? rest);
  const model = rest === "chat" ? String(written.model ?? "") : (!api && embeds && embedder) || rest;

  const settings = mapTexts(written, (text) => deferEnv(text, config.env)) as Settings;
  const { omitDefaults, ...given } = settings;
  const { baseUrl, place, apiVersion, headers, others } = modelAccess({ ...known, prefix }, given, config);
  const fields = [...(known.fields ?? []), ...(api === "responses" ? RESPONSES_FIELDS : [])];
  const refused = refusedBy(known, model, api === "responses", settings);
  const paramsFrom = async (given: Settings, onIgnored?: Ignore) => {
    const taken: Settings = {};
    for (const [key, value] of Object.entries(translate?.(given, id) ?? given)) {
      if (UNSUPPORTED.includes(key) && !fields.includes(key)) throw unsupported(`The setting "${key}" of ${id}`);
      if ((isParameter(key) || fields.includes(key)) && !refused.includes(key)) taken[key] = value;
      else if (!HARMLESS.includes(key)) onIgnored?.(key);
    }
    return paramsIn(taken, config, fields);
  };

  const isBare = (/anthropic|bedrock/.test(vendor) && thinks(settings)) || api === "converse" || embeds || omitDefaults;
  const defaults = isBare ? {} : known.uncapped?.test(model) ? UNCAPPED : (known.defaults ?? USUAL);
  const params = {
    ...Object.fromEntries(Object.entries(defaults).filter(([name]) => !refused.includes(name))),
    ...(await paramsFrom(others, ignore)),
  };
  if (Object.keys(headers).length > 0) params.headers = headers;
  const target: ModelSpec = { kind: "model", name: id, model: `${prefix}/${model}`, baseUrl, ...place, params };
  if (api === "responses") target.api = api;
  // A gateway before Azure may have only the older, versioned paths.
  else if (apiVersion && /^https?:\/\/[\w.-]+(:\d+)?\/?$/.test(baseUrl ?? "")) {
    target.baseUrl = new URL(`/openai/deployments/${model}?api-version=${apiVersion}`, baseUrl).href;
  }
  return { target, paramsIn: paramsFrom };
}

/** Where a provider's calls go and with what key, and the rest of its settings. */
function modelAccess(vendor: Vendor & { prefix: string }, settings: Settings, { env }: Config) {
  const { apiBaseUrl, apiHost, apiKey, apiKeyEnvar, headers, ...others } = settings;
  const { prefix, keyHeader, cloud, variables } = vendor;
  const usual = (ending: string) => new RegExp(`${variables?.source ?? `^${prefix.toUpperCase()}_`}(${ending})$`);
  const inConfig = (ending: string) => Object.entries(env).find(([name]) => usual(ending).test(name))?.[1];
  /** A variable that we read unasked is left to the usual rules. */
  const unlessUsual = (value: unknown, ending: string) => {
    const [, name = ""] = /^\$\{(\w+)\}$/.exec(String(value)) ?? [];
    return value === undefined || usual(ending).test(name) ? undefined : String(value);
  };
  const take = (key: string, ending: string) => {
    const value = unlessUsual(others[key] ?? inConfig(ending), ending);
    if (/\$\{|\{\{/.test(value ?? "")) throw unsupported(`A template in ${key}`);
    delete others[key];
    return value;
  };

  const host = unlessUsual(apiHost ?? (prefix === "azure" ? inConfig("HOST") : undefined), "HOST");
  const url = unlessUsual(apiBaseUrl ?? inConfig("BASE_URL") ?? inConfig("API_BASE_URL"), "BASE_URL|ENDPOINT");
  const baseUrl = host ? `https://${host.replace(/^https?:\/\//, "")}${keyHeader ? "" : "/v1"}` : url;
  if (baseUrl && isTemplate(baseUrl)) throw unsupported("A template in apiBaseUrl");
  if (baseUrl && prefix === "vertex" && !baseUrl.includes("/publishers/")) throw unsupported("Another host for Vertex");
  const place = cloud && { region: take("region", "REGION|LOCATION"), project: take("projectId", "PROJECT(_ID)?") };
  const apiVersion = prefix === "azure" ? take("apiVersion", "VERSION") : undefined;
  for (const [key, ending] of Object.entries(AWS_KEYS)) {
    if (prefix === "bedrock" && take(key, ending)) throw unsupported(`An AWS key written as ${key}`);
  }

  const key = apiKey ?? (apiKeyEnvar ? deferEnv(`{{env.${apiKeyEnvar}}}`, env) : inConfig("API_KEY"));
  const isUsualKey = key === undefined || (prefix !== "azure" && key === `\${${prefix.toUpperCase()}_API_KEY}`);
  const sent = deferEnv(String(key), {});
  const login = keyHeader ? { [keyHeader]: sent } : { authorization: `Bearer ${sent}` };
  const allHeaders: Settings = { ...(isUsualKey ? {} : login), ...fieldsOf(headers) };
  return { baseUrl, place, apiVersion, headers: mapValues(allHeaders, String), others };
}

const AWS_KEYS = { accessKeyId: "ACCESS_KEY_ID", secretAccessKey: "SECRET_ACCESS_KEY", sessionToken: "SESSION_TOKEN" };

/** The model parameters among a provider's, a prompt's or a test's settings. */
export async function paramsIn(settings: Settings, config: Config, ownFields: string[] = []): Promise<ModelParams> {
  const params: ModelParams = {};
  const cap = CAPS.map((key) => settings[key]).find((value) => value !== undefined);
  if (cap !== undefined) params.max_tokens = numberIn(cap, "The token cap");
  if (settings.temperature !== undefined) params.temperature = numberIn(settings.temperature, "The temperature");
  const fields = Object.entries(settings).filter(([key]) => BODY_FIELDS.includes(key) || ownFields.includes(key));
  const body = { ...Object.fromEntries(fields), ...fieldsOf(settings.passthrough) };
  // As a parameter of its own it yields to a flag. A level that only one provider has stays in the body.
  const effort = REASONING_EFFORTS.find((level) => level === body.reasoning_effort);
  if (effort) {
    params.reasoning_effort = effort;
    delete body.reasoning_effort;
  }
  if (Object.keys(body).length === 0) return params;
  const extra_body = fieldsOf(await loadLinks(body, config));
  if (/\$\{|\{\{/.test(JSON.stringify(Object.values(extra_body)))) {
    throw unsupported("A template in a model's parameters");
  }
  return { ...params, extra_body };
}

function numberIn(value: unknown, name: string): number {
  if (!Number.isFinite(Number(value))) throw new UsageError(`${name} must be a number.`);
  return Number(value);
}

const isParameter = (key: string) => [...CAPS, ...BODY_FIELDS, "temperature", "passthrough"].includes(key);

const OTHER_APIS =
  /^(assistant|image|realtime|live|moderation|transcription|video|voice|agents|foundry-agent|kb|knowledge-base|agentcore|mantle|nova-sonic|chatkit|codex-sdk|claude-(code|agent-sdk))(:|$)/;
const CAPS = ["max_completion_tokens", "max_output_tokens", "max_tokens", "num_predict"];
const BODY_FIELDS = [
  ...["top_p", "top_k", "seed", "stop", "frequency_penalty", "presence_penalty", "logit_bias", "user"],
  ...["response_format", "tools", "tool_choice", "parallel_tool_calls", "reasoning_effort", "verbosity", "thinking"],
];
/** These change no reply. */
const HARMLESS = [
  ...["model", "apiKeyRequired", "showThinking", "maxRetries", "stream", "keep_alive"],
  ...["streaming", "publisher", "anthropic_version", "anthropicVersion", "isReasoningModel", "o1"],
];
/** promptfoo acts on these, so a run without them would measure something else. */
const UNSUPPORTED = [
  ...["functions", "function_call", "functionToolCallbacks", "mcp", "tool_resources", "modalities", "audio"],
  ...["background", "previous_response_id", "output_format", "effort", "extra_body", "beta", "search_parameters"],
  ...["generationConfig", "systemInstruction", "responseSchema", "safetySettings", "toolConfig", "compound_custom"],
  ...["search_settings", "systemPrompt", "dataSources", "data_sources", "azureClientId", "context", "examples"],
  ...["profile", "endpoint", "credentials", "keyFilename", "guardrailIdentifier", "modelArmor", "reasoningConfig"],
];

/** The settings that only the Responses API takes. */
const RESPONSES_FIELDS = ["reasoning", "instructions", "include", "truncation", "max_tool_calls"];

/** The settings that promptfoo leaves out for a model, since it would answer them with an error. */
function refusedBy(vendor: Vendor, model: string, responses: boolean, settings: Settings): string[] {
  const claude = model.includes("claude-");
  return [
    ...(vendor.refused?.(model, settings) ?? []),
    ...(responses ? ["stop", "seed", "frequency_penalty", "presence_penalty", "logit_bias"] : []),
    ...(/(^|\/|openai\.)(o\d|gpt-[5-9]|codex)/.test(model) ? ["temperature", "max_tokens"] : []),
    ...(claude && (thinks(settings) || settings.top_p !== undefined) ? ["temperature"] : []),
    ...(FIXED_SAMPLING.test(model) ? ["temperature", "top_p", "top_k"] : []),
  ];
}

const thinks = ({ thinking }: Settings) => (fieldsOf(thinking).type ?? "disabled") !== "disabled";

/** Opus from 4.7, and every Claude from 5. */
const FIXED_SAMPLING = /claude-(opus-4[-.][7-9](?!\d)|mythos|[a-z]+-([5-9]|\d\d)(?!\d))/;
