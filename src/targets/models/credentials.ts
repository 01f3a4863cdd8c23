import { UsageError } from "../../core/errors.js";
import { maskText } from "../../core/mask-secrets.js";
import type { Environment } from "../environment.js";
import { checkHeader, consentNeeded, fillHeaders, maySend, VARIABLE } from "../network/destination.js";
import { cloudCredentials } from "./cloud-credentials.js";
import { PROVIDERS, secretVariables } from "./providers.js";
import type { Endpoint, Route } from "./route.js";

/** The key for an endpoint, as headers. Throws a `UsageError` when one is needed and none may go there. */
export async function findCredentials(
  endpoint: Endpoint & Pick<Route, "local">,
  environment: Environment,
  explicitKey?: string,
): Promise<Credentials> {
  const { provider, keyVariables, login } = endpoint;
  const { origin, host } = new URL(endpoint.url);
  maskText(endpoint.query, environment.noteSecret);
  const using = (key: string, source: string): Credentials => {
    environment.noteSecret(key.trim());
    const name = provider?.keyHeader ?? "authorization";
    const value = checkHeader(name, provider?.keyHeader ? key : `Bearer ${key.trim()}`);
    return { headers: { ...accountHeaders(endpoint, environment), [name]: value }, advice: `Check ${source}.` };
  };
  if (explicitKey && !maySend({ value: explicitKey, source: "flag" }, endpoint, environment)) {
    throw consentNeeded("apiKey", endpoint);
  }
  if (explicitKey) return using(explicitKey, "the apiKey that was passed");
  if (login) {
    const encoded = Buffer.from(login).toString("base64");
    for (const secret of [login.slice(login.indexOf(":") + 1), encoded]) if (secret) environment.noteSecret(secret);
    return { headers: { authorization: `Basic ${encoded}` }, advice: "Check the user and password in the base URL." };
  }

  let withheld: string | undefined;
  for (const name of keyVariables) {
    const variable = environment.variable(name);
    if (!variable?.value) continue;
    // OpenAI's key only stands in at another's endpoint, so one that was stored for that endpoint comes first.
    const standsIn = name === "OPENAI_API_KEY" && keyVariables[0] !== name && endpoint.namedBy !== "provider";
    if (standsIn && (await environment.storedKey(origin))) continue;
    if (maySend(variable, endpoint, environment))
      return { ...using(variable.value, `${name} (from ${variable.source})`), variable: name };
    withheld ??= name;
  }
  const cloud = withheld ? undefined : await cloudCredentials(endpoint, environment);
  if (cloud) return cloud;
  const stored = await environment.storedKey(origin);
  if (stored) return using(stored, `the key that the editor keeps for ${host}`);

  // A local server seldom wants a key, so it is tried without one, and nobody is asked to give theirs away.
  if (withheld && !endpoint.local) throw consentNeeded(withheld, endpoint);
  if (withheld) {
    const fix = `Put the server's key and URL in .env, or pass --allow-host ${host}.`;
    return { headers: {}, advice: `Your ${withheld} was not sent, since a workspace file names this host. ${fix}` };
  }
  const [variable = ""] = keyVariables;
  const others = provider?.cloud?.variables.filter((name) => name !== variable).slice(0, 2) ?? [];
  const instead = others.join(provider?.prefix === "bedrock" ? " and " : " or ");
  const advice = `Set ${variable}${instead && `, or ${instead},`} in the environment or in .env.`;
  const atProvider = provider && !provider.local && (endpoint.namedBy === "provider" || origin.startsWith("https:"));
  const missing =
    atProvider && new UsageError(`${provider.label} needs a key. ${advice}`, { action: "set-key", variable, origin });
  return { headers: {}, advice: `No key was sent. ${advice}`, missing: missing || undefined };
}

export interface Credentials {
  headers: Record<string, string>;
  /** What to do if the server refuses them. */
  advice: string;
  /** The variable that the key came from. */
  variable?: string;
  /** There is no key, and the provider is known to want one. */
  missing?: UsageError;
  sign?: Sign;
}

/** The headers for one request, where they depend on what is sent or on when. */
export type Sign = (url: string, body: string | undefined) => Promise<Record<string, string>>;

/** A model's own headers, filled. A file that names one provider cannot hand it another provider's key. */
export function modelHeaders(headers: Record<string, string>, endpoint: Endpoint, environment: Environment) {
  const names = Object.values(headers).flatMap((value) => [...value.matchAll(VARIABLE)].map(([, name = ""]) => name));
  const isKey = (name: string) => name === "LLM_API_KEY" || PROVIDERS.flatMap(secretVariables).includes(name);
  const own = [...endpoint.keyVariables, ...(endpoint.provider?.cloud?.variables ?? [])];
  const foreign = endpoint.namedBy === "provider" && names.some((name) => isKey(name) && !own.includes(name));
  return fillHeaders(headers, foreign ? { url: endpoint.url, namedBy: "file" } : endpoint, environment);
}

/** The organization and project decide who is billed at OpenAI, and are nobody else's business. */
function accountHeaders({ provider, namedBy }: Endpoint, environment: Environment): Record<string, string> {
  if (provider?.prefix !== "openai" || namedBy !== "provider") return {};
  const variables = { "openai-organization": "OPENAI_ORG_ID", "openai-project": "OPENAI_PROJECT_ID" };
  const headers: Record<string, string> = {};
  for (const [header, name] of Object.entries(variables)) {
    const value = environment.variable(name)?.value;
    if (value) headers[header] = checkHeader(header, value);
  }
  return headers;
}
