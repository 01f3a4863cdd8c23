import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";

export interface MockServer {
  /** Ends in `/v1`. */
  url: string;
  origin: string;
  requests: MockRequest[];
  close(): Promise<void>;
}

export interface MockRequest {
  method: string;
  path: string;
  headers: IncomingHttpHeaders;
  text: string;
  body: { model?: string; messages?: { role: string; content: string }[]; [field: string]: unknown };
  /** The content of the last message. */
  prompt: string;
}

/** A string is the model's answer. `undefined` means that the handler has dealt with the response itself. */
export type MockAnswer = string | { status?: number; headers?: Record<string, string>; json: unknown } | undefined;

export type MockHandler = (request: MockRequest, response: ServerResponse) => MockAnswer | Promise<MockAnswer>;

/** An OpenAI-compatible server on loopback that answers as the test says. */
export async function startMockServer(handler: MockHandler): Promise<MockServer> {
  const requests: MockRequest[] = [];
  const server = createServer(async (incoming, response) => {
    const chunks: Buffer[] = [];
    incoming.on("data", (chunk) => chunks.push(chunk));
    await new Promise((resolve) => incoming.on("end", resolve));
    const text = Buffer.concat(chunks).toString();
    const body = text && incoming.headers["content-type"]?.includes("json") ? JSON.parse(text) : {};
    const { method = "GET", url: path = "/", headers } = incoming;
    const request = { method, path, headers, text, body, prompt: body.messages?.at(-1)?.content ?? "" };
    requests.push(request);
    const answer = await handler(request, response);
    if (answer === undefined) return;
    const reply = typeof answer === "string" ? { json: completion({ content: answer }) } : answer;
    response.writeHead(reply.status ?? 200, { "content-type": "application/json", ...reply.headers });
    response.end(JSON.stringify(reply.json));
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const close = () =>
    new Promise<void>((resolve) => {
      server.close(() => resolve());
      server.closeAllConnections();
    });
  return { url: `${origin}/v1`, origin, requests, close };
}

export function completion(message: Record<string, unknown>, finish_reason = "stop") {
  return {
    id: "chatcmpl-1",
    object: "chat.completion",
    choices: [{ index: 0, message: { role: "assistant", ...message }, finish_reason }],
    usage: { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 },
  };
}

export function apiError(status: number, error: Record<string, unknown>, headers?: Record<string, string>) {
  return { status, headers, json: { error } };
}
