import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { hashCase } from "../../../src/core/hash.js";
import type { PrepareHost } from "../../../src/formats/suite-file.js";
import { type Read, read } from "./read.js";

const config = (text: string, files: object = {}) => read({ "promptfooconfig.yaml": text, ...files });
const GOOD = "  - {description: good, vars: {q: a}, assert: [{type: contains, value: a}]}";
const START = "prompts: ['{{q}}']\nproviders: [echo]\ntests:\n";

function prepare({ variants: [variant], cases }: Read, variables: Record<string, string> = {}) {
  const host: PrepareHost = { variable: (name) => variables[name], runScript: () => expect.fail("A script ran.") };
  return variant?.prepare?.(cases, host) ?? [];
}

test("listing runs no template and no script", async () => {
  const script = 'require("fs").writeFileSync(__dirname + "/ran", ""); module.exports = () => "x";';
  const suite = await config(
    `prompts: ["{{ range.constructor('globalThis.templateRan = true')() }}", "file://run.js"]
providers: ["file://run.js"]
tests:
  - vars: {q: "file://run.js"}
    assert: [{type: javascript, value: "globalThis.templateRan = true"}, {type: javascript, value: "file://run.js"}]`,
    { "run.js": script },
  );
  expect([suite.said, suite.variants.length, suite.cases[0]?.checks?.every(({ runsCode }) => runsCode)]).toEqual([
    [],
    2,
    true,
  ]);
  expect(["templateRan" in globalThis, existsSync(join(suite.root, "ran"))]).toEqual([false, false]);
});

test.each([
  ["  - assert: [{type: bleu, value: a}]", 'The assertion "bleu" is not supported.'],
  ["  - assert: [{type: contians, value: a}]", 'Did you mean "contains"?'],
  ["  - assert: [{type: assert-set, assert: [{type: webhook}]}]", 'The assertion "webhook" is not supported.'],
  ["  - assert: [{type: contains}]", 'This needs text as its "value".'],
  ["  - assert: [{type: llm-rubric, value: a, provider: 'bedrock:x'}]", 'The provider "bedrock:x" is not supported.'],
  ["  - {provider: echo, assert: [{type: is-json}]}", `promptfoo's "provider" is not supported.`],
  ["  - {vars: {q: 'file://no.txt'}, assert: [{type: is-json}]}", "There is no file no.txt."],
  ["  - {vars: {q: b}}", "This test checks nothing"],
  ["  - file://make_tests.py:make", "Taking tests from file://make_tests.py:make is not supported."],
  ["scenarios: [{config: []}]", `promptfoo's "scenarios" is not supported.`],
])("what cannot run is named at its line, and spoils its own case alone: %s", async (line, message) => {
  const { cases, problems } = await config(`${START}${GOOD}\n${line}`);
  expect(problems).toMatchObject([
    { severity: "warning", line: 5, caseId: cases[1]?.id, message: expect.stringContaining(message) },
  ]);
  expect(cases.map(({ invalid }) => invalid)).toEqual([undefined, problems[0]?.message]);
});

test("hooks spoil every case, since they could change any", async () => {
  const { cases, problems } = await config(`${START}${GOOD}\nextensions: ["file://hooks.js:run"]`);
  expect([problems[0]?.line, cases[0]?.invalid]).toEqual([5, `promptfoo's "extensions" is not supported.`]);
});

test("a test and its assertions are placed, in the config or in a CSV row", async () => {
  const { cases } = await config(`${START}${GOOD}\n  - file://t.csv`, { "t.csv": "q,__expected\n\nb,contains:b" });
  expect([cases[0]?.span, cases[0]?.spanOfCheck("contains")]).toMatchObject([
    { line: 4, column: 5 },
    { line: 4, column: 48 },
  ]);
  expect([cases[1]?.span, cases[1]?.spanOfCheck("contains")]).toMatchObject([
    { line: 3, column: 1 },
    { line: 3, column: 3 },
  ]);
});

test("rewording a prompt keeps the ids and makes results stale, and a prepared case keeps the listed hashes", async () => {
  const tests = "providers: [echo]\ntests:\n  - {description: Sizes, vars: {q: [s, m]}, assert: [{type: is-json}]}";
  const [before, after] = [
    await config(`prompts: ['{{q | upper}}']\n${tests}`),
    await config(`prompts: ['{{q}}!']\n${tests}`),
  ];
  expect([before, after].map(({ cases }) => cases.map(({ id }) => id))).toEqual(
    Array(2).fill(["Sizes (s)", "Sizes (m)"]),
  );
  const [was, is] = [before, after].map(({ cases }) => cases.map(hashCase)[0]);
  expect([was?.case_hash === is?.case_hash, was?.prompt_hash === is?.prompt_hash]).toEqual([true, false]);
  expect((await prepare(before))[0]).toMatchObject({ input: "S", hashes: was });
});

test("a secret in the environment reaches a provider's header by name, and no prompt", async () => {
  const suite = await config(`prompts: ['{{q}}']
providers: [{id: "openai:m", config: {apiBaseUrl: "https://example.test/v1", apiKey: "{{ env.MY_KEY }}"}}]
defaultTest: {assert: [{type: is-json}]}
tests: [{vars: {q: "{{env.MY_KEY}}"}}, {vars: {q: "{{env.DB}}"}}, {vars: {q: "{{env.SHOP}}"}}]`);
  expect(suite.settings.targets).toMatchObject([{ params: { headers: { authorization: "Bearer $" + "{MY_KEY}" } } }]);
  const cases = await prepare(suite, { MY_KEY: "fake-7391", DB: "postgres://me:fake-7391@db/x", SHOP: "Fjord" });
  expect(cases.map(({ invalid, input }) => (invalid ? /looks like a secret/.test(invalid) : input))).toEqual([
    true,
    true,
    "Fjord",
  ]);
  expect(JSON.stringify(cases)).not.toContain("fake-7391");
});

test("a judge keeps its own endpoint", async () => {
  const judge = "{id: 'openai:chat:judge', config: {apiBaseUrl: 'http://localhost:1/v1'}}";
  const { cases, settings } = await config(
    `${START}  - assert: [{type: llm-rubric, value: Polite, provider: ${judge}}]`,
  );
  expect(cases[0]?.checks?.[0]?.graders).toEqual([{ role: "judge", model: "openai/judge" }]);
  expect(settings.graders).toMatchObject([{ name: "openai/judge", baseUrl: "http://localhost:1/v1" }]);
});

test("a broken template is an error before any call", async () => {
  const [first] = await prepare(await config(`prompts: ['{{ q | nothing }}']\nproviders: [echo]\ntests:\n${GOOD}`));
  expect(first?.invalid).toMatch(/could not be rendered.*filter not found: nothing/);
});

test("a sheet's column fills a variable in any letter case, in place of an empty prompt", async () => {
  const suite = await config(`${START}  - file://t.csv`, { "t.csv": "Q,__expected\nHello,is-json" });
  expect((await prepare(suite))[0]?.input).toBe("Hello");
});

test("a thousand warnings do not hide an error", async () => {
  const tests = Array.from({ length: 1100 }, (_, at) => `  - {vars: {q: ${at}}}\n`).join("");
  const { problems } = await config(`${START}${tests}  - file://missing.csv`);
  expect(problems.filter(({ severity }) => severity === "error")).toHaveLength(1);
});
