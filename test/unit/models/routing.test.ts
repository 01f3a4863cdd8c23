import { describe, expect, it, onTestFinished, vi } from "vitest";
import type { ModelSpec } from "../../../src/core/target-spec.js";
import { findCredentials } from "../../../src/targets/models/credentials.js";
import { listModels } from "../../../src/targets/models/list-models.js";
import { openModels } from "../../../src/targets/models/open-models.js";
import { PROVIDERS } from "../../../src/targets/models/providers.js";
import { routeModel } from "../../../src/targets/models/route.js";
import { fillVariables } from "../../../src/targets/network/destination.js";
import { proxyFor } from "../../../src/targets/network/http-fetch.js";
import { apiError } from "../../support/mock-server.js";
import { callOptions, question, serve, testEnvironment } from "../../support/model-environment.js";

type Setup = Parameters<typeof testEnvironment>[0];
const GATEWAY = "https://gateway.example/v1";
const LOOPBACK = "http://127.0.0.1:5000/v1";

const open = (model: string, setup: Setup, spec: Partial<ModelSpec> = {}) =>
  openModels(testEnvironment(setup)).open({ kind: "model", name: model, model, ...spec });

async function keySent(model: string, setup: Setup, baseUrl?: string) {
  const environment = testEnvironment(setup);
  return (await findCredentials(await routeModel({ model, baseUrl }, environment), environment)).headers.authorization;
}

function stubEnv(variables: Record<string, string>) {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

describe("a model name", () => {
  it.each<[string, Setup, string, string, boolean]>([
    ["gpt-4o", {}, "https://api.openai.com/v1", "gpt-4o", false],
    ["pulze/openai/gpt-4o", {}, "https://api.pulze.ai/v1", "openai/gpt-4o", false],
    ["groq/openai/gpt-oss-120b", { baseUrl: GATEWAY }, "https://api.groq.com/openai/v1", "openai/gpt-oss-120b", false],
    ["ollama/llama3:8b", {}, "http://localhost:11434/v1", "llama3:8b", true],
    ["ollama/gpt-oss:120b-cloud", {}, "http://localhost:11434/v1", "gpt-oss:120b-cloud", false],
    ["lab/tiny", { shell: { LLM_BASE_URL: `${GATEWAY}/`, OPENAI_BASE_URL: LOOPBACK } }, GATEWAY, "lab/tiny", false],
    ["openai/tiny", { shell: { LLM_BASE_URL: GATEWAY, OPENAI_BASE_URL: LOOPBACK } }, LOOPBACK, "tiny", true],
    ["openai/gpt-4o-mini", { baseUrl: `${LOOPBACK}/chat/completions` }, LOOPBACK, "gpt-4o-mini", false],
    ["deepseek-r1:8b", { baseUrl: LOOPBACK }, LOOPBACK, "deepseek-r1:8b", true],
    ["anthropic/claude-x", { baseUrl: GATEWAY }, GATEWAY, "anthropic/claude-x", false],
    [
      "anthropic/claude-x",
      { baseUrl: GATEWAY, shell: { ANTHROPIC_API_KEY: "k" } },
      "https://api.anthropic.com/v1",
      "claude-x",
      false,
    ],
  ])("%s with %j goes to %s as %s", async (name, setup, url, model, local) => {
    expect(await routeModel({ model: name }, testEnvironment(setup))).toMatchObject({ url, model, local });
  });

  it("gets advice when its provider is mistyped or has no key", async () => {
    await expect((await open("antropic/claude-x", {})).authorize()).rejects.toThrow('Did you mean "anthropic"?');
    await expect(
      (await open("anthropic/claude-x", { shell: { OPENAI_API_KEY: "k" } })).authorize(),
    ).rejects.toMatchObject({
      remedy: { action: "set-key", variable: "ANTHROPIC_API_KEY", origin: "https://api.anthropic.com" },
    });
  });

  it("has one identity with and without a key or a budget, and another for each setting", async () => {
    const spec = { kind: "model", name: "m", model: "gpt-4o" } as const;
    const { identity } = await open("gpt-4o", {});
    const budgeted = openModels(testEnvironment({ shell: { OPENAI_API_KEY: "k" } }), {
      budget: { usd: 1, maxTokens: 9 },
    });
    expect((await budgeted.open(spec, { batch: { ids: [], add() {} } })).identity).toBe(identity);
    const others = [
      open("gpt-4.1", {}),
      open("gpt-4o", { baseUrl: GATEWAY }),
      open("gpt-4o", {}, { params: { temperature: 0 } }),
    ];
    for (const other of others) expect((await other).identity).not.toBe(identity);
  });

  it("shows no secret from its URL or headers", async () => {
    const params = { headers: { Authorization: "Bearer hush" } };
    const target = await open("m", { baseUrl: "https://me:hush@gateway.example/v1?key=hush" }, { params });
    expect(JSON.stringify([target.identity, target.settings, target.preview(question("Hi"))])).not.toContain("hush");
  });
});

describe("a key", () => {
  const shell = { OPENAI_API_KEY: "shell-key" };

  it.each([
    ["p%40ss", "p@ss"],
    ["50%off", "50%off"],
    ["p@ss%", "p@ss%"],
  ])("is the login in a base URL, with the password %s", async (written, meant) => {
    const sent = await keySent("m", { baseUrl: `https://me:${written}@gateway.example/v1` });
    expect(sent).toBe(`Basic ${btoa(`me:${meant}`)}`);
  });

  it("is LLM_API_KEY first only when LLM_BASE_URL is the endpoint", async () => {
    const both = { ...shell, LLM_API_KEY: "llm-key" };
    expect(await keySent("m", { shell: both })).toBe("Bearer shell-key");
    expect(await keySent("m", { shell: { ...both, LLM_BASE_URL: GATEWAY } })).toBe("Bearer llm-key");
  });

  it("goes to a host named in the same .env", async () => {
    expect(await keySent("m", { shell, dotenv: { OPENAI_BASE_URL: GATEWAY, LLM_API_KEY: "own" } })).toBe("Bearer own");
  });

  it("needs consent for a host that another workspace file names", async () => {
    const asks = { remedy: { action: "allow-host", host: "gateway.example", variable: "OPENAI_API_KEY" } };
    await expect(keySent("m", { shell, dotenv: { LLM_BASE_URL: GATEWAY } })).rejects.toMatchObject(asks);
    await expect(keySent("m", { dotenv: shell }, GATEWAY)).rejects.toMatchObject(asks);
    expect(await keySent("m", { shell, allowedHosts: ["gateway.example"] }, GATEWAY)).toBe("Bearer shell-key");
  });

  it("is kept from a local server that a workspace file names, and the refusal says so", async () => {
    const server = await serve(() => apiError(401, { message: "No key" }));
    const target = await open("tiny", { shell, dotenv: { LLM_BASE_URL: server.url } });
    await expect(target.call(question("Hi"), callOptions())).rejects.toThrow("OPENAI_API_KEY was not sent");
    expect(server.requests[0]?.headers.authorization).toBeUndefined();
  });

  it("cannot be handed to another provider through a header", async () => {
    const params = { headers: { "X-Note": `\${OPENAI_API_KEY}` } };
    const target = await open("groq/m", { shell: { ...shell, GROQ_API_KEY: "g" } }, { params });
    await expect(target.authorize()).rejects.toMatchObject({ remedy: { action: "allow-host" } });
  });

  it("fills a header under the same rule, and is noted as a secret", () => {
    const environment = testEnvironment({ shell: { TOKEN: "fake-$&-7391" } });
    const fill = (namedBy: "flag" | "file") =>
      fillVariables(`Bearer \${TOKEN}`, { url: GATEWAY, namedBy }, environment);
    expect(() => fill("file")).toThrow("allow that host");
    expect(fill("flag")).toBe("Bearer fake-$&-7391");
    expect(environment.secrets).toEqual(["fake-$&-7391"]);
  });

  it("is not picked up from the process by the SDK", async () => {
    stubEnv({
      OPENAI_API_KEY: "hush",
      OPENAI_ORG_ID: "hush",
      OPENAI_PROJECT_ID: "hush",
      OPENAI_CUSTOM_HEADERS: "X-A: hush",
    });
    const server = await serve(() => "ok");
    await (await open("tiny", { baseUrl: server.url })).call(question("Hi"), callOptions());
    expect(JSON.stringify(server.requests)).not.toContain("hush");
  });

  it("follows a redirect within its origin, and no further", async () => {
    const elsewhere = await serve(() => "ok");
    const server = await serve(({ path }) => ({
      status: 307,
      headers: { location: path === "/moved" ? elsewhere.url : "/moved" },
      json: {},
    }));
    const target = await open("tiny", { shell, baseUrl: server.url });
    await expect(target.call(question("Hi"), callOptions())).rejects.toThrow(`redirects to ${elsewhere.url}`);
    expect([server.requests.length, elsewhere.requests.length]).toEqual([2, 0]);
  });
});

it("uses the proxy in the environment, except for loopback and NO_PROXY", () => {
  stubEnv({ https_proxy: "http://proxy.example:1", http_proxy: "http://proxy.example:1", no_proxy: "inside.example" });
  const urls = [GATEWAY, LOOPBACK, "https://inside.example"];
  expect(urls.map((url) => proxyFor(new URL(url)))).toEqual(["http://proxy.example:1", "", ""]);
});

it("lists the models of the endpoints that answer", async () => {
  const server = await serve(({ path }) =>
    /^\/(v1|ollama)\/models/.test(path) ? { json: { data: [{ id: "tiny" }] } } : apiError(500, {}),
  );
  const locals = PROVIDERS.filter(({ local }) => local).map(({ urlVariables, prefix }) => [
    urlVariables[0],
    `${server.origin}/${prefix}`,
  ]);
  const environment = testEnvironment({ baseUrl: server.url, shell: Object.fromEntries(locals) });
  expect((await Promise.all(listModels(environment))).filter(({ models }) => models.length > 0)).toEqual([
    { source: new URL(server.url).host, models: [{ name: "tiny", local: true }] },
    { source: "ollama", models: [{ name: "ollama/tiny", local: true }] },
  ]);
});
