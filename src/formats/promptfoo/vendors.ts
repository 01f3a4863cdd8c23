import { UsageError } from "../../core/errors.js";
import { fieldsOf } from "../../core/loose-json.js";
import type { ModelParams } from "../../core/suite.js";

export type Settings = Record<string, unknown>;

const USUAL = { temperature: 0, max_tokens: 1024 };
/** For models that think, and would spend the usual cap before they answer. */
const UNCAPPED = { temperature: 0 };

/** What a promptfoo provider's id can start with. */
export const VENDORS = new Map<string, Vendor>([
  ["openai", { defaults: () => USUAL, fields: ["service_tier", "store", "metadata"], refused: () => ["top_k"] }],
  ["anthropic", { defaults: () => USUAL, translate: renaming({ stop_sequences: "stop" }) }],
  ["ollama", { defaults: () => ({}), translate: ollamaSettings }],
  ["openrouter", { defaults: () => USUAL, fields: ["provider", "models", "route", "transforms", "reasoning"] }],
  [
    "google",
    {
      prefix: "gemini",
      defaults: () => ({}),
      translate: renaming({ maxOutputTokens: "max_tokens", topP: "top_p", stopSequences: "stop" }),
    },
  ],
  [
    "groq",
    {
      defaults: (model) => (/gpt-oss|qwen/.test(model) ? UNCAPPED : USUAL),
      fields: ["reasoning_format", "include_reasoning", "service_tier"],
    },
  ],
  ["deepseek", { defaults: () => UNCAPPED }],
  [
    "mistral",
    {
      defaults: () => ({ max_tokens: USUAL.max_tokens }),
      fields: ["random_seed", "safe_prompt", "prompt_mode"],
      embedder: "mistral-embed",
    },
  ],
  [
    "xai",
    {
      defaults: (model) => (/^grok-(2|beta|vision|3(?!-mini))|non-reasoning/.test(model) ? USUAL : UNCAPPED),
      refused: (model) => (/^grok-(4|latest)/.test(model) ? ["stop", "presence_penalty", "frequency_penalty"] : []),
    },
  ],
  [
    "togetherai",
    { prefix: "together", defaults: () => USUAL, fields: ["repetition_penalty", "min_p", "safety_model"] },
  ],
]);

/** The settings that only the Responses API takes. */
export const RESPONSES_FIELDS = ["reasoning", "instructions", "include", "truncation", "max_tool_calls"];

/** The settings that promptfoo leaves out for a model, since it would answer them with an error. */
export function refusedBy(vendor: Vendor, model: string, responses: boolean, settings: Settings): string[] {
  const claude = model.includes("claude-");
  const thinks = (fieldsOf(settings.thinking).type ?? "disabled") !== "disabled";
  return [
    ...(vendor.refused?.(model) ?? []),
    ...(responses ? ["stop", "seed", "frequency_penalty", "presence_penalty", "logit_bias"] : []),
    ...(/(^|\/)(o\d|gpt-[5-9]|codex)/.test(model) ? ["temperature", "max_tokens"] : []),
    ...(claude && (thinks || settings.top_p !== undefined) ? ["temperature"] : []),
    ...(FIXED_SAMPLING.test(model) ? ["temperature", "top_p", "top_k"] : []),
  ];
}

/** Opus from 4.7, and every Claude from 5. */
const FIXED_SAMPLING = /claude-(opus-4[-.][7-9](?!\d)|mythos|[a-z]+-([5-9]|\d\d)(?!\d))/;

function renaming(names: Record<string, string>): Vendor["translate"] {
  const ours = new Map(Object.entries(names));
  return (settings) =>
    Object.fromEntries(Object.entries(settings).map(([key, value]) => [ours.get(key) ?? key, value]));
}

interface Vendor {
  /** Ours, where it differs. */
  prefix?: string;
  /** What promptfoo sends where the config sets nothing. */
  defaults(model: string): ModelParams;
  /** The settings of its own that go into the request's body. */
  fields?: string[];
  /** Its settings under the names of the OpenAI-compatible API. Throws a `UsageError` for one that has none. */
  translate?(settings: Settings, id: string): Settings;
  /** The body fields that a model answers with an error. */
  refused?(model: string): string[];
  /** The model that a bare `VENDOR:embedding` means. */
  embedder?: string;
}

/**
 * promptfoo calls Ollama's own API, and we its OpenAI-compatible one, which drops what it does not know without a word.
 * So each setting is given its name there, or refused.
 */
function ollamaSettings({ passthrough, ...own }: Settings, id: string): Settings {
  const { options, ...passed } = fieldsOf(passthrough);
  const { format, think, num_predict, ...settings } = { ...own, ...passed, ...fieldsOf(options) };
  const stray =
    Object.keys(own).find((key) => NATIVE_ONLY.test(key)) ??
    Object.keys({ ...passed, ...fieldsOf(options) }).find((key) => key in settings && !SHARED.includes(key));
  if (stray) {
    const advice = "Set it in the model's Modelfile.";
    throw new UsageError(`Ollama's OpenAI-compatible API does not take the setting "${stray}" of ${id}. ${advice}`);
  }
  if (format === "json") settings.response_format = { type: "json_object" };
  else if (format) settings.response_format = { type: "json_schema", json_schema: { name: "reply", schema: format } };
  if (think !== undefined && think !== true) settings.reasoning_effort = think || "none";
  // Below 0 it means no cap.
  if (Number(num_predict) >= 0) settings.max_tokens = num_predict;
  return settings;
}

const SHARED = ["temperature", "top_p", "seed", "stop", "frequency_penalty", "presence_penalty", "tools", "keep_alive"];
const NATIVE_ONLY =
  /^(top_k|min_p|typical_p|tfs_z|num_(ctx|keep)|repeat_\w+|mirostat\w*|penalize_newline|rope_\w+|system|template|raw)$/;
