import { amountIn, fieldsOf, recordsIn } from "../../../core/loose-json.js";
import type { Body } from "./adapter.js";
import { mergeBodies, type SdkFormat, type SdkOptions, sdkAdapter } from "./ai-sdk.js";
import { type NativeSettings, thinkingBudget } from "./native-settings.js";

const CACHE = { type: "ephemeral" };

/** Anthropic's Messages API. */
export const anthropic = sdkAdapter(messagesApi(false));

/** The same at Vertex, which has the model in the path and the version in the body. */
export const vertexClaude = sdkAdapter(messagesApi(true));

function messagesApi(atVertex: boolean): SdkFormat {
  return {
    label: "Anthropic",
    async open(model, fetch) {
      const { AnthropicMessagesLanguageModel } = await import("@ai-sdk/anthropic/internal");
      const config = { provider: "anthropic", baseURL: "", headers: {}, fetch };
      return new AnthropicMessagesLanguageModel(model, { ...config, supportsNativeStructuredOutput: !atVertex });
    },
    blank: { type: "message", content: [], usage: { input_tokens: 0, output_tokens: 0 } },
    cacheMark: { anthropic: { cacheControl: CACHE } },
    options: claudeOptions,
    complete(written, settings, model, stream) {
      const { temperature, stop: stop_sequences, own, cachesTools } = settings;
      const { cap: max_tokens, thinking } = claudeLimits(settings, model);
      const body = mergeBodies(written, { max_tokens, temperature, stop_sequences }, thinking, own);
      const tools = recordsIn(body.tools);
      if (cachesTools) body.tools = [...tools.slice(0, -1), { ...tools.at(-1), cache_control: CACHE }];
      if (stream) body.stream = true;
      const mostOutput = amountIn(body.max_tokens) ?? 0;
      if (!atVertex) return { path: "/messages", body, mostOutput };
      const { model: _, ...rest } = body;
      const path = `/models/${encodeURIComponent(model).replace("%40", "@")}:${stream ? "streamRawPredict" : "rawPredict"}`;
      return { path, body: { anthropic_version: "vertex-2023-10-16", ...rest }, mostOutput };
    },
  };
}

/** Chooses between Claude's own structured output and a forced tool call, where a package would choose wrongly. */
export async function claudeOptions(settings: NativeSettings): Promise<SdkOptions> {
  if (!settings.schema) return {};
  const { supportsNativeStructuredOutputSchema } = await import("@ai-sdk/anthropic/internal");
  // Its own closes every object, so one with free keys could only be empty. A model that thinks cannot be forced.
  const fits = supportsNativeStructuredOutputSchema(settings.schema);
  const structuredOutputMode = !fits ? "jsonTool" : thinks(settings) ? "outputFormat" : "auto";
  return { providerOptions: { anthropic: { structuredOutputMode } } };
}

/** Claude's token cap, and the fields that set its reasoning effort, wherever it is served. */
export function claudeLimits(settings: NativeSettings, model: string): { cap: number; thinking: Body } {
  const { effort, own } = settings;
  // Claude must have a cap. Its largest would count in full against some rate limits, and not fit beside a long prompt.
  const roomToThink = Math.max(32_000, (amountIn(fieldsOf(own.thinking).budget_tokens) ?? 0) + 4096);
  const cap = settings.cap ?? (SMALL_OUTPUT.test(model) ? 4096 : thinks(settings) ? roomToThink : 16_000);
  if (!effort) return { cap, thinking: {} };
  if (effort === "none") return { cap, thinking: { thinking: { type: "disabled" } } };
  if (!THINKS_BY_BUDGET.test(model)) {
    const output_config = { effort: effort === "minimal" ? "low" : effort };
    return { cap, thinking: { thinking: { type: "adaptive" }, output_config } };
  }
  // The cap includes thinking, so a quarter of it is kept for the answer.
  const budget_tokens = Math.max(thinkingBudget("minimal"), Math.min(thinkingBudget(effort), Math.floor(cap * 0.75)));
  return { cap, thinking: { thinking: { type: "enabled", budget_tokens } } };
}

const SMALL_OUTPUT = /claude-(3-(?!7)|v?2|instant)/;
/** Up to 4.5. What follows a bare 4 is a date, or nothing. */
const THINKS_BY_BUDGET = /claude-(3|[a-z]+-4(?!-[6-9](?!\d)))/;

const thinks = ({ effort = "none", own }: NativeSettings) =>
  effort !== "none" || (fieldsOf(own.thinking).type ?? "disabled") !== "disabled";
