import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { parse as parseJson } from "jsonc-parser";
import { describe, expect, test } from "vitest";
import { fixesOf, helpAt } from "../../../src/workspace/catalog/writing-aids.js";
import { PROJECT } from "../../support/paths.js";
import { seeded } from "../../support/random.js";
import { applyFix, dataOf, trySlips } from "../../support/yaml-slips.js";
import { read, readText } from "../formats/read.js";

const A = "a.eval.yaml";

/** The files after the first problem's fix of this title, and what is then said of them. */
async function fixed(files: Record<string, string>, title?: string) {
  const { problems, said } = await read(files);
  const fixes = problems[0] ? await fixesOf(problems[0], async (file) => files[basename(file)] as string) : [];
  const fix = fixes.find((each) => title === undefined || each.title === title);
  if (!fix) throw new Error(`No fix for ${said}`);
  const name = basename(fix.edits[0]?.file as string);
  const text = applyFix(files[name] as string, fix);
  return { before: said, text, ...(await read({ ...files, [name]: text })) };
}

describe("a slip in YAML", () => {
  const SOUND = `test_cases:
  - name: One
    prompt: Say hi
    criteria:
      contains: hi
      max_length: 90
    tags: [a, b]
  - prompt: "Two"
    criteria:
      regex: two
`;
  test.each([
    ["    prompt: Say", "   prompt: Say", 3, 'too little. Add 1 space, to line it up with "name".'],
    ["    prompt: Say", "      prompt: Say", 3, 'too far. Take away 2 spaces, to line it up with "name".'],
    ["      contains", "       contains", 5, "too far. Take away 1 space"],
    ["    tags", "      tags", 7, "This line is indented too far."],
    ['  - prompt: "', '   - prompt: "', 8, "line it up with the other dashes"],
    ['  - prompt: "', '    prompt: "', 8, "Put a dash before it."],
    ['- prompt: "', '-prompt: "', 8, "put a space after the dash"],
    ["    prompt: Say", "\t\tprompt: Say", 3, "spaces, not tabs"],
    ["prompt: Say", "prompt:\u00A0Say", 3, "no-break space"],
    ["prompt: Say", "prompt:Say", 3, "put a space after the colon"],
    ["regex: two", "regex:two", 10, "Put a space after the colon"],
    ["prompt: Say", "prompt Say", 3, 'put a colon after "prompt"'],
    ['"Two"', '"Two', 8, 'this " is never closed'],
    ["[a, b]", "[a, b", 7, "this [ is never closed"],
  ])("%j typed as %j is marked on line %i and undone", async (meant, typed, line, advice) => {
    const { before, text } = await fixed({ [A]: SOUND.replace(meant, typed) });
    expect(before).toEqual([expect.stringMatching(`^${A}:${line}:`)]);
    expect([before[0], text]).toEqual([expect.stringContaining(advice), SOUND]);
  });

  test.each([
    ...["{{x}} says hi", "Note: this", "Say this:", "*Bold* move", "&c. means what", "@ann hi", "`ls` does what"],
    ...["% of what", "!Hi there", "[Draft] Say hi", '"Hi" he said', "- one"],
  ])("the text %s gets its quotes", async (words) => {
    const { before, cases, said } = await fixed({ [A]: SOUND.replace("Say hi", `${words}\n    as_written: true`) });
    expect([before, said, cases[0]?.input]).toEqual([[expect.stringMatching(/:3:13 .*quotes/)], [], words]);
  });

  test.each([
    ["'It's'", "It's"],
    ['"\\d+ left"', "\\d+ left"],
  ])("%s gets the other kind of quotes", async (typed, words) => {
    expect((await fixed({ [A]: SOUND.replace("Say hi", typed) })).cases[0]?.input).toBe(words);
  });

  test.each([
    ["      max_length: 90", "max", "", 6],
    ["      max_length: 90", "max", " 90", 6],
    ["      regex: two", "max_length", "", 11],
    ["      regex: two", "con", "", 11],
  ])("a key being typed near %j, %s%s, is marked on its own line", async (near, word, value, line) => {
    const typed = `      ${word}${value}`;
    const text = SOUND.replace(near, line === 6 ? `${typed}\n${near}` : `${near}\n${typed}`);
    expect((await read({ [A]: text })).said).toEqual([`${A}:${line}:7 Not valid YAML: put a colon after "${word}".`]);
  });

  test("is found before a second one, far down a long file with Windows line ends, and in a linked file", async () => {
    const cases = Array.from(
      { length: 900 },
      (_, at) => `- prompt: Question ${at}\r\n  expected: Answer ${at}\r\n`,
    ).join("");
    const second = cases.replace("  expected: Answer 705", "   expected: Answer 705");
    const slipped = second.replace("  expected: Answer 700", " expected: Answer 700");
    const { before, text } = await fixed({ [A]: "test_cases: file://b.yaml", "b.yaml": slipped });
    expect([before, text === second]).toEqual([[expect.stringMatching(/^b.yaml:1402:2 .*Add 1 space/)], true]);
  });

  test("is no excuse to move an unknown criterion to where it would pass for a note", async () => {
    const { said } = await read({ [A]: SOUND.replace("max_length", "zzzz") });
    expect(said).toEqual([expect.stringContaining('Unknown criterion "zzzz"')]);
  });

  test("is nearly always placed and undone, wherever it falls in a sample", async () => {
    const outcomes = [];
    for (const name of ["agent", "tools", "with-model/support"])
      outcomes.push(...(await trySlips(readFileSync(join(PROJECT, `samples/${name}.eval.yaml`), "utf8"), seeded(1))));
    const broken = outcomes.filter(({ text }) => dataOf(text) === undefined);
    expect(broken.length).toBeGreaterThan(25);
    expect(broken.filter(({ rightLine, restored }) => rightLine && restored).length / broken.length).toBeGreaterThan(
      0.9,
    );
  });
});

test.each([
  [A, "- prompt: contians\n  criteria: {contians: a}", "contians: a", "contains: a"],
  [A, "modles: [m]\ntest_cases:\n- {prompt: a, expected: b}", "modles", "models"],
  [A, "- {prompt: a, expected: b, system_promt: c}", "promt", "prompt"],
  [A, "- {prompt: a, criteria: {rubric: {txt: b}}}", "txt", "text"],
  [A, "- {prompt: 'nmae {{ nmae }}', vars: {name: b}, expected: c}", "{{ nmae", "{{ name"],
  [A, "providers: [echo]\nprompts: [a]\ntests:\n- assert: [{type: icontians, value: a}]", "icontians", "icontains"],
  ["a.eval.json", '[{"prompt": "a", "criteria": {"max_lenght": 5}}]', "lenght", "length"],
  ["a.eval.jsonl", '{"prompt": "a", "expected": "b"}\n{"prompt": "c", "criteria": {"regx": "d"}}', "regx", "regex"],
  ["a.eval.csv", "prompt,expected,system_promt\na,b,c", "promt", "prompt"],
])("a misspelling in %s is put right: %j", async (name, written, typed, meant) => {
  const { text, said } = await fixed({ [name]: written });
  expect([text, said]).toEqual([written.replace(typed, meant), []]);
});

describe("a {{name}} that nothing fills", () => {
  const HI = "Say hi to {{customer}}";
  const GIVES = "- {prompt: Hello, vars: {customer: Ann}, expected: x}\n";
  const severities = async (files: Record<string, string>) =>
    (await read(files)).problems.map(({ severity, message }) => `${severity} ${message.slice(0, 12)}`);

  describe.each([
    ["a prompt", `- prompt: ${HI}\n  criteria: {contains: hi}\n`],
    ["a system prompt", `- prompt: Hi\n  system_prompt: ${HI}\n  expected: x\n`],
    ["a message", `- messages:\n  - role: user\n    content: ${HI}\n  expected: x\n`],
    ["a turn", `- turns:\n  - prompt: Hi\n  - prompt: ${HI}\n  expected: x\n`],
    ["a user's goal", `- user:\n    goal: ${HI}\n  expected: x\n`],
    ["a prompt file", "- prompt: file://hi.md\n  expected: x\n"],
    ["the shared system prompt", `defaults:\n  system_prompt: ${HI}\ntest_cases:\n- {prompt: Hi, expected: x}\n`],
  ])("in %s", (_, text) => {
    const files = { [A]: text, "hi.md": HI };
    test("is a warning, or an error where another case gives it", async () => {
      expect(await severities(files)).toEqual(["warning {{customer}}"]);
      expect(await severities({ ...files, [A]: text + GIVES })).toEqual(["error {{customer}}"]);
    });
    test.each([
      ["Give {{customer}} a value", "Say hi to TODO"],
      ["Keep the braces as text", HI],
    ])("is settled by %s", async (title, sent) => {
      for (const more of ["", GIVES]) {
        const { said, cases } = await fixed({ ...files, [A]: text + more }, title);
        const { input, system, turns, user } = cases[0] ?? {};
        expect([said, [input, system, turns?.[1]?.input, user?.goal]]).toEqual([[], expect.arrayContaining([sent])]);
      }
    });
  });

  test("in a table gets a column", async () => {
    const { before, text, said } = await fixed({ "a.eval.csv": `prompt,expected\n${HI},x\n` });
    expect(before).toEqual([expect.stringContaining("Add a column of that name")]);
    expect([text, said]).toEqual([`prompt,expected,customer\n${HI},x,TODO\n`, []]);
  });

  test("never stops a data set, nor a question about code, and does not bury the errors", async () => {
    const rows = Array.from({ length: 1200 }, (_, at) => ({ question: `What is {{ item }} ${at}?`, answer: "x" }));
    const lines = (all: object[]) => ({ "a.eval.jsonl": all.map((row) => JSON.stringify(row)).join("\n") });
    const ofData = await severities(lines([...rows, { question: "Hi", item: "a", answer: "x" }]));
    expect(ofData).toEqual(Array(20).fill("warning {{item}} has"));
    const own = rows.map(({ question }) => ({
      name: question,
      prompt: `${question} {{name}}`,
      criteria: { contains: "x" },
    }));
    const said = await severities(lines([...own, { prompt: "Hi", criteria: { zzzz: 1 } }]));
    expect(said.slice(20)).toEqual(["error Unknown crit"]);
    const code = '<a style={{ color: "red" }}> {{#each x}} {{ a | b }}';
    expect(await severities(lines([{ prompt: code, context: "{{passage}}", expected: "x" }]))).toEqual([]);
  });
});

describe("a snippet", () => {
  /** Each text that accepting a snippet at the ¦ leaves. */
  async function accepted(marked: string, syntax = "yaml") {
    const offset = marked.indexOf("¦");
    const text = marked.replace("¦", "");
    const above = text.slice(0, offset).split("\n");
    const column = above.at(-1)?.length ?? 0;
    const { completions } = await helpAt("test-file", { text, syntax, line: above.length - 1, column, offset });
    return completions()
      .filter(({ kind }) => kind !== "Property")
      .map(({ from, to, text: written, commaAt }) => {
        const filled = written.replace(/\$\{\d:([^}]*)\}/g, "$1");
        const made = text.slice(0, offset - column + from) + filled + text.slice(offset - column + to);
        return commaAt === undefined ? made : `${made.slice(0, commaAt)},${made.slice(commaAt)}`;
      });
  }
  const ONE = '{"prompt": "a", "expected": "b"}';

  test.each([
    ["yaml", "case¦", 1],
    ["yaml", "test_cases:\n¦", 1],
    ["yaml", "test_cases:\n  case¦", 1],
    ["yaml", "test_cases:\n  -¦", 1],
    ["yaml", "test_cases:\n  -   case¦\nrepeat: 2", 1],
    ["yaml", "test_cases:\n  - prompt: a\n    expected: b\ncase¦", 2],
    ["yaml", "test_cases:\n  - prompt: a\n    expected: b\n    case¦", 2],
    ["yaml", `- ${ONE}\n¦\n- ${ONE}`, 3],
    ["yaml", "- prompt: c\n  expected: d\n  must_pass:¦", 1],
    ["jsonl", `${ONE}\ncase¦`, 2],
    ["json", `{"test_cases": [${ONE} // one\n ¦ ${ONE}]}`, 3],
  ])("leaves a sound file in the %s %j", async (syntax, marked, count) => {
    const texts = await accepted(marked, syntax);
    expect(texts.length).toBeGreaterThan(1);
    for (const text of texts) {
      const { problems, variants } = await readText(`a.eval.${syntax}`, text);
      expect([text, problems, variants[0]?.cases.length]).toEqual([text, [], count]);
    }
  });

  test("is offered nowhere that it would break the file", async () => {
    const lines =
      "models:\n  - m\ntest_cases:\n  - prompt: |\n      a\n    criteria:\n      contains: b\n  - prompt: c\n    tags:\n    - d\nrepeat: 2".split(
        "\n",
      );
    const texts: string[] = [];
    for (let at = 0; at <= lines.length; at++) {
      for (const typed of ["¦", "-¦", "- case¦"])
        for (let indent = 0; indent < 8; indent++)
          texts.push(...(await accepted(lines.toSpliced(at, 0, " ".repeat(indent) + typed).join("\n"))).slice(0, 1));
    }
    expect(texts.length).toBeGreaterThan(20);
    for (const text of texts)
      expect([text, dataOf(text)]).toMatchObject([text, { test_cases: { length: 3 }, repeat: 2 }]);
    const json = `{"test_cases": [${ONE}]}`;
    for (const at of [0, 1, 15, 16, 17, json.length - 2, json.length - 1, json.length]) {
      for (const text of await accepted(`${json.slice(0, at)}¦${json.slice(at)}`, "json")) {
        const errors: [] = [];
        parseJson(text, errors);
        expect([text, errors]).toEqual([text, []]);
      }
    }
  });
});
