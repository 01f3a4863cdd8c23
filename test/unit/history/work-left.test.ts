import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { requestToResume } from "../../../src/workspace/history/resume.js";
import { unfinishedRuns } from "../../../src/workspace/history/unfinished.js";
import { numberedCases } from "../../support/model-workspace.js";
import { lastHeader, lastRows } from "../../support/stored-results.js";
import { FILE, openSuite } from "./open-suite.js";

/** It answers with a file's text, and counts its calls in another. */
const BOT = `const fs = require("fs");
module.exports = () => { fs.appendFileSync(__dirname + "/calls.log", "x"); return fs.readFileSync(__dirname + "/says.txt", "utf8"); };`;

async function withBot(entry: object = {}) {
  const models = [{ function: "./bot.js", ...entry }];
  const suite = await openSuite({ "bot.js": BOT, "says.txt": "ok", [FILE]: { models, test_cases: numberedCases(3) } });
  return { ...suite, models, calls: () => readFileSync(join(suite.root, "calls.log"), "utf8").length };
}

describe("Run Changed", () => {
  test("scores the stored reply after an edit to a criterion alone, and knows that to be free", async () => {
    const { root, run, write, catalog, lens, gated } = await openSuite();
    const calls = async () => (await catalog().add(join(root, FILE)).price("changed"))?.calls;
    const [first, ...rest] = numberedCases(3);
    await run();
    write({ [FILE]: { test_cases: [{ ...first, criteria: { contains: "no" } }, ...rest] } });
    expect([await calls(), await run({ only: "changed" })]).toEqual([0, []]);
    expect([await lens(), await gated()]).toEqual(["2 of 3 passed", "2 of 3 passed"]);
    write({ [FILE]: { test_cases: [{ ...first, prompt: "Reworded" }, ...rest] } });
    expect([await calls(), await run({ only: "changed" })]).toEqual([1, ["Reworded"]]);
  });

  test("asks only the new rater when the rater changes", async () => {
    const { run, setVariables } = await openSuite({ [FILE]: { test_cases: numberedCases(1, { rubric: "Polite" }) } });
    await run();
    setVariables("DEFAULT_RATER_MODEL=judge2");
    expect(await run({ only: "changed" })).toEqual(["judge"]);
  });

  test("calls a function again only when something that it read has changed", async () => {
    const { run, write, models, calls, lens } = await withBot();
    await run();
    write({ [FILE]: { models, test_cases: numberedCases(3, { contains: "no" }) } });
    await run({ only: "changed" });
    expect([calls(), await lens()]).toEqual([3, "0 of 3 passed"]);
    write({ "says.txt": "no" });
    await run({ only: "changed" });
    expect([calls(), await lens()]).toEqual([6, "3 of 3 passed"]);
  });

  test("does not buy the cases that a run still has open", async () => {
    let release = (_: string) => {};
    const held = new Promise<string>((resolve) => (release = resolve));
    const { run, server } = await openSuite({}, () => held);
    const going = run();
    await expect.poll(() => server.requests.length).toBe(1);
    await expect(run({ only: "changed" })).rejects.toThrow("still running these cases");
    release("ok");
    expect(await going).toEqual(["q1", "q2", "q3"]);
  });
});

describe("a resume", () => {
  test("goes on from every attempt since the last finished run", async () => {
    const { root, run } = await openSuite({ [FILE]: { test_cases: numberedCases(5) } });
    await run();
    await run({ cancelAfter: 3 });
    await run({ cancelAfter: 1 });
    expect(await run({ resume: true })).toEqual(["q4", "q5"]);
    expect(lastRows(root).map(({ reused }) => reused)).toEqual([undefined, true, true, undefined, undefined]);
  });

  test("is neither offered nor paid for once Run Changed has finished the run", async () => {
    const { run, workspace, gated } = await openSuite();
    const left = async () => (await unfinishedRuns(() => workspace())).map((unfinished) => unfinished.left);
    await run({ cancelAfter: 1 });
    expect(await left()).toEqual([2]);
    await run({ cases: ["q3"] });
    expect([await left(), await gated()]).toEqual([[1], "2 of 2 passed, stopped"]);
    expect(await run({ only: "changed" })).toEqual(["q2"]);
    expect([await left(), await gated(), await run({ resume: true })]).toEqual([[], "3 of 3 passed", []]);
  });

  test("in the editor takes the run's own rater and temperature, whatever is picked now", async () => {
    const { root, run } = await openSuite({ [FILE]: { test_cases: numberedCases(2, { rubric: "Polite" }) } });
    await run({ cancelAfter: 1 }, { flags: { rater: "judge2", temperature: "1" } });
    const { request, flags } = requestToResume(lastHeader(root));
    expect(await run(request, { flags: { rater: "picked", ...flags } })).toEqual(["q2", "judge"]);
    expect(lastHeader(root)).toMatchObject({ state: "complete", rater: "judge2" });
  });

  test("in the editor leaves the model the files' to change", async () => {
    const { root, run, setVariables, lens } = await openSuite();
    await run({ cancelAfter: 1 });
    await run(requestToResume(lastHeader(root)).request);
    setVariables("LLM_MODEL=other");
    expect(await lens()).toBe("3 results stale");
  });

  test("asks again for what rests on a file that has changed", async () => {
    const { run, write, gated } = await withBot();
    await run({ cancelAfter: 1 });
    write({ "says.txt": "no" });
    await run({ resume: true });
    expect(await gated()).toBe("0 of 3 passed");
  });
});

test("--reuse takes no reply that rests on a changed file, though depends_on leaves it out", async () => {
  const { run, write, calls, gated } = await withBot({ depends_on: ["bot.js"] });
  await run();
  await run({ reuse: true });
  expect(calls()).toBe(3);
  write({ "says.txt": "no" });
  expect(await gated()).toBe("says.txt changed");
  await run({ reuse: true });
  expect([calls(), await gated()]).toEqual([6, "0 of 3 passed"]);
});
