import type { ModelParams } from "../../core/suite.js";

const USUAL = { temperature: 0, max_tokens: 1024 };
/** For models that think, and would spend the usual cap before they answer. */
const UNCAPPED = { temperature: 0 };

/** What a promptfoo provider's id can start with. */
export const VENDORS = new Map<string, Vendor>([
  ["openai", { defaults: () => USUAL }],
  ["anthropic", { defaults: () => USUAL }],
  ["ollama", { defaults: () => ({}) }],
  ["openrouter", { defaults: () => USUAL }],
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

interface Vendor {
  /** Ours, where it differs. */
  prefix?: string;
  /** What promptfoo sends where the config sets nothing. */
  defaults(model: string): ModelParams;
  /** The settings of its own that go into the request's body. */
  fields?: string[];
  /** The body fields that a model answers with an error. */
  refused?(model: string): string[];
  /** The model that a bare `VENDOR:embedding` means. */
  embedder?: string;
}
