import { resolve } from "node:path";
import spawn from "cross-spawn";
import which from "which";
import { runProgram } from "./run-program.js";

runProgram("npm", ["run", "--silent", "build"]);

console.log("\nEvaluating the sample support bot. One case fails: the bot really does get it wrong.");
runProgram(process.execPath, [resolve("dist/cli.js"), "test_cases.json"], { cwd: "samples", allowed: [0, 1] });
console.log("(That path is under samples/.)\n");

runProgram("npm", ["run", "--silent", "package"]);

const install = ["--install-extension", "evallens.vsix", "--force"];
const open = ["samples", "samples/test_cases.json"];
const editor = ["code", "code-insiders", "codium"].find((name) => which.sync(name, { nothrow: true }));
const opened = editor && [install, open].every((args) => spawn.sync(editor, args, { stdio: "inherit" }).status === 0);
if (!opened) {
  console.log(`
To open it in VS Code, run "Extensions: Install from VSIX…", choose evallens.vsix, and open the samples folder. Or:

  code ${install.join(" ")}
  code ${open.join(" ")}
`);
}
