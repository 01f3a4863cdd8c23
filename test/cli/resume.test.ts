import { spawnSync } from "node:child_process";
import { appendFileSync, readFileSync } from "node:fs";
import { uniformFloat64 } from "pure-rand/distribution/uniformFloat64";
import { mersenne } from "pure-rand/generator/mersenne";
import { describe, expect, it, vi } from "vitest";
import { batchApi } from "../support/batch-server.js";
import { apiError, completion, type MockHandler } from "../support/mock-server.js";
import { modelWorkspace, numberedCases } from "../support/model-workspace.js";
import { CLI } from "../support/paths.js";
import { lastHeader, lastRows, resultFiles } from "../support/stored-results.js";
import { writeFiles } from "../support/temp-folder.js";

const PASS = '{"pass": true}';
const eventually = (check: () => void) => vi.waitFor(check, { timeout: 30_000 });

/** Ten cases, of which the tenth hangs until `release` is called. */
async function tenthHangs() {
  let hanging = true;
  const workspace = await modelWorkspace(({ prompt }) => (prompt === "q10" && hanging ? undefined : "ok"), {
    "a.eval.json": { test_cases: numberedCases(10) },
  });
  const run = workspace.start("a.eval.json");
  await eventually(() => expect([lastRows(workspace.root).length, workspace.server.requests.length]).toEqual([9, 10]));
  const release = () => {
    hanging = false;
  };
  return { ...workspace, run, release };
}

describe("resume", () => {
  it.each(["SIGINT", "SIGKILL"] as const)("after %s has nine of ten saved, and makes one call", async (signal) => {
    const { run, release, cli, root, server } = await tenthHangs();
    run.child.kill(signal);
    const { code, stdout, stderr } = await run.done;
    if (signal === "SIGINT")
      expect([code, stdout, stderr]).toEqual([
        3,
        expect.stringContaining("1 not run"),
        expect.stringContaining("--resume"),
      ]);
    expect(lastRows(root)).toHaveLength(9);
    release();
    expect(await cli("a.eval.json --resume")).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("10 of 10 passed"),
    });
    expect(server.requests).toHaveLength(11);
    expect(resultFiles(root)).toHaveLength(3);
  });

  it("loses only the torn line of a file", async () => {
    const { run, release, cli, root, server } = await tenthHangs();
    run.child.kill("SIGKILL");
    await run.done;
    appendFileSync(resultFiles(root, "**/*.jsonl")[0] ?? "", '{"question_id":"q10","model_ans');
    release();
    await cli("a.eval.json --resume");
    expect([lastRows(root).length, server.requests.length]).toEqual([10, 11]);
  });

  it("refuses a run that is still being written, which a fresh run beside it does not disturb", async () => {
    const { run, release, cli, root } = await tenthHangs();
    expect(await cli("a.eval.json --resume")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("still running"),
    });
    release();
    expect((await cli("a.eval.json")).code).toBe(0);
    run.child.kill("SIGINT");
    await run.done;
    expect(resultFiles(root, "**/*.jsonl").map((path) => readFileSync(path, "utf8").trim().split("\n").length)).toEqual(
      [9, 10],
    );
  });

  it("buys nothing twice when two resumes start together", async () => {
    const { run, release, cli, root, server } = await tenthHangs();
    run.child.kill("SIGKILL");
    await run.done;
    release();
    await Promise.all([1, 2, 3].map(() => cli("a.eval.json --resume")));
    await cli("a.eval.json --resume");
    expect([lastRows(root).length, server.requests.length]).toEqual([10, 11]);
  });

  it("does not buy a reply again when only its judge failed, or was cut off", async () => {
    let judge: MockHandler = () => undefined;
    const { start, cli, root, callsTo } = await modelWorkspace(
      (request, response) => (request.body.model === "judge" ? judge(request, response) : "ok"),
      {
        "a.eval.json": { test_cases: numberedCases(1, { rubric: "Polite" }) },
      },
    );
    const run = start("a.eval.json");
    await eventually(() => expect(callsTo("judge")).toBe(1));
    run.child.kill("SIGKILL");
    await run.done;
    judge = () => "No idea.";
    expect((await cli("a.eval.json --resume")).code).toBe(3);
    judge = () => PASS;
    expect((await cli("a.eval.json --resume")).code).toBe(0);
    expect(callsTo("tiny")).toBe(1);
    expect(lastRows(root)).toMatchObject([{ status: "passed", resumed: true }]);
  });

  it("asks again for an edited case, rescores a changed criterion for free, and drops a removed case", async () => {
    const cases = numberedCases(4);
    const { cli, root, server } = await modelWorkspace(() => "ok", { "a.eval.json": { test_cases: cases } });
    await cli("a.eval.json");
    writeFiles(root, {
      "a.eval.json": {
        test_cases: [cases[0], { ...cases[1], prompt: "new" }, { ...cases[2], criteria: { contains: "no" } }],
      },
    });
    await cli("a.eval.json --resume");
    expect(server.requests.slice(4).map(({ prompt }) => prompt)).toEqual(["new"]);
    expect(lastRows(root).map(({ status }) => status)).toEqual(["passed", "passed", "failed"]);
    expect(lastHeader(root)).toMatchObject({ planned: 3, summary: { total: 3 } });
  });

  it("stops when the quota is gone, and goes on when it is back", async () => {
    let credit = 12;
    const broke = apiError(429, { type: "insufficient_quota", message: "No credit" });
    const { cli, root } = await modelWorkspace(() => (credit-- > 0 ? "ok" : broke), {
      "a.eval.json": { test_cases: numberedCases(100) },
    });
    expect((await cli("a.eval.json")).code).toBe(3);
    expect(lastHeader(root)).toMatchObject({
      state: "stopped",
      stop: { kind: "quota" },
      summary: { passed: 12, errors: 0 },
    });
    credit = 88;
    const resumed = await cli("a.eval.json --resume");
    expect(resumed).toMatchObject({ code: 0, stdout: expect.stringContaining("s after resuming)") });
  });

  it.runIf(process.platform === "linux")("keeps what fitted on a full disk, and stops calling", async () => {
    const bot = 'export default () => "ok" + "x".repeat(1000);';
    const { cli, root } = await modelWorkspace(() => "ok", {
      "bot.js": bot,
      "survive.cjs": 'process.on("SIGXFSZ", () => {});',
      "a.eval.json": { models: ["./bot.js"], test_cases: numberedCases(300) },
    });
    // A limit on file size fails a write midway, as a full disk does.
    const full = spawnSync(
      "bash",
      ["-c", `ulimit -f 100; exec "$0" -r ./survive.cjs "$1" a.eval.json`, process.execPath, CLI],
      { cwd: root, encoding: "utf8" },
    );
    expect([full.status, full.stderr]).toEqual([3, expect.stringContaining("could not be saved")]);
    const saved = readFileSync(resultFiles(root, "**/*.jsonl")[0] ?? "", "utf8")
      .split("\n")
      .slice(0, -1);
    expect(saved.length).toBeGreaterThan(20);
    expect((await cli("a.eval.json --resume")).code).toBe(0);
    expect(lastRows(root)).toHaveLength(300);
    expect(lastRows(root)).toEqual(expect.arrayContaining(saved.map((line) => JSON.parse(line))));
  });
});

it("ends a run full of faults and kills with one result per case, the right score, and no stored reply bought twice", async () => {
  const generator = mersenne(7);
  const random = () => uniformFloat64(generator);
  const rightAnswer = (prompt: string) => (Number(prompt.slice(1)) % 3 === 0 ? "wrong" : "ok");
  let stored = new Set<string>();
  let kill = () => {};
  let killAt = 0;
  const boughtTwice: string[] = [];
  const faults: MockHandler[] = [
    () => apiError(429, { message: "Slow down" }, { "retry-after-ms": "20" }),
    () => apiError(500, { message: "Oops" }),
    () => ({ json: { error: { code: 502, message: "Upstream failed" } } }),
    (_request, response) => void response.destroy(),
    (_request, response) => void response.writeHead(200, { "content-type": "application/json" }).write('{"choices":['),
    (_request, response) =>
      void response.writeHead(200, { "content-length": "500" }).write('{"cho', () => response.destroy()),
  ];
  const met = new Set<MockHandler>();
  const cases = numberedCases(150).map((one, at) =>
    at % 5 === 0 ? { ...one, criteria: { contains: "ok", rubric: "Polite" } } : one,
  );
  const { start, root, server } = await modelWorkspace(
    (request, response) => {
      if (stored.has(request.prompt)) boughtTwice.push(request.prompt);
      if (server.requests.length === killAt) kill();
      const fault = random() < 0.2 ? faults[Math.floor(random() * faults.length)] : undefined;
      if (fault) return met.add(fault) && fault(request, response);
      return request.body.model === "judge" ? PASS : rightAnswer(request.prompt);
    },
    { "a.eval.json": { test_cases: cases } },
  );

  let kills = 0;
  for (let attempt = 0; attempt < 20; attempt++) {
    const run = start("a.eval.json --resume", { REQUEST_TIMEOUT: "1.5", MAX_RETRIES: "1" });
    kill = () => run.child.kill("SIGKILL");
    killAt = attempt < 4 ? server.requests.length + 10 + Math.floor(random() * 30) : 0;
    const { code } = await run.done;
    if (code === null) kills++;
    const lines = readFileSync(resultFiles(root, "**/*.jsonl")[0] ?? "", "utf8")
      .split("\n")
      .slice(0, -1);
    stored = new Set(lines.map((line) => JSON.parse(line)).flatMap((row) => (row.model_answer ? [row.question] : [])));
    if (code !== null && lastHeader(root).state === "complete" && lastHeader(root).summary.errors === 0) break;
  }
  expect([kills, met.size, boughtTwice]).toEqual([4, faults.length, []]);
  expect(lastRows(root).map((row) => [row.question_id, row.status])).toEqual(
    cases.map(({ id }) => [id, rightAnswer(id) === "ok" ? "passed" : "failed"]),
  );
  expect(lastHeader(root).summary).toMatchObject({ total: 150, passed: 100, score: { sum: 105 } });
}, 180_000);

describe("resume, where the scoring has changed or failed", () => {
  it("scores stored replies again with the check's code and marks as they are now", async () => {
    const [byCode, plain] = numberedCases(2);
    const cases = [{ ...byCode, criteria: { custom: "./check.js" } }, plain];
    const { cli, root, server } = await modelWorkspace(() => "ok", {
      "check.js": "export default () => true;",
      "a.eval.json": { test_cases: cases },
    });
    await cli("a.eval.json");
    writeFiles(root, {
      "check.js": "export default () => false;",
      "a.eval.json": { test_cases: [cases[0], { ...plain, must_pass: true }] },
    });
    await cli("a.eval.json --resume");
    expect([server.requests.length, lastRows(root)]).toMatchObject([2, [{ status: "failed" }, { must_pass: true }]]);
  });

  it("takes no baseline from a judge's failures, counts what they cost, and stays complete if the retry is refused", async () => {
    let judge: ReturnType<MockHandler> = "Hm.";
    const { cli, root } = await modelWorkspace(({ body }) => (body.model === "judge" ? judge : "ok"), {
      "a.eval.json": { test_cases: numberedCases(1, { rubric: "Polite" }) },
    });
    const prices = { EVALLENS_PRICES: '{"judge":{"input":1000,"output":0}}' };
    await cli("a.eval.json", prices);
    expect((await cli("baseline a.eval.json")).code).toBe(2);
    judge = apiError(401, { message: "Bad key" });
    expect(await cli("a.eval.json --resume", prices)).toMatchObject({
      code: 3,
      stderr: expect.stringContaining("Bad key"),
    });
    expect(lastHeader(root).state).toBe("complete");
    judge = PASS;
    const { stdout } = await cli("a.eval.json --resume", prices);
    expect(stdout).toMatch(/\$0\.010 for the judge\nAlso paid +\$0\.020/);
  });

  it("keeps a tool step and a first judge's verdict through kills", async () => {
    const call = { id: "c1", type: "function", function: { name: "look", arguments: "{}" } };
    let hangs = "found";
    const { start, cli, root, server } = await modelWorkspace(
      ({ prompt, body }) => {
        if (prompt === hangs || body.model === hangs) return undefined;
        if (prompt === "Go") return { json: completion({ content: null, tool_calls: [call] }, "tool_calls") };
        return body.model === "tiny" ? "Done" : PASS;
      },
      {
        "a.eval.json": {
          test_cases: [
            {
              prompt: "Go",
              tools: [{ name: "look", reply: "found" }],
              criteria: { rubric: "Polite", any_of: [{ rubric: { text: "Brief", rater: "slow" } }] },
            },
          ],
        },
      },
    );
    for (const [next, stored] of [
      ["slow", '"role":"step"'],
      ["nothing", '"role":"judge"'],
    ] as const) {
      const run = start("a.eval.json --resume");
      await eventually(() => expect(readFileSync(resultFiles(root, "**/*.jsonl")[0] ?? "", "utf8")).toContain(stored));
      run.child.kill("SIGKILL");
      await run.done;
      hangs = next;
    }
    expect((await cli("a.eval.json --resume")).code).toBe(0);
    expect(server.requests.filter(({ prompt, body }) => prompt === "Go" || body.model === "judge")).toHaveLength(2);
  });
});

it("collects a batch whose results could not be downloaded, and does not buy it again", async () => {
  const { state, handler } = batchApi();
  const { cli, root } = await modelWorkspace(handler, {
    "a.eval.json": { test_cases: numberedCases(3, { contains: "q" }) },
  });
  state.filesDown = true;
  const first = await cli("a.eval.json --batch", { MAX_RETRIES: "0" });
  expect(first).toMatchObject({ code: 3, stderr: expect.stringContaining("--resume") });
  state.filesDown = false;
  expect((await cli("a.eval.json --resume")).code).toBe(0);
  expect([state.batches.length, lastHeader(root).batches]).toEqual([1, undefined]);
});
