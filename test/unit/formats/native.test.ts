import { join } from "node:path";
import { Ajv } from "ajv";
import { describe, expect, test } from "vitest";
import { hashCase } from "../../../src/core/hash.js";
import { suiteFromData } from "../../../src/formats/read-suite-file.js";
import { isTestFile } from "../../../src/formats/test-file-names.js";
import { testFileSchema } from "../../../src/formats/test-file-schema.js";
import { diskFiles } from "../../../src/workspace/disk-files.js";
import { checksOf, read } from "./read.js";

const suite = (test_cases: unknown[], rest: object = {}, files: object = {}) =>
  read({ "a.eval.json": { ...rest, test_cases }, ...files });
const ask = (prompt: string, more: object = {}) => ({ prompt, expected: "yes", ...more });

const MODELARENA = {
  name: "Greeting",
  prompt: "Explain {{name}} in Jinja",
  system_prompt: "Be brief",
  criteria: {
    contains: ["a"],
    not_contains: ["b"],
    regex: "a.*",
    min_length: 1,
    max_length: 9,
    equals: "a",
    json_valid: true,
  },
};

describe("a test file", () => {
  test("in ModelArena's format is valid as it stands", async () => {
    const { cases, said } = await suite([MODELARENA, { ...MODELARENA, name: "Nulls", system_prompt: null }]);
    expect(said).toEqual(Array(2).fill(expect.stringContaining("{{name}} has no value, and is sent as it is written")));
    expect(cases[0]).toMatchObject({ id: "Greeting", input: "Explain {{name}} in Jinja", system: "Be brief" });
    expect(checksOf(cases[0])).toEqual(MODELARENA.criteria);
  });

  test("is checked in the editor by a sound schema that describes every key", () => {
    const fits = new Ajv({ strict: false }).compile(JSON.parse(JSON.stringify(testFileSchema)));
    expect([fits({ test_cases: [MODELARENA] }), fits({ test_cases: [{ criteria: { contians: "a" } }] })]).toEqual([
      true,
      false,
    ]);
    const bare: string[] = [];
    JSON.stringify(testFileSchema, (key, value) => {
      if (key === "properties") bare.push(...Object.keys(value).filter((name) => !value[name].description));
      return value;
    });
    expect(bare).toEqual([]);
  });

  test("is found by its name or its test_cases key", () => {
    const names = ["a/test_cases.json", "C:\\a\\b.eval.CSV", "promptfooconfig.yml", "my_test_cases.json", "a.csv"];
    expect(names.map((name) => isTestFile(name))).toEqual([true, true, true, false, false]);
    expect([isTestFile("a.json", '{"test_cases": []}'), isTestFile("a.json", '["test_cases"]')]).toEqual([true, false]);
  });

  test("merges defaults into each case, criteria and vars key by key", async () => {
    const defaults = { system_prompt: "For {{shop}}", vars: { shop: "A", n: 1 }, tags: "all", temperature: 0 };
    const { cases, said } = await suite(
      [
        { prompt: "{{n}}", vars: { n: 2 }, tags: ["one"], criteria: { contains: "x" }, weights: { contains: 3 } },
        { prompt: "b", system_prompt: "Own", criteria: { max_length: null, contains: "y" }, temperature: 1 },
      ],
      { defaults: { ...defaults, criteria: { max_length: 9, contains: "z" } } },
    );
    expect(said).toEqual([]);
    expect(cases[0]).toMatchObject({ input: "2", system: "For A", tags: ["all", "one"], params: { temperature: 0 } });
    expect(cases[0]?.checks).toMatchObject([{ name: "max_length" }, { definition: "x", weight: 3 }]);
    expect([cases[1]?.system, cases[1]?.params, checksOf(cases[1])]).toEqual([
      "Own",
      { temperature: 1 },
      { contains: "y" },
    ]);
  });

  test("compares `expected` unless another criterion judges the answer", async () => {
    const { cases } = await suite([
      { prompt: "a", expected: ["x", 4] },
      ask("b", { criteria: { max_length: 5 } }),
      ask("c", { criteria: { rubric: "Agrees" } }),
    ]);
    expect(cases.map(checksOf)).toEqual([
      { expected: ["x", "4"] },
      { max_length: 5, expected: "yes" },
      { rubric: "Agrees" },
    ]);
  });

  test("holds conversations and scripted tools", async () => {
    const turn = (role: string, content: string) => ({ role, content });
    const messages = [turn("system", "S"), turn("user", "Hi"), turn("assistant", "Hello"), turn("user", "Bye")];
    const tools = [{ name: "stock", replies: [{ when: { id: 1 }, reply: 0 }], reply: "none" }];
    const { cases } = await suite([{ messages, expected: "x", tools, max_steps: 2, must_pass: true }]);
    expect(cases[0]).toMatchObject({
      system: "S",
      history: messages.slice(1, 3),
      input: "Bye",
      maxSteps: 2,
      mustPass: true,
    });
    expect(cases[0]?.tools).toEqual([{ name: "stock", replies: [{ when: { id: 1 }, reply: 0 }, { reply: "none" }] }]);
  });

  test("names models, functions, commands and endpoints", async () => {
    const models = [
      "openai/small",
      { name: "warm", model: "openai/small", temperature: 1 },
      { function: "./bot.ts#answer", depends_on: "faq/*" },
      { name: "py", command: "python 'my bot.py'", input: "json" },
      { name: "app", http: "http://localhost:1/ask", output: "data.text" },
    ];
    const { settings, root, said } = await suite([ask("a")], { models, rater: "judge", repeat: 2, max_tokens: 5 });
    expect(said).toEqual([]);
    expect(settings).toMatchObject({ rater: "judge", repeat: 2, params: { max_tokens: 5 } });
    expect(settings.targets).toMatchObject([
      { kind: "model", name: "openai/small" },
      { name: "warm", model: "openai/small", params: { temperature: 1 } },
      { script: { path: join(root, "bot.ts"), export: "answer" }, dependsOn: [join(root, "faq/*")] },
      { argv: ["python", "my bot.py"], input: "json" },
      { kind: "http", url: "http://localhost:1/ask", output: "data.text" },
    ]);
  });

  test("takes cases, prompts, variables and schemas from other files, each relative to the file that names it", async () => {
    const { cases, dependencies, root, said } = await suite(
      ["file://cases/*.yaml", "file://more.csv", ask("c", { criteria: { json_schema: "s.json" } })],
      { defaults: { system_prompt: "file://system.md" } },
      {
        "system.md": "Be\r\nbrief\r\n",
        "cases/a.yaml": "- prompt: Read {{doc}}\n  vars: {doc: file://doc.txt}\n  expected: x\n",
        "cases/doc.txt": "{{kept}}\n",
        "more.csv": "question,answer\nb,y\n",
        "s.json": { type: "object" },
      },
    );
    expect(said).toEqual([]);
    expect(cases.map(({ input }) => input)).toEqual(["Read {{kept}}", "b", "c"]);
    expect(cases[0]).toMatchObject({
      system: "Be\nbrief",
      files: [join(root, "system.md"), join(root, "cases/doc.txt")],
    });
    expect(cases[1]?.span).toMatchObject({ file: join(root, "more.csv"), line: 2 });
    expect(checksOf(cases[2])).toEqual({ json_schema: { type: "object" }, expected: "yes" });
    expect(dependencies).toHaveLength(5);
  });
});

describe("variables", () => {
  test("are inserted once, unchanged", async () => {
    const text = "$" + "{#arr[@]} {{id}} $&";
    const { cases, said } = await suite([ask("Explain: {{text}}", { vars: { text, id: 1 } })], {
      prompts: ["<{{prompt}}>"],
    });
    expect([said, cases[0]?.input]).toEqual([[], `<Explain: ${text}>`]);
  });

  test("reach into objects, and fill criteria, where a pattern gets them as literal text", async () => {
    const criteria = { contains: "{{user.name}} {{other}}", regex: "^{{price}}" };
    const { cases } = await suite([{ prompt: "{{ user }}", vars: { user: { name: "Ada" }, price: "$1.5" }, criteria }]);
    expect(cases[0]?.input).toBe('{"name":"Ada"}');
    expect(checksOf(cases[0])).toEqual({ contains: "Ada {{other}}", regex: "^\\$1\\.5" });
  });

  test("of a data set are its keys, under their own names", async () => {
    const { cases, said } = await read({
      "a.eval.yaml": "defaults:\n  prompt: '{{context}} Q: {{question}}'\ntest_cases: file://set.jsonl",
      "set.jsonl": '{"context": "C", "question": "Why?", "answer": "x", "source": "notes"}',
    });
    expect([said, cases[0]?.input, cases[0]?.vars]).toEqual([[], "C Q: Why?", { context: "C", prompt: "Why?" }]);
  });
});

describe("prompt variants", () => {
  const prompts = [
    "Briefly: {{prompt}}",
    "file://long.md",
    { label: "strict", system_prompt: "Strict. {{system_prompt}}" },
  ];

  test("run every case, under the same ids", async () => {
    const { variants } = await suite(
      [ask("Why?", { system_prompt: "Own" })],
      { prompts },
      { "long.md": "At length: {{prompt}}\n" },
    );
    expect(variants.map(({ label, cases: [first] }) => [label, first?.input, first?.system])).toEqual([
      ["prompt 1", "Briefly: Why?", "Own"],
      ["long", "At length: Why?", "Own"],
      ["strict", "Why?", "Strict. Own"],
    ]);
    expect(new Set(variants.map(({ cases }) => cases[0]?.id)).size).toBe(1);
  });

  test("can be reworded without editing a case, while a case's own words still count", async () => {
    const version = async (template: string, words: string) => {
      const { cases } = await suite([ask(words)], { prompts: [template] });
      return cases.map((testCase) => ({ id: testCase.id, ...hashCase(testCase) }))[0];
    };
    const before = await version("A {{prompt}}", "x");
    const reworded = await version("B {{prompt}}", "x");
    expect(reworded).toMatchObject({ id: before?.id, case_hash: before?.case_hash });
    expect(reworded?.prompt_hash).not.toBe(before?.prompt_hash);
    expect((await version("A {{prompt}}", "y"))?.case_hash).not.toBe(before?.case_hash);
  });
});

test("ids are distinct, and stay when other cases are added", async () => {
  const ids = async (cases: unknown[]) => (await suite(cases)).cases.map(({ id }) => id);
  const [a, b, c] = [ask("a", { name: "Twin" }), ask("b", { name: "Twin" }), ask("c")];
  const before = await ids([a, b, c]);
  const after = await ids([ask("new"), a, ask("z", { name: "Twin" }), b, c, c, b]);
  expect([after[1], after[3], after[4]]).toEqual(before);
  expect(new Set(after).size).toBe(7);
  expect(await ids([ask("a", { name: "7" }), ask("b", { id: 7 })])).toEqual([expect.stringMatching(/^7 \(/), "7"]);
});

test("the library's cases may hold functions, and their problems name the case", async () => {
  const data = [
    { input: "a", criteria: { custom: () => true } },
    { name: "Second", prompt: "b", criteria: { contain: "x" } },
  ];
  const { variants, problems } = await suiteFromData(data, "/suite", diskFiles());
  expect(variants[0]?.cases[0]).toMatchObject({ input: "a", checks: [{ name: "custom" }], invalid: undefined });
  expect(problems.map(({ message }) => message)).toEqual([
    'Case 2 ("Second"): Unknown criterion "contain". Did you mean "contains"?',
  ]);
});

test("a rubric may have a name that every object has, and still no weight", async () => {
  const criteria = { rubric: { constructor: "Sets every field", naming: "Names things well" } };
  const { cases } = await suite([{ prompt: "Write a class", criteria, weights: { naming: 2 } }]);
  expect(cases[0]?.checks?.map(({ weight }) => weight)).toEqual([undefined, 2]);
});
