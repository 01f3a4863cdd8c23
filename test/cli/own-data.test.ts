import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { describe, expect, it } from "vitest";
import { jsonl } from "../support/benchmark-files.js";
import type { MockRequest } from "../support/mock-server.js";
import { modelWorkspace } from "../support/model-workspace.js";
import { DATA, HAS_DATA } from "../support/paths.js";
import { runCli } from "../support/run-cli.js";
import { tempFolder } from "../support/temp-folder.js";

const SENTENCE = "Returns are accepted for thirty days after delivery.";
const goldens = jsonl(
  { input: "same", expected_output: SENTENCE, actual_output: null },
  { input: "reworded", expected_output: SENTENCE, actual_output: null },
);
const bot = `export default (input) => input === "same" ? "${SENTENCE}" : "You have a month.";`;

describe("an expected sentence", () => {
  it("goes to the rater only when it is reworded, and the estimate counts on that", async () => {
    const judge = () => JSON.stringify({ reason: "The same.", pass: true });
    const { cli, callsTo } = await modelWorkspace(judge, { "goldens.jsonl": goldens, "bot.js": bot });
    expect(JSON.parse((await cli("goldens.jsonl --model bot.js --dry-run --json")).stdout).judge_calls).toBe(2);
    expect(await cli("goldens.jsonl --model bot.js")).toMatchObject({ code: 0 });
    expect(callsTo("judge")).toBe(1);
  });

  it("with no rater is an error that names both ways out, and goes on once there is one", async () => {
    const root = tempFolder({ "goldens.jsonl": goldens, "bot.js": bot });
    const { stdout, stderr } = await runCli(root, ["goldens.jsonl", "--model", "bot.js", "--json"]);
    const { summary, results } = JSON.parse(stdout).runs[0];
    expect([summary.passed, summary.failed, summary.errors]).toEqual([1, 0, 1]);
    expect(results.find(({ error }: { error?: object }) => error).error.message).toMatch(/--rater.*equals/);
    expect(stderr).toContain("will be an error");

    const { server, callsTo } = await modelWorkspace(() => JSON.stringify({ reason: "Yes.", pass: true }), {});
    const args = [
      "goldens.jsonl",
      "--model",
      "bot.js",
      "--resume",
      "--rater",
      "judge",
      "--base-url",
      server.url,
      "--json",
    ];
    const resumed = JSON.parse((await runCli(root, args)).stdout).runs[0];
    expect([resumed.summary.passed, resumed.resumed_at !== undefined, callsTo("judge")]).toEqual([2, true, 1]);
  });

  it("is not sent from a local model to a hosted rater that nobody named", async () => {
    const { root, server } = await modelWorkspace(() => "You have a month.", { ".env": "", "goldens.jsonl": goldens });
    const env = { OLLAMA_BASE_URL: server.url, OPENAI_API_KEY: "unused" };
    const { stdout } = await runCli(root, ["goldens.jsonl", "--model", "ollama/tiny", "--dry-run", "--json"], env);
    expect(JSON.parse(stdout)).toMatchObject({ calls: 2, judge_calls: 0 });
  });
});

it.each([
  ["data.jsonl", jsonl({ question: "Capital of Peru?", answer: "Lima" })],
  ["data.json", JSON.stringify({ examples: [{ input: "Capital of Peru?", target: "Lima" }] })],
  ["Data.CSV", "query,reference\nCapital of Peru?,Lima"],
])("%s is named to baseline, gate and report as a test file is", async (name, data) => {
  const { cli } = await modelWorkspace(() => "It is Lima.", { [name]: data });
  for (const command of [name, `baseline ${name}`, `gate ${name}.baseline.json ${name}`, `report ${name}`]) {
    expect(await cli(command), command).toMatchObject({ code: 0 });
  }
});

it("a function gets an input that is an object, and a model the text inside", async () => {
  const files = {
    "examples.jsonl": jsonl({ inputs: { question: "Capital of Peru?" }, outputs: { answer: "Lima" } }),
    "app.js":
      'export default ({ question }, { vars }) => question === vars.question && question.includes("Peru") ? "It is Lima." : "?";',
  };
  const { cli, server } = await modelWorkspace(() => "Lima", files);
  expect(await cli("examples.jsonl --model app.js")).toMatchObject({ code: 0 });
  const { code, stderr } = await cli("examples.jsonl");
  expect([code, server.requests[0]?.prompt]).toEqual([0, "Capital of Peru?"]);
  expect(stderr).toContain('Read the prompt from "inputs.question"; expected answer from "outputs".');
});

it.each([
  [{ numeric_close: {} }, "", "numeric_close needs"],
  [{ faithfulness: true }, "", "is a model, which returns none"],
  [{ context_recall: "a" }, "", "is a model, which returns none"],
  [{ max_cost_usd: 1 }, " --model mistral/unlisted --dry-run", "No price is known"],
  [{ max_latency_ms: 100 }, " --batch", "A batch has no latency"],
])("%j, which no reply could meet, stops the run before its first call", async (criteria, flags, message) => {
  const data = jsonl(...Array.from({ length: 50 }, (_, at) => ({ question: `q${at}`, answer: "Lima" })));
  const files = { "a.eval.json": { defaults: { criteria }, test_cases: "file://data.jsonl" }, "data.jsonl": data };
  const { cli, server } = await modelWorkspace(() => "Lima", files);
  const { code, stderr } = await cli(`a.eval.json${flags}`);
  expect([code, server.requests.length, stderr.split(message).length - 1]).toEqual([2, 0, 1]);
});

describe.skipIf(!HAS_DATA)("public data sets, unchanged", () => {
  const text = (name: string) => readFileSync(join(DATA, name), "utf8");

  it("GSM8K gives each model's published solutions the score of their labels", async () => {
    type Solution = { question: string; model: string; reply: string; correct: boolean };
    const solutions: Solution[] = text("replies/gsm8k.jsonl")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    const replies = new Map(solutions.map(({ model, question, reply }) => [model + question, reply]));
    const answer = ({ body, prompt }: MockRequest) => replies.get(body.model + prompt) ?? "I do not know.";
    const data = text("datasets/gsm8k-test.jsonl");
    const { cli } = await modelWorkspace(answer, { "gsm8k-test.jsonl": data, "gsm8k/data/test.jsonl": data });

    for (const [at, model] of [...new Set(solutions.map((solution) => solution.model))].entries()) {
      const own = solutions.filter((solution) => solution.model === model);
      const what = at % 2 ? "run --benchmark gsm8k" : "gsm8k-test.jsonl";
      const { summary } = JSON.parse((await cli(`${what} --model ${model} --json`)).stdout);
      expect([summary.total, summary.errors]).toEqual([1319, 0]);
      expect(Math.abs(summary.passed - own.filter(({ correct }) => correct).length) / own.length).toBeLessThanOrEqual(
        0.003,
      );
    }
  });

  it("Banking77 passes a model that names each class, and fails one that names the next", async () => {
    const data = text("datasets/banking77-test.csv");
    const rows: { text: string; category: string }[] = parse(data, { columns: true });
    const classes = [...new Set(rows.map(({ category }) => category))];
    const classOf = new Map(rows.map((row) => [row.text.trim(), classes.indexOf(row.category)]));
    const answer = ({ body, prompt }: MockRequest) => {
      const named =
        classes[((classOf.get(prompt.trim()) ?? 0) + Number(body.model === "wrong")) % classes.length] ?? "";
      return body.messages?.[0]?.content.includes(named) ? `The intent is ${named}.` : "Which classes are there?";
    };
    const { cli } = await modelWorkspace(answer, { "banking77-test.csv": data });
    const passed = async (model: string) =>
      JSON.parse((await cli(`banking77-test.csv --model ${model} --json`)).stdout).summary.passed;
    expect([await passed("right"), await passed("wrong")]).toEqual([3080, 0]);
  });
});
