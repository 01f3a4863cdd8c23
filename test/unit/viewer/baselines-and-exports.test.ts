import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { describeRun, isBaselineOf } from "../../../src/core/browse/describe-run.js";
import { streamed } from "../../../src/core/run.js";
import { writeReport } from "../../../src/engine/reports.js";
import { runCli } from "../../support/run-cli.js";
import { tempFolder, writeFiles } from "../../support/temp-folder.js";
import { failed, makeRun, row, SUPPORT, storeRun } from "./made-runs.js";
import { QUIZ } from "./made-workspace.js";
import { openPanel } from "./open-panel.js";

describe("the pin", () => {
  function pinning() {
    const root = tempFolder();
    const runs = {
      good: storeRun(root, [row("a")]),
      bad: storeRun(root, [failed("a")]),
      goodAgain: storeRun(root, [row("a")]),
      rival: storeRun(root, [row("a")], { model: "rival" }),
    };
    const { ask, actions } = openPanel(root);
    const marked = async () => {
      const { baseline } = await ask("history", { suite: SUPPORT });
      return Object.entries(runs).flatMap(([name, run]) =>
        baseline?.runs.some((one) => isBaselineOf(one, run)) ? name : [],
      );
    };
    const pin = (name: keyof typeof runs) => ask("setBaseline", { runId: runs[name].id });
    return { runs, pin, marked, actions, file: join(root, `${SUPPORT.name}.baseline.json`) };
  }

  it("asks only when a baseline would be lost, and leaves it on a no", async () => {
    const { runs, pin, marked, actions } = pinning();
    for (const name of ["good", "good", "rival"] as const) await pin(name);
    expect(actions.mayReplaceBaseline).not.toHaveBeenCalled();
    actions.mayReplaceBaseline.mockResolvedValueOnce(false);
    await pin("bad");
    const [lost, saved] = [runs.good, runs.bad].map(({ started_at }) => [{ started_at }]);
    expect(actions.mayReplaceBaseline.mock.calls).toMatchObject([[{ lost, runs: saved }]]);
    expect([await marked(), actions.onBaseline.mock.calls.length]).toEqual([["good", "rival"], 3]);
    await pin("bad");
    expect(await marked()).toEqual(["bad", "rival"]);
  });

  it("moves the mark to a later run with the very same results", async () => {
    const { pin, marked } = pinning();
    await pin("good");
    await pin("goodAgain");
    expect(await marked()).toEqual(["goodAgain"]);
  });

  it("asks before it writes over a baseline that a merge has damaged", async () => {
    const { pin, actions, file } = pinning();
    await pin("good");
    writeFileSync(file, `<<<<<<< ours\n${readFileSync(file, "utf8")}`);
    actions.mayReplaceBaseline.mockResolvedValueOnce(false);
    await pin("bad");
    expect(readFileSync(file, "utf8")).toMatch(/^<<<<<<< ours/);
  });
});

it("tells a run from its namesakes by its settings, selection, ending and date", () => {
  const started_at = "2026-06-15T12:00:00Z";
  const scope = { kind: "sample", limit: 1 } as const;
  const run = makeRun([row("a")], { started_at, scope, state: "stopped", settings: { temperature: 1 } });
  expect(describeRun(run, [run, makeRun([row("a")])], "zoned")).toMatch(
    /^tiny \(temperature 1\) · 1 of 1 passed · sample of 1 · cut short · .*2026.*\d:\d\d/,
  );
});

describe("an export", () => {
  function twoModels() {
    const root = tempFolder();
    writeFiles(root, { [SUPPORT.name]: { test_cases: [{ id: "a", prompt: "Hi" }] } });
    for (const suite of [SUPPORT, QUIZ]) {
      for (const model of ["first", "second", "third", "first"])
        storeRun(root, [row("a", { model })], { model, suite });
    }
    return root;
  }

  it("offers each other model's run to put beside the chosen one", async () => {
    const root = twoModels();
    const { ask, actions } = openPanel(root);
    const { runs } = await ask("history", { suite: SUPPORT });
    await ask("exportRun", { runId: runs[1]?.id ?? "" });
    expect(actions.exportRun.mock.calls).toMatchObject([
      [{ header: { model: "third" } }, [0, 2].map((at) => ({ header: { id: runs[at]?.id } }))],
    ]);
  });

  it.each([
    [
      [SUPPORT.name, "-m", "second", "-m", "first"],
      ["first", "second"],
    ],
    [
      ["--benchmark", "quiz"],
      ["first", "third", "second"],
    ],
  ])("puts models that ran at different times side by side: report %j", async (flags, models) => {
    const root = twoModels();
    await runCli(root, ["report", ...flags, "-o", "all.csv"]);
    expect(readFileSync(join(root, "all.csv"), "utf8").match(/\b(first|second|third)\b/g)).toEqual(models);
  });

  it.each([
    [`leaderboard ${SUPPORT.name} --export html -o lb.csv`, "The format is html, but lb.csv is"],
    [`leaderboard ${SUPPORT.name} -o lb.json`, "Use one of .html, .csv."],
    [`report ${SUPPORT.name} -f html -o lb.csv`, "The format is html, but lb.csv is"],
    [`report ${SUPPORT.name} -f csv -o lb.xlsx`, "No report is written as .xlsx"],
    [`gate ${SUPPORT.name} ${SUPPORT.name} -o lb.html`, "Use one of .json, .xml, .md."],
  ])("never has other content than its ending promises: %s", async (command, message) => {
    const [root, words] = [twoModels(), command.split(" ")];
    expect((await runCli(root, words)).stderr).toContain(message);
    expect(existsSync(join(root, words.at(-1) as string))).toBe(false);
  });

  it("is refused by the library too", async () => {
    const write = writeReport(join(tempFolder(), "lb.CSV"), [streamed(makeRun([row("a")]))], "html");
    await expect(write).rejects.toThrow("The format is html");
  });
});
