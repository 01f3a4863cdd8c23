import { installTestTools } from "./install-test-tools.js";
import { runProgram } from "./run-program.js";

installTestTools();
runProgram("npm", ["run", "--silent", "build"]);
runProgram("npm", ["run", "--silent", "package"]);
runProgram("vitest", ["run", ...process.argv.slice(2)]);
