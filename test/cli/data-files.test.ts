import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import type { Run } from "../../src/core/run.js";
import { PROJECT } from "../support/paths.js";
import { runCli } from "../support/run-cli.js";
import { tempFolder } from "../support/temp-folder.js";

const folderWith = (name: string) =>
  tempFolder({
    [name]: readFileSync(join(PROJECT, "test/fixtures/data-files", name)),
    "bot.mjs": `export default (prompt) => ({ "What is 2 + 3?": "5", "Capital of Peru?": "Lima" })[prompt] ?? "0";`,
  });

test.each([
  ["sheets.xlsx", ["passed", "failed", "passed"]],
  ["pandas.parquet", ["passed", "failed"]],
])("%s runs from the bundled CLI and the bundled library", async (name, statuses) => {
  const root = folderWith(name);
  const statusesOf = (run?: Run) => run?.results.toSorted((a, b) => a.index - b.index).map(({ status }) => status);
  const { stdout } = await runCli(root, [name, "--model", "./bot.mjs", "--json"]);
  expect(statusesOf(JSON.parse(stdout).runs[0])).toEqual(statuses);

  const script = `require(process.argv[1]).runFile(process.argv[2], { model: "./bot.mjs" })
    .then(({ runs }) => console.log(JSON.stringify(runs[0])))`;
  const given = ["-e", script, join(PROJECT, "dist/index.js"), name];
  const library = await promisify(execFile)(process.execPath, given, { cwd: root });
  expect(statusesOf(JSON.parse(library.stdout))).toEqual(statuses);
});
