import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { startChild } from "../../src/targets/scripts/child-process.js";
import { descendantsOf } from "../../src/targets/scripts/kill-tree.js";
import { modelWorkspace, numberedCases } from "../support/model-workspace.js";
import { runCli } from "../support/run-cli.js";
import { lastRows, resultFiles } from "../support/stored-results.js";
import { tempFolder, writeFiles } from "../support/temp-folder.js";

/** As a virus scanner would, refuses every other try at each action on the files that a run writes. */
const SCANNER = `
const fs = require("fs");
const [codes, refused, written] = [["EPERM", "EBUSY", "EACCES"], new Set(), new Set()];
let [count, depth] = [0, 0];
function refuse(name, path) {
  const isOurs = typeof path === "number" ? written.has(path) : /results|baseline|out[/]/.test(path);
  if (depth > 0 || !isOurs || refused.delete(name + path)) return;
  refused.add(name + path);
  throw Object.assign(new Error("The file is busy."), { code: codes[count++ % 3] });
}
for (const name of ["renameSync", "rmSync", "appendFileSync", "openSync"]) {
  const real = fs[name];
  fs[name] = (...args) => {
    // A draft has a new name at each try, so its place is what counts.
    if (!(name === "openSync" && /json\\.\\d+$/.test(args[0]))) refuse(name, args[name === "renameSync" ? 1 : 0]);
    depth++;
    try {
      const value = real(...args);
      if (name === "openSync" && /jsonl$/.test(args[0])) written.add(value);
      return value;
    } finally {
      depth--;
    }
  };
}
for (const name of ["rename", "rm", "open"]) {
  const real = fs.promises[name];
  fs.promises[name] = async (...args) => (refuse(name, args[name === "rename" ? 1 : 0]), real(...args));
}
const { rename } = fs;
fs.rename = (from, to, done) => {
  try { refuse("rename", to); } catch (thrown) { return done(thrown); }
  rename(from, to, done);
};
process.on("exit", () => console.error("refused", count));
`;

test("files that are busy for a moment change no outcome", async () => {
  const { root, cli, server } = await modelWorkspace(() => "ok", {
    "a.eval.json": { test_cases: numberedCases(3) },
    "scanner.cjs": SCANNER,
  });
  for (const args of ["a.eval.json -o out/a.md", "a.eval.json --resume", "baseline a.eval.json"]) {
    const outcome = await cli(args, { NODE_OPTIONS: "-r ./scanner.cjs" });
    expect(outcome).toMatchObject({ code: 0, stderr: expect.stringMatching(/refused [1-9]/) });
  }
  expect([lastRows(root).length, server.requests.length]).toEqual([3, 3]);
  expect([readdirSync(join(root, "out")), resultFiles(root, "**/*.{lock,tmp}")]).toEqual([["a.md"], []]);
});

test("paths that were written on Windows work on any system", async () => {
  const root = tempFolder({
    ".env": 'RESULTS_DIR="out\\results"\r\n',
    "tests/a.eval.yaml": [
      "models: [{ function: ..\\app\\bot.js, depends_on: ['..\\app\\*.js'] }]",
      "defaults: { system_prompt: 'file://prompts\\system.md' }",
      "test_cases: file://cases (old)\\*.csv",
    ].join("\r\n"),
    "tests/prompts/system.md": "ok",
    "tests/cases (old)/a.csv": "id,prompt,expected\nfirst,Hi,ok\n",
    "tests/cases (old)/b.CSV": "id,prompt,expected\nsecond,Ho,ok\n",
    "app/bot.js": "module.exports = (_, { system }) => system;",
  });
  expect(await runCli(root, ["tests\\*.eval.yaml", "-o", "out\\a.json"])).toMatchObject({ code: 0 });
  const { runs } = JSON.parse(readFileSync(join(root, "out/a.json"), "utf8"));
  expect(runs).toMatchObject([{ model: "../app/bot.js", summary: { passed: 2 } }]);
  expect(existsSync(join(root, "out/results"))).toBe(true);
});

test("a pattern that matches nothing, or several files where one is wanted, is refused", async () => {
  const root = tempFolder({ "a.eval.json": [], "b.eval.json": [] });
  expect(await runCli(root, ["*.eval.yaml"])).toMatchObject({ code: 2, stderr: "No file matches *.eval.yaml.\n" });
  expect(await runCli(root, ["race", "*.eval.json"])).toMatchObject({
    code: 2,
    stderr: "race takes one file, and *.eval.json matches a.eval.json, b.eval.json.\n",
  });
});

test("a checkout with Windows line ends leaves every result current", async () => {
  const files = {
    "a.eval.yaml": "models: [bot.js]\ntest_cases: file://cases/*\ndefaults:\n  system_prompt: |\n    Be\n    brief\n",
    "cases/a.csv": 'id,prompt,expected\ncsv,"Two\nlines",ok\n',
    "cases/b.yaml": "- id: yaml\n  prompt: |\n    Two\n    lines\n  expected: ok\n",
    "cases/c.jsonl": '{"id":"jsonl","prompt":"file://../prompt.md","expected":"ok"}\n',
    "prompt.md": "Two\nlines\n",
    "bot.js": 'require("fs").readFileSync("prompt.md");\nmodule.exports = () => "ok";\n',
  };
  const root = tempFolder(files);
  expect(await runCli(root, ["a.eval.yaml"])).toMatchObject({ code: 0 });
  const stored = resultFiles(root).map((path) => [path.slice(root.length), readFileSync(path, "utf8")] as const);
  for (const [name, text] of [...Object.entries(files), ...stored]) {
    writeFiles(root, { [name]: text.replaceAll("\n", "\r\n") });
  }
  expect(await runCli(root, ["baseline", "a.eval.yaml"])).toMatchObject({ code: 0, stderr: "" });
});

test.skipIf(process.platform === "win32")("nothing waits for ever on a process that cannot be killed", async () => {
  const argv = [process.execPath, "-e", "setInterval(() => {}, 1000)"];
  const child = startChild(argv, { cwd: ".", env: {}, stdio: "pipe" }, () => {});
  const refusal = vi.spyOn(process, "kill").mockReturnValue(true);
  onTestFinished(() => void child.process.kill("SIGKILL"));
  child.kill();
  refusal.mockRestore();
  expect(await child.ended).toMatchObject({ ok: false, description: "could not be stopped" });
});

test("a process whose dead parent had the same id is not taken for a child", () => {
  const list = ["ParentProcessId ProcessId", "  8  4", "  4  6", "  1  8", "  8  12", "  1  14", " 12  16"];
  expect(descendantsOf(8, list.join("\r\n"))).toEqual([12, 16]);
});
