import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import type { Run } from "../../src/core/run.js";
import { startMockServer } from "../support/mock-server.js";
import { runCli } from "../support/run-cli.js";
import { tempFolder } from "../support/temp-folder.js";

const statusesIn = (stdout: string) =>
  (JSON.parse(stdout).runs as Run[]).map(({ results }) =>
    results.toSorted((a, b) => a.index - b.index).map(({ status }) => status),
  );

test("a provider that we lack, and code that exits or does not compile, cost their own cases alone", async () => {
  const root = tempFolder({
    "promptfooconfig.yaml": `prompts: [Hello]
providers: [echo, "bedrock:some-model"]
tests:
  - assert: [{type: javascript, value: "process.exit(0)"}]
  - assert: [{type: javascript, value: "output.("}]
  - assert: [{type: python, value: "output.("}]
  - assert: [{type: javascript, value: "output === 'Hello'"}]`,
  });
  const { code, stdout, stderr } = await runCli(root, ["promptfooconfig.yaml", "--json"]);
  expect(statusesIn(stdout)).toEqual([["error", "error", "error", "passed"], Array(4).fill("error")]);
  expect([code, stderr]).toEqual([
    3,
    expect.stringContaining('promptfooconfig.yaml:2:19: The provider "bedrock:some-model"'),
  ]);
});

test.each([
  "headers: {Authorization: 'Bearer {{env.APP_TOKEN}}'}, body: {q: '{{prompt}}'}",
  "body: {q: '{{prompt}}', token: '{{env.APP_TOKEN}}'}",
  "queryParams: {token: '{{env.APP_TOKEN}}'}",
])("a variable goes to a config's host only with consent, and into no result: %s", async (request) => {
  const server = await startMockServer(({ headers, text, path }) => ({ json: [headers.authorization, text, path] }));
  onTestFinished(server.close);
  const root = tempFolder({
    "promptfooconfig.yaml": `prompts: [Hello]
providers: [{id: "${server.origin}", config: {method: POST, ${request}}}]
tests: [{assert: [{type: contains, value: "7391"}]}]`,
  });
  const env = { APP_TOKEN: "fake-7391" };
  const refused = await runCli(root, ["promptfooconfig.yaml"], env);
  expect([refused.code, server.requests.length]).toEqual([2, 0]);

  const { stdout, stderr } = await runCli(root, ["promptfooconfig.yaml", "--json", "--allow-host", "127.0.0.1"], env);
  expect(statusesIn(stdout)).toEqual([["passed"]]);
  const files = readdirSync(join(root, "results"), { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  const stored = files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), "utf8"));
  expect([stdout, stderr, ...stored].filter((text) => text.includes("fake-7391"))).toEqual([]);
});

test("a judge with an endpoint of its own is asked there, and nowhere else", async () => {
  const [own, usual] = [await startMockServer(() => '{"pass": true}'), await startMockServer(() => '{"pass": false}')];
  onTestFinished(own.close);
  onTestFinished(usual.close);
  const provider = { id: "openai:chat:judge", config: { apiBaseUrl: own.url } };
  const tests = [{ assert: [{ type: "llm-rubric", value: "Polite", provider }] }];
  const root = tempFolder({ "promptfooconfig.json": { prompts: ["Hello"], providers: ["echo"], tests } });
  const { code } = await runCli(root, ["promptfooconfig.json"], { OPENAI_BASE_URL: usual.url });
  expect([code, own.requests.length, usual.requests.length]).toEqual([0, 1, 0]);
});
