import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import type { Run } from "../../src/core/run.js";
import { CONFIGS, copyConfig, environmentFor, FIXTURES, startServer } from "../fixtures/promptfoo/server.js";
import type { MockServer } from "../support/mock-server.js";
import { runCli } from "../support/run-cli.js";
import { tempFolder } from "../support/temp-folder.js";

/** What promptfoo 0.126 said: one line for each provider and prompt. */
const PROMPTFOO: Record<string, string[]> = JSON.parse(readFileSync(join(FIXTURES, "verdicts.json"), "utf8"));

let server: MockServer;
beforeAll(async () => {
  server = await startServer();
});
afterAll(() => server.close());

async function verdictsOf(name: string): Promise<{ lines: string[]; reasons: string }> {
  const folder = tempFolder();
  const args = ["run", copyConfig(name, folder, server), "--json", "--allow-host", "127.0.0.1"];
  const { stdout, stderr } = await runCli(folder, args, environmentFor(server));
  const runs: Run[] = JSON.parse(stdout).runs ?? expect.fail(stdout + stderr);
  const models = [...new Set(runs.map(({ model }) => model))];
  const lines = runs
    .toSorted((a, b) => models.indexOf(a.model) - models.indexOf(b.model))
    .map(({ results }) =>
      results
        .toSorted((a, b) => a.index - b.index)
        .map(({ status, score }) => (status === "error" ? status : `${status} ${Number(score.toFixed(2))}`))
        .join(", "),
    );
  return {
    lines,
    reasons: runs.flatMap(({ results }) => results.flatMap(({ error }) => error?.message ?? [])).join("\n"),
  };
}

test.each(CONFIGS.filter((name) => name !== "differences"))(
  "%s gives promptfoo's verdicts and scores",
  async (name) => {
    const { lines, reasons } = await verdictsOf(name);
    expect(lines, reasons).toEqual(PROMPTFOO[name]);
  },
);

test("the verdicts that differ on purpose are the documented ones", async () => {
  const [theirs, ours] = [PROMPTFOO.differences, (await verdictsOf("differences")).lines];
  expect(theirs).toEqual(["passed 1, failed 0, failed 0, failed 0, passed 1, passed 17, passed 1, passed 1, failed 0"]);
  expect(ours).toEqual(["error, error, error, failed 0, passed 1, error, error, passed 1"]);
});
