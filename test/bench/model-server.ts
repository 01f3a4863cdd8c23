import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { completion } from "../support/mock-server.js";

export interface Serving {
  latencyMs?: number;
  /** Requests a second, as a token bucket with OpenAI's headers. */
  perSecond?: number;
  /** The limit sends no headers at all. */
  silent?: boolean;
  reply?: string;
  onAnswer?(answered: number): void;
}

/** A loopback model that keeps counts and nothing else, so that it costs little beside the tool that is measured. */
export async function serveModel({ latencyMs = 0, perSecond, silent, reply = "B", onAnswer }: Serving = {}) {
  const counts = { answered: 0, throttled: 0 };
  const answers = [reply, '{"pass": true, "reason": "It meets the requirement."}'].map((content) =>
    JSON.stringify({ ...completion({ content }), model: "gpt-4o-mini", created: 0 }),
  );
  let tokens = perSecond ?? 0;
  let filledAt = performance.now();
  const server = createServer((request, response) => {
    let judged = false;
    request.on("data", (chunk: Buffer) => {
      judged ||= chunk.includes("BEGIN DATA");
    });
    request.on("end", () => {
      response.setHeader("content-type", "application/json");
      if (perSecond) {
        tokens = Math.min(perSecond, tokens + ((performance.now() - filledAt) * perSecond) / 1000);
        filledAt = performance.now();
        const allowed = tokens >= 1;
        if (allowed) tokens--;
        const headers = {
          "x-ratelimit-limit-requests": perSecond,
          "x-ratelimit-remaining-requests": Math.floor(tokens),
          "x-ratelimit-reset-requests": `${Math.ceil(((perSecond - tokens) * 1000) / perSecond)}ms`,
          ...(!allowed && { "retry-after": 1 }),
        };
        for (const [name, value] of silent ? [] : Object.entries(headers)) response.setHeader(name, value);
        if (!allowed) {
          counts.throttled++;
          response.writeHead(429);
          return response.end('{"error": {"code": "rate_limit_exceeded", "message": "Rate limit reached"}}');
        }
      }
      counts.answered++;
      onAnswer?.(counts.answered);
      const send = () => response.end(answers[Number(judged)]);
      return latencyMs > 0 ? setTimeout(send, latencyMs) : send();
    });
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  server.unref();
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`, counts };
}
