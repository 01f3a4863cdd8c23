import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, vi } from "vitest";
import { DEFAULT_EMBEDDER, DEFAULTS } from "../../../src/targets/models/defaults.js";
import { openModels } from "../../../src/targets/models/open-models.js";
import type { httpFetch } from "../../../src/targets/network/http-fetch.js";
import { setBaselines } from "../../../src/workspace/gate/baseline.js";
import { gateRuns } from "../../../src/workspace/gate/gate-runs.js";
import { requestToResume } from "../../../src/workspace/history/resume.js";
import { planRun } from "../../../src/workspace/planning/plan-run.js";
import type { RunRequest } from "../../../src/workspace/planning/run-request.js";
import { executePlan } from "../../../src/workspace/running/execute-plan.js";
import { describeSettings } from "../../../src/workspace/settings/describe-settings.js";
import { openWorkspace, type WorkspaceOptions } from "../../../src/workspace/workspace.js";
import { PAGES, pageText } from "../../support/manual.js";
import { serve, testEnvironment } from "../../support/model-environment.js";
import { numberedCases } from "../../support/model-workspace.js";
import { PROJECT } from "../../support/paths.js";
import { tempFolder, writeFiles } from "../../support/temp-folder.js";

// A provider is known to want a key only over HTTPS, which the mock does not speak.
vi.mock("../../../src/targets/network/http-fetch.js", async (original) => {
  const real = await original<{ httpFetch: typeof httpFetch }>();
  const plain: typeof httpFetch = (url, request) => real.httpFetch(url.replace("https://127.", "http://127."), request);
  return { ...real, httpFetch: plain };
});

const FILE = "s.eval.json";
const JUDGED = { test_cases: numberedCases(2, { rubric: "Is kind" }) };
const [OPENAI] = DEFAULTS;
const of = (name: string) => DEFAULTS.find(({ provider }) => provider === name) ?? expect.unreachable();
const [XAI, GROQ] = [of("xai"), of("groq")];
type Given = Omit<WorkspaceOptions, "root">;
const keys = (...names: string[]): Given => ({
  env: Object.fromEntries(names.map((name) => [`${name}_API_KEY`, `secret-of-${name}-123`])),
});

async function folder(file: object = JUDGED) {
  const server = await serve(({ body }) => (body.response_format ? '{"pass": true, "reason": "It is."}' : "ok"));
  const origin = server.origin.replace("http:", "https:");
  const dotEnv = `XAI_BASE_URL=${origin}/xai\nGROQ_BASE_URL=${origin}/groq\n`;
  const root = tempFolder({ ".env": dotEnv, [FILE]: file });
  const workspace = (given: Given = {}) => openWorkspace({ root, env: {}, allowedHosts: ["127.0.0.1"], ...given });
  const plan = (given?: Given, request?: RunRequest) => planRun(workspace(given), { files: [FILE], ...request });
  return {
    server,
    workspace,
    plan,
    addToDotEnv: (lines: string) => writeFiles(root, { ".env": dotEnv + lines }),
    run: async (given?: Given, request?: RunRequest) =>
      (await executePlan(await plan(given, request)))[0]?.header ?? expect.unreachable(),
    async pairs(given?: Given, request?: RunRequest) {
      return (await plan(given, request)).jobs.map(({ run }) => [run.model, run.rater]);
    },
    async gate(given?: Given) {
      const [baseline] = readdirSync(root).filter((name) => name.includes("baseline"));
      return gateRuns(workspace(given), { name: baseline ?? "" }, { name: FILE });
    },
  };
}

describe("with no model or rater named", () => {
  it("picks from the first provider with a key, wherever the key is kept, and says why", async () => {
    const { plan, pairs, addToDotEnv } = await folder();
    const why = async (given?: Given) => (await plan(given)).picks.map(({ why }) => why);
    expect(await pairs()).toEqual([[OPENAI.model, OPENAI.rater]]);
    expect(await why()).toEqual(["no provider's key was found", "no provider's key was found"]);
    expect(await pairs(keys("GROQ", "XAI"))).toEqual([[XAI.model, XAI.rater]]);
    expect(await pairs(keys("GROQ", "OPENAI"))).toEqual([[OPENAI.model, OPENAI.rater]]);

    addToDotEnv("OPENAI_API_KEY=your_key_here\nGROQ_API_KEY=gsk-123456789\n");
    expect((await why())[0]).toBe("GROQ_API_KEY is set in .env");
    const storedKey = async (origin: string) => (origin === "https://api.anthropic.com" ? "stored" : undefined);
    expect(await pairs({ storedKey })).toEqual([[of("anthropic").model, of("anthropic").rater]]);
    expect((await why({ storedKey }))[0]).toBe("the editor keeps a key for api.anthropic.com");
  });

  it("says nothing of a rater that nothing needs, or of what the user named", async () => {
    const { plan } = await folder({ test_cases: numberedCases(1) });
    expect((await plan(keys("GROQ"))).picks).toMatchObject([{ role: "model", name: GROQ.model }]);
    expect((await plan(keys("GROQ"), { models: ["m"] })).picks).toEqual([]);
  });

  it("prefers the tested model's own provider, but gives models that are compared one rater", async () => {
    const all = keys("OPENAI", "XAI", "GROQ");
    const { pairs } = await folder();
    expect(await pairs(all, { models: ["groq/a"] })).toEqual([["groq/a", GROQ.rater]]);
    expect((await pairs(all, { models: ["groq/a", "xai/b"] })).map(([, rater]) => rater)).toEqual([
      OPENAI.rater,
      OPENAI.rater,
    ]);
    const both = await folder({ ...JUDGED, models: ["groq/a", "xai/b"] });
    expect(await both.pairs(all, { models: ["groq/a"] })).toEqual([["groq/a", OPENAI.rater]]);
  });

  it("rates every model on a benchmark by the same rater, so that they share a leaderboard", async () => {
    const { pairs, workspace } = await folder();
    writeFiles(workspace().root, {
      "quiz/benchmark.json": {},
      "quiz/data/colours.jsonl": '{"question": "Name a colour.", "answer": "Any colour of the rainbow will do."}\n',
    });
    const request = { files: [], benchmark: "quiz", models: ["groq/a"] };
    expect(await pairs(keys("XAI", "GROQ"), request)).toEqual([["groq/a", XAI.rater]]);
  });

  it.each<[string, Given, object?]>([
    ["LLM_BASE_URL", { env: { ...keys("GROQ").env, LLM_BASE_URL: "https://gateway.invalid/v1" } }],
    ["--base-url", { ...keys("GROQ"), baseUrl: "https://gateway.invalid/v1" }],
    ["the file's base_url", keys("GROQ"), { ...JUDGED, base_url: "https://gateway.invalid/v1" }],
  ])("stays with the endpoint of %s, whatever other key there is", async (_, given, file) => {
    const [planned] = (await (await folder(file)).plan(given)).jobs;
    const endpoints = [planned?.job.target, planned?.graders[0]].map((target) => target?.settings?.endpoint);
    expect(endpoints).toEqual(["https://gateway.invalid/v1", "https://gateway.invalid/v1"]);
  });

  it("does not send a local model's replies to a rater that a key picked", async () => {
    const { plan } = await folder();
    await expect(plan(keys("GROQ"), { models: ["ollama/tiny"] })).rejects.toThrow(/local model.*groq\/.*--rater/);
  });

  it("does not send the library's apiKey to a provider that another key picked", async () => {
    const { pairs } = await folder();
    expect(await pairs(keys("GROQ"), { apiKey: "for-openai" })).toEqual([[OPENAI.model, OPENAI.rater]]);
  });

  it("shows both picks in config", async () => {
    const { settings, picks } = await describeSettings((await folder()).workspace(keys("GROQ")));
    expect(settings).toContainEqual({ name: "DEFAULT_RATER_MODEL", value: GROQ.rater, source: "default" });
    expect(picks[0]).toEqual({ role: "model", name: GROQ.model, why: "GROQ_API_KEY is set in the environment" });
  });
});

describe.each([
  ["no key", keys()],
  ["another provider's key", keys("XAI")],
])("a later step with %s", (_, later) => {
  it("gates, replays, reuses and resumes a run that a key picked, with no call", async () => {
    const { run, gate, server, workspace } = await folder();
    const first = await run(keys("GROQ"));
    expect(server.requests.map(({ path }) => path)).toEqual(Array(4).fill("/groq/chat/completions"));
    await setBaselines(workspace(later), FILE);
    expect(await gate(later)).toMatchObject({ verdict: "pass" });

    for (const request of [requestToResume(first).request, { resume: true }, { replay: true }, { reuse: true }]) {
      const expected = { model: GROQ.model, rater: GROQ.rater, state: "complete", summary: { passed: 2 } };
      expect(await run(later, request)).toMatchObject(expected);
      expect(await gate(later)).toMatchObject({ verdict: "pass" });
    }
    expect(server.requests).toHaveLength(4);
  });

  it("still needs the key for what is not stored", async () => {
    const { run } = await folder();
    await run(keys("GROQ"), { limit: 1 });
    await expect(run(later, { reuse: true })).rejects.toThrow("GROQ_API_KEY");
  });
});

it.each([
  ["LLM_MODEL=other", "no longer the model to test"],
  ["LLM_BASE_URL=https://gateway.invalid/v1", "no longer the model to test"],
  ["DEFAULT_RATER_MODEL=other", "the rater changed"],
])("a picked run goes stale when .env gains %s", async (line, why) => {
  const { run, gate, workspace, addToDotEnv } = await folder();
  await run(keys("GROQ"));
  await setBaselines(workspace(), FILE);
  addToDotEnv(line);
  expect(await gate().then(JSON.stringify, String)).toContain(why);
});

it("opens what was stored under an earlier release's defaults, as stale, and judges its replies again", async () => {
  const { run, gate, workspace, addToDotEnv, server } = await folder();
  const endpoint = `LLM_BASE_URL=${server.url}\n`;
  // What a file sets is stored just as a default was.
  addToDotEnv(`${endpoint}LLM_MODEL=gpt-4o\nDEFAULT_RATER_MODEL=gpt-4\n`);
  await run();
  await setBaselines(workspace(), FILE);
  addToDotEnv(endpoint);
  expect(await gate().then(JSON.stringify, String)).toContain("gpt-4o is no longer the model to test");

  addToDotEnv(`${endpoint}LLM_MODEL=gpt-4o\n`);
  server.requests.length = 0;
  await run({}, { reuse: true });
  expect(server.requests.map(({ body }) => body.model)).toEqual([OPENAI.rater, OPENAI.rater]);
});

it("drops the baseline of a default that another has replaced", async () => {
  const { run, workspace } = await folder();
  await run(keys("GROQ"));
  await setBaselines(workspace(), FILE);
  const elsewhere = { flags: { resultsDir: "other-results" } };
  await run({ ...keys("XAI"), ...elsewhere });
  expect((await setBaselines(workspace(elsewhere), FILE)).removed).toMatchObject([{ model: GROQ.model }]);
});

describe("the names that we ship", () => {
  const names = [...DEFAULTS.flatMap(({ model, rater }) => [model, rater]), DEFAULT_EMBEDDER];

  it.each(names)("%s has a price, and is in the manual", async (name) => {
    const target = await openModels(testEnvironment()).open({ kind: "model", name, model: name });
    expect(await target.price({ input: 1000, output: 0 })).toBeGreaterThan(0);
    expect(pageText("docs/settings.md")).toContain(`\`${name}\``);
  });

  /** Shut down, or with a date set for it. */
  const RETIRED =
    /\b(gpt-(3|4|5(?!\.[2-9]))|o[134](-mini|-pro)?(?![\w-])|claude-[23]|gemini-[12]\.|grok-[23]|deepseek-(chat|reasoner))[\w.-]*/g;
  /** It names a model that another tool's files still use. */
  const QUOTING = ["docs/moving.md"];
  const under = (path: string) =>
    readdirSync(join(PROJECT, path), { recursive: true, encoding: "utf8" })
      .filter((name) => /\.(tsx?|md|ya?ml|jsonl?)$/.test(name) && !name.endsWith("price-list.json"))
      .map((name) => `${path}/${name}`.replaceAll("\\", "/"));

  it("include no model that is shut down", () => {
    // The adapters and the promptfoo reader must still know old models by name.
    const sources = under("src").filter(
      (path) => !/^src\/(targets\/models\/(?!defaults)|formats\/promptfoo)/.test(path),
    );
    const files = [...PAGES, "package.json", ...sources, ...["samples", "scripts", "webview"].flatMap(under)];
    const found = files
      .filter((path) => !QUOTING.includes(path))
      .flatMap((path) => (readFileSync(join(PROJECT, path), "utf8").match(RETIRED) ?? []).map((name) => [path, name]));
    expect(found).toEqual([]);
  });
});
