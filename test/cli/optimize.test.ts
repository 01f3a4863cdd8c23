import { mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { parse } from "yaml";
import { optimize as optimizeFile } from "../../src/index.js";
import { apiError, completion, type MockHandler, type MockRequest, startMockServer } from "../support/mock-server.js";
import { times } from "../support/random.js";
import { runCli, startCli } from "../support/run-cli.js";
import { filesOf, LABELLING, ROUTING, simulate, trueScore } from "../support/simulated-tasks.js";
import { type FolderContent, tempFolder } from "../support/temp-folder.js";

async function setUp(files: FolderContent, handler: MockHandler, env = {}) {
  const server = await startMockServer(handler);
  onTestFinished(server.close);
  const root = tempFolder(files);
  const variables = {
    LLM_BASE_URL: server.url,
    OPENAI_BASE_URL: server.url,
    LLM_MODEL: "model",
    DEFAULT_RATER_MODEL: "writer",
    ...env,
  };
  const file = Object.keys(files).find((name) => /\.eval\.|promptfoo/.test(name)) as string;
  const cli = (...args: string[]) => runCli(root, args, variables);
  const optimize = async (...flags: string[]) => {
    const outcome = await cli("optimize", file, "--json", ...flags);
    return { ...outcome, result: JSON.parse(outcome.stdout) };
  };
  const read = (name: string) => readFileSync(join(root, name), "utf8");
  return { ...server, cli, optimize, read, start: () => startCli(root, ["optimize", file], variables) };
}

const isWriter = ({ body }: MockRequest) => body.model === "writer";
const test_cases = times(60, (at) => ({ prompt: `Item ${at}`, criteria: { contains: "yes" } }));
const simple = (defaults = {}) => ({
  "prompt.txt": "Answer.\n",
  "a.eval.json": { defaults: { system_prompt: "file://prompt.txt", ...defaults }, test_cases },
});
/** The model says yes once it is told to agree, and the writer tells it to. */
const agreeing =
  (proposal = "Answer.\nAgree."): MockHandler =>
  (request) =>
    isWriter(request) ? proposal : request.text.includes("Agree.") ? "yes" : "no";

describe("optimize", { timeout: 120_000 }, () => {
  it.each([
    ["many small rules", ROUTING, 0],
    ["a few broad rules and a noisy model", LABELLING, 0.15],
  ])("gains 20 points on 300 cases with %s, within 1,500 calls", async (_, task, noise) => {
    const { optimize, requests, read, cli } = await setUp(filesOf(task, 300, 1), simulate(task, 1, noise));
    const { result, code } = await optimize("--max-calls", "1500");
    expect([code, result.verdict]).toEqual([0, "better"]);
    expect(trueScore(task, result.prompt) - trueScore(task, task.prompt)).toBeGreaterThanOrEqual(0.2);
    expect(result.calls.made).toBe(requests.length);
    expect(requests.length).toBeLessThanOrEqual(1500);
    expect(result.diff).toContain(`+${result.prompt.split("\n").at(-1)}`);

    // The final test comes last, and nothing before it has seen its cases.
    const final = requests.splice(-2 * result.test.gain.n);
    const before = requests.map(({ text }) => text).join();
    expect(final.filter(({ prompt }) => before.includes(prompt))).toEqual([]);
    expect(read("prompt.txt")).toBe(`${task.prompt}\n`);
    expect((await cli("gate", "task.eval.json")).code).toBe(2);

    requests.length = 0;
    await optimize("--max-calls", "1500", "--resume", "--write");
    expect([requests.length, read("prompt.txt")]).toEqual([0, `${result.prompt}\n`]);
  });

  it("buys nothing twice after it is killed, also where a call had failed", async () => {
    const files = filesOf(ROUTING, 100, 2);
    const model = simulate(ROUTING, 2);
    let kill = () => {};
    let count = 0;
    const handler: MockHandler = (request, response) => {
      if (++count === 3) return apiError(500, { message: "Try later" });
      return count === 90 ? void kill() : model(request, response);
    };
    const { start, optimize, requests } = await setUp(files, handler, { MAX_RETRIES: "0", EVALLENS_CONCURRENCY: "1" });
    const first = start();
    kill = () => first.child.kill("SIGKILL");
    await first.done;
    const { result } = await optimize();
    expect([result.verdict, result.calls.reused]).toEqual(["better", 89]);
    // But for the call that was in flight.
    expect(new Set(requests.map(({ text }) => text)).size).toBe(requests.length - 1);
  });

  it("keeps enough of its calls and of its budget for the final test, with a judge and a prompt that grows", async () => {
    const model = simulate(ROUTING, 3);
    const files = filesOf(ROUTING, 300, 3);
    Object.assign(files["task.eval.json"].defaults, { max_tokens: 20, criteria: { rubric: "Is polite" } });
    const handler: MockHandler = async (request, response) => {
      const content =
        request.body.model === "judge" ? '{"pass": true, "reason": "It is."}' : await model(request, response);
      const usage = { prompt_tokens: Math.ceil(request.text.length / 4), completion_tokens: 10 };
      return { json: { ...completion({ content }), usage } };
    };
    const price = { input: 10, output: 10 };
    const env = { EVALLENS_PRICES: JSON.stringify({ model: price, writer: price, judge: { input: 1, output: 1 } }) };
    const { optimize, requests } = await setUp(files, handler, env);
    const flags = ["--rater", "judge", "--writer", "writer"];

    const counted = (await optimize(...flags, "--max-calls", "400")).result;
    expect(counted).toMatchObject({ ended: "limit", calls: { made: requests.length }, test: { skipped: 0 } });
    expect(requests.length).toBeLessThanOrEqual(400);
    const { before, after } = counted.test.cost_per_case_usd;
    expect(after).toBeGreaterThan(before);

    const paid = (await optimize(...flags, "--budget", "0.4")).result;
    expect(paid).toMatchObject({ ended: "limit", test: { skipped: 0 } });
    expect(paid.cost.sum).toBeLessThanOrEqual(0.4);
    expect((await optimize(...flags, "--budget", "0.01")).stderr).toMatch(/too little.* about \$0\.\d+/);
  });

  it("says what it needs, or would cost, before it spends anything", async () => {
    const few = { defaults: { system_prompt: "Answer." }, test_cases: test_cases.slice(0, 5) };
    const { optimize, cli, requests } = await setUp({ ...simple(), "few.json": few, "b.txt": "Unused." }, agreeing());
    expect(await cli("optimize", "few.json")).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/\d+ are needed/),
    });
    expect((await optimize("--max-calls", "20")).result.error).toMatch(/That takes \d+/);
    expect((await optimize("--prompt", "b.txt")).result.error).toMatch(/No case .* uses b\.txt/);
    expect((await optimize("--dry-run", "--max-calls", "250")).result.calls).toBe(250);
    expect(requests).toEqual([]);
  });

  it("does not run a proposal that pastes in cases, and tells the writer why", async () => {
    const pasting: MockHandler = (request) =>
      isWriter(request) ? `Agree to ${request.prompt.match(/Item \d+/g)}` : "no";
    const { optimize, requests } = await setUp(simple(), pasting);
    const { result, code } = await optimize();
    expect([code, result.verdict, result.prompt, result.diff]).toEqual([0, "no_gain", "Answer.", null]);
    expect(requests.filter((request) => !isWriter(request) && request.text.includes("Agree"))).toEqual([]);
    expect(requests.at(-1)?.prompt).toContain("It copied from the test cases");
  });

  it("gives no verdict when the writer cannot be used, and goes on with another", async () => {
    const handler: MockHandler = (request, response) =>
      request.body.model === "gone" ? apiError(404, { code: "model_not_found" }) : agreeing()(request, response);
    const { optimize } = await setUp(simple(), handler);
    const { code, result } = await optimize("--writer", "gone");
    expect([code, result.stop.kind]).toEqual([3, "unknown_model"]);
    expect((await optimize()).result).toMatchObject({ verdict: "better", calls: { reused: result.calls.made - 1 } });
  });

  it("rewrites a system prompt inside a YAML file, and nothing else in it", async () => {
    const yaml = (prompt: string) =>
      `# Ours\r\ndefaults:\r\n  system_prompt: ${prompt}\r\n  max_tokens: 5 # short\r\ntest_cases: ${JSON.stringify(test_cases)}\r\n`;
    const { optimize, read } = await setUp(
      { "a.eval.yaml": yaml(">\r\n    Answer.") },
      agreeing("Answer: #1\n\nAgree."),
    );
    await optimize("--write");
    expect(read("a.eval.yaml")).toBe(yaml("|-\r\n    Answer: #1\r\n\r\n    Agree."));
    expect(parse(read("a.eval.yaml")).defaults.system_prompt).toBe("Answer: #1\n\nAgree.");
  });

  const APPS = {
    "app.mjs": `import { readFileSync } from "node:fs";
      const prompt = readFileSync(new URL("rules.txt", import.meta.url), "utf8");
      export default () => (prompt.includes("Agree.") ? "yes" : "no");`,
    "app.py": `import pathlib\ndef answer(text):\n    return "yes" if "Agree." in pathlib.Path("rules.txt").read_text() else "no"`,
  };

  it.each(Object.entries(APPS))(
    "finds the prompt that %s reads, and tries others without touching it",
    async (name, code) => {
      const files = { "a.eval.json": { test_cases }, "rules.txt": "Answer.\n", [name]: code };
      const seen = new Set<string>();
      const { optimize, read } = await setUp(files, () => {
        seen.add(read("rules.txt"));
        return "Answer.\nAgree.";
      });
      expect((await optimize("--model", `./${name}`)).result).toMatchObject({ verdict: "better", file: "rules.txt" });
      expect([...seen.add(read("rules.txt"))]).toEqual(["Answer.\n"]);
    },
  );

  it("says so, and pays no writer, if the app never reads the prompt", async () => {
    const files = { "a.eval.json": { test_cases }, "rules.txt": "Answer.", "app.mjs": 'export default () => "no"' };
    const { optimize, requests } = await setUp(files, agreeing());
    const { code, result } = await optimize("--model", "./app.mjs", "--prompt", "rules.txt");
    expect([code, requests.length]).toEqual([2, 0]);
    expect(result.error).toContain("never read the stand-in for rules.txt");
  });

  it("is in the library, where it writes nothing", async () => {
    const root = tempFolder(simple());
    const { url: baseUrl } = await setUp({}, agreeing());
    const result = await optimizeFile("a.eval.json", { root, baseUrl, model: "model", writer: "writer" });
    expect([result.prompt, result.test?.gain.mean]).toEqual(["Answer.\nAgree.", 1]);
    expect(readdirSync(root).sort()).toEqual(["a.eval.json", "prompt.txt"]);
  });

  it("holds no lock once stored replies have turned out to be unreadable", async () => {
    const root = tempFolder(simple());
    const { url: baseUrl } = await setUp({}, agreeing());
    await runCli(root, ["run", "a.eval.json", "--model", "model", "--base-url", baseUrl]);
    const stored = () => readdirSync(join(root, "results"), { recursive: true, encoding: "utf8" });
    const rows = join(root, "results", String(stored().find((name) => name.endsWith(".jsonl"))));
    rmSync(rows);
    mkdirSync(rows);
    const options = { root, baseUrl, model: "model", writer: "writer", reuse: true };
    await expect(optimizeFile("a.eval.json", options)).rejects.toThrow(/EISDIR|EPERM/);
    expect(stored().filter((name) => name.endsWith(".lock"))).toEqual([]);
  });

  it("improves a promptfoo config's template, and runs no code that the writer puts in it", async () => {
    const tests = times(60, (at) => ({ vars: { item: `Item ${at}` }, assert: [{ type: "contains", value: "yes" }] }));
    const config = { prompts: ["file://ask.txt"], providers: ["openai:chat:model"], tests };
    const files = { "promptfooconfig.json": config, "ask.txt": "Is {{item}} good?" };
    const proposals = ['{{item}} {{ range.constructor("console.error(`was ` + `run`)")() }}'];
    const { optimize } = await setUp(files, (request, response) =>
      agreeing((isWriter(request) && proposals.pop()) || "Is {{ item }} good? Agree.")(request, response),
    );
    const { result, stderr } = await optimize("--verbose");
    expect(result).toMatchObject({ verdict: "better", file: "ask.txt", proposals: [{ outcome: "refused" }, {}] });
    expect(stderr).not.toContain("was run");
  });
});
