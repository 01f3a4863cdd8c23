import { installExtraTools, installTestTools } from "./install-test-tools.js";
import { runProgram } from "./run-program.js";

/** The tests that need Wine, a trained model or packages from PyPI are left to `npm run test:extra`. */
const extra = process.argv[2] === "--extra";
const flags = process.argv.slice(extra ? 3 : 2);
const projects = extra ? ["extra", "windows"] : ["unit", "cli", "editor"];

if (extra) installExtraTools();
else installTestTools();
runProgram("npm", ["run", "--silent", extra ? "bundle" : "build"]);
if (!extra) runProgram("npm", ["run", "--silent", "package"]);
const chosen = flags.some((flag) => flag.startsWith("--project")) ? [] : projects.map((name) => `--project=${name}`);
runProgram("vitest", ["run", ...chosen, ...flags]);
