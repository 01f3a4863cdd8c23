import type OpenAI from "openai";
import { type HttpResponse, httpFetch } from "../network/http-fetch.js";
import type { Endpoint } from "./route.js";

/** Makes one request through the SDK, and gives the response whatever its status. Rejects as `httpFetch` does. */
export type SdkCall = (
  transport: Transport,
  request: (client: OpenAI, options: OpenAI.RequestOptions) => { asResponse(): Promise<unknown> },
) => Promise<HttpResponse>;

export interface Transport {
  headers: Record<string, string>;
  timeoutMs: number;
  signal?: AbortSignal;
}

/**
 * The SDK builds each request; our transport sends it. None of the SDK's headers is sent, since it fills them from
 * OPENAI_API_KEY, OPENAI_ORG_ID, OPENAI_CUSTOM_HEADERS and more, whatever the host.
 */
export async function connectSdk({ url, query }: Endpoint): Promise<SdkCall> {
  const { OpenAI } = await import("openai");
  const client = new OpenAI({
    baseURL: url + query,
    apiKey: "unused",
    adminAPIKey: null,
    organization: null,
    project: null,
    maxRetries: 0,
    logLevel: "off",
  });
  // `fetch` would do, but the SDK wraps each call to it in a timer and an abort signal, which cost more than the call.
  client.fetchWithTimeout = async (target, init) => (await send(String(target), init as SdkRequest)) as Response;

  return async (transport, request) => {
    const options = { fetchOptions: { transport } } as OpenAI.RequestOptions;
    const { outcome } = (await request(client, options).asResponse()) as Carrier;
    return outcome;
  };
}

interface SdkRequest {
  method?: string;
  body?: string | FormData;
  transport: Transport;
}

/**
 * Takes the real outcome past the SDK as a success. The SDK would drop error bodies of other shapes than OpenAI's,
 * and a real `Response` spends more on its streams than the rest of the call does.
 */
interface Carrier {
  ok: true;
  status: 200;
  headers: Pick<Headers, "get">;
  outcome: Promise<HttpResponse>;
}

const NO_HEADERS = { get: () => null };

async function send(url: string, request: SdkRequest): Promise<unknown> {
  const { method = "GET", transport } = request;
  const { type, body } =
    typeof request.body === "object" ? await encodeForm(request.body) : { type: JSON_TYPE, body: request.body };
  const headers = {
    accept: JSON_TYPE,
    "user-agent": "evallens",
    ...(body && { "content-type": type }),
    ...transport.headers,
  };
  const outcome = httpFetch(url, { ...transport, method: method.toUpperCase(), headers, body });
  await outcome.catch(() => {});
  return { ok: true, status: 200, headers: NO_HEADERS, outcome } satisfies Carrier;
}

const JSON_TYPE = "application/json";

async function encodeForm(form: FormData) {
  const encoded = new Response(form);
  return { type: encoded.headers.get("content-type") ?? "", body: new Uint8Array(await encoded.arrayBuffer()) };
}
