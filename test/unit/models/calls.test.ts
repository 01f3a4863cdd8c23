import { describe, expect, it } from "vitest";
import type { ModelParams } from "../../../src/core/suite.js";
import { flatten, type Request } from "../../../src/core/target.js";
import type { Part } from "../../../src/core/transcript.js";
import type { Environment } from "../../../src/targets/environment.js";
import { type OpenOptions, openModels } from "../../../src/targets/models/open-models.js";
import { apiError, completion, type MockHandler, startMockServer } from "../../support/mock-server.js";
import { callOptions, question, serve, testEnvironment } from "../../support/model-environment.js";

async function modelAt(
  handler: MockHandler,
  setup: { model?: string; params?: ModelParams; environment?: Partial<Environment> } & OpenOptions = {},
) {
  const { model = "tiny", params, environment, ...opening } = setup;
  const server = await serve(handler);
  const shell = { OLLAMA_BASE_URL: server.url, AZURE_OPENAI_ENDPOINT: server.origin, AZURE_OPENAI_API_KEY: "az" };
  const models = openModels(testEnvironment({ baseUrl: server.url, shell, ...environment }));
  const target = await models.open({ kind: "model", name: model, model, params }, opening);
  const ask = (request = question("Hi"), options = callOptions()) => target.call(request, options).then(flatten);
  return { server, target, ask };
}

const replyTo = async (json: unknown, model?: string) => (await modelAt(() => ({ json }), { model })).ask();

describe("a request", () => {
  it("holds only the model and messages when nothing is set, and is what the preview shows", async () => {
    const { server, target, ask } = await modelAt(() => "Hello");
    expect(await ask()).toMatchObject({ output: "Hello", tokens: { input: 10, output: 5 }, cost_usd: 0 });
    const body = { model: "tiny", messages: [{ role: "user", content: "Hi" }] };
    expect(server.requests[0]?.body).toEqual(body);
    expect(await target.preview(question("Hi"))).toEqual({ url: `${server.url}/chat/completions`, body });
  });

  it("takes a case's parameters over the model's", async () => {
    const params = { temperature: 1, max_tokens: 9, extra_body: { seed: 1, top_p: 0.5 } };
    const { server, ask } = await modelAt(() => "ok", { params });
    await ask(question("Hi", { params: { temperature: 0, extra_body: { seed: 2 }, headers: { "X-Team": "a" } } }));
    expect(server.requests[0]?.body).toMatchObject({ temperature: 0, max_tokens: 9, seed: 2, top_p: 0.5 });
    expect(server.requests[0]?.headers["x-team"]).toBe("a");
  });

  it("goes to Azure's v1 path with its key header and cap field", async () => {
    const { server, ask } = await modelAt(() => "ok", { model: "azure/prod", params: { max_tokens: 5 } });
    await ask();
    expect(server.requests[0]).toMatchObject({
      path: "/openai/v1/chat/completions",
      headers: { "api-key": "az" },
      body: { model: "prod", max_completion_tokens: 5 },
    });
  });

  it("declares tools without their scripted replies, and returns the calls", async () => {
    const calls = [
      { id: "c1", function: { name: "find", arguments: '{"id":7}' } },
      { function: { name: "find", arguments: "{oops" } },
    ];
    const { server, ask } = await modelAt(() => ({
      json: completion({ content: null, tool_calls: calls }, "tool_calls"),
    }));
    const reply = await ask(question("Hi", { tools: [{ name: "find", replies: [{ reply: "scripted" }] }] }));
    expect(server.requests[0]?.text).not.toContain("scripted");
    expect(reply.tool_calls).toEqual([
      { id: "c1", name: "find", arguments: { id: 7 } },
      { id: "call_1", name: "find", arguments: "{oops" },
    ]);
  });

  it("is rewritten once for a server that refuses our cap field and structured output", async () => {
    const { server, ask } = await modelAt(
      ({ body }) => {
        if (body.max_tokens) return apiError(400, { message: "Unsupported parameter: 'max_tokens'." });
        return body.response_format ? apiError(400, { message: "response_format is unavailable" }) : "ok";
      },
      { params: { max_tokens: 5 } },
    );
    const request = question("Hi", { schema: { name: "verdict", schema: { type: "object" } } });
    await ask(request);
    await ask(request);
    expect(server.requests).toHaveLength(4);
    expect(server.requests[3]?.body).toEqual({ model: "tiny", messages: request.messages, max_completion_tokens: 5 });
  });

  it("never drops a temperature that the user set", async () => {
    const refusal = apiError(400, { message: "Unsupported value", param: "temperature", code: "unsupported_value" });
    const { server, ask } = await modelAt(() => refusal, { params: { temperature: 0 } });
    await expect(ask()).rejects.toMatchObject({
      kind: "bad_request",
      message: expect.stringContaining("Remove the temperature"),
    });
    expect(server.requests).toHaveLength(1);
  });

  it("moves to the Responses API for a model that has no other", async () => {
    const output = [
      { type: "reasoning", summary: [{ type: "summary_text", text: "Hm" }] },
      { type: "message", content: [{ type: "output_text", text: "42" }] },
    ];
    const { server, ask } = await modelAt(({ path }) =>
      path === "/v1/responses"
        ? { json: { status: "completed", error: null, output, usage: { input_tokens: 3, output_tokens: 4 } } }
        : apiError(404, { message: "This model is only supported in v1/responses and not in v1/chat/completions." }),
    );
    expect(await ask()).toMatchObject({ output: "42", thinking: "Hm", tokens: { input: 3, output: 4 } });
    expect(server.requests[1]?.body).toEqual({ model: "tiny", input: [{ role: "user", content: "Hi" }], store: false });
  });

  const written = async (request: Request, api?: "responses", params?: ModelParams) => {
    const target = await openModels(testEnvironment()).open({ kind: "model", name: "m", model: "m", api, params });
    return (await target.preview(request)).body;
  };

  it("names the reasoning effort as each API does, and a case's wins", async () => {
    const [request, params] = [
      question("Hi", { params: { reasoning_effort: "high" } }),
      { reasoning_effort: "low" } as const,
    ];
    expect(await written(request, undefined, params)).toMatchObject({ reasoning_effort: "high" });
    const input = [{ role: "user", content: "Hi" }];
    expect(await written(question("Hi"), "responses", params)).toEqual({
      model: "m",
      input,
      store: false,
      reasoning: { effort: "low" },
    });
  });

  it("carries images and PDFs as each API takes them", async () => {
    const content: Part[] = [
      { type: "text", text: "Total?" },
      { type: "image", mediaType: "image/png", base64: "AA" },
      { type: "file", mediaType: "application/pdf", base64: "BB", name: "a.pdf" },
    ];
    const request: Request = { messages: [{ role: "user", content }] };
    const [url, file] = [
      "data:image/png;base64,AA",
      { filename: "a.pdf", file_data: "data:application/pdf;base64,BB" },
    ];
    expect(await written(request)).toMatchObject({
      messages: [
        { role: "user", content: [content[0], { type: "image_url", image_url: { url } }, { type: "file", file }] },
      ],
    });
    const parts = [
      { type: "input_text", text: "Total?" },
      { type: "input_image", image_url: url },
      { type: "input_file", ...file },
    ];
    expect(await written(request, "responses")).toMatchObject({ input: [{ role: "user", content: parts }] });
  });

  it("gives an embedder's two texts as their cosine", async () => {
    const json = { data: [{ embedding: [3, 4] }, { embedding: [4, 3] }], usage: { prompt_tokens: 2, total_tokens: 2 } };
    const { server, ask } = await modelAt(() => ({ json }), { role: "embedder" });
    const reply = await ask({ messages: [...question("a").messages, ...question("b").messages] });
    expect(reply).toMatchObject({ output: "0.96", tokens: { input: 2, output: 0 } });
    expect(server.requests[0]).toMatchObject({ path: "/v1/embeddings", body: { input: ["a", "b"] } });
  });
});

describe("a reply", () => {
  it.each([
    [{ content: "14", reasoning_content: "Hm" }],
    [{ content: "14", reasoning: "Hm" }],
    [{ content: "<think>Hm</think>\n\n14" }],
    [{ content: "\n<thinking>\nHm\n</thinking>14" }],
    [{ content: "<budget:thinking>Hm</budget:thinking> 14" }],
    [
      {
        content: [
          { type: "thinking", thinking: [{ type: "text", text: "Hm" }] },
          { type: "text", text: "14" },
        ],
      },
    ],
  ])("keeps thinking apart from the answer: %j", async (message) => {
    expect(await replyTo(completion(message))).toMatchObject({ output: "14", thinking: "Hm" });
  });

  it.each(["stop", "STOP", "eos", "eos_token", "end_turn", "stop_sequence", "COMPLETE", "", null])(
    "is an answer when it ends with %j",
    async (finish) => expect((await replyTo(completion({ content: "14" }, finish as string))).output).toBe("14"),
  );

  it.each([
    ["abort", "server"],
    ["insufficient_system_resource", "server"],
    ["pause_turn", "server"],
    ["something_new", "server"],
    ["content_filter", "filtered"],
    ["content_filter: PROHIBITED_CONTENT", "filtered"],
    ["RECITATION", "filtered"],
  ])("is no answer, whatever text it has, when it ends with %s", async (finish, kind) => {
    await expect(replyTo(completion({ content: "Well, the" }, finish))).rejects.toMatchObject({ kind });
  });

  it.each(["queued", "in_progress", "cancelled", "failed", "incomplete"])("is no answer while %s", async (status) => {
    const output = [{ type: "message", content: [{ type: "output_text", text: "Well" }] }];
    await expect(replyTo({ status, output }, "azure/gpt-5-pro")).rejects.toMatchObject({ kind: "server" });
  });

  it("leaves commentary out of a final answer", async () => {
    const output = ["commentary", "final_answer"].map((phase) => ({
      type: "message",
      phase,
      content: [{ text: phase }],
    }));
    const reply = await replyTo({ status: "completed", output }, "azure/gpt-5-pro");
    expect(reply).toMatchObject({ output: "final_answer", thinking: "commentary" });
  });

  it("is no answer without content, and an empty one where the model wrote nothing", async () => {
    await expect(replyTo(completion({ content: null }))).rejects.toMatchObject({ kind: "server" });
    expect((await replyTo(completion({ content: "" }))).output).toBe("");
  });

  it.each([
    ["tiny", "abort", 2],
    ["gpt-4o", "abort", 1],
    ["tiny", "something_new", 1],
  ])("of %s that ends with %s is asked for %i times, so that no bill is lost", async (model, finish, times) => {
    const json = completion({ content: "Well" }, finish);
    const { server, ask } = await modelAt(() => ({ json }), { model, environment: { maxRetries: 1 } });
    const { reply } = await ask().catch((error) => error);
    expect([server.requests.length, reply?.tokens.output]).toEqual([times, times === 1 ? 5 : undefined]);
  });

  it.each(["<think>maybe 14, but", "", null])(
    "is an error, with its bill, when cut before the answer: %j",
    async (content) => {
      const { kind, message, reply } = await replyTo(completion({ content }, "length")).catch((error) => error);
      expect({ kind, message, reply: flatten(reply) }).toMatchObject({
        kind: "truncated",
        message: expect.stringContaining("Raise the token cap"),
        reply: { output: "", tokens: { output: 5 } },
      });
    },
  );

  it.each(["content", "reasoning_content"])("is an error, with its bill, when its %s has no end", async (field) => {
    const runaway = completion({ content: "Paris", [field]: "Paris ".repeat(700_000) });
    const { message, reply } = await replyTo(runaway).catch((error) => error);
    expect([message, flatten(reply).output.length < 1100, reply.tokens.output]).toEqual([
      expect.stringContaining("limit of 4,000,000 characters"),
      true,
      5,
    ]);
  });

  it("is marked when cut midway", async () => {
    expect(await replyTo(completion({ content: "Par" }, "length"))).toMatchObject({ output: "Par", truncated: true });
  });

  it("is the refusal, when the model refuses", async () => {
    expect((await replyTo(completion({ content: null, refusal: "No." }))).output).toBe("No.");
  });

  it("has unknown tokens and cost, not zero, when the server counts nothing", async () => {
    const json = { ...completion({ content: "a" }), usage: undefined };
    expect(await replyTo(json, "gpt-4o")).toMatchObject({ tokens: null, cost_usd: null });
  });

  it("counts thinking that is only in the total", async () => {
    const json = {
      ...completion({ content: "a" }),
      usage: { prompt_tokens: 10, completion_tokens: 5, total_tokens: 115 },
    };
    expect((await replyTo(json)).tokens).toEqual({ input: 10, output: 105, reasoning: 100 });
  });

  it("counts Mistral's cached tokens", async () => {
    const usage = { prompt_tokens: 10, completion_tokens: 5, num_cached_tokens: 8 };
    expect((await replyTo({ ...completion({ content: "a" }), usage })).tokens).toEqual({
      input: 10,
      output: 5,
      cached: 8,
    });
  });

  it("names the model that Pulze chose, and takes its cost", async () => {
    const metadata = { model: { namespace: "openai/gpt-4o" }, costs: { total_tokens: 0.02 } };
    const reply = await replyTo({ ...completion({ content: "a" }), metadata }, "gpt-4o");
    expect(reply).toMatchObject({ answered_by: "openai/gpt-4o", cost_usd: 0.02 });
  });

  it("is not scored when Ollama read only part of the prompt", async () => {
    const json = { ...completion({ content: "a" }), usage: { prompt_tokens: 2050, completion_tokens: 1 } };
    const { ask } = await modelAt(() => ({ json }), { model: "ollama/llama3" });
    await expect(ask(question("word ".repeat(5000)))).rejects.toMatchObject({ kind: "context_length" });
    expect((await ask(question("word ".repeat(2000)))).output).toBe("a");
  });
});

describe("a failure", () => {
  it.each([
    ["auth", 401, { error: { message: "Incorrect API key provided" } }],
    ["auth", 400, [{ error: { code: 400, message: "API key not valid.", status: "INVALID_ARGUMENT" } }]],
    ["unknown_model", 404, { error: { message: "The model `x` does not exist", code: "model_not_found" } }],
    ["unknown_model", 400, { error: { message: "x is not a valid model ID" } }],
    ["unknown_model", 404, { error: 'model "x" not found, try pulling it first' }],
    ["quota", 429, { error: { message: "You exceeded your current quota", type: "insufficient_quota" } }],
    ["quota", 429, { error: { message: "Stop", code: "project_spend_limit_exceeded" } }],
    ["quota", 400, { error: { message: "Your credit balance is too low to access the API." } }],
    ["quota", 200, { error: { message: "You exceeded your current quota", code: "insufficient_quota" } }],
    ["quota", 429, [{ error: { code: 429, message: "Quota exceeded for metric: requests, limit: 0, model: pro" } }]],
    [
      "context_length",
      400,
      {
        error: { message: "Provider returned error", metadata: { raw: '{"error":{"message":"prompt is too long"}}' } },
      },
    ],
    ["quota", 200, { error: { code: 402, message: "No credit" } }],
    ["context_length", 400, { error: { message: "Too much", type: "exceed_context_size_error" } }],
    ["context_length", 429, { error: { message: "Request too large for gpt-4o", code: "rate_limit_exceeded" } }],
    ["filtered", 400, { error: { message: "Filtered", code: "content_filter" } }],
    ["filtered", 200, completion({ content: null }, "content_filter")],
    ["bad_request", 422, { detail: [{ msg: "wrong" }] }],
    ["server", 529, { error: { type: "overloaded_error", message: "Overloaded" } }],
    ["server", 200, { choices: [{ finish_reason: "error", error: { code: 502, message: "Upstream" } }] }],
    ["server", 200, { choices: [] }],
  ])("is %s for status %i and %j", async (kind, status, json) => {
    const { ask } = await modelAt(() => ({ status, json }));
    await expect(ask()).rejects.toMatchObject({ kind });
  });

  it("shows the error behind OpenRouter's", async () => {
    const { ask } = await modelAt(() =>
      apiError(400, { message: "Provider returned error", metadata: { raw: "No tools here" } }),
    );
    await expect(ask()).rejects.toThrow("Provider returned error: No tools here.");
  });

  it("is not waited out when Mistral's limit is 0", async () => {
    const { ask } = await modelAt(() =>
      apiError(429, { message: "Rate limit exceeded" }, { "x-ratelimit-limit-req-minute": "0" }),
    );
    await expect(ask()).rejects.toMatchObject({ kind: "quota" });
  });

  const faults: Record<string, MockHandler> = {
    "a 500": () => apiError(500, { message: "Oops" }),
    "a 200 that holds an error": () => apiError(200, { message: "Oops" }),
    "a page of HTML": (_, response) => void response.end("<html>"),
    "a reset": (_, response) => void response.destroy(),
    "a cut body": (_, response) =>
      void response.writeHead(200, { "content-length": 99 }).write("{", () => response.destroy()),
    "a stalled body": (_, response) => void response.writeHead(200).write("{"),
  };
  it.concurrent.for(Object.entries(faults))("is retried after %s", async ([, fault], { onTestFinished }) => {
    let calls = 0;
    const server = await startMockServer((request, response) => (calls++ === 0 ? fault(request, response) : "ok"));
    onTestFinished(server.close);
    const environment = testEnvironment({ baseUrl: server.url, maxRetries: 1, timeoutMs: 1500 });
    const target = await openModels(environment).open({ kind: "model", name: "m", model: "m" });
    expect(flatten(await target.call(question("Hi"), callOptions())).output).toBe("ok");
  });

  it("is retried only once after a time-out, since that call is billed", async () => {
    const { server, ask } = await modelAt(() => undefined, { environment: { maxRetries: 5, timeoutMs: 400 } });
    await expect(ask()).rejects.toMatchObject({ kind: "timeout" });
    expect(server.requests).toHaveLength(2);
  });

  it("stops the run when the server was never reached", async () => {
    const { server, ask } = await modelAt(() => "ok", { environment: { maxRetries: 1 } });
    await server.close();
    await expect(ask()).rejects.toMatchObject({ kind: "unreachable" });
  });

  it("uses up no retry when it is a throttle", async () => {
    let calls = 0;
    const { ask } = await modelAt(() =>
      calls++ < 3 ? apiError(429, { message: "Slow" }, { "retry-after-ms": "5" }) : "ok",
    );
    expect((await ask()).output).toBe("ok");
  });
});

describe("stopping", () => {
  it("waits on a halt for the call in flight, and drops the one that is queued", async () => {
    const halt = new AbortController();
    const haltThenAnswer = () => {
      halt.abort(new Error("halted"));
      return "paid for";
    };
    const { server, ask } = await modelAt(haltThenAnswer, { environment: { concurrency: 1 } });
    const options = callOptions({ halt: halt.signal });
    const outcomes = await Promise.allSettled([ask(question("a"), options), ask(question("b"), options)]);
    expect(outcomes).toMatchObject([{ value: { output: "paid for" } }, { reason: halt.signal.reason }]);
    expect(server.requests).toHaveLength(1);
  });

  it("drops the call in flight on a cancel", async () => {
    const cancel = new AbortController();
    const { ask } = await modelAt(() => void cancel.abort(new Error("cancelled")));
    await expect(ask(question("a"), callOptions({ signal: cancel.signal }))).rejects.toThrow("cancelled");
  });
});

it("asks Azure for a response outside the deployment's path", async () => {
  const server = await serve(() => ({
    json: { status: "completed", output: [{ type: "message", content: [{ text: "a" }] }] },
  }));
  const shell = {
    AZURE_OPENAI_BASE_URL: `${server.origin}/openai/deployments/d?api-version=1`,
    AZURE_OPENAI_API_KEY: "az",
  };
  const target = await openModels(testEnvironment({ shell })).open({
    kind: "model",
    name: "d",
    model: "azure/d",
    api: "responses",
  });
  await target.call(question("Hi"), callOptions());
  expect(server.requests[0]?.path).toBe("/openai/responses?api-version=1");
});
