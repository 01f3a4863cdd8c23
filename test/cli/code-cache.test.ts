import { chmodSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { CLI } from "../support/paths.js";
import { runNode } from "../support/run-cli.js";
import { tempFolder } from "../support/temp-folder.js";

/** The real launcher, beside a program of two bundles. */
function installed() {
  const root = tempFolder({
    "cli.js": readFileSync(CLI, "utf8"),
    "cli-main.js":
      'console.log(require("./vendor-a.js").word(), require("./vendor-a.js") === require("./vendor-a.js"))',
    "vendor-a.js": 'exports.word = () => "old"',
  });
  const temporary = tempFolder();
  const folder = () => join(temporary, readdirSync(temporary)[0] ?? "");
  return {
    root,
    folder,
    caches: () => readdirSync(folder()).map((name) => join(folder(), name)),
    start: async (...args: string[]) =>
      (await runNode(root, ["cli.js", ...args], { TMPDIR: temporary, TEMP: temporary })).stdout,
  };
}

it("stores bytecode once for each kind of command", async () => {
  const { start, caches } = installed();
  const written = () => caches().map((path) => statSync(path).ino);
  await start("run", "a.eval.json");
  const first = written();
  expect([await start("run", "b.eval.json"), first.length, written()]).toEqual(["old true\n", 2, first]);
  await start("gate");
  expect(written()).not.toEqual(first);
});

it("runs the new code after an update that keeps a file's length", async () => {
  const { start, root } = installed();
  await start();
  writeFileSync(join(root, "vendor-a.js"), 'exports.word = () => "new"');
  expect(await start()).toBe("new true\n");
});

it("does not run damaged bytecode", async () => {
  const { start, caches } = installed();
  await start();
  for (const path of caches()) writeFileSync(path, readFileSync(path, "latin1").replace("old", "bad"), "latin1");
  expect(await start()).toBe("old true\n");
});

it.skipIf(process.platform === "win32")("leaves alone a folder that other users can write to", async () => {
  const { start, folder, caches } = installed();
  await start();
  for (const path of caches()) writeFileSync(path, "");
  chmodSync(folder(), 0o777);
  expect([await start(), caches().map((path) => statSync(path).size)]).toEqual(["old true\n", [0, 0]]);
});
