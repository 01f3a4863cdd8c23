import { parse } from "csv-parse/sync";
import { describe, expect, it } from "vitest";
import { buildLeaderboard, type LeaderboardOptions } from "../../../src/core/leaderboard/build-leaderboard.js";
import { type RunHeader, streamed } from "../../../src/core/run.js";
import { csvReport, leaderboardCsv } from "../../../src/report/csv-report.js";
import { leaderboardText } from "../../../src/report/leaderboard-console.js";
import { passing, scoredRun } from "../../support/scored-runs.js";

const suite = { kind: "benchmark", name: "quiz" } as const;
/** Runs are written here in the order that they were made. */
const board = (runs: RunHeader[], options: LeaderboardOptions = {}) =>
  buildLeaderboard(runs.toReversed(), { suite, ...options });
const rowsOf = (runs: RunHeader[], options?: LeaderboardOptions) => board(runs, options).groups[0]?.rows ?? [];
const ranks = (runs: RunHeader[], options?: LeaderboardOptions) =>
  board(runs, options).groups.map(({ rows }) => rows.map(({ rank, label }) => `${rank ?? "-"} ${label}`));

describe("which runs count", () => {
  it("takes each model's latest run per subject, and names the runs behind each figure", () => {
    const [old, latest] = [scoredRun("m", { a: [0, 0], b: [1, 0] }), scoredRun("m", { a: [1, 1] })];
    const [row] = rowsOf([old, latest]);
    expect(row).toMatchObject({ average: 0.75, total: 3, count: 4, pass_rate: 0.75 });
    expect(row?.cells.map((cell) => cell?.runs)).toEqual([
      [{ id: latest.id, subjects: ["a"] }],
      [{ id: old.id, subjects: ["b"] }],
    ]);
    expect(row?.runs).toHaveLength(2);
  });

  it.each<[string, Partial<RunHeader>]>([
    ["a sample", { scope: { kind: "sample", limit: 2 } }],
    ["a lone shard", { scope: { kind: "shard", shard: { index: 1, count: 2, of: "" } } }],
    ["single cases", { scope: { kind: "cases" } }],
    ["a stopped run", { state: "stopped" }],
  ])("never lets %s replace a full run", (_, header) => {
    expect(rowsOf([scoredRun("m", { a: [1, 0, 0, 0] }), scoredRun("m", { a: [1, 1] }, header)])).toMatchObject([
      { average: 0.25 },
    ]);
  });

  it("never lets a sample replace a larger one, whole or subject by subject", () => {
    const sample = (scores: Record<string, number[]>, row = {}) =>
      scoredRun("m", scores, { scope: { kind: "sample" } }, row);
    const [thirty, twelve] = [sample({ a: passing(15, 30) }), sample({ a: passing(12, 12) })];
    expect(rowsOf([thirty, twelve])).toMatchObject([{ count: 30, average: 0.5 }]);
    expect(rowsOf([twelve, thirty])).toMatchObject([{ count: 30, average: 0.5 }]);
    expect(rowsOf([thirty, twelve, sample({ a: passing(3, 30) })])).toMatchObject([{ count: 30, average: 0.1 }]);
    expect(rowsOf([sample({ a: [0], b: [0] }), sample({ a: [1] })])).toMatchObject([{ count: 2, average: 0 }]);
    const lost = sample({ a: passing(0, 30) }, { status: "error", error: { kind: "server", message: "500" } });
    expect(rowsOf([lost, twelve])).toMatchObject([{ count: 30 }]);
  });

  it("takes the later run, though the clock was fast for the earlier", () => {
    const fast = scoredRun("m", { a: [1, 1] }, { started_at: "2099-01-01T00:00:00.000Z" });
    expect(rowsOf([fast, scoredRun("m", { a: [0, 0] })])).toMatchObject([{ average: 0 }]);
  });

  it("never lets failed calls replace a clean run, and counts them as 0 when there is no other", () => {
    const clean = scoredRun("m", { a: [1, 1] });
    const broken = scoredRun("m", { a: [0, 0] }, {}, { status: "error", error: { kind: "server", message: "500" } });
    expect(rowsOf([clean, broken])).toMatchObject([{ average: 1, errors: 0 }]);
    expect(rowsOf([broken])).toMatchObject([{ average: 0, count: 2, errors: 2, caveats: ["2 failed calls scored 0"] }]);
  });
});

describe("like with like", () => {
  it("ranks other templates, raters and tools apart", () => {
    const runs = [{ source: "Pulze Evals" }, { rater: "x" }, { rater: "y" }, { rater: "y", template: "t" }];
    const { groups } = board(runs.map((header) => scoredRun("m", { a: [1] }, header)));
    expect(groups.map(({ source }) => source)).toEqual([null, null, null, "Pulze Evals"]);
  });

  it("joins a subject that needed no rater to the rated ones", () => {
    const runs = [scoredRun("m", { open: [0.5] }, { rater: "x", template: "t" }), scoredRun("m", { keyed: [1] })];
    expect(board(runs).groups).toMatchObject([{ columns: ["keyed", "open"], rows: [{ average: 0.75 }] }]);
  });

  it("does not let a model win by skipping a hard subject or by a lucky sample", () => {
    const runs = [
      scoredRun("whole", { easy: passing(9, 10), hard: passing(1, 10) }),
      scoredRun("skipper", { easy: passing(8, 10) }),
      scoredRun("sampled", { easy: [1], hard: [1] }, { scope: { kind: "sample", limit: 2 } }),
    ];
    expect(ranks(runs)).toEqual([["1 whole", "- skipper", "- sampled"]]);
    expect(rowsOf(runs).map(({ caveats }) => caveats)).toEqual([[], ["1 of 2 subjects"], ["a sample"]]);
    expect(ranks(runs, { subjects: ["easy"] })).toEqual([["1 whole", "1 skipper", "- sampled"]]);
  });

  it("gives no rank to a run whose cases have changed since", () => {
    const runs = [scoredRun("before", { a: [1, 1, 1] }), scoredRun("after", { a: [1, 0] })];
    expect(ranks(runs)).toEqual([["1 after", "- before"]]);
    expect(rowsOf(runs)[1]?.caveats).toEqual(["the cases have changed since"]);
  });

  it("notices an edit that leaves the number of cases as it was", () => {
    const runs = ["before", "after"].map((model, cases_hash) => {
      const run = scoredRun(model, { a: [1] });
      Object.assign(run.summary.subjects.a ?? {}, { cases_hash });
      return run;
    });
    expect(ranks(runs)).toEqual([["1 after", "- before"]]);
  });

  it.each(["full", "sample"] as const)("ranks no %s run with those that had other prompts", (kind) => {
    const run = (model: string, prompt_hash: string) =>
      scoredRun(model, { a: [1] }, { scope: { kind } }, { prompt_hash });
    const runs = [run("first", "1"), run("second", "1"), run("third", "2")];
    expect(ranks(runs)).toEqual([["1 third", "- first", "- second"]]);
    expect(rowsOf(runs)[1]?.caveats).toContain("other prompts than the latest run");
    expect(ranks([...runs, run("first", "2")])).toEqual([["1 first", "1 third", "- second"]]);
  });

  it("holds each prompt variant to its own latest words, and marks one that had another system prompt", () => {
    const file = { kind: "file", name: "a.eval.yaml" } as const;
    const command = (model: string, started_at: string, prompts: Record<string, string>, system: string) =>
      Object.entries(prompts).map(([template, prompt_hash]) =>
        scoredRun(model, { a: [1] }, { suite: file, template, started_at }, { prompt_hash, system }),
      );
    const caveats = (runs: RunHeader[]) =>
      rowsOf(runs, { suite: file }).flatMap(({ label, caveats }) => caveats.map((caveat) => `${label}: ${caveat}`));
    const first = command("a", "1", { x: "1", y: "2" }, "Be kind.");
    expect(caveats([...first, ...command("b", "2", { x: "1", y: "3" }, "Be kind.")])).toEqual([
      "a (prompt y): other prompts than the latest run",
    ]);
    expect(caveats([...first, ...command("b", "2", { x: "4", z: "5" }, "Be rude.")])).toEqual([
      "a (prompt y): another system prompt than the latest run",
      "a (prompt x): other prompts than the latest run",
    ]);
  });

  it("keeps temperatures and hosts apart, but not a local server's ports", () => {
    const labels = (...all: RunHeader["settings"][]) =>
      rowsOf(all.map((settings) => scoredRun("m", { a: [1] }, { settings }))).map(({ label }) => label);
    expect(labels({ temperature: 0 }, { temperature: 1 })).toEqual(["m (temperature 0)", "m (temperature 1)"]);
    expect(labels({ endpoint: "https://a.test/v1" }, { endpoint: "https://b.test/v1" })).toHaveLength(2);
    expect(labels({ endpoint: "http://127.0.0.1:1/v1" }, { endpoint: "http://localhost:2/v1" })).toEqual(["m"]);
  });

  it("makes an entrant of each prompt variant of a test file", () => {
    const file = { kind: "file", name: "a.eval.yaml" } as const;
    const runs = ["short", "long"].map((template, at) =>
      scoredRun("m", { a: passing(at * 30, 30) }, { suite: file, template }),
    );
    expect(ranks(runs, { suite: file })).toEqual([["1 m (prompt long)", "2 m (prompt short)"]]);
    expect(board(runs, { suite: undefined }).groups).toEqual([]);
  });
});

describe("figures", () => {
  it("shows as tied what the data cannot separate, without chaining ties", () => {
    const runs = Object.entries({ a: 90, b: 82, c: 72, d: 20 }).map(([model, n]) =>
      scoredRun(model, { s: passing(n, 100) }),
    );
    expect(ranks(runs)).toEqual([["1 a", "1 b", "3 c", "4 d"]]);
    expect(rowsOf(runs).map(({ tied_with }) => tied_with)).toEqual([["b"], ["a", "c"], ["b"], []]);
    expect(leaderboardText(board(runs))).toMatch(/=1 +b +0\.8200 +0\.7\d\d–0\.8\d\d +82\.0%[\s\S]*c: also tied with b/);
  });

  it("does not tie everyone through one entrant with too few cases to tell", () => {
    const scores = { tiny: [1], good: passing(90, 100), bad: passing(50, 100) };
    const runs = Object.entries(scores).map(([model, a]) => scoredRun(model, { a }, { source: "Pulze Evals" }));
    expect(ranks(runs)).toEqual([["1 tiny", "1 good", "3 bad"]]);
    expect(rowsOf(runs)[0]?.caveats).toEqual(["fewer cases"]);
  });

  it("weighs each benchmark the same, and is as unsure as the smallest makes it", () => {
    const other = { suite: { kind: "benchmark", name: "small" } } as const;
    const runs = [
      scoredRun("m", { a: passing(990, 1000) }),
      scoredRun("m", { a: passing(5, 10) }, other),
      scoredRun("n", { a: passing(1000, 1000) }),
    ];
    const [both, one] = rowsOf(runs, { suite: undefined });
    expect(both).toMatchObject({ model: "m", rank: 1, average: 0.745, count: 1010 });
    expect(both?.interval?.[0]).toBeLessThan(0.745 - (1.96 * Math.sqrt(0.25 / 10)) / 2);
    expect(one).toMatchObject({ rank: null, caveats: ["1 of 2 benchmarks"], cells: [{ average: 1 }, null] });
  });

  it("leaves unknown cost and latency unknown", () => {
    const priced = scoredRun("m", { a: [1, 1] }, {}, { cost_usd: 0.5, latency_ms: 20 });
    expect(rowsOf([priced])).toMatchObject([{ cost_per_case_usd: 0.5, latency_ms: 20 }]);
    expect(rowsOf([priced, scoredRun("m", { b: [1] })])).toMatchObject([{ cost_per_case_usd: null }]);
  });

  it("sorts by average, total or count, and keeps the top", () => {
    const scores = { sharp: [1], steady: [0.9, 0.9], busy: [0, 0, 0.1] };
    const runs = Object.entries(scores).map(([model, a]) => scoredRun(model, { a }, { source: "Pulze Evals" }));
    const tops = (["average", "total", "count"] as const).flatMap((sort) => rowsOf(runs, { sort }).slice(0, 1));
    expect(tops.map(({ model }) => model)).toEqual(["sharp", "steady", "busy"]);
  });

  it("sorts the cheapest first, and an unknown cost last", () => {
    const costs = { unpriced: null, dear: 0.2, free: 0, cheap: 0.01 };
    const runs = Object.entries(costs).map(([model, cost_usd]) => scoredRun(model, { a: [1] }, {}, { cost_usd }));
    expect(rowsOf(runs, { sort: "cost" }).map(({ model }) => model)).toEqual(["free", "cheap", "dear", "unpriced"]);
  });
});

describe("CSV export", () => {
  const records = (text: string) => parse(text, { bom: true, columns: true }) as Record<string, string>[];

  it.each(["=1+1", "+1", "-1+1", "@SUM(A1)", "\t=1"])("keeps the reply %j as text in a spreadsheet", async (reply) => {
    const scores = { rating: { value: 0.5, passed: false, dimensions: { tone: 0.5 } } };
    const run = scoredRun("m", { a: [0.5] }, {}, { model_answer: reply, question: 'a,"b"\nñ', scores });
    let text = "";
    for await (const piece of csvReport([streamed(run)])) text += piece;
    expect(records(text)).toMatchObject([
      { model_answer: `'${reply}`, question: 'a,"b"\nñ', cost_usd: "", "score.rating.tone": "0.5" },
    ]);
  });

  it("keeps a leaderboard's models and subjects as text", () => {
    const text = leaderboardCsv(board([scoredRun("=cmd", { "=A1": [1, 0] })]));
    expect(records(text)).toMatchObject([{ model: "'=cmd", average: "0.5", count: "2", "'=A1": "0.5" }]);
  });
});
