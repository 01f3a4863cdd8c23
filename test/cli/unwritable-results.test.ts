import { spawn } from "node:child_process";
import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { describe, expect, it } from "vitest";
import { modelWorkspace, numberedCases } from "../support/model-workspace.js";
import { CLI } from "../support/paths.js";
import { resultFiles } from "../support/stored-results.js";

const FILES = {
  "a.eval.json": { test_cases: numberedCases(2) },
  "survive.cjs": 'process.on("SIGXFSZ", () => {});',
};

/** A limit on the size of files fails a write as a full disk does, also for root. */
async function runWithRoomFor(blocks: number, cwd: string, args: string) {
  const script = `ulimit -f ${blocks}; exec "$0" -r ./survive.cjs "$1" ${args}`;
  const child = spawn("sh", ["-c", script, process.execPath, CLI], { cwd, env: { PATH: process.env.PATH } });
  const closed = new Promise((resolve) => child.on("close", resolve));
  const [stdout, stderr, code] = await Promise.all([text(child.stdout), text(child.stderr), closed]);
  return { stdout, stderr, code };
}

describe.each([
  ["a full run", "a.eval.json", 2],
  ["a single case", "a.eval.json --case q1", 1],
])("%s whose results cannot be stored", (_, args, cases) => {
  it.runIf(process.platform === "linux")("buys nothing when the folder takes no byte", async () => {
    const { root, server } = await modelWorkspace(() => "ok", FILES);
    const { code, stderr } = await runWithRoomFor(0, root, args);
    expect([code, stderr, server.requests.length]).toEqual([2, expect.stringContaining("cannot be written"), 0]);
  });

  it.runIf(process.platform === "linux")("shows the replies that were bought before a write failed", async () => {
    const { root, server } = await modelWorkspace(() => `ok ${"long ".repeat(5000)}`, FILES);
    const { code, stdout, stderr } = await runWithRoomFor(8, root, `${args} --json`);
    expect([code, stderr]).toEqual([3, expect.stringContaining("could not be saved")]);
    const [run] = JSON.parse(stdout).runs;
    expect([server.requests.length, run.summary.passed, run.results.length]).toEqual([cases, cases, cases]);
  });

  it.runIf(process.platform !== "win32")("shows the totals when the folder is removed meanwhile", async () => {
    const { root, cli } = await modelWorkspace(() => {
      rmSync(join(root, "results"), { recursive: true, force: true });
      return "ok";
    }, FILES);
    const { code, stdout, stderr } = await cli(args);
    expect([code, stderr]).toEqual([3, expect.stringContaining("could not be saved")]);
    expect(stdout).toContain(`${cases} of ${cases} passed`);
  });
});

it("buys no single case when the file of single cases cannot be added to", async () => {
  const { root, cli, server } = await modelWorkspace(() => "ok", FILES);
  await cli("a.eval.json --case q1");
  const [rows] = resultFiles(root, "**/*.jsonl") as [string];
  rmSync(rows);
  mkdirSync(rows);
  const { code, stderr } = await cli("a.eval.json --case q2");
  expect([code, stderr, server.requests.length]).toEqual([2, expect.stringContaining("cannot be written"), 1]);
});
