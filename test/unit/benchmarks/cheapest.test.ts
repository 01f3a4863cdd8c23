import { describe, expect, it } from "vitest";
import { findCheapest } from "../../../src/core/leaderboard/cheapest.js";
import type { Result } from "../../../src/core/result.js";
import { meanInterval } from "../../../src/core/statistics/intervals.js";
import { formatReplyCost } from "../../../src/core/wording.js";
import { leaderboardText } from "../../../src/report/leaderboard-console.js";
import { loadLeaderboard } from "../../../src/workspace/results/leaderboard.js";
import { openWorkspace } from "../../../src/workspace/workspace.js";
import { CHECKOUT } from "../../support/benchmark-files.js";
import { HAS_DATA } from "../../support/paths.js";
import { type Random, seeded, times } from "../../support/random.js";
import { tempFolder, writeFiles } from "../../support/temp-folder.js";
import { errored, failed, row, SUPPORT, storeRun } from "../viewer/made-runs.js";

/** Each model fails the first `wrong` cases, and its calls fail for the last `lost`. */
type Models = Record<string, { usd: number | null; wrong: number; lost?: number }>;

function store(root: string, cases: number, models: Models, header = {}) {
  for (const [model, { usd: cost_usd, wrong, lost = 0 }] of Object.entries(models)) {
    const one = (at: number): Result =>
      at < wrong
        ? failed(`q${at}`, "", { cost_usd })
        : at < cases - lost
          ? row(`q${at}`, { cost_usd })
          : errored(`q${at}`);
    storeRun(root, times(cases, one), { model, ...header });
  }
}

async function boardOf(cases: number, models: Models, { env = {}, topN = 9 } = {}) {
  const root = tempFolder();
  store(root, cases, models);
  const board = await loadLeaderboard(openWorkspace({ root, env }), { suite: SUPPORT, topN });
  return { ...board.groups[0]?.cheapest, text: leaderboardText(board) };
}

const THREE = {
  large: { usd: 0.004, wrong: 20 },
  medium: { usd: 0.000042, wrong: 21 },
  tiny: { usd: 1e-6, wrong: 60 },
};

describe("the leaderboard's answer", () => {
  it("names the cheapest model that is within the margin of the best, with costs per 1,000 cases", async () => {
    const found = await boardOf(400, THREE, { topN: 1 });
    expect(found).toMatchObject({ verdict: "found", model: "medium", best: "large", worse: ["tiny"] });
    expect(found.text).toContain(
      "medium is the cheapest model that is within 2 points of the best.\nIt scored 94.8% for $0.042 per 1,000 cases. The best, large, scored 95.0% for $4.00 per 1,000 cases.",
    );
    expect(found.text).toMatch(/Cost per 1,000.*\n.*large.* \$4\.00 /);
  });

  it("cannot tell from few cases, even when the cheapest scores as high or higher", async () => {
    for (const wrong of [0, 1, 2]) {
      const found = await boardOf(10, { dear: { usd: 0.1, wrong: 1 }, cheap: { usd: 0.001, wrong } });
      expect(found).toMatchObject({ verdict: "cannot_tell", model: null, worse: [] });
      expect(found.text).toMatch(
        /cheap is the cheapest that is not shown to be worse.*\n.* it may be up to [\d.]+ points behind dear/,
      );
    }
  });

  it("takes its margin from the gate's, and names a safe choice when a cheaper one is in doubt", async () => {
    const models = { ...THREE, tiny: { usd: 1e-6, wrong: 25 } };
    expect((await boardOf(400, models)).text).toContain("The safe choice is medium");
    expect((await boardOf(400, models, { env: { EVALLENS_MAX_DROP: "0.05" } })).model).toBe("tiny");
  });

  it("never takes an unknown cost for a low one", async () => {
    const found = await boardOf(400, { ...THREE, local: { usd: null, wrong: 20 } });
    expect(found).toMatchObject({ model: "medium", unpriced: ["local"] });
    expect(found.headline).toContain("of known cost");
    const unknown = await boardOf(400, { a: { usd: null, wrong: 20 }, b: { usd: null, wrong: 20 } });
    expect(unknown.verdict).toBe("cannot_tell");
    expect(unknown.text).not.toContain("Cost per");
  });

  it("does not let a rival's failed calls make a model look good", async () => {
    const models = { strong: { usd: 0.01, wrong: 0, lost: 200 }, weak: { usd: 0.001, wrong: 40 } };
    expect(await boardOf(400, models)).toMatchObject({ verdict: "cannot_tell", best: "weak", worse: [] });
  });

  it("weighs each benchmark the same, so that a large one cannot hide a loss on a small one", async () => {
    const root = tempFolder();
    const on = (name: string) => ({ suite: { kind: "benchmark", name } });
    store(root, 1500, { dear: { usd: 0.1, wrong: 9 }, cheap: { usd: 0.01, wrong: 9 } }, on("long"));
    store(root, 20, { dear: { usd: 0.1, wrong: 0 }, cheap: { usd: 0.01, wrong: 2 } }, on("short"));
    const { groups } = await loadLeaderboard(openWorkspace({ root, env: {} }), { all: true });
    expect(groups[0]?.cheapest?.verdict).toBe("cannot_tell");
  });

  it("keeps the ranking, and says why it has no answer, when a run's rows are damaged", async () => {
    const root = tempFolder();
    storeRun(root, [row("a")], { model: "whole" });
    writeFiles(root, { [`results/${storeRun(root, [row("a")]).id}.jsonl`]: "" });
    const { groups, notes } = await loadLeaderboard(openWorkspace({ root, env: {} }), { suite: SUPPORT });
    expect([groups[0]?.rows.length, groups[0]?.cheapest]).toEqual([2, undefined]);
    expect(notes).toEqual([expect.stringMatching(/cannot be compared case by case: .* is damaged/)]);
  });

  it.skipIf(!HAS_DATA)("names no cheapest among Pulze's published results, which have no costs", async () => {
    const suite = { kind: "benchmark", name: "pulze-v1.0" } as const;
    const { groups } = await loadLeaderboard(openWorkspace({ root: CHECKOUT, env: {} }), { suite });
    expect(groups[0]?.cheapest).toMatchObject({ verdict: "cannot_tell", best: "openai/gpt-5" });
    expect(groups[0]?.cheapest?.unpriced).toContain("anthropic/claude-sonnet-4-5");
  });
});

it("gives the price of a cheap reply by the thousand", () => {
  expect([0.000042, 0.012, 0, null].map(formatReplyCost)).toEqual(["$0.042 per 1,000", "$0.012", "$0", "unknown"]);
});

describe("in simulation, the leaderboard's answer", () => {
  /** Models with these true pass rates, each dearer than the next. Nine times in ten they meet a case's own difficulty. */
  async function answer(random: Random, cases: number, rates: number[]) {
    const difficulty = times(cases, random);
    const rows = rates.map((rate, at) => {
      const scores = difficulty.map((hard) => Number((random() < 0.9 ? hard : random()) < rate));
      const sum = scores.reduce((a, b) => a + b);
      const figures = { average: sum / cases, interval: meanInterval({ n: cases, sum, squares: sum }), errors: 0 };
      return { label: String(at), ...figures, cost_per_case_usd: rates.length - at, scores };
    });
    return findCheapest(
      rows,
      0.02,
      async ({ scores }) => new Map([["", new Map(scores.map((s, at) => [`${at}`, s]))]]),
    );
  }
  async function share(cases: number, rates: number[], counts: (found: Awaited<ReturnType<typeof answer>>) => boolean) {
    const random = seeded(cases + rates.length);
    let count = 0;
    for (let trial = 0; trial < 200; trial++) count += Number(counts(await answer(random, cases, rates)));
    return count / 200;
  }
  const crowd = (count: number, rate: number) => [0.85, ...times(count - 1, () => rate)];

  it.each([
    [20, 2],
    [300, 2],
    [300, 10],
    [1000, 2],
    [1000, 5],
  ])("seldom names a model just past the margin, with %i cases and %i models", async (cases, count) => {
    expect(await share(cases, crowd(count, 0.829), ({ model }) => model !== null && model !== "0")).toBeLessThan(0.05);
  });

  it("seldom calls any of 20 equal models worse than the luckiest", async () => {
    expect(await share(100, crowd(20, 0.85), ({ worse }) => worse.length > 0)).toBeLessThan(0.05);
  });

  it("mostly finds a cheap equal among poor ones in 2,000 cases, and never in 20", async () => {
    const rates = [0.85, 0.85, 0.75, 0.6];
    expect(await share(2000, rates, ({ model }) => model === "1")).toBeGreaterThan(0.8);
    expect(await share(20, rates, ({ verdict }) => verdict === "found")).toBe(0);
  });
});
