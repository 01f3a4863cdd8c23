import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { modelWorkspace, numberedCases } from "../support/model-workspace.js";
import { lastHeader, lastRows } from "../support/stored-results.js";
import { writeFiles } from "../support/temp-folder.js";

async function sharded() {
  const workspace = await modelWorkspace(({ prompt }) => (prompt === "q5" ? "no" : "ok"), {
    "a.eval.json": { test_cases: numberedCases(10) },
  });
  const shard = (part: string, folder: string, flags = "") =>
    workspace.cli(`a.eval.json --shard ${part}${flags}`, { RESULTS_DIR: folder });
  await shard("1/3", "one");
  await shard("2/3", "two");
  return { ...workspace, shard };
}

describe("merge", () => {
  it("joins shards into a full run with each case once, in order", async () => {
    const { shard, cli, root, server } = await sharded();
    await shard("3/3", "three");
    expect(await cli("merge one two three")).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("9 of 10 passed"),
    });
    expect(lastRows(root).map(({ question_id }) => question_id)).toEqual(numberedCases(10).map(({ id }) => id));
    expect(lastHeader(root)).toMatchObject({ scope: { kind: "full" }, planned: 10, state: "complete" });
    await cli("a.eval.json --resume");
    expect(server.requests).toHaveLength(10);
  });

  it("refuses a shard that is missing, repeated or foreign", async () => {
    const { shard, cli, root } = await sharded();
    cpSync(join(root, "two"), join(root, "again"), { recursive: true });
    await shard("3/3", "warm", " --temperature 1.5");
    await shard("3/4", "quarter");
    await shard("3/3", "big", " --model big");
    writeFiles(root, { "a.eval.json": { test_cases: numberedCases(10, { contains: "o" }) } });
    await shard("3/3", "edited");
    const refusals = {
      "": "Missing shard 3/3",
      " again": "given twice",
      " warm": "other parameters",
      " quarter": "split another way",
      " big": "Missing shard",
      " edited": "another version",
    };
    for (const [third, message] of Object.entries(refusals)) {
      expect(await cli(`merge one two${third}`)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
    }
  });
});

it("reports stored runs again, in any format, with no call", async () => {
  const { cli, root, server } = await sharded();
  const { code, stdout } = await cli("report one two -o both.xml");
  expect([code, server.requests.length]).toEqual([0, 7]);
  expect(stdout).toContain("FAIL q5");
  expect(readFileSync(join(root, "both.xml"), "utf8").match(/<testcase /g)).toHaveLength(7);
});
