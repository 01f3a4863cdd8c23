import { readFileSync } from "node:fs";
import type { ServerResponse } from "node:http";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { expect } from "vitest";
import { PYTHON_APPS } from "../../scripts/test-tools.js";
import type { Result } from "../../src/core/result.js";
import { completion, type MockHandler } from "./mock-server.js";
import { chunk, STREAM_END, sse } from "./mock-stream.js";
import { orderModel, tokensFor } from "./order-model.js";
import { APP_KEY, watchedApp } from "./watched-app.js";

export const APPS = fileURLToPath(new URL("../fixtures/apps", import.meta.url));
const RATES = { "gpt-4o-mini": [0.15, 0.6], "claude-haiku-4-5": [1, 5] } as const;
type Model = keyof typeof RATES;

export const orders = (count: number) =>
  Array.from({ length: count }, (_, at) => ({
    prompt: `Where is order A${at}?`,
    vars: { stream: at % 2 === 1 },
    criteria: { tool_calls: { name: "get_order", arguments: { id: `A${at}` } }, not_called: "refund" },
  }));

export function expectTraces(rows: Result[], count: number, model: Model, reused?: true) {
  expect(rows.map(({ status, error }) => error?.message ?? status)).toEqual(Array(count).fill("passed"));
  const [input, output] = RATES[model];
  const priced = (tokens: { input: number; output: number }) => ({
    tokens,
    cost_usd: expect.closeTo((tokens.input * input + tokens.output * output) / 1e6, 10),
  });
  for (const [at, row] of rows.entries()) {
    const [first, second] = tokensFor(at).map((tokens) => ({
      ...priced(tokens),
      model,
      latency_ms: expect.any(Number),
    }));
    expect(row.reused).toBe(reused);
    expect(row).toMatchObject({
      model_answer: `Good news: A${at} has shipped.`,
      steps: [
        { role: "assistant", tool_calls: [{ name: "get_order", arguments: { id: `A${at}` } }] },
        { role: "tool", content: `A${at} has shipped` },
      ],
      step_usage: [first, null, second],
      ...priced({ input: 3000 + 2 * at, output: 30 }),
    });
  }
}

export async function expectWatched(
  entry: object,
  model: Model,
  count: number,
  variables: (url: string) => object = () => ({}),
) {
  const app = await watchedApp(orderModel, { models: [entry], test_cases: orders(count) });
  const own = variables(app.server.url);
  const first = await app.run(`--concurrency ${count}`, { ...app.env, ...own });
  expectTraces(first.rows, count, model);
  expect(first.calls).toBe(2 * count);
  for (const { headers } of app.server.requests)
    expect(headers["x-api-key"] ?? headers.authorization).toContain(APP_KEY);
  for (const path of app.stored("").filter((name) => /\.(jsonl?|calls|html)$/.test(name))) {
    expect(readFileSync(path, "utf8")).not.toContain(APP_KEY);
  }

  const replayed = await app.run("--replay --concurrency 1", { ...app.keyless, ...own });
  expectTraces(replayed.rows, count, model, true);
  expect(replayed.calls).toBe(0);
}

/** A probe, with each of its HTTP clients, and its provider see the same bytes, streams and aborts, traced or not. */
export async function expectSameWire(entry: object, clients: number) {
  let held: ServerResponse | undefined;
  let aborted = 0;
  const model: MockHandler = ({ path, prompt }, response) => {
    response.sendDate = false;
    response.setHeader("set-cookie", "visit=1").setHeader("X-Request-Id", "7");
    if (path.endsWith("/go-on")) {
      held?.end(sse(...STREAM_END));
      response.end();
    } else if (prompt === "stream" || prompt === "abort") {
      held = response.writeHead(200, { "content-type": "text/event-stream" });
      held.on("close", () => (aborted += Number(!response.writableEnded))).write(sse(chunk("Hé")));
    } else if (prompt === "refuse") {
      response.writeHead(400, "No Good", { "content-type": "application/json" }).end('{"error":{"message":"No"}}');
    } else {
      response.writeHead(200, { "content-type": "application/json", "content-encoding": "gzip" });
      response.end(gzipSync(JSON.stringify(completion({ content: "Hé" }))));
    }
    return undefined;
  };
  const tests = { models: [entry], test_cases: [{ prompt: "Go", criteria: { contains: "200" } }] };
  const app = await watchedApp(model, tests, {}, { EVALLENS_PYTHON: PYTHON_APPS.python });
  const observe = async (flags: string) => {
    const [row] = (await app.run(flags)).rows;
    // Whether a connection is kept is between its two ends.
    const sent = app.server.requests
      .splice(0)
      .map(({ path, text, headers: { connection, ...headers } }) => ({ path, text, headers }));
    expect(row?.error).toBeUndefined();
    return { row, same: { sent, answer: JSON.parse(row?.model_answer ?? "") } };
  };
  const [plain, traced] = [await observe("--no-trace"), await observe("")];
  expect(traced.same).toEqual(plain.same);
  expect(aborted).toBe(2 * clients);
  const tokens = { input: 10, output: 5 };
  expect(traced.row?.step_usage?.flatMap((usage) => (usage ? [usage.tokens] : []))).toEqual(
    Array(clients).fill([tokens, tokens, null]).flat(),
  );
  expect(traced.row?.cost_usd).toBeNull();
}
