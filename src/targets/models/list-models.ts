import { CaseError, messageOf, type Remedy, UsageError } from "../../core/errors.js";
import { fieldsOf, jsonIn, recordsIn, stringIn } from "../../core/loose-json.js";
import type { Environment } from "../environment.js";
import { isLoopback } from "../network/destination.js";
import type { HttpResponse } from "../network/http-fetch.js";
import { sendJson } from "./adapters/adapter.js";
import { findCredentials } from "./credentials.js";
import { PROVIDERS, type Provider } from "./providers.js";
import { type Endpoint, findEndpoint, routeAt } from "./route.js";

/** The models on offer at each endpoint that is set up, or why it lists none. They come apart, so that none waits for a slow one. */
export function listModels(environment: Environment): Promise<ModelListing>[] {
  return [undefined, ...PROVIDERS.filter(({ cloud }) => !cloud)].map((provider) => listingOf(provider, environment));
}

export interface ModelListing {
  /** A provider's prefix or, for the default endpoint, its host. */
  source: string;
  models: ListedModel[];
  failure?: { summary: string; message: string; remedy: ListingRemedy };
}

export interface ListedModel {
  /** As a run takes it. */
  name: string;
  local: boolean;
  /** As 2027-01-14, where the provider has announced one. */
  shutdown?: string;
}

export type ListingRemedy =
  | { action: "key"; origin?: string }
  | { action: "open-env"; variable: string }
  | { action: "endpoint" | "again" }
  | Extract<Remedy, { action: "allow-host" }>;

const TIMEOUT_MS = 10_000;
/** These give a few dozen models unless asked for more. */
const PAGE_SIZE: Record<string, string> = { anthropic: "?limit=1000", gemini: "?pageSize=1000" };

async function listingOf(provider: Provider | undefined, environment: Environment): Promise<ModelListing> {
  const listing: ModelListing = { source: provider?.prefix ?? "endpoint", models: [] };
  const firstSet = (names: string[] = []) => names.find((name) => environment.variable(name));
  const inDotEnv = (variable?: string): ListingRemedy | undefined =>
    variable && environment.variable(variable)?.source === ".env" ? { action: "open-env", variable } : undefined;
  const urlVariable = firstSet(provider?.urlVariables ?? ["LLM_BASE_URL", "OPENAI_BASE_URL"]);
  const isSetHere = urlVariable && environment.variable(urlVariable)?.source.endsWith("settings");
  let remedy: ListingRemedy = inDotEnv(urlVariable) ?? { action: isSetHere ? "endpoint" : "again" };
  let keyRemedy = remedy;
  let keyAdvice = "";
  try {
    const endpoint = findEndpoint(provider, environment);
    const url = new URL(endpoint.url);
    // Where bare names and openai/… lead to one endpoint, it is listed once.
    if (!provider && endpoint.namedBy === "provider") return listing;
    const custom = provider?.prefix === "openai" && endpoint.namedBy !== "provider";
    if (custom && endpoint.url === findEndpoint(undefined, environment).url) return listing;
    listing.source = provider?.prefix ?? url.host;

    const local = provider?.local || isLoopback(url);
    const { headers, missing, advice, variable } = await findCredentials({ ...endpoint, local }, environment);
    if (missing) return listing;
    keyAdvice = advice;
    // A key in a variable wins over a stored one, so storing another would change nothing.
    keyRemedy = variable ? (inDotEnv(variable) ?? { action: "again" }) : { action: "key", origin: url.origin };
    return { ...listing, models: await listAt(endpoint, provider, headers, environment) };
  } catch (thrown) {
    // Local servers are looked for unasked, and most people run none. Azure has no address until it is given one.
    if (provider && (provider.local || !provider.baseUrl) && !urlVariable) return listing;
    const isOfKey = thrown instanceof CaseError && thrown.kind === "auth";
    if (isOfKey) remedy = keyRemedy;
    if (thrown instanceof UsageError && thrown.remedy?.action === "allow-host") remedy = thrown.remedy;
    const message = isOfKey ? `${thrown.message} ${keyAdvice}` : messageOf(thrown);
    return { ...listing, failure: { summary: `No models from ${listing.source}`, message, remedy } };
  }
}

/** Gemini and xAI answer a wrong key with 400. */
export const isKeyRefused = ({ status, text }: HttpResponse) =>
  status === 401 || status === 403 || (status === 400 && /api.key/i.test(text));

/** What the server said is not quoted, since it may repeat the key. */
function refusal(response: HttpResponse): CaseError {
  const { status } = response;
  if (isKeyRefused(response)) return new CaseError("auth", `It answered ${status}.`);
  if (status === 429 || status >= 500) return new CaseError("server", `It answered ${status}.`);
  const said = status === 200 ? "Its answer is no list of models" : `It answered ${status}`;
  return new CaseError("setup", `${said}. Type a model's name, or check the address.`);
}

export async function listAt(
  endpoint: Endpoint,
  provider: Provider | undefined,
  headers: Record<string, string>,
  environment: Environment,
): Promise<ListedModel[]> {
  const path = `/models${PAGE_SIZE[endpoint.provider?.api ?? ""] ?? ""}`;
  const response = await askBriefly(endpoint, path, headers);
  const body = response.status === 200 ? jsonIn(response.text) : undefined;
  // Ollama with no models gives `data: null`.
  const records = fieldsOf(body).data === null ? [] : (fieldsOf(body).data ?? fieldsOf(body).models ?? body);
  if (!Array.isArray(records)) throw refusal(response);
  const listed = recordsIn(records)
    .filter(({ supportedGenerationMethods: methods }) => !Array.isArray(methods) || methods.includes("generateContent"))
    .map(({ id, name, shutdown_date: date }) => ({
      id: stringIn(id ?? name),
      shutdown: /^\d{4}-\d\d-\d\d/.exec(stringIn(date))?.[0],
    }));
  for (const { id, shutdown } of listed) if (shutdown) environment.shutdowns?.set(`${endpoint.url} ${id}`, shutdown);
  return listed
    .filter(({ id }) => id)
    .sort((a, b) => (a.id < b.id ? -1 : 1))
    .map(({ id, shutdown }) => ({
      name: provider ? `${provider.prefix}/${provider.prefix === "gemini" ? id.replace(/^models\//, "") : id}` : id,
      local: routeAt(endpoint, id).local,
      shutdown,
    }));
}

/** Its time limit is not the user's setting, which the usual error would name. */
export async function askBriefly(endpoint: Endpoint, path: string, headers: Record<string, string>, body?: string) {
  try {
    return await sendJson(endpoint, path, body, { headers, timeoutMs: TIMEOUT_MS });
  } catch (thrown) {
    if (!(thrown instanceof CaseError && thrown.kind === "timeout")) throw thrown;
    throw new CaseError("timeout", `${new URL(endpoint.url).host} gave no answer in ${TIMEOUT_MS / 1000} seconds.`);
  }
}
