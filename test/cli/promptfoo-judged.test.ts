import { expect, it } from "vitest";
import { inCaseOrder, type Run } from "../../src/core/run.js";
import type { MockHandler } from "../support/mock-server.js";
import { modelWorkspace } from "../support/model-workspace.js";

async function config(content: object, judge: MockHandler) {
  const space = await modelWorkspace(judge, { "promptfooconfig.json": { providers: ["echo"], ...content } });
  const env = { OPENAI_BASE_URL: space.server.url, OPENAI_API_KEY: "test-key" };
  const run = async (args = "") => {
    const { stdout } = await space.cli(`run promptfooconfig.json --json ${args}`.trim(), env);
    return (JSON.parse(stdout).runs as Run[]).map(({ results }) => results.sort(inCaseOrder));
  };
  return { ...space, run };
}

it("judges retrieval on the query and the context that promptfoo would take, with its thresholds", async () => {
  const vars = { query: "When?", context: "In 30 days. We sell shoes. Founded in 1990.", say: "Soon." };
  const both = JSON.stringify({ answer: "Soon.", docs: ["Doc one", "Doc two"] });
  const picked = { transform: "JSON.parse(output).answer" };
  const tests = [
    ...["answer-relevance", "context-faithfulness", "context-relevance"].map((type) => ({ vars, assert: [{ type }] })),
    { vars, assert: [{ type: "context-recall", value: "It takes 30 days.", threshold: 0.9 }] },
    {
      vars: { query: "When?", say: both },
      options: picked,
      assert: [{ type: "context-relevance", contextTransform: "JSON.parse(output).docs", metric: "faithfulness" }],
    },
    { vars: { query: "When?", say: "Soon." }, assert: [{ type: "context-faithfulness" }] },
    { vars, assert: [{ type: "not-is-refusal" }] },
  ];
  const claims = [true, false].map((supported) => ({ claim: "One", supported }));
  const verdict = JSON.stringify({ relevance: "partial", useful: [1], claims, refused: true });
  const { run, server } = await config({ prompts: ["{{say}}"], tests }, () => verdict);
  const [rows = []] = await run();
  expect(rows.map(({ status, score }) => `${status} ${score.toFixed(2)}`)).toEqual([
    ...["passed 0.50", "passed 0.50", "failed 0.33", "failed 0.50", "passed 0.50", "error 0.00", "failed 0.00"],
  ]);
  expect(rows[5]?.error?.message).toContain('a variable "context"');
  const asked = server.requests.map(({ prompt }) => prompt);
  expect(asked.filter((prompt) => prompt.includes("\nWhen?\n"))).toHaveLength(5);
  expect(asked.some((prompt) => prompt.includes("[1] Doc one\n\n[2] Doc two"))).toBe(true);
  expect(asked.some((prompt) => /<RESPONSE>.*It takes 30 days/s.test(prompt))).toBe(true);
});

it("passes the best output of select-best, and pays once for each contest", async () => {
  const tests = ["cats", "dogs", "mice"].map((topic) => ({
    description: topic,
    vars: { topic },
    assert: [{ type: "select-best", value: "The longest" }],
  }));
  const prompts = ["{{topic}}", "{{topic}}, at some length", "{{topic}}, brief"];
  const { run, cli, server } = await config({ prompts, tests }, ({ prompt }) => {
    const [, a = "", b = ""] = prompt.split(/<REPLY_[AB]>/);
    return JSON.stringify({ reason: "Longer.", winner: a.trim().length > b.trim().length ? "A" : "B" });
  });
  const outcomes = async (args: string) =>
    (await run(args)).map((rows) => rows.map((row) => `${row.status} ${row.score}`));
  const expected = ["failed 0", "passed 1", "failed 0.5"].map((each) => [each, each, each]);
  expect(JSON.parse((await cli("run promptfooconfig.json --dry-run --json")).stdout).judge_calls).toBe(18);
  expect(await outcomes("--concurrency 1")).toEqual(expected);
  const verdicts = () => server.requests.filter(({ prompt }) => prompt.includes("REPLY_A"));
  expect(verdicts()).toHaveLength(18);
  expect(await outcomes("--resume")).toEqual(expected);
  expect(verdicts()).toHaveLength(18);
});

it("runs a failed select-best again against the stored reply of the one that passed", async () => {
  const tests = [{ assert: [{ type: "select-best", value: "The longest" }] }];
  let second = "No";
  const { run, server } = await config(
    { providers: ["openai:a", "openai:b"], prompts: ["Hi"], tests },
    ({ prompt, body }) => {
      const [, a, b = ""] = prompt.split(/<REPLY_[AB]>/);
      if (a === undefined) return body.model === "a" ? "Hello there" : second;
      return JSON.stringify({ reason: "Longer.", winner: a.trim().length > b.trim().length ? "A" : "B" });
    },
  );
  const statuses = async (args?: string) => (await run(args)).flat().map(({ status }) => status);
  expect(await statuses()).toEqual(["passed", "failed"]);
  second = "Hello there, and a very good day to you";
  expect(await statuses("--failed")).toEqual(["failed", "passed"]);
  expect(
    server.requests
      .filter(({ prompt }) => prompt === "Hi")
      .map(({ body }) => body.model)
      .sort(),
  ).toEqual(["a", "b", "b"]);
});
