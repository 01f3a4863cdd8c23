import { describe, expect, onTestFinished, test } from "vitest";
import { PickerRows } from "../../../src/extension/models/picker-rows.js";
import { findCredentials } from "../../../src/targets/models/credentials.js";
import { listModels } from "../../../src/targets/models/list-models.js";
import { PROVIDERS } from "../../../src/targets/models/providers.js";
import { findEndpoint } from "../../../src/targets/models/route.js";
import { tryEndpoint } from "../../../src/targets/models/try-endpoint.js";
import { HAS_LLAMA, startLlamaServer } from "../../support/llama-server.js";
import { apiError, type MockAnswer, type MockHandler } from "../../support/mock-server.js";
import { serve, testEnvironment } from "../../support/model-environment.js";

const LIST = { json: { data: [{ id: "tiny" }] } };
const NOT_FOUND = { status: 404, json: { detail: "Not Found" } };
const NO_MODEL = apiError(400, { message: "Give a model." });
const apiAt =
  (base: string, list: MockAnswer = LIST): MockHandler =>
  ({ path }) =>
    path === `${base}/models` ? list : path === `${base}/chat/completions` ? NO_MODEL : NOT_FOUND;

describe("trying an endpoint", () => {
  const tried = (address: string, key = "") =>
    tryEndpoint(address, key, testEnvironment({ shell: { OPENAI_API_KEY: "for-openai", LLM_API_KEY: "other" } }));

  test.each([
    ["/v1", ""],
    ["/v1", "/v1/"],
    ["/v1", "/v1/chat/completions"],
    ["/v1", "/v1/models"],
    ["", "/v1"],
    ["/api/v1", "/api"],
  ])("an API at %j is found from %j, with or without a list of models", async (base, typed) => {
    for (const models of [1, 0]) {
      const { origin } = await serve(apiAt(base, models ? LIST : NOT_FOUND));
      const address = origin.replace("http://", "") + typed;
      expect(await tried(address)).toEqual({ url: origin + base, models, isRefused: false });
    }
  });

  test("only the typed key is sent, and no request names a model", async () => {
    const { url, requests } = await serve((request, response) =>
      request.headers.authorization === "Bearer right" ? apiAt("/v1")(request, response) : apiError(401, {}),
    );
    expect(await tried(url)).toMatchObject({ url, isRefused: true });
    expect(await tried(url, "wrong")).toMatchObject({ isRefused: true });
    expect(await tried(url, "right")).toEqual({ url, models: 1, isRefused: false });
    const sent = new Set(requests.map(({ headers }) => headers.authorization));
    expect(sent).toEqual(new Set([undefined, "Bearer wrong", "Bearer right"]));
    expect(requests.some(({ body }) => body.model)).toBe(false);
  });

  test("what is no API is refused, with what to change", async () => {
    const site = await serve((_, response) => void response.end("<html>Welcome</html>"));
    await expect(tried(site.origin)).rejects.toThrow("No OpenAI-compatible API answers at");
    const other = await serve(() => ({ json: { status: "up" } }));
    await expect(tried(other.origin)).rejects.toThrow("No OpenAI-compatible API answers at");
    const moved = await serve(({ path }) => ({ status: 308, headers: { location: site.origin + path }, json: {} }));
    await expect(tried(moved.url)).rejects.toThrow(`redirects to ${site.url}. `);
    await expect(tried(site.url.replace("http", "ftp"))).rejects.toThrow("Give an address such as");
    await expect(tried(site.url.replace("//", "//me:secret@"))).rejects.toThrow("Settings are plain text");
    const gone = await serve(() => "");
    await gone.close();
    await expect(tried(gone.url)).rejects.toThrow("Cannot reach");
  });

  test.skipIf(!HAS_LLAMA)("llama.cpp is found, and a wrong key is noticed", { timeout: 120_000 }, async () => {
    const { url, close } = await startLlamaServer("right");
    onTestFinished(close);
    const { host } = new URL(url);
    expect(await tried(host, "wrong")).toMatchObject({ url, isRefused: true });
    expect(await tried(host, "right")).toEqual({ url, models: 1, isRefused: false });
  });

  test("the key that was stored for an endpoint is sent there, and not OpenAI's", async () => {
    const shell = { LLM_BASE_URL: "https://llm.example.com/v1", OPENAI_API_KEY: "for-openai" };
    const environment = testEnvironment({ shell, storedKey: async () => "its-own" });
    const { headers } = await findCredentials({ ...findEndpoint(undefined, environment), local: false }, environment);
    expect(headers.authorization).toBe("Bearer its-own");
  });
});

describe("the model picker", () => {
  async function listed(handler: MockHandler, dotenv: Record<string, string> = {}) {
    const [server, locals] = [await serve(handler), await serve(() => ({ json: { data: [] } }))];
    const shell = Object.fromEntries(PROVIDERS.flatMap((p) => (p.local ? [[p.urlVariables[0], locals.url]] : [])));
    const environment = testEnvironment({ shell, dotenv: { LLM_BASE_URL: server.url, ...dotenv } });
    const list = new PickerRows({ title: "", many: true });
    for (const listing of await Promise.all(listModels(environment))) list.add(listing);
    return { rows: list.rows, origin: server.origin };
  }

  test("says that a listing got a 401, and offers what would change the key", async () => {
    const refuse = () => apiError(401, { message: "Incorrect key: sesame" });
    const { rows, origin } = await listed(refuse);
    expect(rows).toMatchObject([{ answer: { action: "key", origin } }]);
    expect(rows[0]?.detail).toMatch(/^It answered 401\. No key was sent/);
    const [row] = (await listed(refuse, { LLM_API_KEY: "sesame" })).rows;
    expect(row?.detail).toBe("It answered 401. Check LLM_API_KEY (from .env).");
    expect(row?.answer).toEqual({ action: "open-env", variable: "LLM_API_KEY" });
  });

  test.each<[string, MockHandler]>([
    ["It answered 404. Type a model's name", () => NOT_FOUND],
    ["It answered 503.", () => apiError(503, {})],
    ["Its answer is no list of models", (_, response) => void response.end("<html>")],
    ["broke", (_, response) => void response.destroy()],
  ])("says %j", async (words, handler) => {
    expect((await listed(handler)).rows.map(({ detail }) => detail)).toEqual([expect.stringContaining(words)]);
  });

  test("leaves the best match to the row that is searched for, and still takes the text as a name", () => {
    const list = new PickerRows({ title: "", suggested: ["acme/large-2"], orMany: "Several models" });
    for (const text of ["several", "large"])
      expect(list.typed(text)).toMatchObject({ label: "As typed", description: text, answer: [text] });
    expect(list.typed("./bot.ts")).toMatchObject({ label: "./bot.ts", answer: ["./bot.ts"] });
    expect([list.typed(""), list.typed("acme/large-2")]).toEqual([undefined, undefined]);
  });

  test("moves no row as listings arrive", () => {
    const list = new PickerRows({ title: "", current: ["b"], orMany: "Several", clear: "Clear" });
    const labels = () => list.rows.map(({ label }) => label);
    const first = labels();
    list.add({ source: "one", models: ["a", "b"].map((name) => ({ name, local: true })) });
    list.add({ source: "two", models: [], failure: { summary: "None", message: "", remedy: { action: "again" } } });
    list.offer("one", "c");
    expect(labels()).toEqual([...first, "a", "None", "c"]);
  });
});
