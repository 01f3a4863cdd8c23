import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { entrantLabel } from "../../../src/core/browse/columns.js";
import { setBaselines } from "../../../src/workspace/gate/baseline.js";
import { gateRuns } from "../../../src/workspace/gate/gate-runs.js";
import { failedCases } from "../../../src/workspace/planning/run-again.js";
import { planScoring } from "../../../src/workspace/planning/score-outputs.js";
import { executePlan } from "../../../src/workspace/running/execute-plan.js";
import { numberedCases } from "../../support/model-workspace.js";
import { lastHeader, resultFiles } from "../../support/stored-results.js";
import { tempFolder } from "../../support/temp-folder.js";
import { failed, storeRun } from "../viewer/made-runs.js";
import { openPanel } from "../viewer/open-panel.js";
import { FILE, openSuite } from "./open-suite.js";

async function answering(files = {}) {
  const model = { says: "ok" };
  const suite = await openSuite(files, () => model.says);
  const views = async (file?: string) => [await suite.gated(file), await suite.lens(file), await suite.panel(file)];
  return { ...suite, model, views };
}

const everywhere = (said: string) => [said, said, `m: ${said}`];

describe("every view takes the same result for current", () => {
  test("after a run that was made while the clock was an hour fast", async () => {
    const { run, model, views } = await answering();
    onTestFinished(() => void vi.useRealTimers());
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 3_600_000, shouldAdvanceTime: true });
    await run();
    await run({ cases: ["q1"] });
    vi.useRealTimers();
    model.says = "no";
    await run();
    expect(await views()).toEqual(everywhere("0 of 3 passed"));
  });

  test("after outputs were scored, which are not the model's", async () => {
    const outputs = numberedCases(3).map(({ id }) => ({ id, output: "ok" }));
    const { run, model, workspace, gated, lens } = await answering({ "out.json": outputs });
    model.says = "no";
    await run();
    await executePlan(await planScoring(workspace(), FILE, "out.json", {}));
    expect([await gated(), await lens()]).toEqual(["0 of 3 passed", "0 of 3 passed"]);
  });

  test("after a case failed alone, and the run before it was then resumed", async () => {
    const { run, model, views } = await answering();
    await run({ cancelAfter: 1 });
    model.says = "no";
    await run({ cases: ["q1"] });
    model.says = "ok";
    await run({ resume: true });
    expect(await views()).toEqual(everywhere("2 of 3 passed"));
  });

  test("after a resume scored a case again whose reply a later one had replaced", async () => {
    const test_cases = numberedCases(3, { contains: "ok", custom: "./check.js" });
    const { run, model, views } = await answering({
      [FILE]: { test_cases },
      "check.js": "module.exports = () => true;",
    });
    await run();
    model.says = "no";
    await run({ cases: ["q1"] });
    await run({ resume: true });
    expect(await views()).toEqual(everywhere("2 of 3 passed"));
  });

  test("after a judged case was added, and run alone", async () => {
    const { run, write, views } = await answering();
    await run();
    write({ [FILE]: { test_cases: [...numberedCases(3), { prompt: "Hi", criteria: { rubric: "Polite" } }] } });
    await run({ only: "changed" });
    expect(await views()).toEqual(everywhere("4 of 4 passed"));
  });

  test("after three repeats and then one", async () => {
    const { run, model, workspace, lens, gated } = await answering();
    model.says = "no";
    await run({ repeat: 3 });
    model.says = "ok";
    await run({ cases: ["q1"] });
    expect(await failedCases(workspace(), { files: [FILE], repeat: 3 })).toEqual(["q2", "q3"]);
    expect([await lens(), await gated()]).toEqual(["1 of 3 passed", "1 of 7 passed"]);
  });

  test.each([
    ["is empty", ""],
    ["has conflict markers", '<<<<<<< ours\n{"format_version":1}\n=======\n{}\n>>>>>>> theirs\n'],
  ])("when the newest run's header %s", async (_, text) => {
    const { root, run, model, views } = await answering();
    await run();
    model.says = "no";
    await run();
    writeFileSync(resultFiles(root, "**/*.run.json").at(-1) ?? "", text);
    const [gated, lens, panel] = await views();
    expect([gated, lens, panel]).toEqual(everywhere("0 of 3 passed"));
    model.says = "ok";
    await run();
    expect(await views()).toEqual(everywhere("3 of 3 passed"));
  });

  test("after the test file is renamed", async () => {
    const { root, run, write, views, lens } = await answering();
    await run();
    write({ "other.eval.json": { test_cases: numberedCases(3, { contains: "other" }) } });
    renameSync(join(root, FILE), join(root, "new.eval.json"));
    expect(await lens("other.eval.json")).toBe("3 cases");
    expect(await views("new.eval.json")).toEqual(everywhere("3 of 3 passed"));
  });
});

describe("a renamed test file", () => {
  const renamed = async (more = {}) => {
    const suite = await answering({ [`${FILE}.labels.json`]: "old labels", ...more });
    await suite.run();
    await setBaselines(suite.workspace(), FILE);
    renameSync(join(suite.root, FILE), join(suite.root, "new.eval.json"));
    await suite.lens("new.eval.json");
    return { ...suite, read: (name: string) => readFileSync(join(suite.root, name), "utf8") };
  };

  test("gets its baseline and labels, and leaves the old ones for whatever names them", async () => {
    const { root, workspace, read } = await renamed();
    const gated = await gateRuns(workspace(), { name: "new.eval.json.baseline.json" }, { name: "new.eval.json" });
    expect(gated.verdict).toBe("pass");
    expect(read("new.eval.json.labels.json")).toBe("old labels");
    expect(existsSync(join(root, `${FILE}.baseline.json`))).toBe(true);
  });

  test("overwrites none that the new name has", async () => {
    const { read } = await renamed({ "new.eval.json.labels.json": "new labels" });
    expect([read(`${FILE}.labels.json`), read("new.eval.json.labels.json")]).toEqual(["old labels", "new labels"]);
  });
});

describe("the gate", () => {
  test("and Compare both fail once a must-pass case has failed alone", async () => {
    const [first, ...rest] = numberedCases(3);
    const { root, run, model, workspace } = await answering({
      [FILE]: { test_cases: [{ ...first, must_pass: true }, ...rest] },
    });
    await run();
    const { id: candidate, suite } = lastHeader(root);
    const { ask, lists } = openPanel(root);
    await ask("setBaseline", { runId: candidate });
    const verdicts = async () => [
      (await gateRuns(workspace(), { name: `${FILE}.baseline.json` }, { name: FILE })).verdict,
      (await ask("verdict", { source: { kind: "compare", suite, baseline: "baseline", candidate } })).verdict,
    ];
    lists.refresh();
    expect(await verdicts()).toEqual(["pass", "pass"]);
    model.says = "no";
    await run({ cases: ["q1"] });
    lists.refresh();
    expect(await verdicts()).toEqual(["fail", "fail"]);
  });

  test("and Compare both refuse to lend a model the baseline of one that ran beside it", async () => {
    const { root, run, workspace } = await answering();
    await run({ models: ["a", "b"] });
    await setBaselines(workspace(), FILE, { model: "a" });
    const suite = { kind: "file", name: FILE } as const;
    const gate = () => gateRuns(workspace(), { name: `${FILE}.baseline.json` }, { name: FILE });
    const compare = async () => {
      const { ask } = openPanel(root);
      const candidate = (await ask("history", { suite })).runs.find(({ model }) => model === "b")?.id ?? "";
      return ask("verdict", { source: { kind: "compare", suite, baseline: "baseline", candidate } });
    };
    expect(await gate()).toMatchObject({ verdict: "inconclusive" });
    await expect(compare()).rejects.toThrow("b has no baseline");
    // Run alone, it has replaced the other.
    await run({ models: ["b"] });
    expect([(await gate()).verdict, (await compare()).verdict]).toEqual(["pass", "pass"]);
  });

  test("takes from a case that was asked with other settings only a must-pass failure", async () => {
    const [first, ...rest] = numberedCases(3);
    const { run, model, gated } = await answering({ [FILE]: { test_cases: [{ ...first, must_pass: true }, ...rest] } });
    await run();
    model.says = "no";
    await run({ cases: ["q1", "q2"] }, { flags: { temperature: "2" } });
    expect(await gated()).toBe("2 of 3 passed");
  });

  test("does not take a run with a damaged header and half its rows for a whole one", async () => {
    const { root, run, gated } = await answering();
    await run({ cancelAfter: 1 });
    writeFileSync(resultFiles(root, "**/*.run.json")[0] ?? "", "");
    expect(await gated()).toBe("1 of 1 passed, interrupted");
  });

  test("takes no older run in place of one from a newer EvalLens", async () => {
    const { root, run, gated } = await answering();
    await run();
    await run();
    writeFileSync(resultFiles(root, "**/*.run.json")[1] ?? "", '{"format_version": 2}');
    expect(await gated()).toContain("newer EvalLens");
  });
});

test("a copy of a test file does not take its runs", async () => {
  const { run, write, lens } = await answering();
  await run();
  write({ "copy.eval.json": { test_cases: numberedCases(3) } });
  expect([await lens("copy.eval.json"), await lens()]).toEqual(["3 cases", "3 of 3 passed"]);
});

test("Failures keeps the subjects that a later run left out", async () => {
  const root = tempFolder();
  const suite = { kind: "benchmark", name: "quiz" } as const;
  const run = (...subjects: string[]) => {
    const rows = subjects.map((subject) => failed(`${subject}-1`, "Wrong", { subject }));
    storeRun(root, rows, { suite, scope: { kind: "full", subjects } });
  };
  run("law", "art");
  run("physics");
  const { runs } = await openPanel(root).ask("overview", { source: { kind: "latest", suite } });
  expect(runs.map(({ summary }) => summary.total)).toEqual([3]);
});

test("one model at two temperatures has two names in Reports and Failures", async () => {
  const { root, run, model, panel } = await answering();
  await run({}, { flags: { temperature: "0" } });
  model.says = "no";
  await run({}, { flags: { temperature: "1" } });
  const suite = { kind: "file", name: FILE } as const;
  const { ask } = openPanel(root);
  const { runs } = await ask("history", { suite });
  const { entrants } = await ask("overview", { source: { kind: "latest", suite } });
  expect(runs.map((one) => entrantLabel(one, runs))).toEqual(["m (temperature 1)", "m (temperature 0)"]);
  expect(entrants?.map(({ label }) => label)).toEqual(["m (temperature 0)", "m (temperature 1)"]);
  expect(await panel()).toBe("m (temperature 1): 0 of 3 passed");
});
