// biome-ignore-all lint/style/useNodejsImportProtocol: VS Code applies the user's proxy and certificates to the bare names only.
import http from "http";
import https from "https";
import { getProxyForUrl } from "proxy-from-env";
import { isLoopback } from "./destination.js";

/** The connection pool for a URL: direct, or through the proxy that HTTP(S)_PROXY and NO_PROXY choose. */
export function agentFor(url: URL): Promise<http.Agent> {
  let agent = agents.get(url.origin);
  if (!agent) {
    agent = createAgent(url);
    agents.set(url.origin, agent);
  }
  return agent;
}

/** A proxy cannot reach this machine's loopback, and would see the keys sent there in plain text. */
export function proxyFor(url: URL): string {
  return isLoopback(url) ? "" : getProxyForUrl(url.href);
}

const agents = new Map<string, Promise<http.Agent>>();

/** Idle sockets close before the 5 s at which many servers drop theirs, which would reset a call. */
const POOL = { keepAlive: true, maxFreeSockets: 1024, timeout: 4000 };

async function createAgent(url: URL): Promise<http.Agent> {
  const secure = url.protocol === "https:";
  // In the editor, the patched modules replace this agent with one for the user's proxy setting, if there is one.
  const proxy = proxyFor(url);
  if (!proxy) return secure ? new https.Agent(POOL) : new http.Agent(POOL);
  if (secure) return new (await import("https-proxy-agent")).HttpsProxyAgent(proxy, POOL);
  return new (await import("http-proxy-agent")).HttpProxyAgent(proxy, POOL);
}
