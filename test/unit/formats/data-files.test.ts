import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { zipSync } from "fflate";
import { describe, expect, test } from "vitest";
import { Reading } from "../../../src/formats/reading.js";
import type { Document } from "../../../src/formats/syntax/document.js";
import { isTestFile } from "../../../src/formats/test-file-names.js";
import { diskFiles } from "../../../src/workspace/disk-files.js";
import { listContents } from "../../../src/workspace/list-contents.js";
import { openWorkspace } from "../../../src/workspace/workspace.js";
import { tempFolder } from "../../support/temp-folder.js";
import { read } from "./read.js";

const fixture = (name: string) => readFileSync(join(import.meta.dirname, "../../fixtures/data-files", name));

/** The rows of every part of a file, before any column has a role. */
async function rowsOf(name: string, content: string | Buffer = fixture(name)) {
  const reading = new Reading(diskFiles(undefined, { largeKb: 128, mostMb: 128 }));
  const parts: Document[] = [await reading.firstPart(join(tempFolder({ [name]: content }), name))];
  for (let next = parts[0]?.next; next; next = parts.at(-1)?.next) parts.push(reading.noting(next()));
  const rows = parts.flatMap(({ data }) => (data ?? []) as Record<string, unknown>[]);
  return { rows, parts, said: reading.problems.map(({ severity, message }) => `${severity}: ${message}`) };
}

describe("a workbook", () => {
  const answersIn = (rows: Record<string, unknown>[]) => Object.fromEntries(rows.map((row) => Object.values(row)));

  test.each(["openpyxl", "xlsxwriter", "libreoffice"])("from %s gives its cells as they are shown", async (writer) => {
    const { rows, said } = await rowsOf(`${writer}.xlsx`);
    expect([said, Object.keys(rows[0] ?? {})]).toEqual([[], ["Question", "Answer"]]);
    expect(answersIn(rows)).toEqual({
      text: "007",
      lines: 'Zoë & "Al"\n<b>',
      whole: "1500",
      fraction: "0.3",
      grouped: "1234.50",
      rounded: "1.01",
      padded: "00420",
      percent: "7%",
      "fine percent": "12.3%",
      dollars: "-$12.50",
      euros: "3.00 €",
      unit: "14 days",
      scientific: "12345",
      yes: "TRUE",
      day: "2024-02-29",
      moment: "2024-02-29 13:05",
      time: "09:30",
      duration: "36:00:00",
    });
  });

  test("gives the saved values of formulas, and warns of one that failed", async () => {
    const { rows, said } = await rowsOf("libreoffice-formulas.xlsx");
    expect(answersIn(rows)).toEqual({ sum: "25%", joined: "ab", zero: "0", lost: "#N/A" });
    expect(said).toEqual([expect.stringMatching(/^warning: Sheet "Sheet", row 11: .*"Answer" shows the error #N\/A/)]);
  });

  test.each(["openpyxl", "xlsxwriter"])("from %s is refused while its formulas have no values", async (writer) => {
    expect((await rowsOf(`${writer}-formulas.xlsx`)).said).toEqual([expect.stringMatching(/^error: .*never saved/)]);
  });

  test("gives the cases of every sheet that has prompts, and names the others", async () => {
    const { cases, said } = await read({ "a.yaml": "test_cases: file://b.XLSX", "b.XLSX": fixture("sheets.xlsx") });
    expect(cases.map(({ input, span }) => [input, span.row])).toEqual([
      ["What is 2 + 3?", 'Sheet "Sums", row 2'],
      ["What is 6 * 7?", 'Sheet "Sums", row 3'],
      ["Capital of Peru?", 'Sheet "Capitals", row 2'],
    ]);
    expect(said).toEqual([expect.stringContaining('Passed over: the sheets "Read me", "Old" (hidden).')]);
  });

  test("gives the same cases as its CSV", async () => {
    const csv = await read({ "a.csv": "question,answer\nWhat is 2 + 3?,5\nWhat is 6 * 7?,42" });
    const { cases } = await read({ "a.xlsx": fixture("sheets.xlsx") });
    expect(cases.slice(0, 2)).toMatchObject(csv.cases.map(({ id, input, expected }) => ({ id, input, expected })));
  });

  test("with no prompt in any sheet gives the largest", async () => {
    const { rows, said } = await rowsOf("unnamed.xlsx");
    expect([rows.map(({ left }) => left), said]).toEqual([["a", "c"], [expect.stringContaining('largest, "Data"')]]);
  });

  test("has the sheet and the row in a problem", async () => {
    const { said } = await read({ "a.xlsx": fixture("mistake.xlsx") });
    expect(said).toEqual([expect.stringMatching(/^a.xlsx:3:2 Sheet "Limits", row 3: .*max_length/)]);
  });
});

describe("Parquet", () => {
  test.each(["snappy", "gzip", "zstd", "brotli"])("packed with %s gives plain JSON values", async (codec) => {
    const { rows, said } = await rowsOf(`${codec}.parquet`);
    expect(said).toEqual([]);
    expect(rows).toStrictEqual([
      {
        ...{ question: "Zoë?", choices: ["a", "b"], answers: { text: ["x"], start: [3] } },
        ...{ messages: [{ role: "user", content: "Hi" }], count: 5, single: 0.1, price: 12.5, flag: true },
        ...{ day: "2024-02-29", moment: "2024-02-29T13:05:00Z", raw: "plain", kind: "easy" },
      },
      {
        ...{ question: null, choices: [], answers: null },
        ...{ messages: null, count: "1152921504606846976", single: null, price: null, flag: false },
        ...{ day: null, moment: null, raw: "(6 bytes of binary data)", kind: "easy" },
      },
    ]);
  });

  test("from pandas gives the cases of its JSONL, without the index", async () => {
    const { rows } = await rowsOf("pandas.parquet");
    expect(rows).toEqual([
      { question: "What is 2 + 3?", answer: 5 },
      { question: "What is 6 * 7?", answer: 42 },
    ]);
    const jsonl = await read({ "a.jsonl": rows.map((row) => JSON.stringify(row)).join("\n") });
    const { cases } = await read({ "a.parquet": fixture("pandas.parquet") });
    expect(cases).toMatchObject(jsonl.cases.map(({ id, input, expected }) => ({ id, input, expected })));
    expect(cases[1]?.span.row).toBe("Row 2");
  });
});

const POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n";
const withEnd = (mark: string) => Buffer.concat([fixture("gzip.parquet").subarray(0, -4), Buffer.from(mark)]);

function claimingToBeHuge(): Buffer {
  const zip = Buffer.from(zipSync({ "xl/workbook.xml": randomBytes(2 ** 19) }));
  zip.writeUInt32LE(300 * 2 ** 20, zip.indexOf("PK\x01\x02") + 24);
  return zip;
}

test.each<[string, string, () => string | Buffer]>([
  ["a.parquet", "git lfs pull", () => POINTER],
  ["a.xlsx", "git lfs pull", () => POINTER],
  ["a.csv", "git lfs pull", () => POINTER],
  ["a.parquet", "not a Parquet file", () => "<html>"],
  ["a.parquet", "cut short", () => fixture("gzip.parquet").subarray(0, 500)],
  ["a.parquet", "is encrypted", () => withEnd("PARE")],
  ["a.parquet", "is damaged", () => fixture("gzip.parquet").fill(255, 4, 300)],
  ["a.parquet", "over 1,000,000 cases", () => fixture("many-rows.parquet")],
  ["a.parquet", "Unpacked, this file is over", () => fixture("large-text.parquet")],
  ["a.xlsx", "Unpacked, this file is over", claimingToBeHuge],
  ["a.xlsx", "20,000,000 cells", () => fixture("far-cell.xlsx")],
  ["a.xlsx", "not an Excel workbook", () => "prompt,expected\na,b"],
  ["a.xlsx", "is damaged", () => fixture("sheets.xlsx").subarray(0, 3000)],
  ["a.xlsx", "has a password", () => Buffer.from("d0cf11e0a1b11ae1", "hex")],
  ["a.ods", "Save the sheet as .xlsx", () => "PK"],
])("%s is refused with: %s", async (name, message, content) => {
  expect((await read({ [name]: content() })).said).toEqual([expect.stringContaining(message)]);
});

describe("rows of JSON", () => {
  const rowsFor = (count: number) => Array.from({ length: count }, (_, at) => ({ q: `NaN } ${at}`, a: [at], b: null }));
  const each = (rows: object[], between: string, indent?: number) =>
    rows.map((row) => JSON.stringify(row, null, indent)).join(between);

  describe.each([2, 6000])("%i of them", (count) => {
    test.each<[string, string, (rows: object[]) => string]>([
      ["one on each line", "a.json", (rows) => each(rows, "\n")],
      ["lines that end in CR", "a.JSONL", (rows) => each(rows, "\r")],
      ["lines that end in CR", "a.json", (rows) => each(rows, "\r")],
      ["a comma after each line", "a.jsonl", (rows) => each(rows, ",\n")],
      ["an indented list", "a.jsonl", (rows) => JSON.stringify(rows, null, 2)],
      ["a list on one line", "a.jsonl", (rows) => JSON.stringify(rows)],
      ["indented objects", "a.jsonl", (rows) => each(rows, "\n", 2)],
      ["indented objects", "a.json", (rows) => each(rows, "\n", 2)],
      ["NaN for null", "a.jsonl", (rows) => each(rows, "\n").replaceAll("null", "NaN")],
      ["NaN for null", "a.json", (rows) => JSON.stringify(rows).replaceAll("null", "NaN")],
      ["a fence", "a.jsonl", (rows) => `\`\`\`jsonl\n${each(rows, "\n")}\n\`\`\`\n`],
    ])("are read with %s in %s", async (_how, name, save) => {
      const { rows, said } = await rowsOf(name, save(rowsFor(count)));
      expect([said, JSON.stringify(rows)]).toEqual([[], JSON.stringify(rowsFor(count))]);
    });
  });

  test("that end in CR are still read in parts", async () => {
    const { parts } = await rowsOf("a.jsonl", each(rowsFor(6000), "\r"));
    expect(parts.length).toBeGreaterThan(1);
    expect(parts[1]?.locate([0]).line).toBe(((parts[0]?.data as unknown[] | undefined) ?? []).length + 1);
  });

  test("have a flaw placed rightly after a NaN", async () => {
    const { problems } = await read({ "a.json": '[{"a": NaN, "b": NaN "c": 1}]' });
    expect(problems).toMatchObject([{ column: 22, message: expect.stringContaining("comma") }]);
  });
});

test("YAML may have lines that end in CR", async () => {
  expect((await rowsOf("a.YAML", "- q: a\r- q: b\r")).rows).toEqual([{ q: "a" }, { q: "b" }]);
});

describe("the first row of a table", () => {
  test.each([
    ["a.csv", '"Which of these is a prime, if any?",4,6,7,9,C\nPick the mammal.,cod,bat,eel,ant,B', 6],
    ["a.csv", "Which word names what a model is asked?,prompt,answer,tag,id,A\nPick one.,input,target,x,y,B", 6],
    ["a.tsv", "Ana has 3 pens, and buys 2. How many now?\t5\nBo walks 1,000 m, twice. How far?\t2,000", 2],
    ["a.tsv", "小明有三支笔，又买了两支。现在有几支\t5\n小红走了两公里\t2", 2],
    ["a.csv", "Capital of Peru?,Lima\nCapital of Chad?,N'Djamena", 2],
    ["a.csv", "I loved every minute,pos\nDull,neg\nFine,pos\nBad,neg\nGreat,pos", 2],
  ])("is data in %s: %j", async (name, text, width) => {
    const { rows, said } = await rowsOf(name, text);
    const names = Array.from({ length: width }, (_, at) => `column ${at + 1}`);
    expect([said, rows.length, Object.keys(rows[0] ?? {})]).toEqual([[], text.split("\n").length, names]);
  });

  test.each([
    ["country,2023,2024\nPeru,1,2\nChad,3,4", "country"],
    ["What did the customer write?,How should we reply?\nMy card broke,Send another", "What did the customer write?"],
    ["Text of the exam item,A,B,Key\nBlood group of the donor?,A,O,B\nPick one.,x,y,A", "Text of the exam item"],
    ["Exported from our help desk,2024\nprompt,expected\nTwo and two?,4\nTwo and one?,3", "prompt"],
    ["Which model is best?\nleft,right\nWho?,a\nWhy?,b", "left"],
    ["Banking intents\ntext,category\nMy card broke,card", "text"],
    ["Week 2;draft\nquery;keywords;owner\nRefunds, please;days;Mia", "query"],
    ["Question\nprompt,note\na,b\nc,d", "prompt"],
  ])("is not data in %j", async (text, name) => {
    expect(Object.keys((await rowsOf("a.csv", text)).rows[0] ?? {})).toContain(name);
  });
});

test("test files are found whatever the case of their endings, and Excel's lock file is not one", async () => {
  const names = ["a.eval.JSONL", "b.eval.xlsx", "sub/c.eval.Parquet"];
  const others = ["~$b.eval.xlsx", "d.xlsx", "e.eval.ts"];
  const root = tempFolder(Object.fromEntries([...names, ...others].map((name) => [name, ""])));
  expect((await listContents(openWorkspace({ root, env: {} }))).test_files).toEqual(names);
  expect([...names, ...others].filter((name) => isTestFile(join(root, name)))).toEqual(names);
});
