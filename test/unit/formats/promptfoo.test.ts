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
  ["  - assert: [{type: llm-rubric, value: a, provider: 'cohere:x'}]", 'The provider "cohere:x" is not supported.'],
  ["  - {provider: 'cohere:x', assert: [{type: is-json}]}", 'The provider "cohere:x" is not supported.'],
  ["  - {vars: {q: 'file://no.txt'}, assert: [{type: is-json}]}", "There is no file no.txt."],
  ["  - file://make_tests.py:make", "Taking tests from file://make_tests.py:make is not supported."],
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
  const { cases } = await config(`${START}  - assert: [{type: llm-rubric, value: Polite, provider: ${judge}}]`);
  const spec = { name: "openai/judge", baseUrl: "http://localhost:1/v1" };
  expect(cases[0]?.checks?.[0]?.graders).toMatchObject([{ role: "judge", model: "openai/judge", spec }]);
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

test("a judge that is named like one of the providers has that provider's endpoint", async () => {
  const { cases } = await config(`prompts: [Hi]
providers: [{id: "openai:chat:m", label: own, config: {apiBaseUrl: "http://localhost:1/v1"}}]
tests: [{assert: [{type: llm-rubric, value: A, provider: own}, {type: llm-rubric, value: B, provider: "openai:chat:m"}]}]`);
  expect(cases[0]?.checks).toMatchObject(Array(2).fill({ graders: [{ spec: { baseUrl: "http://localhost:1/v1" } }] }));
});

test.each([
  ["{id: 'ollama:chat:x', config: {top_k: 5}}", "top_k"],
  ["{id: 'ollama:x', config: {passthrough: {options: {num_ctx: 8192}}}}", "num_ctx"],
  ["{id: 'openai:chat:x', config: {mcp: {enabled: true}}}", "mcp"],
  ["{id: 'http://localhost:1', config: {transformRequest: prompt}}", "transformRequest"],
])(
  "a setting that would change the replies, and that we cannot send, is refused by name: %s",
  async (provider, name) => {
    const { cases, settings } = await config(`prompts: [Hi]\nproviders: [${provider}]\ntests:\n${GOOD}`);
    expect(cases[0]?.forTarget?.(settings.targets?.[0]?.name ?? "")?.invalid).toContain(`setting "${name}"`);
  },
);

test.each(["{id: 'openai:x', config: {timeout: 5}}", "{id: 'http://localhost:1', config: {timeout: 5}}"])(
  "a setting that has no effect is named, and the provider runs: %s",
  async (provider) => {
    const { cases, settings, problems } = await config(`prompts: [Hi]\nproviders: [${provider}]\ntests:\n${GOOD}`);
    expect(problems).toMatchObject([
      { severity: "warning", line: 2, message: expect.stringMatching(/"timeout".*ignored/) },
    ]);
    expect(cases[0]?.forTarget?.(settings.targets?.[0]?.name ?? "")).toEqual({});
  },
);

test.each([
  [
    "google:gemini-x",
    "maxOutputTokens: 9, topP: 0.5",
    { model: "gemini/gemini-x", params: { max_tokens: 9, extra_body: { top_p: 0.5 } } },
  ],
  [
    "azureopenai:chat:shop",
    "apiHost: shop.openai.azure.com",
    { model: "azure/shop", baseUrl: "https://shop.openai.azure.com" },
  ],
  ["azure:chat:shop", "apiHost: '{{env.AZURE_API_HOST}}'", { baseUrl: undefined }],
  [
    "vertex:gemini-x",
    "region: us-east5, projectId: '{{env.VERTEX_PROJECT_ID}}'",
    { region: "us-east5", project: undefined },
  ],
  [
    "bedrock:converse:a.b:0",
    "region: eu-west-1, accessKeyId: '{{env.AWS_ACCESS_KEY_ID}}'",
    { model: "bedrock/a.b:0", region: "eu-west-1" },
  ],
])("%s with {%s} is one of our models", async (id, given, target) => {
  const { settings, problems } = await config(`providers: [{id: "${id}", config: {${given}}}]\ntests:\n${GOOD}`);
  expect([problems, settings.targets]).toMatchObject([[], [target]]);
});

test.each([
  ["bedrock:kb:shop", "", '"bedrock:kb:shop" is not supported'],
  ["vertex:embedding:e", "", '"vertex:embedding:e" is not supported'],
  ["bedrock:a.b", "profile: work", '"profile"'],
  ["bedrock:a.b", "guardrailIdentifier: g", '"guardrailIdentifier"'],
  ["azure:chat:shop", "data_sources: []", '"data_sources"'],
])("%s with {%s} is refused by name", async (id, given, message) => {
  const { problems } = await config(`providers: [{id: "${id}", config: {${given}}}]\ntests:\n${GOOD}`);
  expect(problems).toMatchObject([{ message: expect.stringContaining(message) }]);
});

test.each([
  ["assert: [{type: javascript, value: 'file://code.js'}]"],
  ["assert: [{type: assert-set, assert: [{type: is-json, transform: 'file://code.js'}]}]"],
  ["assert: [{type: llm-rubric, value: Kind, provider: 'file://code.js'}]"],
  ["assert: [{type: is-json}], options: {transform: 'file://code.js'}"],
  ["assert: [{type: is-json}], vars: {q: 'file://code.js'}"],
  ["assert: [{type: is-json}], provider: 'file://code.js'"],
])("an edit to a script makes results stale, and is no edit of the test: %s", async (fields) => {
  const hashesWith = async (code: string) =>
    (await config(`${START}  - {${fields}}`, { "code.js": code })).cases.map(hashCase)[0];
  const [was, is] = [await hashesWith("// one"), await hashesWith("// two")];
  expect([was?.case_hash === is?.case_hash, was?.prompt_hash === is?.prompt_hash]).toEqual([true, false]);
});

test.each([
  ["  - {providers: [ehco], assert: [{type: is-json}]}", 'No provider has the label or id "ehco"'],
  ["  - {prompts: [short], assert: [{type: is-json}]}", 'No prompt has the label or id "short"'],
  ["  - {vars: {q: a}}", "No test of this config checks anything"],
  ["redteam: {plugins: [pii]}", "Besides it, this config has no tests"],
])("a config whose tests would all be left out does not run: %s", async (line, message) => {
  const { problems } = await config(START + line);
  expect(problems.filter(({ severity }) => severity === "error")).toMatchObject([
    { message: expect.stringContaining(message) },
  ]);
});

test("a prompt that is sent with its variables unfilled is named", async () => {
  const { said } = await config(`prompts: ["{{q}} as {{\\n}}"]\ntests:\n${GOOD}`);
  expect(said).toEqual([expect.stringContaining("sent as written")]);
});

test("a scenario's config and tests are merged when they are rows of CSV", async () => {
  const files = { "tests.csv": "q,__expected\nHello,contains:Hallo", "config.csv": "to,__expected\nGerman,regex:^H" };
  const scenarios = [
    "{config: [{vars: {to: German}, assert: [{type: regex, value: ^H}]}], tests: 'file://tests.csv'}",
    "{config: 'file://config.csv', tests: [{vars: {q: Hello}, assert: [{type: contains, value: Hallo}]}]}",
  ];
  for (const scenario of scenarios) {
    const { cases, said } = await config(`prompts: ['{{q}} in {{to}}']\nscenarios: [${scenario}]`, files);
    const read = cases.map(({ input, checks }) => [input, checks?.map(({ name }) => name)]);
    expect([said, read]).toEqual([[], [["Hello in German", ["contains", "regex"]]]]);
  }
});

test("a scenario's tests may be rows of a plain data set", async () => {
  const scenario = "{config: [{vars: {to: German}, assert: [{type: regex, value: ^H}]}], tests: 'file://rows.jsonl'}";
  const files = { "rows.jsonl": '{"q": "Hello"}\n{"q": "Bye"}\n' };
  const { cases, said } = await config(`prompts: ['{{q}} in {{to}}']\nscenarios: [${scenario}]`, files);
  expect([said, cases.map(({ input }) => input)]).toEqual([[], ["Hello in German", "Bye in German"]]);
});
