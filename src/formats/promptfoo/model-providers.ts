import { UsageError } from "../../core/errors.js";
import { fieldsOf } from "../../core/loose-json.js";
import type { ModelParams } from "../../core/suite.js";
import type { ModelSpec } from "../../core/target-spec.js";
import { type Config, loadLinks, notSupported } from "./config.js";
import { deferEnv, isTemplate, mapTexts } from "./templates.js";
import { VENDORS } from "./vendors.js";

/** A provider such as `openai:chat:gpt-4o-mini`, as one of our models. Throws a `UsageError` for what we cannot run. */
export async function modelProvider(id: string, written: Record<string, unknown>, config: Config): Promise<ModelSpec> {
  const [, vendor = "", api, rest] =
    /^(\w+):(?:(chat|messages|responses|completion|embeddings?):)?(.+)$/.exec(id) ?? [];
  const known = VENDORS.get(vendor);
  const otherApi = vendor !== "ollama" && (api === "completion" || OTHER_APIS.test(rest ?? ""));
  if (!known || !rest || otherApi || isTemplate(id)) throw new UsageError(notSupported(`The provider "${id}"`));
  const { prefix = vendor, fields = [], embedder } = known;
  const embeds = /^embeddings?$/.test(api ?? rest);
  const model = rest === "chat" ? String(written.model ?? "") : (!api && embeds && embedder) || rest;

  const settings = mapTexts(written, (text) => deferEnv(text, config.env)) as Record<string, unknown>;
  const own = (suffix: string) => config.env[`${prefix.toUpperCase()}_${suffix}`];
  const { apiBaseUrl, apiHost, apiKey, apiKeyEnvar, headers, ...others } = settings;
  const stray = Object.keys(others).find(
    (key) => !isParameter(key) && !fields.includes(key) && !HARMLESS.includes(key),
  );
  if (stray) throw new UsageError(notSupported(`The setting "${stray}" of ${id}`));

  const url = apiHost ? `https://${apiHost}/v1` : (apiBaseUrl ?? own("BASE_URL") ?? own("API_BASE_URL"));
  const baseUrl = url === undefined || url === `\${${prefix.toUpperCase()}_BASE_URL}` ? undefined : String(url);
  if (baseUrl && /\$\{|\{\{/.test(baseUrl)) {
    const advice = `Write the URL out, or leave it out and set ${prefix.toUpperCase()}_BASE_URL.`;
    throw new UsageError(`${notSupported("A variable in apiBaseUrl")} ${advice}`);
  }
  const key = apiKey ?? (apiKeyEnvar ? deferEnv(`{{env.${apiKeyEnvar}}}`, config.env) : own("API_KEY"));
  const isUsualKey = key === undefined || key === `\${${prefix.toUpperCase()}_API_KEY}`;
  const allHeaders = {
    ...(!isUsualKey && { authorization: `Bearer ${deferEnv(String(key), {})}` }),
    ...fieldsOf(headers),
  };

  const thinks = vendor === "anthropic" && (fieldsOf(settings.thinking).type ?? "disabled") !== "disabled";
  const reasons = thinks || /(^|\/)(o\d|gpt-[5-9]|codex)/.test(model);
  const params: ModelParams = {
    ...(!reasons && !embeds && known.defaults(model)),
    ...(await paramsIn(others, config, fields)),
  };
  // promptfoo leaves out what a model would refuse.
  if (reasons) delete params.temperature;
  for (const field of known.refused?.(model) ?? []) delete params.extra_body?.[field];
  if (Object.keys(allHeaders).length > 0) {
    params.headers = Object.fromEntries(Object.entries(allHeaders).map(([name, value]) => [name, String(value)]));
  }
  return { kind: "model", name: id, model: `${prefix}/${model}`, baseUrl, params };
}

/** The model parameters among a provider's, a prompt's or a test's settings. */
export async function paramsIn(
  settings: Record<string, unknown>,
  config: Config,
  ownFields: string[] = [],
): Promise<ModelParams> {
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
  /^(assistant|image|realtime|moderation|transcription|video|voice|agents|chatkit|codex-sdk|claude-(code|agent-sdk))(:|$)/;
const CAPS = ["max_completion_tokens", "max_output_tokens", "max_tokens", "num_predict"];
const BODY_FIELDS = [
  ...["top_p", "top_k", "seed", "stop", "frequency_penalty", "presence_penalty", "logit_bias", "user"],
  ...["response_format", "tools", "tool_choice", "parallel_tool_calls", "reasoning_effort", "verbosity", "thinking"],
];
/** These change no reply. */
const HARMLESS = ["model", "apiKeyRequired", "showThinking", "maxRetries", "stream", "keep_alive"];
