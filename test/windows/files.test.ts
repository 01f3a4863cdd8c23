import { cpSync, existsSync, readdirSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { type MockHandler, startMockServer } from "../support/mock-server.js";
import { numberedCases } from "../support/model-workspace.js";
import { PROJECT } from "../support/paths.js";
import { runCli } from "../support/run-cli.js";
import { lastRows, resultFiles } from "../support/stored-results.js";
import { type FolderContent, writeFiles } from "../support/temp-folder.js";
import { LACKS_WINE, onWindows, runsOf, windowsFolder } from "../support/wine.js";

async function withModel(handler: MockHandler, files: FolderContent) {
  const server = await startMockServer(handler);
  onTestFinished(server.close);
  const dotEnv = `LLM_BASE_URL=${server.url}\r\nLLM_API_KEY=key-from-dot-env\r\nLLM_MODEL=llama3.2:1b\r\n`;
  return { server, ...windowsFolder({ ".env": dotEnv, ...files }) };
}

const table = (id: string) => `id,prompt,expected\r\n${id},"Say\r\nok",ok\r\n`;
const suitesIn = (root: string) => readdirSync(join(root, "results"));

describe.skipIf(LACKS_WINE)("on Windows", { timeout: 120_000 }, () => {
  test("patterns match on the command line and in files, with either slash, in the order that Linux gives", async () => {
    const { root, cli } = await withModel(() => "ok", {
      "tests/a.eval.json": { test_cases: "file://more\\**\\*.csv" },
      "tests/B.EVAL.JSON": { test_cases: numberedCases(1) },
      "tests/more/x/y.csv": table("first"),
      "tests/more/x1.CSV": table("second"),
    });
    for (const pattern of ["tests\\*.eval.json", `${onWindows(root).toLowerCase()}\\TESTS\\*.Eval.json`]) {
      const runs = runsOf(await cli([pattern, "--json"]));
      expect(runs.map(({ suite, results }) => [suite.name, ...results.map((row) => row.question_id)])).toEqual([
        ["tests/B.EVAL.JSON", "q1"],
        ["tests/a.eval.json", "first", "second"],
      ]);
    }
    expect((await cli("list")).stdout).toContain("tests/B.EVAL.JSON");
  });

  test("a file has one history in any letter case, and its baseline gates here and on Linux", async () => {
    const { root, cli } = windowsFolder({
      "tests/a.eval.json": { test_cases: numberedCases(3).map((each) => ({ ...each, must_pass: true })) },
      "bot.js": 'module.exports = () => "ok";',
    });
    const [run] = runsOf(await cli("TESTS\\A.EVAL.JSON -m .\\BOT.JS --json"));
    expect([run?.suite.name, run?.model]).toEqual(["tests/a.eval.json", "bot.js"]);
    expect(await cli(["baseline", `${onWindows(root).toLowerCase()}\\tests\\A.eval.json`])).toMatchObject({ code: 0 });
    const gate = ["gate", "tests/a.eval.json.baseline.json", "tests/a.eval.json"];
    expect(await runCli(root, gate)).toMatchObject({ code: 0 });

    writeFiles(root, { "bot.js": 'module.exports = () => "no";' });
    expect(await cli("tests/a.eval.json -m bot.js")).toMatchObject({ code: 1 });
    expect(await cli(gate.map((word, at) => (at ? word.toUpperCase() : word)))).toMatchObject({ code: 1 });
    expect(await runCli(root, gate)).toMatchObject({ code: 1 });
    expect(suitesIn(root)).toHaveLength(1);
  });

  test("the editor's drive letter and a terminal's give a system one identity", async () => {
    const { root, cli, node } = windowsFolder({
      "promptfooconfig.yaml":
        "prompts: [hi]\nproviders: ['file://app/bot.py']\ntests: [{ assert: [{ type: equals, value: ok }] }]\n",
      "app/bot.py": "def call_api(prompt, options, context):\n    return {'output': 'ok'}\n",
    });
    const library = JSON.stringify(onWindows(join(PROJECT, "dist/index.js")));
    const asTheEditor = `require(${library}).runFile("promptfooconfig.yaml", { root: "z" + process.cwd().slice(1), resultsDir: "results" })`;
    expect(await node("-e", asTheEditor)).toMatchObject({ code: 0 });
    expect(await cli("baseline promptfooconfig.yaml")).toMatchObject({ code: 0 });
    expect(await runCli(root, ["baseline", "promptfooconfig.yaml"])).toMatchObject({ code: 0 });
  });

  test("results of version 0.1 open, also when they were stored under another letter case", async () => {
    const { root, cli } = windowsFolder({});
    cpSync(join(PROJECT, "test/fixtures/results-0.1.0"), root, { recursive: true });
    const before = runsOf(await runCli(root, ["report", "support.eval.yaml", "--json"]));
    renameSync(join(root, "support.eval.yaml"), join(root, "Support.eval.yaml"));
    const after = runsOf(await cli("report support.eval.yaml --json"));
    expect(after.map(({ results }) => results)).toEqual(before.map(({ results }) => results));
    expect(after[0]?.suite.name).toBe("Support.eval.yaml");
  });

  test("a run that was killed resumes, and buys only what it lacks", async () => {
    let stalls = true;
    const { root, cli, start, server } = await withModel(
      ({ prompt }) => (stalls && prompt === "q4" ? undefined : "ok"),
      { "a.eval.json": { test_cases: numberedCases(6) } },
    );
    const { child, done } = start("a.eval.json");
    await expect.poll(() => existsSync(join(root, "results")) && lastRows(root), { timeout: 50_000 }).toHaveLength(5);
    child.kill("SIGKILL");
    await done;
    stalls = false;
    const [run] = runsOf(await cli("a.eval.json --resume --json"));
    expect([run?.state, run?.summary.passed, server.requests.length]).toEqual(["complete", 6, 7]);
    expect(resultFiles(root, "**/*.{jsonl,lock,tmp}")).toHaveLength(1);
  });

  test("reports are written in a deep folder, for a model with a reserved name, while another program holds one", async () => {
    const deep = Array(6).fill("a folder with a name of forty characters").join("/");
    const { root, cli, node } = await withModel(() => "ok", {
      [`${deep}/con.fig.eval.json`]: { models: ["nul", "a/b:c*?"], test_cases: numberedCases(1) },
      "out/report.md": "old",
      // It lets go a second after the draft that is to replace the report appears.
      "hold.js": `const fs = require("fs"); fs.openSync("out/report.md", "r"); fs.writeFileSync("held", "");
        setInterval(() => fs.readdirSync("out").length > 1 && setTimeout(process.exit, 1000), 20);`,
    });
    const holding = node("hold.js");
    await expect.poll(() => existsSync(join(root, "held")), { timeout: 50_000 }).toBe(true);
    expect(await cli([`${deep}/con.fig.eval.json`, "-o", "out\\report.md"])).toMatchObject({ code: 0 });
    await holding;
    expect(readFileSync(join(root, "out/report.md"), "utf8")).toContain("1 of 1 passed");
    for (const name of ["r.HTML", "r.csv", "r.xml"]) {
      expect(await cli(["report", "results", "-o", `out\\${name}`])).toMatchObject({ code: 0 });
      expect(readFileSync(join(root, "out", name), "utf8")).toContain("a/b:c*?");
    }
  });
});
