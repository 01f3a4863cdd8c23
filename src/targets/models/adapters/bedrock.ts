import { amountIn, fieldsOf, recordsIn } from "../../../core/loose-json.js";
import type { Body } from "./adapter.js";
import { mergeBodies, sdkAdapter } from "./ai-sdk.js";
import { claudeLimits, claudeOptions } from "./anthropic.js";

const CACHE = { cachePoint: { type: "default" } };

/** Bedrock's Converse API, which all its chat models have. */
export const bedrock = sdkAdapter({
  label: "Bedrock",
  async open(model, fetch) {
    const { createAmazonBedrock } = await import("@ai-sdk/amazon-bedrock");
    return createAmazonBedrock({ apiKey: "unused", region: "unused", baseURL: "unused", fetch })(model);
  },
  blank: {
    output: { message: { role: "assistant", content: [] } },
    stopReason: "",
    usage: { inputTokens: 0, outputTokens: 0, totalTokens: 0 },
  },
  cacheMark: { bedrock: CACHE },
  options: (settings, model) => (isClaude(model) ? claudeOptions(settings) : {}),
  complete(written, settings, model, stream) {
    const { temperature, stop: stopSequences, effort } = settings;
    const { top_p: topP, ...own } = settings.own;
    const { cap: maxTokens, thinking } = isClaude(model)
      ? claudeLimits(settings, model)
      : { cap: settings.cap, thinking: effort ? thinkingFor(effort, model) : {} };
    // Converse ignores a field that it does not know, so any other goes to the model, which refuses one.
    const fields = (ofConverse: boolean) =>
      Object.fromEntries(Object.entries(own).filter(([name]) => CONVERSE_FIELD.test(name) === ofConverse));
    const forModel = mergeBodies(thinking, fields(false));
    const added = {
      inferenceConfig: { maxTokens, temperature, topP, stopSequences },
      additionalModelRequestFields: Object.keys(forModel).length > 0 ? forModel : undefined,
    };
    const body = mergeBodies(written, added, fields(true));
    const toolConfig = fieldsOf(body.toolConfig);
    if (settings.cachesTools && body.toolConfig) {
      body.toolConfig = { ...toolConfig, tools: [...recordsIn(toolConfig.tools), CACHE] };
    }
    const path = `/model/${encodeURIComponent(model)}/${stream ? "converse-stream" : "converse"}`;
    return { path, body, mostOutput: amountIn(fieldsOf(body.inferenceConfig).maxTokens) ?? 0 };
  },
});

const isClaude = (model: string) => model.includes("anthropic.");

const CONVERSE_FIELD =
  /^(system|(inference|tool|guardrail|performance|output)Config|additionalModel\w+|promptVariables|requestMetadata|serviceTier)$/;

function thinkingFor(effort: string, model: string): Body {
  if (model.includes("amazon.nova")) {
    return {
      reasoningConfig: effort === "none" ? { type: "disabled" } : { type: "enabled", maxReasoningEffort: effort },
    };
  }
  return /openai\.(?!gpt-oss)/.test(model) ? { reasoning: { effort } } : { reasoning_effort: effort };
}
