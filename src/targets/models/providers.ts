import type { Environment } from "../environment.js";
import type { Dialect } from "./adapters/adapter.js";
import { BEDROCK_HOST, bedrockAddress, VERTEX_HOST, vertexAddress } from "./cloud-addresses.js";

/** Every provider that a model name can start with. Adding one is a line here. */
export const PROVIDERS: readonly Provider[] = [
  hosted("openai", "OpenAI", "https://api.openai.com/v1", {
    capField: "max_completion_tokens",
    batch: true,
    models: /^(ft:)?(gpt-(?!oss)[3-9]|chatgpt-|o[1-9](-|$)|text-embedding-(3|ada))/,
  }),
  hosted("azure", "Azure OpenAI", undefined, {
    keyVariable: "AZURE_OPENAI_API_KEY",
    urlVariables: ["AZURE_OPENAI_BASE_URL", "AZURE_OPENAI_ENDPOINT", "AZURE_API_BASE_URL", "AZURE_API_HOST"],
    otherKeyVariables: ["AZURE_API_KEY"],
    path: "/openai/v1",
    keyHeader: "api-key",
    capField: "max_completion_tokens",
    batch: true,
  }),
  hosted("pulze", "Pulze", "https://api.pulze.ai/v1"),
  hosted("anthropic", "Anthropic", "https://api.anthropic.com/v1", {
    api: "anthropic",
    path: "/v1",
    keyHeader: "x-api-key",
    headers: { "anthropic-version": "2023-06-01" },
    batch: true,
    noSchema: true,
    orGateway: true,
    models: /^claude-/,
  }),
  hosted("gemini", "Gemini", "https://generativelanguage.googleapis.com/v1beta", {
    api: "gemini",
    path: "/v1beta",
    keyHeader: "x-goog-api-key",
    otherKeyVariables: ["GOOGLE_API_KEY"],
    priceList: "google",
    models: /^gemini-/,
  }),
  hosted("vertex", "Vertex AI", undefined, {
    api: "vertex",
    keyHeader: "x-goog-api-key",
    otherKeyVariables: ["GOOGLE_VERTEX_API_KEY"],
    cloud: {
      address: vertexAddress,
      hosts: VERTEX_HOST,
      variables: ["VERTEX_ACCESS_TOKEN", "GOOGLE_APPLICATION_CREDENTIALS"],
    },
    orGateway: true,
    priceList: "google",
  }),
  hosted("bedrock", "Bedrock", undefined, {
    api: "bedrock",
    keyVariable: "AWS_BEARER_TOKEN_BEDROCK",
    urlVariables: ["BEDROCK_BASE_URL", "AWS_ENDPOINT_URL_BEDROCK_RUNTIME"],
    cloud: {
      address: bedrockAddress,
      hosts: BEDROCK_HOST,
      variables: ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"],
    },
    orGateway: true,
    priceList: "aws",
  }),
  hosted("openrouter", "OpenRouter", "https://openrouter.ai/api/v1"),
  hosted("groq", "Groq", "https://api.groq.com/openai/v1", { batch: true }),
  hosted("xai", "xAI", "https://api.x.ai/v1", { priceList: "x-ai", models: /^grok-/ }),
  hosted("mistral", "Mistral", "https://api.mistral.ai/v1", {
    urlVariables: ["MISTRAL_BASE_URL", "MISTRAL_API_BASE_URL"],
    models: /^mistral-\w+-latest$/,
  }),
  hosted("deepseek", "DeepSeek", "https://api.deepseek.com", { models: /^deepseek-(chat|reasoner)$/ }),
  hosted("together", "Together", "https://api.together.ai/v1"),
  local("ollama", "Ollama", 11434, { cutsPrompts: true }),
  local("llamacpp", "llama.cpp", 9931, { aliases: ["llama.cpp", "llama-cpp"] }),
  local("vllm", "vLLM", 8000),
  local("lmstudio", "LM Studio", 1234, { aliases: ["lm-studio"], cutsPrompts: true }),
];

export interface Provider {
  /** What a model name starts with, before the slash. */
  prefix: string;
  aliases?: string[];
  label: string;
  /** Absent where each customer has their own. */
  baseUrl?: string;
  keyVariable: string;
  /** Read when `keyVariable` is not set. */
  otherKeyVariables?: string[];
  /** Its own API. Absent for one that is OpenAI-compatible. */
  api?: Dialect["api"];
  /** Sent with every request to its own API. */
  headers?: Record<string, string>;
  /** For one whose address follows from a region, and that takes the credentials in `variables` in place of a key. */
  cloud?: { address(environment: Environment): string; hosts: RegExp; variables: string[] };
  /** While it is not set up, its names go whole to a custom default endpoint. */
  orGateway?: boolean;
  /** The first that is set replaces `baseUrl`. */
  urlVariables: string[];
  /** The user's own server: it needs no key and costs nothing. */
  local: boolean;
  /** Added to a URL that names only the host, as the provider's own tools write it. */
  path?: string;
  /** Takes the key here, in place of `Authorization: Bearer`. */
  keyHeader?: string;
  /** `max_tokens`, when absent. */
  capField?: "max_completion_tokens";
  /** Has a batch API. */
  batch?: boolean;
  /** Its OpenAI-compatible API ignores `response_format`. */
  noSchema?: boolean;
  /** May drop part of a long prompt without saying so. */
  cutsPrompts?: boolean;
  /** Its id in the price list. */
  priceList: string;
  /** Names of models that only this provider runs, so that whoever else serves one is passing on a bill. */
  models?: RegExp;
}

export function providerNamed(prefix: string): Provider | undefined {
  const name = prefix.toLowerCase();
  return PROVIDERS.find((provider) => provider.prefix === name || provider.aliases?.includes(name));
}

/** Every variable that can let a call in. */
export function secretVariables({ keyVariable, otherKeyVariables = [], cloud }: Provider): string[] {
  return [keyVariable, ...otherKeyVariables, ...(cloud?.variables ?? [])];
}

function hosted(prefix: string, label: string, baseUrl: string | undefined, quirks?: Partial<Provider>): Provider {
  const name = prefix.toUpperCase();
  const variables = { keyVariable: `${name}_API_KEY`, urlVariables: [`${name}_BASE_URL`] };
  return { prefix, label, baseUrl, ...variables, local: false, priceList: prefix, ...quirks };
}

function local(prefix: string, label: string, port: number, quirks?: Partial<Provider>): Provider {
  return hosted(prefix, label, `http://localhost:${port}/v1`, { local: true, path: "/v1", ...quirks });
}
