import { describe, expect, test } from "vitest";
import { checksOf, read, readText } from "./read.js";

const CASES = [
  { name: "Half", prompt: 'Half of {{n}}; say "x,y"\nplease', vars: { n: "007" }, expected: "3,5" },
  { name: "Niño", prompt: "Spell {{n}} 🙂", vars: { n: "1.10" }, criteria: { contains: "no", max_length: 20 } },
];

const ROWS = [
  ["name", "prompt", "n", "expected", "contains", "max_length"],
  ["Half", '"Half of {{n}}; say ""x,y""\nplease"', "007", '"3,5"', "", ""],
  ["Niño", "Spell {{n}} 🙂", "1.10", "", "no", "20"],
];
const table = (delimiter: string, rows = ROWS) => `${rows.map((row) => row.join(delimiter)).join("\n")}\n`;

const SAME_SUITE: Record<string, string> = {
  "a.eval.json": JSON.stringify({ test_cases: CASES }, null, 2),
  "comments.eval.json": `// Mine\n${JSON.stringify(CASES, null, 2).replace(/\}\n\]$/, "}, /* last */\n]")}`,
  "a.eval.jsonl": `${CASES.map((testCase) => JSON.stringify(testCase)).join("\n\n")}\n`,
  "a.eval.yaml": `---
test_cases:
  - name: Half
    prompt: |-
      Half of {{n}}; say "x,y"
      please
    vars: { n: 007 }
    expected: 3,5
  - { name: Niño, prompt: "Spell {{n}} 🙂", vars: { n: 1.10 }, criteria: { contains: no, max_length: 20 } }
`,
  "a.eval.csv": table(" , "),
  "a.eval.tsv": table("\t"),
  "semicolons.eval.csv": table(";"),
  "declared.eval.csv": `sep=;\n${table(";")}`,
  "title.eval.csv": `Support tests, week 2\n\n${table(";")}`,
  "padded-title.eval.csv": `Table 1,,,,,\nExported,today,,,,\n,,,,,\n${table(",")}`,
  "empty-rows.eval.csv": `\n${table(
    ",",
    ROWS.flatMap((row) => [[...row, ""], ["", " ", ""], []]),
  )}`,
  "headers.eval.csv": table(",", [[" NAME", "Question ", " N ", "Ideal", "CONTAINS", "Max Length"], ...ROWS.slice(1)]),
  "fenced.eval.json": `\`\`\`json\n${JSON.stringify(CASES, null, 2)}\n\`\`\`\n`,
  "fenced.eval.csv": `\n\`\`\`csv\n${table(";")}\`\`\``,
  "spaced.eval.csv": table(", "),
};

const SAVED: Record<string, (text: string) => string | Buffer> = {
  plain: (text) => text,
  "a BOM and CRLF": (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`,
  "UTF-16": (text) => Buffer.from(`\uFEFF${text}`, "utf16le"),
  "big-endian UTF-16": (text) => Buffer.from(`\uFEFF${text}`, "utf16le").swap16(),
};

describe.each(Object.entries(SAME_SUITE))("%s", (name, text) => {
  test.each(Object.entries(SAVED))("gives the same suite, saved with %s", async (_how, save) => {
    const { cases, said } = await read({ [name]: save(text) });
    expect(said).toEqual([]);
    expect(cases.map((testCase) => [testCase.id, testCase.input, checksOf(testCase)])).toEqual([
      ["Half", 'Half of 007; say "x,y"\nplease', { expected: "3,5" }],
      ["Niño", "Spell 1.10 🙂", { contains: "no", max_length: 20 }],
    ]);
    const lines = text.split("\n");
    expect(lines.slice((cases[1]?.span.line ?? 0) - 1, cases[1]?.span.endLine).join()).toMatch(/^[^H]*Niño.*20/);
  });
});

test("a Windows-1252 file or prompt is refused, with how to save it", async () => {
  const bytes = Buffer.from("prompt,expected\nCafé?,sí\n", "latin1");
  const linked = await read({ "a.json": [{ prompt: "file://p.md", expected: "x" }], "p.md": bytes });
  for (const { said } of [await read({ "a.eval.csv": bytes }), linked]) {
    expect(said).toEqual([expect.stringContaining("Save it as UTF-8")]);
  }
});

test("an unnamed case has the same id in every format", async () => {
  const csv = await read({ "a.csv": "Input,Size,Answer\nHas {{size}}?,41,yes" });
  const json = await read({ "a.json": [{ prompt: "Has {{size}}?", vars: { size: 41 }, expected: "yes" }] });
  expect(csv.cases[0]?.id).toBe(json.cases[0]?.id);
});

describe("a table", () => {
  const expectedIn = async (text: string) => (await read({ "a.csv": text })).cases.map(({ expected }) => expected);

  test("keeps its cells as text", async () => {
    expect(await expectedIn("\uFEFFprompt,expected\r\nSay hi,hi")).toEqual(["hi"]);
    expect(await expectedIn("prompt;expected\nHalf of 7?;3,5")).toEqual(["3,5"]);
    const cells = ["00420", "None", "1.10", "TRUE", "[1]", "=1+1", '5" nail', "{x}"];
    expect(await expectedIn(`prompt,expected\n${cells.map((cell) => `a,${cell}`).join("\n")}`)).toEqual(cells);
  });

  test("reads quotes that Sheets leaves as they are in TSV", async () => {
    const { cases } = await read({ "a.tsv": 'prompt\tnote\texpected\n"Hi" she said\t\tx\nb\t\ty' });
    expect(cases).toMatchObject([{ input: '"Hi" she said', expected: "x" }, { span: { line: 3 } }]);
  });

  test("trims each row by itself, whatever quotes another has", async () => {
    expect(await expectedIn('prompt,expected\n"Hi" she said,x\nb,"y" \nc,z ')).toEqual(["x", "y", "z"]);
  });

  test("keeps a code block that is in a cell", async () => {
    expect(await expectedIn('prompt,expected\na,"Run:\n```sh\nls\n```\n"')).toEqual(["Run:\n```sh\nls\n```\n"]);
  });

  test("takes a number with three decimals where it has one meaning", async () => {
    const { cases, said } = await read({ "a.csv": 'prompt,numeric_close,threshold\na,3.142,1.000\nb,"1,577",0.125' });
    expect([said, cases.map(({ threshold }) => threshold)]).toEqual([[], [1, 0.125]]);
  });

  test("takes a number whose thousands are spaced", async () => {
    expect(checksOf((await read({ "a.csv": "prompt,max_length\na,2\u00A0500" })).cases[0])).toEqual({
      max_length: 2500,
    });
  });

  test("holds lists, objects, numbers and yes or no where a column takes them", async () => {
    const header = "prompt\tcontains\tjson_valid\ttoken_f1\tnumeric_close\ttags\tthreshold\texpected";
    const { cases, said } = await read({ "a.tsv": `${header}\na\t["x", "y"]\tTRUE\t0.80\t{"value": 3}\tb, c\t0,5\te` });
    expect(said).toEqual([]);
    expect(checksOf(cases[0])).toEqual({
      contains: ["x", "y"],
      json_valid: true,
      token_f1: 0.8,
      numeric_close: { value: 3 },
    });
    expect(cases[0]).toMatchObject({ tags: ["b", "c"], threshold: 0.5 });
  });

  test("has a column that a prompt names as a variable, whatever else its name could mean", async () => {
    const { cases } = await read({
      "a.csv": "prompt,question,temperature,expected\n{{question}} at {{temperature}},Ice,30,no",
    });
    expect(cases[0]).toMatchObject({ input: "Ice at 30", params: undefined, invalid: undefined });
  });

  test.each([
    ["input,question,answer\na,b,c\nd,e,f", '1:7 The columns "input" and "question" could each be the prompt.'],
    ["prompt,answer,target\na,b,c\nd,e,f", '1:15 The columns "answer" and "target" could each be the expected answer.'],
    ["prompt,expected,contians\na,b,c\nd,e,f", '1:17 Unknown column "contians". Did you mean "contains"?'],
    ["prompt,contains,contains\na,b,c", '1:17 Two columns are named "contains".'],
    ["prompt,expected\nHi, you,hello", "2:9 This row has more cells than the header's 2 columns."],
    ['prompt,expected\na,b\n"c,d\ne,f', "3:1 A cell in this row opens a quote and never closes it."],
    ['prompt,max_length\n"a\nb","1,000"', '3:4 "1,000" is read differently from country to country. Write 1000 or 1.'],
    ["prompt,max_latency_ms\na,1.500", '2:3 "1.500" is read differently from country to country. Write 1500 or 1.5.'],
    ["prompt,numeric_close\na,1.500 €", '2:3 "1.500 €" is read differently'],
    [
      "prompt;expected;numeric_close\na;3,142;{}",
      '2:3 "3,142" is read differently from country to country. Write 3142 or 3.1420.',
    ],
    [
      "Here you are:\n```csv\nprompt,expected\na,b\n```\nEnjoy!",
      "2:1 This is a Markdown code block with text around it.",
    ],
    ["prompt,expected\n", "1:1 This file has no cases."],
  ])("names the cause when it is unclear: %j", async (text, start) => {
    const { said } = await read({ "a.csv": text });
    expect(said.map((line) => line.slice("a.csv:".length).slice(0, start.length))).toEqual([start]);
  });
});

describe("YAML and JSON", () => {
  test("keep the spelling of what stands for text, and the value of what does not", async () => {
    const yaml = await read({
      "a.yaml":
        "- prompt: 1e3\n  criteria: {contains: [1.10, no, 007, True, 0x1F], similar: 0.80, json_subset: {a: 1.10}}",
    });
    expect(yaml.cases[0]?.input).toBe("1e3");
    expect(checksOf(yaml.cases[0])).toEqual({
      contains: ["1.10", "no", "007", "True", "0x1F"],
      similar: 0.8,
      json_subset: { a: 1.1 },
    });
    const json = await read({
      "a.json": '[{"prompt": "a", "expected": [1.10, 12345678901234567890], "numeric_close": 1.5e-7}]',
    });
    expect([json.said, json.cases[0]?.expected]).toEqual([[], ["1.10", "12345678901234567890"]]);
  });

  const long = (extra: string) =>
    `shared: &short {max_length: 9}\ntest_cases:\n${Array.from({ length: 500 }, (_, at) => `# ${at}\n- prompt: |-\n    - line ${at}\n  expected: 1.10\n${at === 400 ? extra : ""}`).join("")}rater: judge\n`;

  test("a long YAML list keeps its positions through edits", async () => {
    for (const extra of ["", "  tags: [new]\n", "  criteria: {<<: *short}\n"]) {
      const { variants, problems, settings } = await readText("long.yaml", long(extra));
      const last = variants[0]?.cases[499];
      expect([problems, settings.rater, last?.input, last?.expected]).toEqual([[], "judge", "- line 499", "1.10"]);
      expect(last?.span).toMatchObject({ line: extra ? 2001 : 2000, column: 3, endLine: extra ? 2003 : 2002 });
    }
    expect((await readText("long.yaml", long("  tags: a: b\n"))).problems).toMatchObject([{ line: 1607, column: 9 }]);
  });
});
