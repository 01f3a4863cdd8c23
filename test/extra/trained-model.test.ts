import { cpSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import type { Result } from "../../src/core/result.js";
import { CHECKOUT } from "../support/benchmark-files.js";
import { HAS_TRAINED_MODEL, type LlamaServer, startTrainedModel } from "../support/llama-server.js";
import { DATA, HAS_DATA } from "../support/paths.js";
import { runCli } from "../support/run-cli.js";
import { lastRows } from "../support/stored-results.js";
import { tempFolder } from "../support/temp-folder.js";

// Another processor rounds differently and may write other words, so nothing here depends on a reply's exact text.
describe.skipIf(!HAS_TRAINED_MODEL)("a trained model behind llama.cpp", { timeout: 300_000 }, () => {
  let server: LlamaServer;
  beforeAll(async () => {
    server = await startTrainedModel();
  });
  afterAll(() => server?.close());

  async function run(root: string, what: string, cap: number) {
    const args = `run ${what} --model llamacpp/smollm2 --temperature 0 --max-tokens ${cap} --concurrency 2 --json`;
    const { code, stdout, stderr } = await runCli(root, args.split(" "), { LLAMACPP_BASE_URL: server.url });
    expect(code, stdout + stderr).toBeLessThanOrEqual(1);
    const rows = lastRows(root);
    for (const { tokens, truncated, cost_usd } of rows) {
      expect(tokens?.input).toBeGreaterThan(0);
      expect(tokens?.output).toBeGreaterThan(0);
      if (truncated) expect(tokens?.output).toBe(cap);
      expect(cost_usd).toBe(0);
    }
    const passed = rows.filter(({ status }) => status === "passed").length;
    expect(JSON.parse(stdout).summary).toMatchObject({ total: rows.length, passed, errors: 0 });
    return { code, rows };
  }
  const reasonOf = ({ scores }: Result) => Object.values(scores)[0]?.reason ?? "";

  it("passes what the model knows, and fails it under another key", async () => {
    const prompt = "What is the capital of France?";
    const test_cases = ["Paris", "Madrid"].map((expected) => ({ name: expected, prompt, expected }));
    const { code, rows } = await run(tempFolder({ "a.eval.json": { test_cases } }), "a.eval.json", 16);
    expect(rows.map(({ status }) => status)).toEqual(["passed", "failed"]);
    expect(code).toBe(1);
  });

  describe.skipIf(!HAS_DATA)("on a sample of", () => {
    it("MMLU, reads a choice in most replies, and scores a plain one by the key", async () => {
      const root = tempFolder();
      cpSync(join(CHECKOUT, "mmlu"), join(root, "mmlu"), { recursive: true });
      const { code, rows } = await run(root, "--benchmark mmlu --limit 12", 48);
      expect([code, rows.length]).toEqual([0, 12]);
      expect(rows.filter((row) => reasonOf(row).includes("no single option")).length).toBeLessThanOrEqual(2);

      // A plain reply is a letter, alone or with its own option as the question lists it.
      const plain = rows.flatMap((row) => {
        const [, letter, text] = /^(?:Answer: )?([A-D])(\. .+)?$/.exec(row.model_answer.trim()) ?? [];
        return letter && (!text || row.question.includes(`\n${letter}${text}\n`)) ? [{ letter, row }] : [];
      });
      expect(plain.length).toBeGreaterThanOrEqual(3);
      for (const { letter, row } of plain) {
        expect(reasonOf(row)).toMatch(new RegExp(`^(?:Read|The reply chose) ${letter} `));
        expect(row.status).toBe(letter === row.expected_answer ? "passed" : "failed");
      }
    });

    it("GSM8K, reads a number that the reply wrote, and passes it only if it is the key", async () => {
      const root = tempFolder();
      cpSync(join(DATA, "datasets", "gsm8k-test.jsonl"), join(root, "gsm8k", "data", "test.jsonl"));
      const { code, rows } = await run(root, "--benchmark gsm8k --limit 4", 160);
      expect([code, rows.length]).toEqual([0, 4]);

      const answered = rows.filter((row) => !reasonOf(row).includes("no single number"));
      expect(answered.length).toBeGreaterThanOrEqual(2);
      for (const row of answered) {
        const read = /(?:^Read|gives) "\$?(-?\d+(?:[,.]\d+)*)/.exec(reasonOf(row))?.[1] ?? "no number";
        expect(row.model_answer).toContain(read);
        const isKey = Number(read.replaceAll(",", "")) === Number(row.expected_answer?.replaceAll(",", ""));
        expect(row.status).toBe(isKey ? "passed" : "failed");
      }
    });
  });
});
