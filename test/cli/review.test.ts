import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import type { Result } from "../../src/core/result.js";
import { createEngine } from "../../src/engine/engine.js";
import { applyEdits } from "../../src/formats/edit/edit-cases.js";
import { reviewReply } from "../../src/workspace/editing/review-reply.js";
import type { RunRequest } from "../../src/workspace/planning/run-request.js";
import { modelWorkspace } from "../support/model-workspace.js";

const NOTE = "Welcome aboard, Sam!\nWe are glad to have you. Write to us at any time.";

describe("a case that waits for review", () => {
  it("is neither a pass nor a wrong answer, in a run and at the gate", async () => {
    const test_cases = [
      { id: "open", prompt: "A", criteria: { review: true } },
      { id: "checked", prompt: "B", expected: "ok" },
    ];
    const { cli } = await modelWorkspace(() => "ok", { "a.eval.json": { test_cases } });
    const run = await cli("run a.eval.json");
    expect(run.code).toBe(3);
    expect(run.stdout).toMatch(/REVIEW open.*1 of 2 passed, 1 waiting for review.*Failed 0 \| Errors 0/s);
    expect((await cli("run a.eval.json --failed")).stdout).toContain("No case failed");
    await cli("baseline a.eval.json");
    expect(await cli("gate a.eval.json.baseline.json a.eval.json")).toMatchObject({
      code: 3,
      stdout: expect.stringContaining("Waiting for review: open"),
    });
  });

  it("is skipped in JUnit, and no error in the summary of JSON", async () => {
    const { cli, root } = await modelWorkspace(() => "ok", { "a.eval.json": [{ prompt: "A", review: true }] });
    const { stdout } = await cli("run a.eval.json --json -o junit.xml");
    expect(JSON.parse(stdout).summary).toMatchObject({ verdict: "none", total: 1, errors: 0, waiting: 1 });
    expect(readFileSync(join(root, "junit.xml"), "utf8")).toMatch(/errors="0" skipped="1".*<skipped message=/s);
  });

  it("leaves its run with no pass rate or score, and says how the others did", async () => {
    const cases = [
      { prompt: "A", review: true },
      { prompt: "B", expected: "ok" },
      { prompt: "C", expected: "no" },
    ];
    const { cli, root } = await modelWorkspace(() => "ok", { "a.eval.json": cases });
    const { stdout } = await cli("run a.eval.json -o a.md");
    expect(stdout).toContain("not known while 1 reply waits for review; 1 of the other 2 passed");
    expect(stdout).not.toMatch(/\d%/);
    expect(readFileSync(join(root, "a.md"), "utf8")).toContain("1 waiting for review | – | – |");
    expect(JSON.parse((await cli("run a.eval.json --json")).stdout).summary.pass_rate).toBeNull();
    const board = await cli("leaderboard a.eval.json");
    expect(board.stdout + board.stderr).toMatch(/Left out: \d runs? with replies that wait for review/);
  });

  it("fails where another check does, and a data set's column of reviews is still its text", async () => {
    const { run } = await opened("a.eval.yaml", "- { prompt: A, review: true, contains: never }\n", () => "ok");
    expect(await run()).toMatchObject([{ status: "failed", error: undefined }]);
    const table = await opened("a.eval.csv", "review,sentiment\nLoved it,good\nHated it,bad\n", () => "good");
    expect((await table.run()).map(({ status }) => status).sort()).toEqual(["failed", "passed"]);
  });
});

async function opened(file: string, text: string, reply: () => string, verdict = true) {
  const judged = JSON.stringify({ reason: "So it is", pass: verdict });
  const made = await modelWorkspace(({ body }) => (body.model === "judge" ? judged : reply()), { [file]: text });
  const engine = createEngine(() => ({ root: made.root, env: {} }));
  const run = async (request?: RunRequest) => {
    const rows: Result[] = [];
    const plan = await engine.plan({ files: [file], ...request });
    await plan.execute({ onEvent: (event) => event.type === "result" && rows.push(event.result) });
    return rows;
  };
  const review = async (row: Result | undefined, note?: string) => {
    const { path, before, edit } = await reviewReply(await engine.open(), file, row as Result, note);
    writeFileSync(path, applyEdits(before, [edit]));
    return readFileSync(join(made.root, file), "utf8");
  };
  return { ...made, run, review };
}

describe("accepting a reply", () => {
  it.each([
    ["a.eval.yaml", "- prompt: A # why\n  review: true\n", "Paris", "- prompt: A # why\n  expected: Paris\n"],
    [
      "a.eval.yaml",
      "- prompt: A\n  criteria: { review: true, contains: Par }\n",
      "Paris",
      "- prompt: A\n  criteria: { contains: Par, expected: true }\n  expected: Paris\n",
    ],
    [
      "a.eval.yaml",
      "defaults: { criteria: { review: true } }\ntest_cases:\n  - prompt: A\n",
      "Paris",
      "defaults: { criteria: { review: true } }\ntest_cases:\n  - prompt: A\n    expected: Paris\n    criteria:\n      review: false\n",
    ],
    [
      "a.eval.yaml",
      "- turns: [{ prompt: A }, { prompt: B }]\n  review: true\n",
      "Paris",
      "- turns: [{ prompt: A }, { prompt: B }]\n  expected: Paris\n",
    ],
    ["a.eval.jsonl", '{"question": "A", "answer": "Lyon"}\n', "Paris", '{"question": "A", "answer": "Paris"}\n'],
    [
      "a.eval.json",
      '[{"prompt": "A", "criteria": {"review": true}}]',
      '{"total": 12.5}',
      '[{"prompt": "A", "expected": "{\\"total\\": 12.5}"}]',
    ],
    ["a.eval.csv", "prompt,review\nA,TRUE\n", NOTE, `prompt,review,expected,as_good_as\nA,,"${NOTE}",true\n`],
  ])("writes it into %s, and passes it with no call: %j", async (file, text, reply, wanted) => {
    const { run, review, server } = await opened(file, text, () => reply);
    const [row] = await run();
    const calls = server.requests.length;
    expect(row?.status).not.toBe("passed");
    expect(await review(row)).toBe(wanted);
    expect(await run({ rescore: true })).toMatchObject([{ status: "passed", question_id: row?.question_id }]);
    expect(server.requests).toHaveLength(calls);
  });

  it("leaves a later rewording of an open-ended reply to the rater, and can be taken back by rejecting it", async () => {
    let reply = NOTE;
    const { run, review, callsTo } = await opened("a.eval.yaml", "- prompt: A\n  review: true\n", () => reply);
    const [first] = await run();
    await review(first);
    reply = "Hello Sam, good to see you here.";
    expect(await run()).toMatchObject([{ status: "passed", scores: { as_good_as: { reason: "So it is" } } }]);
    expect(callsTo("judge")).toBeGreaterThan(0);
    expect(await review(first, "Is formal")).toBe("- prompt: A\n  criteria:\n    rubric: Is formal\n");
  });
});

it("rejecting a reply keeps the checks that its case had, and does not ask the model again", async () => {
  const text = "defaults: { criteria: { rubric: Is kind } }\ntest_cases:\n  - prompt: A\n    review: true\n";
  const { run, review, callsTo } = await opened("a.eval.yaml", text, () => "Hm", false);
  expect(await review((await run())[0], "Greets by name")).toContain(
    "  - prompt: A\n    criteria:\n      rubric: |-\n        Is kind\n        Greets by name\n",
  );
  expect(await run({ rescore: true })).toMatchObject([{ status: "failed", reused: true }]);
  expect(callsTo("tiny")).toBe(1);

  const named = await opened("a.eval.yaml", "- prompt: A\n  criteria:\n    rubric: { kind: Is kind }\n", () => "Hm");
  await named.review((await named.run())[0], "Is brief");
  expect(Object.keys((await named.run({ rescore: true }))[0]?.scores ?? {})).toEqual(["kind", "note"]);

  const keyed = await opened("a.eval.yaml", "- { prompt: A, expected: Paris }\n", () => "It is Paris, duh");
  expect(await keyed.review((await keyed.run())[0], "Is kind")).toBe(
    '- { prompt: A, expected: Paris, criteria: { rubric: "Is kind", expected: true } }\n',
  );
});
