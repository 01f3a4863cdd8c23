import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { requestFor } from "../../../src/core/run/job.js";
import { examplesIn, previewDraft } from "../../../src/workspace/data-files/preview-draft.js";
import { withColumns } from "../../../src/workspace/data-files/stated-columns.js";
import { assignRole, openDataFile, openDraft, readAgain } from "../../../src/workspace/data-files/test-file-draft.js";
import { diskFiles } from "../../../src/workspace/disk-files.js";
import { PROJECT } from "../../support/paths.js";
import { type FolderContent, tempFolder, writeFiles } from "../../support/temp-folder.js";
import { read } from "../formats/read.js";

/** Opens the first of these files, and then gives each column its role. */
async function use(content: FolderContent, ...changes: [column: string, role: string][]) {
  const root = tempFolder(content);
  const files = diskFiles();
  let draft = await openDraft(join(root, Object.keys(content)[0] as string), files);
  const examples = await examplesIn(draft, files);
  for (const [column, role] of changes) draft = await assignRole(draft, column, role, files);
  return { root, draft, page: (from: number) => previewDraft(draft, examples, from), ...previewDraft(draft, examples) };
}

const TICKETS = "ref,first line,desk,owner\n7,My card has still not come,cards,Mia\n8,I was billed twice,billing,Al\n";

describe("Use as Test Cases", () => {
  test("states the likely roles where the names leave them open, and writes nothing", async () => {
    const { root, draft, isGuess, problems, columns } = await use({ "tickets.csv": TICKETS });
    expect([isGuess, problems, readdirSync(root)]).toEqual([true, [], ["tickets.csv"]]);
    expect(draft.text).toBe("columns:\n  prompt: first line\n  expected: owner\ntest_cases: file://tickets.csv\n");
    expect(columns).toEqual([
      { name: "ref", example: "7" },
      { name: "first line", role: "prompt", example: "My card has still not come" },
      { name: "desk", example: "cards" },
      { name: "owner", role: "expected", example: "Mia" },
    ]);
  });

  test("shows what the saved file sends and checks, after a role is corrected", async () => {
    const { draft, cases, testFileName } = await use({ "tickets.csv": TICKETS }, ["desk", "expected"]);
    const saved = await read({ [testFileName]: draft.text, "tickets.csv": TICKETS });
    expect(parse(draft.text).columns).toEqual({ prompt: "first line", expected: "desk", notes: "owner" });
    expect(cases.map(({ messages }) => messages)).toEqual(
      saved.cases.map((testCase) => requestFor(testCase, { kind: "model" }).messages),
    );
    expect(cases[1]).toMatchObject({ place: "Line 3", checks: [{ name: "expected", values: ["billing"] }] });
  });

  test("scores a column of classes with classify, until another column is the answer", async () => {
    const content = { "mail.csv": "text,category,reply\nWin a prize,spam,No\nLunch at one?,ham,Yes\n" };
    const { draft, cases, classifies } = await use(content, ["category", "expected"]);
    expect([classifies, parse(draft.text).defaults]).toEqual([true, { criteria: { classify: true } }]);
    expect(cases[0]).toMatchObject({ checks: [{ name: "classify", values: ["spam"] }], reference: [] });
    const other = await use(content, ["category", "expected"], ["reply", "expected"]);
    expect([other.classifies, parse(other.draft.text).defaults]).toEqual([false, undefined]);
  });

  test("the box for classes decides the check, even where the reader would classify", async () => {
    const root = tempFolder({ "mail.csv": "text,category\nWin,spam\nPrize,spam\nLunch?,ham\nTea?,ham\n" });
    const data = await openDataFile({ files: diskFiles() }, join(root, "mail.csv"), () => true);
    for (const isOn of [false, true]) {
      await data.classify(isOn);
      const { classifies, cases } = data.preview(0);
      expect([classifies, cases[0]?.checks.map(({ name }) => name)]).toEqual([isOn, [isOn ? "classify" : "expected"]]);
    }
  });

  test("keeps choices in the file's order, whichever is picked first", async () => {
    const quiz = "question,north,south,answer\nWhere is Oslo?,Europe,Africa,A";
    const { cases } = await use({ "quiz.csv": quiz }, ["south", "choices"], ["north", "choices"]);
    expect(cases[0]?.messages[0]?.content).toMatch(/A\W+Europe\s+B\W+Africa/);
    expect(cases[0]).toMatchObject({ checks: [{ name: "choice", values: ["A"] }], reference: [] });
  });

  test("leaves a column that would do nothing to the user, who can have it ignored", async () => {
    const content = { "a.jsonl": '{"question": "What is shown?", "answer": "a cat", "image": "cat.svg"}' };
    expect((await use(content)).problems).toMatchObject([
      { severity: "error", message: expect.stringMatching(/"image".*choose "Ignore" below.$/) },
    ]);
    expect((await use(content, ["image", "notes"])).problems).toEqual([]);
    const { draft, cases } = await use(content);
    expect(cases[0]?.invalid).toBeUndefined();
    expect((await use({ "a.eval.yaml": draft.text, ...content })).unsaved).toBeUndefined();
  });

  test("does not guess again a role that was taken away", async () => {
    const content = { "a.csv": "question,context,answer\nWho?,Mia did it.,Mia" };
    expect((await use(content)).cases[0]?.messages[0]?.content).toContain("Mia did it.");
    expect((await use(content, ["context", "notes"])).cases[0]?.messages[0]?.content).toBe("Who?");
  });

  test("says a problem of every row once", async () => {
    const { problems, cases } = await use({ "a.csv": "prompt,max_length\na,short\nb,short\nc,short" });
    expect(cases[2]?.invalid).toContain("max_length");
    expect(problems).toMatchObject([{ message: expect.stringMatching(/^Line 2: .*\(and 2 more\)$/) }]);
  });

  test("keeps the chosen roles when the data changes", async () => {
    const { root, draft } = await use({ "tickets.csv": TICKETS }, ["desk", "expected"]);
    writeFiles(root, { "tickets.csv": TICKETS.replace("cards", "post") });
    const { cases } = previewDraft(await readAgain(draft, diskFiles()), new Map());
    expect(cases[0]?.checks[0]?.values).toEqual(["post"]);
  });

  test("turns pages", async () => {
    const rows = Array.from({ length: 7 }, (_, at) => `Say ${at},${at}`);
    const { total, cases, page } = await use({ "a.csv": ["prompt,expected", ...rows].join("\n") });
    expect([total, cases.length, page(5).cases.map(({ place }) => place)]).toEqual([7, 5, ["Line 7", "Line 8"]]);
  });

  test("takes a name that no file has", async () => {
    const { testFileName } = await use({ "a.eval.csv": TICKETS, "a.eval.yaml": "", "a-2.eval.yaml": "" });
    expect(testFileName).toBe("a-3.eval.yaml");
  });

  test("links to a file, and names columns, whatever signs their names hold", async () => {
    const content = { "Q1 #2 [draft] {a}.csv": '"say: ""it""",1.10\nGreet me in one word,Hello' };
    const { draft, testFileName } = await use(content, ['say: "it"', "prompt"], ["1.10", "expected"]);
    const { said, cases } = await read({ [testFileName]: draft.text, ...content });
    expect([said, cases[0]?.input, cases[0]?.expected]).toEqual([[], "Greet me in one word", "Hello"]);
  });

  test("keeps the cases of sheets whose columns differ", async () => {
    const book = readFileSync(join(PROJECT, "test/fixtures/data-files/sheets.xlsx"));
    const { cases, problems } = await use({ "a.xlsx": book });
    expect(problems.map(({ severity }) => severity)).toEqual(["warning"]);
    expect(cases.map(({ place, checks }) => [place, checks[0]?.values])).toEqual([
      ['Sheet "Sums", row 2', ["5"]],
      ['Sheet "Sums", row 3', ["42"]],
      ['Sheet "Capitals", row 2', ["Lima"]],
    ]);
  });

  test("shows a test file with its own prompts, and has nothing to save until a role changes", async () => {
    const text = "defaults: { system_prompt: Be brief. }\ncolumns: { context: null }\ntest_cases: file://a.csv\n";
    const content = { "mine.yaml": text, "a.csv": "question,context,answer,short\nWho?,Mia did it.,Mia Roe,Mia" };
    const { isNew, unsaved, cases } = await use(content);
    expect([isNew, unsaved, cases[0]?.messages.map(({ content }) => content)]).toEqual([
      false,
      undefined,
      ["Be brief.", "Who?"],
    ]);
    const { draft } = await use(content, ["short", "expected"]);
    expect(parse(draft.text).columns).toEqual({
      prompt: "question",
      expected: "short",
      context: null,
      notes: "answer",
    });
  });
});

const STATED = "columns:\n  prompt: q\n  choices: [a, b]";

test.each([
  ["a.yaml", "# Mine\nrater: x\ntest_cases: f\n", `# Mine\nrater: x\n${STATED}\ntest_cases: f\n`],
  ["a.yaml", "columns:\n  prompt: old\n\n# Data\ntest_cases: f\n", `${STATED}\n\n# Data\ntest_cases: f\n`],
  ["a.yaml", "test_cases: f\ncolumns: { prompt: old } # Why\n", `test_cases: f\n${STATED} # Why\n`],
  ["a.yaml", "columns:\ntest_cases: f\n", `${STATED}\ntest_cases: f\n`],
  ["a.YML", "rater: x\r\ntest_cases: f\r\n", `rater: x\n${STATED}\ntest_cases: f\n`.replaceAll("\n", "\r\n")],
  ["a.yaml", '{ "test_cases": "f" }', '{ "columns": {"prompt":"q","choices":["a","b"]}, "test_cases": "f" }'],
  [
    "a.json",
    '// Mine\n{\n\t"test_cases": "f"\n}',
    '// Mine\n{\n\t"columns": {\n\t\t"prompt": "q",\n\t\t"choices": [\n\t\t\t"a",\n\t\t\t"b"\n\t\t]\n\t},\n\t"test_cases": "f"\n}',
  ],
])("stating the columns leaves the rest of %s as it is: %j", (name, before, after) => {
  expect(withColumns(name, before, { prompt: ["q"], choices: ["a", "b"] })).toBe(after);
});
