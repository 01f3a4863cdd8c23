import { expect, it } from "vitest";
import { listModels } from "../../../src/targets/models/list-models.js";
import { planRun } from "../../../src/workspace/planning/plan-run.js";
import type { RunRequest } from "../../../src/workspace/planning/run-request.js";
import { executePlan } from "../../../src/workspace/running/execute-plan.js";
import { openWorkspace } from "../../../src/workspace/workspace.js";
import { apiError, completion, type MockAnswer } from "../../support/mock-server.js";
import { serve } from "../../support/model-environment.js";
import { numberedCases } from "../../support/model-workspace.js";
import { tempFolder } from "../../support/temp-folder.js";

const VERDICT = '{"pass": true, "reason": "It is."}';
const ONE_WORD = "Reply with OK.";
const GONE = apiError(404, { message: "The model `judge` has been deprecated.", code: "model_not_found" });
const judged = (count: number) => numberedCases(count, { rubric: "Is kind" });

async function suite(test_cases: object[], judge: (prompt: string) => MockAnswer = () => VERDICT) {
  const server = await serve(async ({ body, prompt, path }) => {
    if (path.endsWith("/models"))
      return { json: { data: [{ id: "judge", shutdown_date: "2999-01-14" }, { id: "m" }] } };
    if (body.model !== "judge") return "ok";
    // Time for many replies to be bought, if nothing held them back.
    await new Promise((resolve) => setTimeout(resolve, 100));
    return judge(prompt);
  });
  const root = tempFolder({ "s.eval.json": { test_cases } });
  const EVALLENS_PRICES = '{"judge": {"input": 1000000, "output": 0}}';
  const env = { LLM_BASE_URL: server.url, LLM_MODEL: "m", DEFAULT_RATER_MODEL: "judge", MAX_RETRIES: "0" };
  const workspace = openWorkspace({ root, env: { ...env, EVALLENS_PRICES }, shutdowns: new Map() });
  const plan = (request?: RunRequest) => planRun(workspace, { files: ["s.eval.json"], ...request });
  return {
    server,
    workspace,
    plan,
    run: async (request?: RunRequest) => (await executePlan(await plan(request)))[0]?.header,
    replies: () => server.requests.filter(({ body }) => body.model === "m").length,
    checks: () => server.requests.filter(({ prompt }) => prompt === ONE_WORD).length,
  };
}

it.each([
  ["unknown_model", GONE],
  ["unknown_model", apiError(410, { message: "Gone." })],
  ["unknown_model", apiError(400, { message: "The model `judge` has been retired." })],
  ["auth", apiError(401, { message: "Incorrect API key provided." })],
  ["quota", apiError(429, { message: "You exceeded your quota.", type: "insufficient_quota" })],
])("stops with %s after at most five replies, and names the fix", async (kind, refusal) => {
  const { run, replies } = await suite(judged(100), () => refusal);
  expect((await run())?.stop).toMatchObject({
    kind,
    message: expect.stringMatching(/^The rater, judge, cannot be used: .*--rater, or Select Rater/),
  });
  expect(replies()).toBeLessThanOrEqual(5);
});

it("submits no batch for a rater that cannot be used", async () => {
  const { run, server } = await suite(judged(3), () => GONE);
  expect((await run({ batch: true }))?.stop?.message).toContain("--rater");
  expect(server.requests.map(({ prompt }) => prompt)).toEqual([ONE_WORD]);
});

it("asks once for all the models of a run, and counts the cost", async () => {
  const { plan, checks } = await suite(judged(4));
  const runs = await executePlan(await plan({ models: ["m", "n"] }));
  expect(checks()).toBe(1);
  expect(runs.reduce((sum, { header }) => sum + header.summary.judge_cost.sum, 0)).toBe((8 + 1) * 10);
});

it("asks nothing for a few cases", async () => {
  const { run, checks } = await suite([...judged(5), { prompt: "other", criteria: { contains: "ok" } }]);
  expect((await run())?.summary.passed).toBe(6);
  expect(checks()).toBe(0);
});

it("asks nothing when all is stored", async () => {
  const { run, server } = await suite(judged(6));
  await run();
  server.requests.length = 0;
  for (const request of [{ replay: true }, { reuse: true }, { resume: true }])
    expect((await run(request))?.summary.passed).toBe(6);
  expect(server.requests).toEqual([]);
});

it.each([
  ["runs into the cap while thinking", { json: completion({ content: "" }, "length") }],
  ["refuses so small a cap", apiError(400, { message: "max_tokens is too low." })],
  ["has a passing fault", apiError(500, { message: "Try again." })],
])("goes on with a rater that %s", async (_, answer) => {
  const { run, checks } = await suite(judged(6), (prompt) => (prompt === ONE_WORD ? answer : VERDICT));
  expect(await run()).toMatchObject({ state: "complete", summary: { passed: 6 } });
  expect(checks()).toBe(1);
});

it("notes a shutdown date that a listing of models gave, and does not ask for one", async () => {
  const { plan, workspace, server } = await suite(judged(1));
  expect((await plan()).notes).toEqual([]);
  expect(server.requests).toEqual([]);
  // Every local provider is pointed at the mock, so that no other server is asked.
  const { environment } = workspace;
  const variable = (name: string) =>
    environment.variable(
      name.endsWith("_BASE_URL") && /OLLAMA|LLAMACPP|VLLM|LMSTUDIO/.test(name) ? "LLM_BASE_URL" : name,
    );
  expect((await Promise.all(listModels({ ...environment, variable }))).flatMap(({ models }) => models)).toContainEqual(
    expect.objectContaining({ name: "judge", shutdown: "2999-01-14" }),
  );
  expect((await plan()).notes).toEqual(["judge shuts down on 2999-01-14."]);
});
