import { CaseError, UsageError } from "../../core/errors.js";
import { isContainer, jsonIn } from "../../core/loose-json.js";
import type { Environment } from "../environment.js";
import { isLoopback } from "../network/destination.js";
import { findCredentials } from "./credentials.js";
import { askBriefly, isKeyRefused, listAt } from "./list-models.js";
import { findEndpoint } from "./route.js";

/**
 * Finds the OpenAI-compatible API at or near an address as a person types it, and whether it takes this key. No other
 * key is sent, and nothing is billed. Throws an error that says what to change, where there is no such API.
 */
export async function tryEndpoint(address: string, key: string, environment: Environment): Promise<TriedEndpoint> {
  const candidates = candidatesFor(address);
  let unsure: TriedEndpoint | undefined;
  for (const baseUrl of candidates) {
    const alone = { ...environment, baseUrl, variable: () => undefined, storedKey: async () => key || undefined };
    const endpoint = findEndpoint(undefined, alone);
    const { headers } = await findCredentials({ ...endpoint, local: false }, alone);
    // Some servers list their models to anyone, and some list none. A chat request with no model tries the key for free.
    const [chat, listed] = await Promise.all([
      askBriefly(endpoint, "/chat/completions", headers, "{}"),
      listAt(endpoint, undefined, headers, alone).catch((thrown: unknown) => thrown as CaseError),
    ]);
    if (chat.status >= 300 && chat.status < 400) {
      const to = String(chat.headers.location).replace(/(\/chat\/completions)?(\?.*)?$/, "");
      throw new UsageError(`That address redirects to ${to}. If that is the API, give its address.`);
    }
    const models = Array.isArray(listed) ? listed.length : 0;
    // A key may be allowed to chat and not to list.
    const isRefused =
      isKeyRefused(chat) || (chat.status === 404 && listed instanceof CaseError && listed.kind === "auth");
    const found = { url: endpoint.url + endpoint.query, models, isRefused };
    const wantsMore = chat.status >= 400 && (![404, 405].includes(chat.status) || /\bmodel\b/i.test(chat.text));
    if (models > 0 || (!isRefused && wantsMore && isContainer(jsonIn(chat.text)))) return found;
    // A server that checks keys first refuses every path alike.
    if (isRefused) unsure ??= found;
  }
  if (unsure) return unsure;
  throw new UsageError(`No OpenAI-compatible API answers at ${candidates.join(" or ")}. Check the path and the port.`);
}

export interface TriedEndpoint {
  /** As the setting should have it. */
  url: string;
  /** How many it lists. */
  models: number;
  /** It wants a key, or another one. */
  isRefused: boolean;
}

/** With and without `/v1`, the likelier first. */
function candidatesFor(address: string): string[] {
  const hasScheme = address.includes("://");
  const text = hasScheme ? address : `https://${address}`;
  if (!/^https?:/i.test(text) || !URL.canParse(text)) {
    throw new UsageError("Give an address such as https://llm.example.com/v1 or localhost:8000.");
  }
  const isOwnMachine = !hasScheme && isLoopback(new URL(text));
  const { origin, pathname, search, username, password } = new URL(isOwnMachine ? `http://${address}` : text);
  if (username || password) {
    throw new UsageError("Settings are plain text, so put an address with a password in .env, as LLM_BASE_URL.");
  }
  const path = pathname.replace(/\/+$/, "").replace(/\/(chat\/completions|models)$/, "");
  const other = path.endsWith("/v1") ? path.slice(0, -3) : `${path}/v1`;
  return (path ? [path, other] : [other, path]).map((each) => origin + each + search);
}
