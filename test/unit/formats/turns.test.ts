import { expect, it } from "vitest";
import { hashCase } from "../../../src/core/hash.js";
import type { Case } from "../../../src/core/suite.js";
import { checksOf, read } from "./read.js";

it("gives each turn its variables and checks, and the defaults' checks to the whole", async () => {
  const { cases, said } = await read({
    "a.eval.yaml": `defaults: { criteria: { max_tool_errors: 0 }, user: { model: actor } }
test_cases:
  - vars: { order: A1 }
    turns:
      - Hello
      - { user: "Where is {{order}}?", must_contain: "{{order}}" }
      - { prompt: 1002, expected: 1.50 }
    user: { goal: "Cancel {{order}}" }
`,
  });
  expect(said).toEqual([]);
  expect(cases).toMatchObject([
    {
      turns: [{ input: "Hello" }, { input: "Where is A1?" }, { input: "1002", expected: "1.50" }],
      user: { goal: "Cancel A1", model: "actor", maxTurns: 11 },
    },
  ]);
  expect(checksOf(cases[0])).toEqual({ "turn 2 contains": ["A1"], "turn 3 expected": "1.50", max_tool_errors: 0 });
  expect(["turn 1", "turn 2 contains", "turn 4"].map((name) => cases[0]?.spanOfCheck(name)?.line)).toEqual([5, 6, 8]);
});

it("takes a goal for each row of a table", async () => {
  const { cases, said } = await read({
    "a.eval.yaml": 'defaults: { user: { goal: "{{goal}}" }, criteria: { goal_met: true } }\ntest_cases: file://a.csv',
    "a.csv": "goal\nBuy a hat\nReturn a hat\n",
  });
  expect([said, cases.map(({ turns, user }) => [turns, user?.goal])]).toEqual([
    [],
    [
      [[], "Buy a hat"],
      [[], "Return a hat"],
    ],
  ]);
});

it.each([
  [
    "turns: [a, { prompt: b, criteria: { contians: x } }]",
    '2:41 Unknown criterion "contians". Did you mean "contains"?',
  ],
  [
    "turns: [a, { prompt: b, temperature: 1, expected: x }]",
    '2:29 "temperature" is for the whole conversation. Put it beside "turns".',
  ],
  ["turns: [a, { expected: x }]", '2:16 This case has no "prompt".'],
  ["turns: [a, b]", '2:5 This conversation checks nothing. Give it, or a turn, "criteria".'],
  ["{ prompt: a, turns: [b], expected: x }", '2:15 This case has both a prompt and "turns". Make it the first turn.'],
  ["{ user: { gaol: a }, expected: x }", '2:15 "user" has no key "gaol". Did you mean "goal"?'],
  ["{ user: { max_turns: 2 }, expected: x }", '2:13 "user" needs a "goal".'],
  [
    "{ turns: [a], criteria: { goal_met: true } }",
    expect.stringContaining('goal_met is for a case with a simulated "user"'),
  ],
  [
    "{ turns: [a], criteria: { any_of: [{ goal_met: true }, { contains: b }] } }",
    expect.stringContaining('is for a case with a simulated "user"'),
  ],
])("says what is wrong with %s, and where", async (written, problem) => {
  const { said, cases } = await read({ "a.eval.yaml": `test_cases:\n  - ${written}` });
  expect(said.map((line) => line.replace("a.eval.yaml:", ""))).toEqual([problem]);
  expect(cases.map(({ invalid }) => typeof invalid)).toEqual(["string"]);
});

it("counts an edit to any turn or to the goal as an edit of the case", async () => {
  const written = [
    ["a", "b", "g"],
    ["a", "c", "g"],
    ["c", "b", "g"],
    ["a", "b", "h"],
  ];
  const test_cases = written.map(([one, two, goal]) => ({ turns: [one, two], user: { goal }, expected: "x" }));
  const { cases } = await read({ "a.eval.json": { test_cases } });
  expect(new Set(cases.map((each: Case) => hashCase(each).case_hash)).size).toBe(4);
});
