import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { classify, type Run, run, runTests, toMarkdown } from "../../src/index.js";
import { answeringBot, BANKING, noisyAnswers, noisyInvoices } from "../support/noisy-classifier.js";
import { HAS_DATA, PROJECT } from "../support/paths.js";
import { runCli } from "../support/run-cli.js";
import { tempFolder, writeFiles } from "../support/temp-folder.js";

const SCIKIT = JSON.parse(readFileSync(join(PROJECT, "test/fixtures/scikit-learn/figures.json"), "utf8"));

const CLASSIFY = "models: ./bot.cjs\ndefaults: { criteria: { classify: true } }\ntest_cases: file://cases.csv\n";

async function runJson(root: string, ...args: string[]): Promise<Run> {
  const { stdout, stderr } = await runCli(root, [...args, "--json"]);
  expect(stdout, stderr).toContain('"runs"');
  return JSON.parse(stdout).runs[0];
}

const close = (figure: number | null) => (figure === null ? null : expect.closeTo(figure, 12));

describe("classify", () => {
  it("checks a bare table of texts and classes, so that a rare class cannot collapse past the gate", async () => {
    const rows = Array.from({ length: 1000 }, (_, at) => `Message ${at},${at < 12 ? "fraud" : "routine"}`);
    const bot = (caught: number) => `module.exports = (text) => (text.slice(8) < ${caught} ? "Fraud" : "Routine");`;
    const root = tempFolder({ "a.csv": ["text,category", ...rows].join("\n"), "bot.cjs": bot(12) });
    expect((await runJson(root, "run", "a.csv", "-m", "./bot.cjs")).macro_f1).toBe(1);
    await runCli(root, ["baseline", "a.csv"]);
    writeFiles(root, { "bot.cjs": bot(0) });
    await runJson(root, "run", "a.csv", "-m", "./bot.cjs");
    const { code, stdout } = await runCli(root, ["gate", "a.csv.baseline.json", "a.csv"]);
    expect([code, stdout]).toEqual([1, expect.stringMatching(/class "fraud"/i)]);
  });

  it.each([
    ["text,label", "true", "false", "Yes, it is."],
    ["text,label", "1", "0", "One."],
    ["question,label", "Paris", "London", "Paris. London is in England."],
  ])("leaves %s with %s and %s to be read as answers", async (header, first, second, reply) => {
    const rows = [first, first, first, second].map((label, at) => `Item ${at},${label}`);
    const bot = `module.exports = () => ${JSON.stringify(reply)};`;
    const root = tempFolder({ "a.csv": [header, ...rows].join("\n"), "bot.cjs": bot });
    const { results } = await runJson(root, "run", "a.csv", "-m", "./bot.cjs");
    expect(results.slice(0, 3).map(({ status }) => status)).toEqual(["passed", "passed", "passed"]);
  });

  it.skipIf(!HAS_DATA)(
    "gives scikit-learn's figures on Banking77, from merged shards",
    async () => {
      const root = tempFolder({
        "a.eval.yaml": CLASSIFY,
        "cases.csv": readFileSync(BANKING),
        ...answeringBot(noisyAnswers()),
      });
      for (const shard of ["1/2", "2/2"]) await runJson(root, "run", "a.eval.yaml", "--shard", shard);
      const { macro_f1, per_class, summary, unclassified } = await runJson(root, "merge", "results");
      expect([macro_f1, summary.passed / summary.total]).toEqual([SCIKIT.macro_f1, SCIKIT.accuracy].map(close));
      const expected = Object.entries<number[]>(SCIKIT.per_class).map(([name, figures]) => {
        const [precision, recall, f1, support] = figures.map(close);
        return [name, { precision, recall, f1, support }];
      });
      expect(per_class).toEqual(Object.fromEntries(expected));

      const labels = Object.keys(SCIKIT.per_class);
      const cells = new Map<string, number>();
      for (const { expected, given, count } of summary.confusion ?? []) {
        const key = `${labels.indexOf(expected)},${given === undefined ? labels.length : labels.indexOf(given)}`;
        cells.set(key, (cells.get(key) ?? 0) + count);
      }
      expect([...cells].map((cell) => cell.join(":")).sort()).toEqual(SCIKIT.confusion.split(" ").sort());
      const count = (test: (reply?: string) => unknown) =>
        noisyAnswers().filter(({ meant, reply }) => meant === null && test(reply)).length;
      expect(unclassified).toEqual({
        error: count((reply) => reply === undefined),
        several: count((reply) => reply?.startsWith("Either")),
        none: count((reply) => reply !== undefined && !reply.startsWith("Either")),
      });
    },
    60_000,
  );

  it("knows the whole suite's classes when one case is run, and a new class edits no other case", async () => {
    const cases = "id,prompt,expected\na,Charged twice,billing\nb,Money back,refund\n";
    const bot = answeringBot([{ text: "Charged twice", reply: "It is a refund." }]);
    const root = tempFolder({ "a.eval.yaml": CLASSIFY, "cases.csv": cases, ...bot });
    const first = async () => (await runJson(root, "run", "a.eval.yaml", "--case", "a")).results[0];
    const before = await first();
    expect(before?.scores.classify?.class).toEqual({ expected: "billing", given: "refund" });
    writeFiles(root, { "cases.csv": `${cases}c,Where is it,shipping\n` });
    expect(await first()).toMatchObject({ case_hash: before?.case_hash, prompt_hash: before?.prompt_hash });
  });

  it("refuses an expected value that is not in its list, where it is written", async () => {
    const file = "test_cases:\n  - prompt: Hi\n    expected: biling\n    criteria: { classify: [billing, refund] }\n";
    const { stderr } = await runCli(tempFolder({ "a.eval.yaml": file }), ["run", "a.eval.yaml", "--model", "m"]);
    expect(stderr).toMatch(/a\.eval\.yaml:3:.*"biling" is not among the classes of classify\. Did you mean "billing"/);
  });

  it("takes a question's options as its classes", async () => {
    const test_cases = [0, 1].map((expected) => ({ prompt: `Text ${expected}`, expected }));
    const defaults = { choices: ["ham", "spam"], criteria: { classify: true } };
    const { runs } = await runTests({ defaults, test_cases }, { model: () => "B" });
    expect(runs[0]?.per_class).toMatchObject({ ham: { recall: 0 }, spam: { precision: 0.5, recall: 1 } });
  });

  it("is a scorer of the library, counts any acceptable class as right, and keeps names text in Markdown", async () => {
    const cases = [
      { id: "1", input: "b", expected: ["a", "b"] },
      { id: "2", input: "a", expected: "@all|<b>" },
    ];
    const done = await run({ name: "s", cases, scorers: { kind: classify(["a", "b", "@all|<b>"]) } }, (input) => input);
    expect(done.macro_f1).toBeCloseTo(1 / 3);
    const path = join(tempFolder(), "report.md");
    await toMarkdown(done, path);
    expect(readFileSync(path, "utf8")).toContain("| `@all\\|<b>` → `a` | 1 |");
  });
});

describe("an object as expected", () => {
  it("gives scikit-learn's accuracy by field, with crashes and replies without JSON as wrong", async () => {
    const invoices = noisyInvoices(300);
    const test_cases = invoices.map(({ text, expected }) => ({ prompt: text, expected }));
    const root = tempFolder({ "a.eval.json": { models: "./bot.cjs", test_cases }, ...answeringBot(invoices) });
    const { per_field = {}, results } = await runJson(root, "run", "a.eval.json");
    expect(Object.keys(per_field).sort()).toEqual(Object.keys(SCIKIT.per_field).sort());
    for (const [path, { accuracy, count }] of Object.entries(per_field))
      expect([accuracy, count]).toEqual([close(SCIKIT.per_field[path]), 300]);
    for (const { index, scores } of results) expect(scores.expected?.fields).toEqual(invoices[index]?.right);
    expect((await runCli(root, ["report", "a.eval.json"])).stdout).toMatch(/items\[\]\.price +\d+\.\d% .* of 300/);
  });

  it("keeps the values of each wrong field, against the closest of the acceptable objects", async () => {
    const keys = [
      { a: 0, b: 0, c: [], d: 0 },
      { a: 1, b: [{ n: 1 }, { n: 2 }], c: [{ n: 1 }], d: null },
    ];
    const model = () => '{"a": "1", "b": [{"n": 1}, {"n": 3}], "c": [{"n": 1}, {"n": 1}]}';
    const { runs } = await runTests([{ prompt: "Go", criteria: { expected: keys } }], { model });
    expect(runs[0]?.results[0]?.scores.expected).toMatchObject({
      fields: { a: true, "b[].n": false, "c[].n": false, d: false },
      differences: [
        { path: "b[1].n", expected: 2, given: 3 },
        { path: "c", expected: [{ n: 1 }], given: [{ n: 1 }, { n: 1 }] },
        { path: "d", expected: null },
      ],
    });
  });
});
