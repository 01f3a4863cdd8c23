import { expect, test } from "vitest";
import { read } from "./read.js";

const inCase = (lines: string) => `test_cases:\n  - prompt: Hi\n${lines.replace(/^/gm, "    ")}\n`;
const withCase = (lines: string) => `${lines}\ntest_cases:\n  - {prompt: Hi, expected: x}\n`;

test.each([
  ["no cases", "test_cases: []", "1:13 This file has no cases."],
  ["an empty file", "", "1:1 This file has no cases."],
  ["a misspelt test_cases", "testcases: []", '1:1 Unknown key "testcases". Did you mean "test_cases"?'],
  ["a case that checks nothing", inCase("criteria: {contains: []}"), "2:5 This case checks nothing."],
  [
    "weights that are all 0",
    inCase("expected: x\nweights: {expected: 0}"),
    "2:5 This case checks nothing. Every weight",
  ],
  [
    "an unknown criterion",
    inCase("criteria: {contians: a}"),
    '3:16 Unknown criterion "contians". Did you mean "contains"?',
  ],
  [
    "a misspelt key",
    inCase("expected: x\nsystem_promt: a"),
    '4:5 Unknown key "system_promt". Did you mean "system_prompt"?',
  ],
  ["a wrong type", inCase("criteria: {max_length: ten}"), '3:28 "max_length" must be a whole number, not "ten".'],
  ["a wrong item", inCase("criteria: {contains: [a, {b: c}]}"), '3:30 An item of "contains" must be text or a number'],
  ["a wrong option", inCase("criteria: {numeric_close: {value: 1, scale: lots}}"), '3:49 "scale" must be "'],
  ["a misspelt option", inCase("criteria: {rubric: {txt: a}}"), '3:25 "rubric" has no key "txt". Did you mean "text"?'],
  ["a broken pattern", inCase("criteria: {regex: (}"), "3:23 Invalid pattern"],
  ["a missing script", inCase("criteria: {custom: ./no.ts#f}"), "3:24 There is no file ./no.ts."],
  [
    "a threshold that anything reaches",
    inCase("expected: x\nthreshold: 0"),
    '4:16 "threshold" must be above 0, not 0.',
  ],
  [
    "a weight for no criterion",
    inCase("expected: x\nweights: {equal: 2}"),
    '4:15 There is no criterion "equal" to weigh.',
  ],
  [
    "an unknown variable",
    "- prompt: Hi {{nmae}}\n  vars: {name: A}\n  expected: x",
    '1:11 {{nmae}} has no value. Did you mean "name"?',
  ],
  ["a missing prompt", "- expected: x", '1:3 This case has no "prompt".'],
  ["a missing prompt file", "- {prompt: file://no.md, expected: x}", "1:12 There is no file no.md."],
  [
    "a chat with no question",
    "- messages: [{role: assistant, content: a}]\n  expected: x",
    "1:13 The last message must be",
  ],
  [
    "a repeated id",
    "- {id: a, prompt: b, expected: x}\n- {id: a, prompt: c, expected: x}",
    '2:8 Another case has the id "a".',
  ],
  ["a case that is no object", "- Hi", "1:3 A case must be an object"],
  ["a glob that matches nothing", "test_cases: file://none/*.csv", "1:13 No file matches none/*.csv."],
  ["a file that includes itself", "test_cases: file://a.eval.yaml", "1:13 The cases of"],
  [
    "a broken default",
    `${withCase("defaults: {criteria: {regex: (}}")}  - {prompt: b, expected: x}`,
    "1:30 Invalid pattern",
  ],
  ["criteria outside defaults", withCase("criteria: {contains: a}"), '1:1 "criteria" does nothing here.'],
  ["a setting among the defaults", withCase("defaults: {model: a}"), '1:12 "model" does nothing in "defaults".'],
  ["a model listed twice", withCase("models: [a, {model: a, temperature: 1}]"), '1:13 "a" is listed twice.'],
  ["a misspelt model key", withCase("models: [{model: a, temprature: 1}]"), '1:21 "models" has no key "temprature".'],
  ["a repeated label", withCase("prompts: [{label: a}, {label: a}]"), '1:31 Another prompt has the label "a".'],
  [
    "a variant that drops the case",
    withCase("prompts: [Be brief]"),
    "1:11 This prompt leaves out what each case asks.",
  ],
  ["a repeated key", inCase("criteria: {contains: a, contains: b}"), '3:29 "contains" is given twice'],
  ["an unquoted template", "- prompt: {{text}}", "1:11 Not valid YAML: text that starts with {{ needs quotes"],
  ["a colon in plain text", "- prompt: Note: this", "1:11 Not valid YAML: text that holds"],
  ["a no-break space", "name:\u00A0a\ntest_cases: []", "1:6 Not valid YAML: there is a no-break space"],
  ["a second document", "- {prompt: a, expected: x}\n---\n- {prompt: b}", "3:1 A test file holds one YAML document."],
])("%s is one problem, at its place", async (_name, text, start) => {
  const { said } = await read({ "a.eval.yaml": text });
  expect(said.map((line) => line.slice("a.eval.yaml:".length).slice(0, start.length))).toEqual([start]);
});

test.each([
  ['{"test_cases": [\n  {"prompt": "a"\n   "expected": "b"}]}', "3:4 Not valid JSON: a comma is missing before this."],
  ['[{"prompt": "a",\r\n  "criteria": {"regex": "\\d"}}]', "2:25 Not valid JSON: write a backslash in text twice"],
  ['[{"prompt": "a", "criteria": {"contains": "b",\n "contains": "c"}}]', '2:2 "contains" is given twice'],
  [
    '// [\n[/* { */ {"prompt": "]\\"", "expected": "b",},\n {"prompt": "a", "criteria": {"x": 1}}]',
    '3:31 Unknown criterion "x"',
  ],
])("a mistake in JSON is placed: %j", async (text, start) => {
  const { said } = await read({ "a.json": text });
  expect(said.map((line) => line.slice("a.json:".length).slice(0, start.length))).toEqual([start]);
});

test("a bad case is still listed, and spoils no other", async () => {
  const lines = [
    { name: "Bad", prompt: "a", criteria: { regex: "(", max_length: -1 } },
    { name: "Good", prompt: "b", expected: "x", notes: "mine", owner: "support", score: 3 },
  ].map((line) => JSON.stringify(line));
  const { cases, problems } = await read({ "a.eval.jsonl": `${lines[0]}\n{"prompt": \n\n${lines[1]}\n` });
  expect(problems.map(({ line, caseId }) => [line, caseId])).toEqual([
    [1, "Bad"],
    [1, "Bad"],
    [2, undefined],
  ]);
  expect(cases.map(({ id, invalid, span }) => [id, invalid !== undefined, span.line])).toEqual([
    ["Bad", true, 1],
    ["Good", false, 4],
  ]);
  expect(cases[1]?.spanOfCheck("expected")).toMatchObject({ line: 4, column: 40, endColumn: 43 });
});
