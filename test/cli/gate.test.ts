import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { isTestFile } from "../../src/formats/test-file-names.js";
import { apiError, type MockHandler, startMockServer } from "../support/mock-server.js";
import { times } from "../support/random.js";
import { runCli } from "../support/run-cli.js";
import { tempFolder, writeFiles } from "../support/temp-folder.js";

const FILE = "evals/support.eval.json";
const BASELINE = `${FILE}.baseline.json`;
const suite = (count: number, system_prompt = "Be brief.") => ({
  defaults: { system_prompt },
  test_cases: times(count, (at) => ({
    name: `Case ${at}`,
    prompt: `Q${at}`,
    tags: [`t${at}`],
    criteria: { contains: "yes" },
  })),
});

const models: MockHandler = ({ body, prompt }) => {
  if (prompt !== "Q1" || body.model === "good") return "yes";
  return body.model === "down" ? apiError(500, { message: "Down" }) : "no";
};

/** A workspace with a baseline of six passes. */
async function withBaseline() {
  const server = await startMockServer(models);
  onTestFinished(() => server.close());
  const root = tempFolder({ [FILE]: suite(6) });
  const env = { OPENAI_BASE_URL: server.url, OPENAI_API_KEY: "sk-test-key", MAX_RETRIES: "0" };
  const cli = (...args: string[]) => runCli(root, args, env);
  await cli("run", FILE, "--model", "good");
  expect(await cli("baseline", FILE)).toMatchObject({ code: 0, stdout: expect.stringContaining("6 of 6 passed") });
  return { root, cli, read: (path: string) => readFileSync(join(root, path), "utf8") };
}

it("exits 1 on a regression under a changed prompt, and names the scorer, case and tag in every format", async () => {
  const { root, cli, read } = await withBaseline();
  expect(isTestFile(BASELINE, read(BASELINE))).toBe(false);
  writeFiles(root, { [FILE]: suite(6, "Be rude.") });
  await cli("run", FILE, "--model", "bad");
  await cli("run", FILE, "--model", "good", "--case", "Case 1");

  const { code, stdout } = await cli("gate", BASELINE, FILE, "-o", "out/gate.xml");
  expect(code).toBe(1);
  expect(stdout).toMatch(/Broken \(1\).*Case 1.*Worst tags \(1\).*t1.*Gate failed\s+contains dropped by 0.167/s);
  expect(read("out/gate.xml")).toContain('failures="3"');
  expect((await cli("gate", BASELINE, FILE, "--format", "markdown")).stdout).toMatch(/^## ❌ Gate failed/);
  const json = JSON.parse((await cli("gate", BASELINE, FILE, "--json")).stdout);
  expect(json).toMatchObject({
    ok: false,
    regressions: [{ scorer: "contains" }],
    edited: [],
    candidate: { model: "bad" },
  });
  expect((await cli("gate", BASELINE, FILE, "--max-drop", "0.2")).code).toBe(0);
  expect(await cli("gate", BASELINE, FILE, "--significant")).toMatchObject({
    code: 3,
    stdout: expect.stringContaining("About 30 more cases"),
  });
});

it("passes with an added case, from a JSON report or any of the run's files", async () => {
  const { root, cli } = await withBaseline();
  writeFiles(root, { [FILE]: suite(7) });
  await cli("run", FILE, "--model", "good", "-o", "report.json");
  const stored = readdirSync(join(root, "results"), { recursive: true, encoding: "utf8" })
    .filter((name) => /good_.*\.(jsonl|json|html)$/.test(name))
    .sort()
    .slice(-3);
  expect(stored).toHaveLength(3);
  for (const candidate of ["report.json", ...stored.map((name) => join("results", name))]) {
    const { code, stdout } = await cli("gate", BASELINE, candidate, "--json");
    expect([code, JSON.parse(stdout).added]).toEqual([0, ["Case 6"]]);
  }
});

it("exits 3 for transport errors on either side, and will not make such a run the baseline", async () => {
  const { cli } = await withBaseline();
  await cli("run", FILE, "--model", "down", "-o", "down.json");
  expect((await cli("gate", BASELINE, FILE)).code).toBe(3);
  expect((await cli("gate", "down.json", BASELINE)).code).toBe(3);
  expect(await cli("baseline", FILE)).toMatchObject({ code: 2, stderr: expect.stringContaining("1 transport error") });
});

it("has no verdict on a model that was added beside the baseline's, unless it is asked for", async () => {
  const { cli } = await withBaseline();
  await cli("run", FILE, "--model", "good", "--model", "bad");
  expect(await cli("gate", BASELINE, FILE)).toMatchObject({
    code: 3,
    stdout: expect.stringMatching(/Gate inconclusive: 1 of 2 passed\n.*bad: It has no baseline/),
  });
  expect((await cli("gate", BASELINE, FILE, "--model", "good")).code).toBe(0);
  expect((await cli("gate", BASELINE, FILE, "--model", "bad")).code).toBe(1);
});

it("exits 2 on bad usage, and leaves the baseline as it is", async () => {
  const { root, cli } = await withBaseline();
  writeFiles(root, { "new.eval.json": suite(1) });
  for (const [args, message] of [
    [["missing.json", FILE], "does not exist"],
    [[BASELINE, "new.eval.json"], "no stored run"],
    [[BASELINE, FILE, "--max-drop", "2%"], "such as 0.02"],
    [[BASELINE, FILE, "-o", BASELINE], "would replace"],
  ] as const) {
    expect(await cli("gate", ...args)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  }
});

it("takes its rule from the settings, where a flag wins and a mistyped rule is refused", async () => {
  const { root, cli } = await withBaseline();
  await cli("run", FILE, "--model", "bad");
  const gate = (...flags: string[]) => cli("gate", BASELINE, FILE, "--model", "good", "--model", "bad", ...flags);
  writeFiles(root, { ".env": "EVALLENS_MAX_DROP=0.5" });
  expect((await gate()).code).toBe(0);
  expect((await gate("--max-drop", "0.1")).code).toBe(1);
  writeFiles(root, { ".env": "EVALLENS_SIGNIFICANT=True" });
  expect((await gate()).code).toBe(3);
  writeFiles(root, { ".env": "EVALLENS_SIGNIFICANT=ture" });
  expect(await gate()).toMatchObject({ code: 2, stderr: expect.stringContaining("must be true or false") });
});
