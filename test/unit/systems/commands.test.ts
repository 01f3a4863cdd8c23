import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { isRunning } from "../../support/process-state.js";
import { openInFolder } from "./open-in-folder.js";

const COMMAND = `exec:"${process.execPath}" bot.js`;
const program = (body: string) => ({ "bot.js": `const input = require("fs").readFileSync(0, "utf8"); ${body}` });
const AWKWARD = "$(echo x) `y`; \"a\" 'b' %PATH% & niño\n🙂";

test("a case's text reaches a command untouched, on its input or as an argument", async () => {
  const files = program("console.log(input + process.argv[2]);");
  const { ask } = await openInFolder(COMMAND, files, { spec: () => ({ args: () => [AWKWARD] }) });
  expect((await ask(AWKWARD)).output).toBe(AWKWARD + AWKWARD);
});

test("a command can read the whole request, and print a reply with usage", async () => {
  const files = program(
    "console.log(JSON.stringify({ output: JSON.parse(input).vars.n, usage: { input: 3, output: 4 } }));",
  );
  const { ask } = await openInFolder(COMMAND, files, { spec: () => ({ input: "json" }) });
  expect(await ask("hi", { vars: { n: 7 } })).toMatchObject({ output: "7", tokens: { input: 3, output: 4 } });
});

test("other JSON stays as it was printed", async () => {
  const { askAll } = await openInFolder(COMMAND, program("console.log(input);"));
  expect(await askAll(["1.10", '{ "a": 1 }'])).toEqual(["1.10", '{ "a": 1 }']);
});

test("a failing command shows the end of its errors, even if it never read its input", async () => {
  const { askAll } = await openInFolder(COMMAND, { "bot.js": 'console.error("no database"); process.exit(4);' });
  expect(await askAll(["x".repeat(1e6)])).toEqual(["crash: The command exited with code 4: no database"]);
});

test("a time-out kills what the command started too", async () => {
  const files =
    program(`const { pid } = require("child_process").spawn(process.execPath, ["-e", "setInterval(() => {}, 99)"]);
    require("fs").writeFileSync("pid", String(pid));`);
  const { ask, root } = await openInFolder(COMMAND, files, { timeoutMs: 3000 });
  await expect(ask("hi")).rejects.toThrow("Timed out");
  await expect.poll(() => isRunning(Number(readFileSync(join(root, "pid"), "utf8")))).toBe(false);
});

test("endless output is cut off", async () => {
  const { ask } = await openInFolder(COMMAND, program('for (;;) require("fs").writeSync(1, "y".repeat(65536));'));
  await expect(ask("hi")).rejects.toThrow("limit of 32 MB");
});

test("a missing program stops the run", async () => {
  const { target, ask } = await openInFolder("exec:no-such-program --fast");
  await expect(target.authorize()).rejects.toThrow('no program named "no-such-program"');
  await expect(ask("hi")).rejects.toMatchObject({ kind: "setup" });
});
