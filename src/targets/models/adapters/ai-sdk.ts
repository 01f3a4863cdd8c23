import type { LanguageModelV3, LanguageModelV3CallOptions, SharedV3Warning } from "@ai-sdk/provider";
import { CaseError, messageOf } from "../../../core/errors.js";
import { isRecord } from "../../../core/loose-json.js";
import { clip } from "../../../core/wording.js";
import { type Asked, readBody } from "../api-errors.js";
import { type ApiAdapter, type ApiCall, type Body, sendJson } from "./adapter.js";
import { gatherStream, JSON_TOOL, toAnswer, toPrompt } from "./ai-sdk-messages.js";
import { type NativeSettings, nativeSettings } from "./native-settings.js";

/**
 * An adapter on one of the AI SDK's provider packages. The package is run twice, with no network and no key: to write
 * the body, which the call path sends, and to read what came back.
 */
export function sdkAdapter(format: SdkFormat): ApiAdapter {
  const blank = JSON.stringify(format.blank);
  /** Gemini's package asks for more when a reply says that it goes on. That is answered blank, and the reply fails. */
  const reading = (model: string, first: string | ReadableStream, later: string) => {
    const bodies = [first];
    return format.open(model, async () => new Response(bodies.pop() ?? later));
  };
  return {
    async write(model, request, params, dialect, stream = false) {
      const settings = nativeSettings(request, params, dialect);
      const { tools, toolChoice, schema } = settings;
      let written: Body = {};
      const sdk = await format.open(model, async (_, init) => {
        written = JSON.parse(String(init?.body));
        return new Response(blank);
      });
      const options = {
        prompt: toPrompt(request, format.cacheMark),
        tools,
        toolChoice,
        responseFormat: schema && { type: "json" as const, schema },
        ...(await format.options(settings, model)),
      };
      const { warnings } = await Promise.resolve(sdk.doGenerate(options)).catch((thrown) => {
        throw new CaseError("bad_request", `This request cannot be sent to ${model}: ${messageOf(thrown)}`);
      });
      refuseDropped(warnings, settings, model);
      const structured = schema !== undefined && !tools?.some(({ name }) => name === JSON_TOOL);
      return { ...format.complete(written, settings, model, stream), structured };
    },

    connect(endpoint, sign) {
      return ({ path, body }, transport) => sendJson(endpoint, path, JSON.stringify(body), transport, sign);
    },

    async read(response, asked) {
      readBody(response, asked);
      const sdk = await reading(asked.model, response.text, blank);
      const result = await Promise.resolve(sdk.doGenerate({ prompt: [] })).catch((thrown) => {
        throw unreadable(thrown, format, asked);
      });
      return toAnswer(result, asked);
    },

    async readStream(body, asked, onDelta) {
      const sdk = await reading(asked.model, body, `data: ${blank}\n\n`);
      return toAnswer(await gatherStream(() => sdk.doStream({ prompt: [] }), asked, onDelta), asked);
    },
  };
}

export interface SdkFormat {
  label: string;
  /** Imports the package. The model must get every setting from here, so that it looks for none in the environment. */
  open(model: string, fetch: typeof globalThis.fetch): Promise<LanguageModelV3>;
  /** The least reply that the package accepts, since it gives its warnings only with one. */
  blank: Body;
  /** Ends a prefix that the provider is to cache. */
  cacheMark?: LanguageModelV3CallOptions["providerOptions"];
  options(settings: NativeSettings, model: string): SdkOptions | Promise<SdkOptions>;
  /** Adds the user's parameters, which a package would drop, clamp or raise. Only the server may refuse them. */
  complete(written: Body, settings: NativeSettings, model: string, stream: boolean): ApiCall;
}

export type SdkOptions = Partial<LanguageModelV3CallOptions>;

/** Objects are joined field by field, so that one field of `generationConfig` leaves the token cap beside it. */
export function mergeBodies(...bodies: Body[]): Body {
  const merged = new Map<string, unknown>();
  for (const [name, value] of bodies.flatMap(Object.entries)) {
    const under = merged.get(name);
    if (value != null) merged.set(name, isRecord(under) && isRecord(value) ? mergeBodies(under, value) : value);
  }
  return Object.fromEntries(merged);
}

/** A reply to less than was asked would be scored as a reply to all of it. */
function refuseDropped(warnings: SharedV3Warning[], { toolChoice }: NativeSettings, model: string): void {
  for (const warning of warnings) {
    if (warning.type !== "unsupported") continue;
    const { feature, details = "" } = warning;
    // How a schema is asked for is the package's own choice.
    if (feature.endsWith("structuredOutputMode") || (feature === "toolChoice" && !toolChoice)) continue;
    throw new CaseError("bad_request", `Nothing was sent, since ${model} would not get ${feature}. ${details}`.trim());
  }
}

/** It may have been billed, and another would be no more readable, so it counts as a reply and is not retried. */
function unreadable(thrown: unknown, { label }: SdkFormat, { host }: Asked): CaseError {
  const advice = "For an OpenAI-compatible server, set LLM_BASE_URL and leave the provider out of the model's name.";
  const message = `The reply from ${host} cannot be read as ${label}'s API: ${clip(messageOf(thrown), 200)}. ${advice}`;
  const messages = [{ role: "assistant" as const, content: "" }];
  return new CaseError("server", message, { messages, tokens: null, cost_usd: null, latency_ms: null });
}
