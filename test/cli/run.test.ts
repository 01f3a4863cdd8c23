import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { apiError, completion, type MockAnswer, startMockServer } from "../support/mock-server.js";
import { modelWorkspace, numberedCases } from "../support/model-workspace.js";
import { runCli } from "../support/run-cli.js";
import { lastHeader, lastRows, resultFiles, rowsIn } from "../support/stored-results.js";
import { tempFolder, writeFiles } from "../support/temp-folder.js";

const ARENA = {
  "test_cases.json": {
    test_cases: [
      { name: "Greeting", prompt: "Say hello", system_prompt: "Be brief", criteria: { contains: ["hello"] } },
      {
        name: "Math",
        prompt: "What is 15 + 27?",
        tags: ["sums"],
        criteria: { regex: "^\\d+$", max_length: 5, contains: "42" },
      },
    ],
  },
};
const arenaModel = ({ prompt }: { prompt: string }) => (prompt === "Say hello" ? "Hello!" : "The answer is 42");

describe("running a ModelArena file", () => {
  it("reports totals, times and each failure's prompt, reply and reasons, and where the HTML is", async () => {
    const { cli, root, server } = await modelWorkspace(arenaModel, ARENA);
    const { code, stdout } = await cli("test_cases.json");
    expect(code).toBe(1);
    for (const text of [
      "1 of 2 passed",
      "50.0%",
      "FAIL Math",
      "What is 15 + 27?",
      "The answer is 42",
      "regex: Does not match",
      "max_length: Too long",
    ]) {
      expect(stdout).toContain(text);
    }
    expect(stdout).toMatch(/Start +\d{4}-.*\nEnd +\d{4}-/);
    expect(existsSync(join(root, /Report: (results.*\.html)/.exec(stdout)?.[1] ?? "?"))).toBe(true);
    expect(server.requests.find(({ prompt }) => prompt === "Say hello")?.body).toEqual({
      model: "tiny",
      messages: [
        { role: "system", content: "Be brief" },
        { role: "user", content: "Say hello" },
      ],
    });
  });

  it("stores a row per case with Pulze's fields and ours, beside a header", async () => {
    const { cli, root } = await modelWorkspace(arenaModel, ARENA);
    await cli("run test_cases.json");
    expect(
      resultFiles(root)
        .map((path) => path.replace(/.*Z/, ""))
        .sort(),
    ).toEqual([".html", ".jsonl", ".run.json"]);
    expect(lastRows(root)[1]).toMatchObject({
      question_id: "Math",
      question: "What is 15 + 27?",
      model_answer: "The answer is 42",
      expected_answer: null,
      score: 1 / 3,
      benchmark: "test_cases.json",
      subject: null,
      model: "tiny",
      template: "default",
      rater_model: null,
      status: "failed",
      scores: { contains: { value: 1, passed: true } },
      tokens: { input: 10, output: 5 },
      repeat: 0,
    });
    expect(lastHeader(root)).toMatchObject({ format_version: 1, state: "complete", summary: { total: 2, passed: 1 } });
  });

  it("writes -o in the format of its ending or of --format, and prints one JSON document with --json", async () => {
    const { cli, root } = await modelWorkspace(arenaModel, ARENA);
    await cli("test_cases.json -o out/results.html");
    await cli("test_cases.json --format json -o report.txt");
    const { stdout } = await cli("test_cases.json --json -v");
    expect(readFileSync(join(root, "out/results.html"), "utf8")).toMatch(/^<!doctype html>/i);
    for (const text of [readFileSync(join(root, "report.txt"), "utf8"), stdout]) {
      const { summary, runs } = JSON.parse(text);
      expect(summary).toMatchObject({ verdict: "failed", total: 2, passed: 1, failed: 1, pass_rate: 0.5 });
      expect(runs[0].results).toHaveLength(2);
    }
  });

  it("runs several models, and takes flags over the file and the file over .env", async () => {
    const file = { models: ["from-file"], temperature: 0.1, test_cases: [{ ...numberedCases(1)[0], max_tokens: 7 }] };
    const { cli, server } = await modelWorkspace(() => "ok", { "a.eval.json": file });
    await cli("a.eval.json", { LLM_TEMPERATURE: "0.9" });
    await cli(
      'a.eval.json --model one --model two --temperature 0.5 --max-tokens 9 --header X-Team:evals --extra-body {"top_p":0.3}',
    );
    const sent = server.requests.map(({ body, headers }) => [
      body.model,
      body.temperature,
      body.max_tokens ?? body.max_completion_tokens,
      body.top_p,
      headers["x-team"],
    ]);
    expect(sent.sort()).toEqual([
      ["from-file", 0.1, 7, undefined, undefined],
      ["one", 0.5, 9, 0.3, "evals"],
      ["two", 0.5, 9, 0.3, "evals"],
    ]);
  });

  it("keeps any number of single-case runs in one standing file", async () => {
    const { cli, root } = await modelWorkspace(arenaModel, ARENA);
    const codes = [];
    for (const name of ["Math", "Greeting", "Greeting"]) codes.push((await cli(`test_cases.json --case ${name}`)).code);
    expect(codes).toEqual([1, 0, 0]);
    expect(resultFiles(root)).toHaveLength(3);
    expect(lastHeader(root)).toMatchObject({ scope: { kind: "cases" }, summary: { total: 2 } });
  });

  it("marks a run of one tag as a sample, and a case that passes only sometimes as flaky", async () => {
    let calls = 0;
    const { cli, root } = await modelWorkspace(() => (calls++ === 0 ? "42" : "No idea"), ARENA);
    const { stdout } = await cli("test_cases.json --tag sums --repeat 4");
    expect(stdout).toContain("1 of 4 repeats passed, flaky");
    expect(lastHeader(root)).toMatchObject({
      scope: { kind: "sample" },
      summary: { total: 4, flaky: ["Math"], pass: { n: 1, sum: 0.25 } },
    });
  });

  it("shows a model's control characters as text", async () => {
    const { cli } = await modelWorkspace(() => "\x1b[2J\n::error::boo", ARENA);
    const { stdout } = await cli("test_cases.json");
    expect(stdout).toContain("\\x1b[2J");
    expect(stdout).not.toMatch(/^\s*::/m);
  });
});

describe("no invented score", () => {
  it("keeps errors in the denominator, and apart from failures", async () => {
    const { cli, root } = await modelWorkspace(
      ({ prompt }) => (prompt === "q1" ? "ok" : apiError(500, { message: "down" })),
      {
        "a.eval.json": { test_cases: numberedCases(4) },
      },
    );
    const { code, stdout } = await cli("a.eval.json", { MAX_RETRIES: "0" });
    expect(stdout).toContain("1 of 4 passed, 3 errors");
    expect(code).toBe(3);
    expect(lastHeader(root).summary).toMatchObject({
      failed: 0,
      score: { n: 4, sum: 1 },
      scorers: { contains: { n: 4, sum: 1 } },
    });
  });

  it("scores an answer and never its thinking; a cut answer stands, and no answer is an error", async () => {
    const replies: Record<string, unknown> = {
      q1: completion({ content: "<think>maybe 14, but" }, "length"),
      q2: completion({ content: "" }, "length"),
      q3: completion({ content: "It is 14, becau" }, "length"),
      q4: completion({ content: "<think>14?</think>15" }),
    };
    const { cli, root } = await modelWorkspace(({ prompt }) => ({ json: replies[prompt] }), {
      "a.eval.json": { test_cases: numberedCases(4, { contains: "14" }) },
    });
    expect((await cli("a.eval.json")).code).toBe(1);
    const cap = { kind: "truncated", message: expect.stringMatching(/raise/i) };
    expect(lastRows(root)).toMatchObject([
      { status: "error", score: 0, error: cap, tokens: { output: 5 } },
      { status: "error", score: 0, error: cap },
      { status: "passed", truncated: true },
      { status: "failed", model_answer: "15", thinking: "14?" },
    ]);
  });

  it("records a judge without a verdict, and a check that throws, as errors and goes on", async () => {
    const { cli, root } = await modelWorkspace(({ body }) => (body.model === "judge" ? '{"note":"unsure"}' : "ok"), {
      "check.ts":
        "export const boom = () => { throw new Error('bad check') };\nexport const fine = (reply: string) => [reply === 'ok', 'not ok'];",
      "a.eval.json": {
        test_cases: [{ rubric: "Polite" }, { custom: "./check.ts#boom" }, { custom: "./check.ts#fine" }].map(
          (criteria, at) => ({ prompt: `q${at}`, criteria }),
        ),
      },
    });
    expect((await cli("a.eval.json")).code).toBe(3);
    expect(lastRows(root)).toMatchObject([
      { status: "error", score: 0, model_answer: "ok", error: { kind: "scorer", scorer: "rubric" } },
      { status: "error", score: 0, error: { kind: "scorer", message: expect.stringContaining("bad check") } },
      { status: "passed" },
    ]);
  });

  it("leaves tokens unknown when the server does not say", async () => {
    const { cli, root } = await modelWorkspace(
      () => ({ json: { ...completion({ content: "ok" }), usage: undefined } }),
      {
        "a.eval.json": { test_cases: numberedCases(1) },
      },
    );
    const { stdout } = await cli("a.eval.json --model gpt-4o", {
      EVALLENS_PRICES: '{"gpt-4o":{"input":1,"output":1}}',
    });
    expect(lastRows(root)[0]).toMatchObject({ tokens: null, cost_usd: null });
    expect(stdout).toMatch(/Cost +unknown/);
  });
});

describe("nothing green by accident", () => {
  it("names every problem at its line and column, and makes no call", async () => {
    const text = `{"test_cases": [
  {"name": "typo", "prompt": "a", "criteria": {"contians": "x"}},
  {"name": "empty", "prompt": "b", "criteria": {}},
  {"name": "pattern", "prompt": "c", "criteria": {"regex": "("}},
  {"name": "good", "prompt": "d", "criteria": {"contains": "ok"}}
]}`;
    const { cli, server, root } = await modelWorkspace(() => "ok", {
      "a.eval.json": text,
      "none.eval.json": { test_cases: [] },
    });
    const { code, stderr } = await cli("a.eval.json none.eval.json");
    expect(code).toBe(2);
    expect(stderr).toMatch(/^a\.eval\.json:2:48: .*Did you mean "contains"/m);
    expect(stderr).toMatch(/^a\.eval\.json:3:\d+: .*checks nothing/m);
    expect(stderr).toMatch(/^a\.eval\.json:4:\d+: Invalid pattern/m);
    expect(stderr).toMatch(/^none\.eval\.json:\d+:\d+: /m);
    expect([server.requests, resultFiles(root)]).toEqual([[], []]);
    expect((await cli("a.eval.json --case good")).code).toBe(0);
  });

  it.each([
    ["test_cases.json --case Meth", 'Did you mean "Math"'],
    ["test_cases.json --tag sum", 'Did you mean "sums"'],
    ["lederboard", 'Did you mean "leaderboard"'],
    ["missing.json", "no such file"],
    ["test_cases.json --repeat 0", "whole number"],
    ["test_cases.json --concurrency many", "whole number"],
    ["test_cases.json --benchmark mmlu", "either test files or"],
  ])("refuses `%s`", async (args, message) => {
    const { cli, server } = await modelWorkspace(arenaModel, ARENA);
    const { code, stderr, stdout } = await cli(`${args} --json`);
    expect([code, server.requests.length]).toEqual([2, 0]);
    expect(stderr).toContain(message);
    expect(JSON.parse(stdout).error).toContain(message);
  });
});

describe("a case's expected answer", () => {
  it("is checked beside criteria that a wrong answer can pass", async () => {
    const cases = [{ not_called: true }, { max_length: 9 }, { json_valid: true }].map((criteria, at) => ({
      prompt: `q${at}`,
      expected: "7",
      criteria,
    }));
    const { cli } = await modelWorkspace(() => "8", { "a.eval.json": { test_cases: cases } });
    expect((await cli("a.eval.json")).stdout).toContain("0 of 3 passed");
  });

  it.each([{ token_f1: true }, { numeric_close: { tolerance: 1 } }])(
    "is required before any call by %j",
    async (criteria) => {
      const { cli, server } = await modelWorkspace(() => "8", {
        "a.eval.json": { test_cases: numberedCases(1, criteria) },
      });
      expect(await cli("a.eval.json")).toMatchObject({
        code: 2,
        stderr: expect.stringContaining("nothing to compare with"),
      });
      expect(server.requests).toEqual([]);
    },
  );
});

describe("a run that cannot go on", () => {
  it.each([
    [apiError(401, { message: "Incorrect API key", code: "invalid_api_key" }), /LLM_API_KEY/],
    [apiError(404, { message: "The model `tiny` does not exist", code: "model_not_found" }), /tiny/],
  ])("stops at once with one message, and leaves no file", async (answer, advice) => {
    const { cli, server, root } = await modelWorkspace(() => answer, {
      "a.eval.json": { test_cases: numberedCases(200) },
    });
    const { code, stderr } = await cli("a.eval.json");
    expect(code).toBe(2);
    expect(stderr.split("\n").filter((line) => line.includes(String(answer.json.error.message)))).toEqual([
      expect.stringMatching(advice),
    ]);
    expect(server.requests.length).toBeLessThanOrEqual(8);
    expect(resultFiles(root)).toEqual([]);
  });
});

describe("a key goes only where its owner sent it", () => {
  it("keeps header values and keys that a server echoes out of every result, report and message", async () => {
    const { cli, root, server } = await modelWorkspace(
      ({ prompt, headers }) => {
        const echo = `${headers.authorization} and ${headers["x-token"]}`;
        return prompt === "q1" ? `I saw ${echo}` : apiError(400, { message: `Refused ${echo}` });
      },
      // biome-ignore lint/suspicious/noTemplateCurlyInString: the test file's own syntax
      { "a.eval.json": { headers: { "X-Token": "${TOKEN}" }, test_cases: numberedCases(2) } },
    );
    const { stdout, stderr } = await cli(`a.eval.json -v -o out.json --base-url ${server.url}`, { TOKEN: "fake-7391" });
    expect(server.requests[0]?.headers["x-token"]).toBe("fake-7391");
    const everything = [
      stdout,
      stderr,
      ...[...resultFiles(root), join(root, "out.json")].map((path) => readFileSync(path, "utf8")),
    ];
    expect(stdout).toContain("[redacted]");
    for (const text of everything) expect(text).not.toMatch(/fake-7391|key-from-dot-env/);
  });

  it.each([
    ["a test file", (url: string) => ({ "a.eval.json": { base_url: url, test_cases: numberedCases(1) } })],
    [".env", (url: string) => ({ ".env": `OPENAI_BASE_URL=${url}`, "a.eval.json": { test_cases: numberedCases(1) } })],
  ])("sends the shell's key to a host that %s names only with consent", async (_where, files) => {
    const server = await startMockServer(() => "ok");
    onTestFinished(server.close);
    const root = tempFolder(files(server.url));
    const env = { OPENAI_API_KEY: "sk-from-the-shell" };
    await runCli(root, ["a.eval.json"], env);
    expect(JSON.stringify(server.requests)).not.toContain("sk-from-the-shell");
    await runCli(root, ["a.eval.json", "--allow-host", new URL(server.url).host], env);
    expect(server.requests.at(-1)?.headers.authorization).toBe("Bearer sk-from-the-shell");
  });

  it("keeps a key out of a clipped reason, and one in an endpoint's URL out of its name", async () => {
    const key = `sk-${"Ab1".repeat(30)}`;
    const { cli, root, server } = await modelWorkspace(() => ({ json: { output: `I was given ${key}` } }), {
      "a.eval.json": { test_cases: numberedCases(1, { equals: "ok" }) },
    });
    const { stdout, stderr } = await cli(`a.eval.json --model ${server.origin}/ask?api_key=${key}`);
    expect(server.requests[0]?.path).toContain(key);
    const everything = [stdout, stderr, ...resultFiles(root).flatMap((path) => [path, readFileSync(path, "utf8")])];
    for (const text of everything) expect(text).not.toContain("Ab1Ab1Ab1");
  });

  it("sends a local model's replies to no hosted rater that the user did not name", async () => {
    const { cli, server } = await modelWorkspace(() => "ok", {
      ".env": "",
      "a.eval.json": { test_cases: numberedCases(1, { rubric: "Polite" }) },
    });
    const { code, stderr } = await cli("a.eval.json --model ollama/tiny --dry-run", { OLLAMA_BASE_URL: server.url });
    expect(code).toBe(2);
    expect(stderr).toContain("--rater");
    expect(
      (await cli("a.eval.json --model ollama/tiny --dry-run --rater gpt-4o", { OLLAMA_BASE_URL: server.url })).code,
    ).toBe(0);
  });
});

it("gives models whose names look alike files of their own", async () => {
  const { cli, root } = await modelWorkspace(() => "ok", { "a.eval.json": { test_cases: numberedCases(1) } });
  await cli("a.eval.json --model lab/tiny:1b --model lab_tiny_1b");
  expect(
    resultFiles(root, "**/*.jsonl")
      .map((path) => rowsIn(path)[0]?.model)
      .sort(),
  ).toEqual(["lab/tiny:1b", "lab_tiny_1b"]);
});

describe("the slips that users make", () => {
  it.each(["a.eval.json", "prompt.md", "a.eval.json.baseline.json", "prompt.md/report.json", "report.xlsx"])(
    "-o %s is refused before any call",
    async (path) => {
      const suite = { defaults: { system_prompt: "file://prompt.md" }, test_cases: numberedCases(1) };
      const { cli, server } = await modelWorkspace(() => "ok", {
        "a.eval.json": suite,
        "prompt.md": "Be kind",
        "a.eval.json.baseline.json": {},
      });
      expect([(await cli(`a.eval.json -o ${path}`)).code, server.requests]).toEqual([2, []]);
    },
  );

  it.each([
    [
      { prompt: "Hi", tools: [{ name: "cancel_order" }], criteria: { not_called: "cancel_ordr" } },
      'Did you mean "cancel_order"',
    ],
    [{ prompt: "Hi", vars: { Category: "billing" }, expected: "{{Categry}}" }, 'Did you mean "Category"'],
    [{ prompt: "Hi", vars: { Category: "" }, expected: "{{Category}}" }, "is empty"],
  ])("%j is a problem", async (testCase, message) => {
    const { cli } = await modelWorkspace(() => "ok", { "a.eval.json": { test_cases: [testCase] } });
    expect(await cli("a.eval.json")).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  });
});

it("runs only what failed until nothing has, and says where each failure is written", async () => {
  let fixed = false;
  const { cli, server } = await modelWorkspace(({ prompt }) => (prompt === "two" && !fixed ? "no" : "ok"), {
    "a.eval.csv": "prompt,expected\none,ok\ntwo,ok\n",
  });
  expect((await cli("a.eval.csv")).stdout).toMatch(/FAIL two \(a\.eval\.csv:3\) id [\da-f]{12}\n/);
  fixed = true;
  expect((await cli("a.eval.csv --failed")).stdout).toContain("1 of 1 passed");
  expect((await cli("a.eval.csv --failed")).stdout).toContain("No case failed");
  expect(server.requests).toHaveLength(3);
});

it("ends a run of several models with a line for each, and gates one against another", async () => {
  const { cli } = await modelWorkspace(({ body }) => (body.model === "good" ? "ok" : "no"), {
    "a.eval.json": { test_cases: numberedCases(2, { contains: "ok", max_length: 5 }) },
  });
  const { stdout } = await cli("a.eval.json -m good -m bad");
  expect(stdout).toMatch(/contains: 0\.000 \(2 cases\)\n +max_length: 1\.000/);
  expect(stdout).toMatch(/\ngood +2 of 2 passed +100\.0%.*\nbad +0 of 2 passed/);
  expect((await cli("report a.eval.json")).stdout).toMatch(/\nbad +0 of 2 passed/);
  expect((await cli("gate a.eval.json a.eval.json -m good -m bad")).code).toBe(1);
});

it("never gates an older run in place of one that stopped empty, of an edit that was not run, or the wrong way round", async () => {
  let answer: MockAnswer = "ok";
  const { cli, root } = await modelWorkspace(() => answer, { "a.eval.json": { test_cases: numberedCases(2) } });
  await cli("a.eval.json");
  await cli("baseline a.eval.json");
  const gate = async () => (await cli("gate a.eval.json.baseline.json a.eval.json")).code;
  const codes = [await gate(), (await cli("gate a.eval.json a.eval.json.baseline.json")).code];
  writeFiles(root, { "a.eval.json": { defaults: { system_prompt: "Be rude" }, test_cases: numberedCases(2) } });
  codes.push(await gate());
  answer = apiError(429, { type: "insufficient_quota", message: "No credit" });
  await cli("a.eval.json");
  expect([...codes, await gate()]).toEqual([0, 2, 2, 3]);
});

it("asks again with --failed only on the models where a case failed", async () => {
  const { cli, server } = await modelWorkspace(
    ({ prompt, body }) => (`${body.model} ${prompt}` === "one q1" ? "no" : "ok"),
    {
      "a.eval.json": { models: ["one", "two"], test_cases: numberedCases(2) },
    },
  );
  await cli("a.eval.json");
  await cli("a.eval.json --failed");
  expect(server.requests.slice(4).map(({ prompt, body }) => [body.model, prompt])).toEqual([["one", "q1"]]);
});

// These packages are loaded on first use, which only the bundle can get wrong.
it.each(["http://json-schema.org/draft-07/schema#", "https://json-schema.org/draft/2020-12/schema"])(
  "checks formats in a schema of %s",
  async ($schema) => {
    const items = $schema.includes("2020") ? { prefixItems: [{ format: "email" }] } : { items: { format: "email" } };
    const { cli, root } = await modelWorkspace(({ prompt }) => (prompt === "q1" ? '["a@example.com"]' : '["no"]'), {
      "a.eval.json": { test_cases: numberedCases(2, { json_schema: { $schema, type: "array", ...items } }) },
    });
    await cli("a.eval.json");
    expect(lastRows(root).map(({ status }) => status)).toEqual(["passed", "failed"]);
  },
);

it("asks the models at one endpoint in turns, so that a run which is stopped early still compares them", async () => {
  const { cli, server } = await modelWorkspace(() => "ok", { "a.eval.json": { test_cases: numberedCases(100) } });
  await cli("a.eval.json --model a --model b --model c");
  const first = server.requests.slice(0, 30).map(({ body }) => body.model);
  for (const model of "abc") expect(first.filter((asked) => asked === model).length).toBeGreaterThan(7);
});
