import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import type { LeaderboardRow } from "../../src/core/leaderboard/leaderboard.js";
import { modelWorkspace, numberedCases } from "../support/model-workspace.js";
import { resultFiles } from "../support/stored-results.js";
import { writeFiles } from "../support/temp-folder.js";

const suite = (system_prompt: string) => ({ defaults: { system_prompt }, test_cases: numberedCases(3) });

it.each(["now", "by version 0.1"])("does not rank runs stored %s across an edit of the system prompt", async (when) => {
  const { root, cli } = await modelWorkspace(() => "ok", { "a.eval.json": suite("Be kind.") });
  const board = async () => {
    for (const path of when === "now" ? [] : resultFiles(root, "**/*.run.json")) {
      writeFileSync(path, readFileSync(path, "utf8").replace(/,"\w*prompts_hash":\d+/g, ""));
    }
    const { rows } = JSON.parse((await cli("leaderboard a.eval.json --json")).stdout) as { rows: LeaderboardRow[] };
    return rows.map(({ rank, model, caveats }) => [rank, model, ...caveats]);
  };
  await cli("run a.eval.json --model a");
  writeFiles(root, { "a.eval.json": suite("Be rude.") });
  await cli("run a.eval.json --model b");
  expect(await board()).toEqual([
    [1, "b"],
    [null, "a", "other prompts than the latest run"],
  ]);
  await cli("run a.eval.json --model a");
  expect(await board()).toEqual([
    [1, "a"],
    [1, "b"],
  ]);
});

it("keeps the runs of a test file that was renamed", async () => {
  const { root, cli } = await modelWorkspace(() => "ok", { "a.eval.json": suite("Be kind.") });
  await cli("run a.eval.json");
  renameSync(join(root, "a.eval.json"), join(root, "b.eval.json"));
  expect(JSON.parse((await cli("leaderboard b.eval.json --json")).stdout).rows).toMatchObject([{ count: 3 }]);
});
