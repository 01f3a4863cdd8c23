import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import type { CaseFilter } from "../../../src/core/browse/filter-cases.js";
import { gate } from "../../../src/core/gate/gate.js";
import { hashOf } from "../../../src/core/hash.js";
import type { Source } from "../../../src/report/viewer-messages.js";
import { outputsIdentity } from "../../../src/workspace/history/history.js";
import { tempFolder, writeFiles } from "../../support/temp-folder.js";
import { errored, failed, makeRun, row, SUPPORT, storeRun } from "./made-runs.js";
import { fillWorkspace, QUIZ } from "./made-workspace.js";
import { openPanel } from "./open-panel.js";

const LATEST: Source = { kind: "latest", suite: SUPPORT };
const SINGLE = { scope: { kind: "cases" } } as const;

/** The list as text: a group with its count, or a case with each model's status. */
async function listed({ ask }: ReturnType<typeof openPanel>, source: Source, filter: Partial<CaseFilter> = {}) {
  const { items } = await ask("page", { source, filter: { show: "all", ...filter }, start: 0, count: 200 });
  return items.map((item) =>
    "group" in item
      ? `${item.group} (${item.count})`
      : `${item.key} ${item.cells.map((cell) => cell?.status ?? "-").join(" ")}`,
  );
}

describe("a suite's latest results", () => {
  it("groups failures by cause, the commonest first, with errors apart", async () => {
    const root = tempFolder();
    storeRun(root, [errored("a"), row("b"), failed("c"), failed("d"), failed("e", "", { model_answer: " " })]);
    expect(
      await listed(openPanel(root), LATEST, { show: "failing", grouped: true, collapsed: ["Empty reply"] }),
    ).toEqual([
      ...["Failed: contains (2)", "c failed", "d failed"],
      ...["Error: server (1)", "a error", "Empty reply (1)"],
    ]);
  });

  it("searches prompts, replies and reasons for every word, as text and in any letter case", async () => {
    const root = tempFolder();
    storeRun(root, [failed("a", "Missing “$4.95 (ÜBER)”"), failed("b", "Missing $4x95"), row("c", { tags: ["vip"] })]);
    const panel = openPanel(root);
    expect(await listed(panel, LATEST, { text: "(über $4.95 question" })).toEqual(["a failed"]);
    expect(await listed(panel, LATEST, { tag: "vip" })).toEqual(["c passed"]);
  });

  it("takes a case that was run again alone, but not one from before the last full run", async () => {
    const root = tempFolder();
    const full = storeRun(
      root,
      [failed("a"), failed("a", "", { repeat: 1 }), failed("b"), failed("b", "", { repeat: 1 })],
      { repeat: 2 },
    );
    const { id, results } = storeRun(root, [row("b"), failed("deleted")], SINGLE);
    const rows = results.map((one) => (one.question_id === "b" ? one : { ...one, timestamp: "2020-01-01" }));
    writeFiles(root, { [`results/${id}.jsonl`]: rows.map((one) => `${JSON.stringify(one)}\n`).join("") });
    const panel = openPanel(root);
    expect(await listed(panel, LATEST)).toEqual(["a failed", "b passed"]);
    expect((await panel.ask("overview", { source: LATEST })).runs[0]?.summary.pass).toMatchObject({ n: 2, sum: 1 });
    expect(await listed(panel, { kind: "runs", runIds: [full.id] })).toEqual(["a failed", "b failed"]);
  });

  it("says so when a run that was cut short is shown over an earlier one", async () => {
    const root = tempFolder();
    storeRun(root, [row("a"), row("b")]);
    storeRun(root, [failed("a")], { state: "stopped", planned: 2 });
    const panel = openPanel(root);
    expect(await listed(panel, LATEST)).toEqual(["a failed", "b passed"]);
    expect((await panel.ask("overview", { source: LATEST })).notes).toEqual([
      expect.stringContaining("cut short at 1 of 2"),
    ]);
  });

  it("shows the models of the last run side by side, and older ones on request", async () => {
    const root = tempFolder();
    storeRun(root, [failed("a")], { model: "old" });
    const { started_at } = storeRun(root, [row("a"), row("b")], { model: "one" });
    storeRun(root, [row("a"), failed("b")], { model: "two", started_at });
    const panel = openPanel(root);
    expect(await listed(panel, LATEST, { show: "differing" })).toEqual(["b passed failed"]);
    const entrants = (await panel.ask("overview", { source: LATEST })).entrants?.map(({ key }) => key);
    expect(await listed(panel, { ...LATEST, entrants })).toEqual(["a failed passed passed", "b - passed failed"]);
  });

  it("counts what failed attempts cost", async () => {
    const root = tempFolder();
    storeRun(root, [row("a", { wasted_usd: 0.5 })]);
    expect((await openPanel(root).ask("overview", { source: LATEST })).runs[0]?.summary.wasted_usd).toBe(0.5);
  });

  it("fills in as a run goes, before its rows are read from disk", async () => {
    const root = tempFolder();
    storeRun(root, [failed("a"), failed("b")]);
    const panel = openPanel(root);
    await listed(panel, LATEST);
    const { results, ...header } = makeRun([row("b")], { ...SINGLE, state: "running" });
    panel.lists.onRunEvent({ type: "start", header, done: 0 });
    for (const result of results) panel.lists.onRunEvent({ type: "result", header, result });
    expect(await listed(panel, LATEST)).toEqual(["a failed", "b passed"]);
  });
});

describe("the leaderboard", () => {
  it("opens exactly the cases that a cell counts", async () => {
    const root = tempFolder();
    fillWorkspace(root);
    const { ask } = openPanel(root);
    const { groups } = await ask("leaderboard", { suite: QUIZ, sort: "average" });
    const figures = groups.flatMap(({ rows }) => rows.flatMap((one) => [one, ...one.cells]));
    expect(figures).toHaveLength(20);
    for (const figure of figures) {
      const { runs } = await ask("overview", { source: { kind: "figure", parts: figure?.runs ?? [] } });
      expect(runs.map(({ summary }) => [summary.total, summary.score.sum])).toEqual([[figure?.count, figure?.total]]);
    }
  });
});

describe("a comparison", () => {
  it("gives the gate's own verdict on large runs too", async () => {
    const root = tempFolder();
    const rows = (failEvery: number) =>
      Array.from({ length: 1500 }, (_, at) => (at % failEvery ? row(`q${at}`) : failed(`q${at}`)));
    const [before, after] = [storeRun(root, rows(10)), storeRun(root, rows(4))];
    const source: Source = { kind: "compare", suite: SUPPORT, baseline: before.id, candidate: after.id };
    const { difference, reasons } = gate(before, after);
    expect(await openPanel(root).ask("verdict", { source })).toMatchObject({
      verdict: "fail",
      broken: 300,
      fixed: 75,
      difference,
      reasons,
    });
  });

  it("takes the baseline of the candidate's own model, and sets only that one", async () => {
    const root = tempFolder();
    const strong = storeRun(root, [row("a"), row("b")], { model: "strong" });
    const weak = storeRun(root, [row("a"), failed("b")], { model: "weak" });
    const third = storeRun(root, [row("a"), row("b")], { model: "third" });
    const panel = openPanel(root);
    for (const { id } of [weak, strong]) await panel.ask("setBaseline", { runId: id });
    const verdict = (baseline: string, candidate: string) =>
      panel.ask("verdict", { source: { kind: "compare", suite: SUPPORT, baseline, candidate } });
    for (const { id } of [weak, strong]) {
      expect(await verdict("baseline", id)).toMatchObject({ broken: 0, fixed: 0 });
      expect(await verdict(id, "baseline")).toMatchObject({ broken: 0, fixed: 0 });
    }
    await expect(verdict("baseline", third.id)).rejects.toThrow("third has no baseline");
    expect((await panel.ask("history", { suite: SUPPORT })).baseline?.runs).toMatchObject(
      [weak, strong].map(({ model, started_at }) => ({ model, started_at })),
    );
  });

  it("lists every kind of change against the baseline file, and runs only the candidate again", async () => {
    const root = tempFolder();
    const before = storeRun(root, [row("broken"), failed("fixed"), row("edited"), row("removed"), row("same")]);
    const after = storeRun(
      root,
      [failed("broken"), row("fixed"), row("edited", { case_hash: "new" }), row("same"), row("added")],
      { model: "next" },
    );
    const panel = openPanel(root);
    await panel.ask("setBaseline", { runId: before.id });
    expect(panel.actions.onBaseline).toHaveBeenCalledWith("support.eval.json.baseline.json");
    const source: Source = { kind: "compare", suite: SUPPORT, baseline: "baseline", candidate: after.id };
    expect(await listed(panel, source, { grouped: true })).toEqual([
      ...[
        "Broken (1)",
        "broken passed failed",
        "Fixed (1)",
        "fixed failed passed",
        "Edited (1)",
        "edited passed passed",
      ],
      ...["Added (1)", "added - passed", "Removed (1)", "removed passed -", "Still passing (1)", "same passed passed"],
    ]);
    expect(await panel.ask("verdict", { source })).toMatchObject({ broken: 1, fixed: 1 });
    await panel.ask("runAgain", { source, key: "broken" });
    expect(panel.actions.run).toHaveBeenCalledExactlyOnceWith({
      request: { files: [SUPPORT.name], cases: ["broken"], models: ["next"], variants: ["default"], repeat: 1 },
      flags: {},
    });
    expect(panel.actions.show).toHaveBeenCalledWith({ view: "failures", suite: SUPPORT, caseId: "broken" });
  });

  it.each([100, 1500])("applies the gate's settings to %i cases, and refuses a mistyped one", async (length) => {
    const root = tempFolder();
    const rows = (failing: number) => Array.from({ length }, (_, at) => (at < failing ? failed : row)(`q${at}`));
    const [before, after] = [storeRun(root, rows(0)), storeRun(root, rows(length * 0.04))];
    const source: Source = { kind: "compare", suite: SUPPORT, baseline: before.id, candidate: after.id };
    const { ask, lists } = openPanel(root);
    const under = (env: string) => {
      writeFiles(root, { ".env": env });
      lists.refresh();
      return ask("verdict", { source });
    };
    expect(await under("")).toMatchObject({ verdict: "fail", maxDrop: 0.02, significant: false });
    expect(await under("EVALLENS_MAX_DROP=0.045")).toMatchObject({ verdict: "pass", maxDrop: 0.045 });
    expect(await under("EVALLENS_MAX_DROP=0.045\nEVALLENS_SIGNIFICANT=true")).toMatchObject({
      verdict: "inconclusive",
      significant: true,
    });
    await expect(under("EVALLENS_MAX_DROP=lots")).rejects.toThrow("EVALLENS_MAX_DROP");
  });
});

describe("Run Again", () => {
  async function reruns(root: string, runs: { id: string }[]) {
    const { ask, actions } = openPanel(root);
    await ask("runAgain", { source: { kind: "runs", runIds: runs.map(({ id }) => id) }, key: "a" });
    return actions.run.mock.calls.map(([rerun]) => rerun);
  }

  it("asks no model for a reply that was read from a file of outputs", async () => {
    const root = tempFolder();
    const settings = { target: hashOf(outputsIdentity("replies.json")) };
    const run = storeRun(root, [failed("a")], { model: "replies.json", settings });
    await expect(reruns(root, [run])).rejects.toThrow("no model to ask again");
  });

  it("asks with the template, rater and repeats of the run itself", async () => {
    const root = tempFolder();
    const rows = [0, 1].map((repeat) => failed("a", "", { subject: "law", repeat }));
    const run = storeRun(root, rows, { suite: QUIZ, template: "strict", rater: "judge", repeat: 2 });
    expect(await reruns(root, [run])).toEqual([
      {
        request: { benchmark: "quiz", subjects: ["law"], cases: ["a"], models: ["tiny"], repeat: 2 },
        flags: { template: "strict", rater: "judge" },
      },
    ]);
  });

  it("buys only the pairings of model and prompt that are shown", async () => {
    const root = tempFolder();
    const pairings = [
      ["one", "brief"],
      ["two", "brief"],
      ["three", "long"],
    ];
    const runs = pairings.map(([model, template]) => storeRun(root, [failed("a")], { model, template }));
    expect((await reruns(root, runs)).map(({ request }) => [request.models, request.variants])).toEqual([
      [["one", "two"], ["brief"]],
      [["three"], ["long"]],
    ]);
  });

  it("leaves cases their own judges, and does not go back to a rater that was refused", async () => {
    const root = tempFolder();
    const error = { kind: "auth", message: "The key was refused.", scorer: "rubric", grader: true } as const;
    const runs = [
      storeRun(root, [failed("a")], { rater: "one+two" }),
      storeRun(root, [{ ...errored("a"), error }], { rater: "gone", template: "other" }),
    ];
    expect((await reruns(root, runs)).map(({ flags }) => flags)).toStrictEqual([{ rater: undefined }, {}]);
  });
});

describe("requests from the page", () => {
  it("are refused when they are malformed", async () => {
    const { ask } = openPanel(tempFolder());
    const page = { source: LATEST, filter: { show: "all" }, start: 0, count: 1e9 };
    for (const [method, params] of [
      ["constructor", {}],
      ["deleteRun", { runId: 7 }],
      ["page", page],
      ["history", null],
    ]) {
      await expect(ask(method as never, params as never)).rejects.toThrow("not understood");
    }
  });

  it("cannot name a run outside the results folder", async () => {
    const root = tempFolder();
    const runId = `../elsewhere/results/${storeRun(join(root, "elsewhere"), [row("a")]).id}`;
    const { ask, actions } = openPanel(root);
    for (const method of ["deleteRun", "exportRun", "openReport", "setBaseline"] as const) {
      await expect(ask(method, { runId })).rejects.toThrow("There is no run");
    }
    await expect(ask("overview", { source: { kind: "runs", runIds: [runId] } })).rejects.toThrow("There is no run");
    await expect(ask("overview", { source: { kind: "figure", parts: [{ id: runId }] } })).rejects.toThrow(
      "not in the results",
    );
    expect(actions.deleteRun).not.toHaveBeenCalled();
  });

  it("can browse an untrusted workspace, but not run or save in it", async () => {
    const root = tempFolder();
    const { id } = storeRun(root, [failed("a")]);
    const panel = openPanel(root, { trusted: false });
    expect(await listed(panel, LATEST)).toEqual(["a failed"]);
    await expect(panel.ask("runAgain", { source: LATEST, key: "a" })).rejects.toThrow("Trust this workspace");
    await expect(panel.ask("setBaseline", { runId: id })).rejects.toThrow("Trust this workspace");
    expect(panel.actions.run).not.toHaveBeenCalled();
    expect(existsSync(join(root, `${SUPPORT.name}.baseline.json`))).toBe(false);
  });
});
