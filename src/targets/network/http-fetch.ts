// biome-ignore-all lint/style/useNodejsImportProtocol: VS Code applies the user's proxy and certificates to the bare names only.

import http from "http";
import https from "https";
import { getProxyForUrl } from "proxy-from-env";
import { CaseError, messageOf } from "../../core/errors.js";
import { shouldYield, yieldToEventLoop } from "../../core/time-slice.js";
import { formatDuration } from "../../core/wording.js";
import { onAbort } from "../waits.js";
import { isLoopback } from "./destination.js";

/**
 * One HTTP exchange on a kept-alive connection, with the whole body read. Any status resolves. Rejects with the
 * signal's reason, or a `CaseError`: `unreachable` (nothing was sent), `network` or `timeout`.
 * A redirect is followed only within the origin, so that no header or body goes to another host.
 */
export async function httpFetch(url: string, request: HttpRequest): Promise<HttpResponse> {
  let target = new URL(url);
  for (let hops = 0; ; hops++) {
    const response = await exchange(target, request, await agentFor(target));
    // Hundreds of replies can arrive in one turn of the event loop, and each is scored, stored and followed by a call.
    if (shouldYield()) await yieldToEventLoop();
    const { location } = response.headers;
    const keepsMethod = response.status === 307 || response.status === 308;
    const repeatable = keepsMethod || (request.body === undefined && [301, 302, 303].includes(response.status));
    if (!repeatable || !location || !URL.canParse(location, target.href) || hops === MOST_REDIRECTS) return response;
    const next = new URL(location, target);
    if (next.origin !== target.origin) return response;
    target = next;
  }
}

/** For a request that is passed on as it is, by the same connections and proxy. */
export async function requester(url: URL): Promise<(options: https.RequestOptions) => http.ClientRequest> {
  const agent = await agentFor(url);
  return (options) => (url.protocol === "https:" ? https : http).request(url, { ...options, agent });
}

export interface HttpRequest {
  /** GET, when absent. */
  method?: string;
  headers?: Record<string, string>;
  body?: string | Uint8Array;
  signal?: AbortSignal;
  /** For the whole exchange, a stalled body included. */
  timeoutMs: number;
  /** A longer response is dropped as it arrives. */
  mostMb?: number;
  /** Gets the body of a successful response as it comes, with the time since the request began. */
  onChunk?(chunk: Uint8Array, elapsedMs: number): void;
}

export interface HttpResponse {
  status: number;
  /** Names are in lower case. */
  headers: http.IncomingHttpHeaders;
  text: string;
  latencyMs: number;
}

const MOST_REDIRECTS = 5;
/** Above the largest batch output, and below the longest string that Node can hold. */
const MOST_MB = 500;
const UTF8 = new TextDecoder();

function exchange(url: URL, request: HttpRequest, agent: http.Agent | undefined): Promise<HttpResponse> {
  const { method = "GET", headers, body, signal, timeoutMs, mostMb = MOST_MB, onChunk } = request;
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const started = performance.now();
    const outgoing = (url.protocol === "https:" ? https : http).request(url, { method, headers, agent });
    let sent = false;
    const end = () => {
      clearTimeout(timer);
      forget?.();
    };
    const fail = (reason: unknown) => {
      end();
      reject(reason);
      outgoing.destroy();
    };
    const broken = (error: NodeJS.ErrnoException) => {
      const cause = error.code ?? messageOf(error);
      if (sent && !CONNECTING.test(cause))
        fail(new CaseError("network", `The connection to ${url.host} broke (${cause}).`));
      else fail(unreachable(url, cause));
    };
    const timer = setTimeout(
      () => fail(sent ? timedOut(url, timeoutMs) : unreachable(url, "no connection in time")),
      timeoutMs,
    );
    const forget = signal && onAbort(signal, fail);
    outgoing.on("socket", (socket) => {
      if (!socket.connecting) sent = true;
      else socket.once("connect", () => (sent = true));
    });
    outgoing.on("error", broken);
    outgoing.on("response", (incoming) => {
      const chunks: Buffer[] = [];
      let size = 0;
      incoming.on("error", broken);
      incoming.on("data", (chunk: Buffer) => {
        chunks.push(chunk);
        size += chunk.length;
        if (size > mostMb * 1e6)
          fail(new CaseError("bad_request", `${url.host} sent a response of over ${mostMb} MB.`));
        else if (onChunk && (incoming.statusCode ?? 0) < 300) onChunk(chunk, performance.now() - started);
      });
      incoming.on("end", () => {
        end();
        const text = UTF8.decode(Buffer.concat(chunks));
        const latencyMs = performance.now() - started;
        resolve({ status: incoming.statusCode ?? 0, headers: incoming.headers, text, latencyMs });
      });
    });
    outgoing.end(body);
  });
}

/** Failures of the TLS handshake, which come after the socket has connected and before any request is sent. */
const CONNECTING = /CERT|ERR_TLS|ERR_SSL_WRONG|EPROTO|UNABLE_TO_/;

function unreachable(url: URL, cause: string): CaseError {
  const advice = /CERT|UNABLE_TO_/.test(cause)
    ? "If its certificate comes from your own authority, name that authority's file in NODE_EXTRA_CA_CERTS."
    : "Check the URL, that the server is running, and any proxy.";
  return new CaseError("unreachable", `Cannot reach ${url.origin} (${cause}). ${advice}`);
}

function timedOut(url: URL, timeoutMs: number): CaseError {
  const waited = formatDuration(timeoutMs);
  return new CaseError("timeout", `${url.host} gave no answer within ${waited}. Raise REQUEST_TIMEOUT to wait longer.`);
}

/** The connection pool for a URL: direct, or through the proxy that HTTP(S)_PROXY and NO_PROXY choose. */
function agentFor(url: URL): Promise<http.Agent> {
  const agent = agents.get(url.origin) ?? createAgent(url);
  agents.set(url.origin, agent);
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
