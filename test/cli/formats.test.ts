import { truncateSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import type { Run } from "../../src/core/run.js";
import { MAX_FILE_MB } from "../../src/workspace/disk-files.js";
import { startMockServer } from "../support/mock-server.js";
import { runCli } from "../support/run-cli.js";
import { tempFolder } from "../support/temp-folder.js";

test("one suite gives the same results in every format", async () => {
  const server = await startMockServer(({ prompt }) => prompt.replace("Say ", ""));
  onTestFinished(server.close);
  const cases = [
    { prompt: "Say 007", expected: "007" },
    { prompt: "Say 1.1", equals: "1.10" },
  ];
  const files = {
    "a.eval.json": { test_cases: cases },
    "a.eval.jsonl": cases.map((line) => JSON.stringify(line)).join("\r\n"),
    "a.eval.yaml": "- prompt: Say 007\n  expected: 007\n- prompt: Say 1.1\n  equals: 1.10\n",
    "a.eval.csv": "\uFEFFMy tests;\r\nQuestion;Answer;Equals\r\nSay 007;007;\r\n;;\r\nSay 1.1;;1.10\r\n",
    "a.eval.tsv": Buffer.from("\uFEFFinput\tideal\tequals\nSay 007\t007\t\nSay 1.1\t\t1.10", "utf16le"),
  };
  const { stdout, code } = await runCli(tempFolder(files), [
    ...Object.keys(files),
    "--base-url",
    server.url,
    "--model",
    "m",
    "--json",
  ]);
  const results = (JSON.parse(stdout).runs as Run[]).map((run) =>
    run.results
      .toSorted((a, b) => a.index - b.index)
      .map(({ question_id, case_hash, status }) => ({ question_id, case_hash, status })),
  );
  expect([code, results[0]]).toMatchObject([1, [{ status: "passed" }, { status: "failed" }]]);
  expect(results).toEqual(Array(5).fill(results[0]));
});

const levels = (line: (at: number) => string) => Array.from({ length: 30 }, (_, at) => line(at)).join("\n");
const nine = (item: string) => `[${Array(9).fill(item).join(", ")}]`;
const tests = (vars: string) => `prompts: [a]\nproviders: [echo]\ntests:\n  - vars:\n${vars}`;

test.each([
  [
    "an alias bomb",
    "a.yaml",
    () => `a0: &a0 x\n${levels((at) => `a${at + 1}: &a${at + 1} ${nine(`*a${at}`)}`)}`,
    "Aliases repeat",
  ],
  [
    "a $ref bomb",
    "promptfooconfig.yaml",
    () => `a0: x\n${levels((at) => `a${at + 1}: ${nine(`{$ref: "#/a${at}"}`)}`)}`,
    "References repeat",
  ],
  [
    "an explosion of variables",
    "promptfooconfig.yaml",
    () =>
      `${tests(levels((at) => `      v${at}: ${nine("a")}`))}\ndefaultTest: { assert: [{ type: contains, value: a }] }`,
    "1,000,000 cases",
  ],
  ["deep JSON lists", "a.json", () => "[".repeat(20_000_000), "nested more than 100 deep"],
  [
    "deep JSON objects",
    "a.json",
    () => `${'{"a":'.repeat(5_000_000)}1${"}".repeat(5_000_000)}`,
    "nested more than 100 deep",
  ],
  ["deep JSONL", "a.jsonl", () => `${"[ ".repeat(100_000)}${"]".repeat(100_000)}`, "nested more than 100 deep"],
  ["deep YAML in brackets", "a.yaml", () => "[".repeat(1_000_000), "nested more than 100 deep"],
  ["deep YAML in dashes", "a.yaml", () => `${"- ".repeat(500_000)}a`, "nested more than 100 deep"],
  ["too much YAML", "a.yaml", () => "- a\n".repeat(5_000_000), "limit of 16 MB"],
  ["an oversized file", "big.csv", () => "", `limit of ${MAX_FILE_MB} MB`],
])("%s is refused in a small heap", async (_what, name, text, message) => {
  const root = tempFolder({ [name]: text() });
  if (name === "big.csv") truncateSync(join(root, name), (MAX_FILE_MB + 1) * 2 ** 20);
  const { code, stderr } = await runCli(root, ["run", name], { NODE_OPTIONS: "--max-old-space-size=512" });
  expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
});
