// Plain JavaScript, because it runs before anything that could read TypeScript is installed.
import { execSync } from "node:child_process";
import { statSync } from "node:fs";

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;

if (changedAt("node_modules/.package-lock.json") < changedAt("package-lock.json")) {
  // npm hands --global on to its build of a git URL, and then links to a folder that it deletes.
  if (process.env.npm_config_global === "true") {
    console.error("npm cannot install this globally from git. Run `npm pack` in a clone, and install that file.");
    process.exit(1);
  }
  execSync("npm ci --include=dev --ignore-scripts --no-audit --no-fund", { stdio: "inherit" });
}
