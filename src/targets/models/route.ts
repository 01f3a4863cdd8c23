import querystring from "node:querystring";
import { UsageError } from "../../core/errors.js";
import type { ModelSpec } from "../../core/target-spec.js";
import type { Environment } from "../environment.js";
import { type Destination, isLoopback } from "../network/destination.js";
import { PROVIDERS, type Provider, providerNamed, secretVariables } from "./providers.js";

/** Where a model name leads. Makes no call. */
export async function routeModel(
  spec: Pick<ModelSpec, "model" | "baseUrl" | "region" | "project" | "params">,
  environment: Environment,
  explicitKey?: string,
): Promise<Route> {
  const [first = "", ...rest] = spec.model.split("/");
  const named = rest.length > 0 ? providerNamed(first) : undefined;
  const model = named ? rest.join("/") : spec.model;
  if (!model) throw new UsageError(`"${spec.model}" names no model.`, { action: "pick-model" });
  const ownKey = spec.params?.headers?.[named?.keyHeader ?? ""];
  const placed = spec.baseUrl || spec.region || spec.project || ownKey;
  if (named?.orGateway && !placed && !(await isSetUp(named, environment))) {
    const gateway = findEndpoint(undefined, environment);
    // A key given in code beside this name is the provider's, unless the gateway was given there too.
    if (explicitKey ? gateway.namedBy === "flag" : gateway.namedBy !== "provider") return routeAt(gateway, spec.model);
  }
  const endpoint = findEndpoint(named, environment, spec.baseUrl);
  return routeAt(named?.api === "vertex" && model.startsWith("claude") ? forClaude(endpoint, named) : endpoint, model);
}

/** At Vertex, Claude has its own API under its own publisher, and takes no API key. */
function forClaude(endpoint: Endpoint, vertex: Provider): Endpoint {
  const url = endpoint.url.replace(/\/publishers\/(google|anthropic(\/models)?)$/, "/publishers/anthropic");
  const provider: Provider = { ...vertex, api: "vertex-claude", keyHeader: undefined };
  return { ...endpoint, url, provider, keyVariables: ["VERTEX_ACCESS_TOKEN"] };
}

/** The OpenAI-compatible API that a provider has beside its own. Embeddings are always asked of it. */
export function asCompatible<E extends Endpoint>(endpoint: E): E {
  const { url, provider } = endpoint;
  if (!provider?.api) return endpoint;
  const compatible = { ...provider, api: undefined, keyHeader: undefined, headers: undefined, batch: false };
  const moved = provider.api === "gemini" && url.endsWith("/v1beta");
  return { ...endpoint, url: moved ? `${url}/openai` : url, provider: compatible };
}

export interface Route extends Endpoint {
  /** The name that the endpoint gets. */
  model: string;
  /** It runs on the user's own machine, and costs nothing. */
  local: boolean;
}

export interface Endpoint extends Destination {
  /** Has no trailing slash, query or password. */
  url: string;
  /** Sent with every call. It may hold a secret, so it is never shown. */
  query: string;
  /** `user:password`, from the URL. */
  login?: string;
  /** Whose quirks apply: the provider in the name, else the one whose address this is. */
  provider?: Provider;
  keyVariables: string[];
}

/** The endpoint of a provider or, with none, of bare names. */
export function findEndpoint(named: Provider | undefined, environment: Environment, fromFile?: string): Endpoint {
  const provider = named ?? OPENAI;
  const general = provider === OPENAI;
  const setting = (name: string) => {
    const variable = environment.variable(name);
    return variable?.value ? [{ name, text: variable.value, namedBy: variable.source }] : [];
  };
  const own = () => {
    const text = provider.baseUrl ?? provider.cloud?.address(environment);
    return text ? { name: provider.label, text, namedBy: "provider" as const } : undefined;
  };
  const [chosen = own()] = [
    ...(general && environment.baseUrl
      ? [{ name: "The base URL", text: environment.baseUrl, namedBy: "flag" as const }]
      : []),
    ...(fromFile ? [{ name: "The model's base_url", text: fromFile, namedBy: "file" as const }] : []),
    ...(named ? [] : setting("LLM_BASE_URL")),
    ...provider.urlVariables.flatMap(setting),
  ];
  if (!chosen)
    throw new UsageError(
      `Set ${provider.urlVariables.slice(0, 2).join(" or ")} to your ${provider.label} resource's URL.`,
    );

  const url = parseBaseUrl(chosen.name, chosen.name.endsWith("_HOST") ? withScheme(chosen.text) : chosen.text);
  const owner = general ? ownerOf(url) : provider;
  const typedPath = url.pathname.replace(/\/+$/, "").replace(/\/chat\/completions$/, "");
  const keyVariables = named
    ? [provider.keyVariable, ...(provider.otherKeyVariables ?? [])]
    : ["OPENAI_API_KEY", "LLM_API_KEY"];
  if (chosen.name === "LLM_BASE_URL") keyVariables.reverse();
  const ownHost = provider.baseUrl
    ? url.origin === new URL(provider.baseUrl).origin
    : provider.cloud?.hosts.test(url.origin);
  const endpoint: Endpoint = {
    url: url.origin + (typedPath || (owner?.path ?? "")),
    query: url.search,
    // A password may hold a bare %, at which `decodeURIComponent` throws.
    login: url.username || url.password ? querystring.unescape(`${url.username}:${url.password}`) : undefined,
    namedBy: ownHost ? "provider" : chosen.namedBy,
    provider: owner,
    keyVariables,
  };
  // A bare name means OpenAI's API wherever it is sent, and so does Google's address for that API.
  return general || (provider.api === "gemini" && typedPath.endsWith("/openai")) ? asCompatible(endpoint) : endpoint;
}

/** The provider that alone runs a model of this name, and the name without a gateway's prefixes. */
export function makerOf(model: string): { maker: Provider; model: string } | undefined {
  const bare = model.slice(model.lastIndexOf("/") + 1);
  const maker = PROVIDERS.find(({ models }) => models?.test(bare));
  return maker && { maker, model: bare };
}

const OPENAI = providerNamed("openai") as Provider;

export function routeAt(endpoint: Endpoint, model: string): Route {
  const { provider } = endpoint;
  const url = new URL(endpoint.url);
  // Ollama passes its "cloud" models on to its own paid service.
  const ownServer = provider?.local && !/[:-]cloud$/.test(model) && url.hostname !== "ollama.com";
  const local = provider ? ownServer === true : isLoopback(url) && !makerOf(model);
  return { ...endpoint, model, local };
}

async function isSetUp(provider: Provider, environment: Environment) {
  const { urlVariables, baseUrl = "", cloud } = provider;
  if ([...secretVariables(provider), ...(cloud ? urlVariables : [])].some((name) => environment.variable(name)))
    return true;
  const url = urlVariables.map((name) => environment.variable(name)?.value).find(Boolean) ?? baseUrl;
  return URL.canParse(url) && Boolean(await environment.storedKey(new URL(url).origin));
}

export function ownerOf(url: URL): Provider | undefined {
  if (/\.(openai|cognitiveservices|services\.ai)\.azure\.com$/.test(url.hostname)) return providerNamed("azure");
  return PROVIDERS.find(({ baseUrl, local, cutsPrompts }) => {
    const own = baseUrl === undefined ? undefined : new URL(baseUrl);
    // A port such as 8000 says little about what listens there; Ollama's and LM Studio's are theirs alone.
    return local ? cutsPrompts && isLoopback(url) && own?.port === url.port : own?.host === url.host;
  });
}

const withScheme = (host: string) => (host.includes("://") ? host : `https://${host}`);

function parseBaseUrl(name: string, text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol === "http:" || url?.protocol === "https:") return url;
  throw new UsageError(
    `${name} must be a URL that starts with http:// or https://, such as http://localhost:11434/v1.`,
  );
}
