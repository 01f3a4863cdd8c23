import { spawn } from "node:child_process";
import { closeSync, existsSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { WINDOWS_TOOLS, WINE } from "../../scripts/test-tools.js";
import type { Run } from "../../src/core/run.js";
import { CLI } from "./paths.js";
import type { CliOutcome } from "./run-cli.js";
import { type FolderContent, tempFolder, writeFiles } from "./temp-folder.js";

export const LACKS_WINE = !existsSync(WINE.ready);

/** As Windows sees a path of this machine. */
export const onWindows = (path: string) => `Z:${path.replaceAll("/", "\\")}`;

/** A folder with spaces, brackets and letters outside ASCII in its name, and the CLI on Node for Windows to run in it. */
export function windowsFolder(files: FolderContent, variables: NodeJS.ProcessEnv = {}) {
  const scratch = tempFolder();
  const root = join(scratch, "Zoë's 评测 (new)");
  writeFiles(root, files);
  let count = 0;
  const startProgram = (program: string, args: string[], more: NodeJS.ProcessEnv = {}) => {
    // Node for Windows cannot use a Unix pipe.
    const [out, err] = [join(scratch, `${++count}.out`), join(scratch, `${count}.err`)];
    const streams = [openSync(out, "w"), openSync(err, "w")];
    const { PATH, HOME } = process.env;
    const env = { PATH, HOME, ...WINE.variables, WINEPATH: onWindows(WINDOWS_TOOLS.prefix), ...variables, ...more };
    const path = join(WINDOWS_TOOLS.prefix, program);
    const child = spawn("wine", [path, ...args], { cwd: root, env, stdio: ["ignore", ...streams] });
    streams.forEach(closeSync);
    onTestFinished(() => void child.kill("SIGKILL"));
    const done = new Promise<CliOutcome>((resolve, reject) => {
      child.on("error", reject).on("exit", (code) => {
        resolve({ code, stdout: readFileSync(out, "utf8"), stderr: readFileSync(err, "utf8") });
      });
    });
    return { child, done };
  };
  const start = (args: string | string[], more?: NodeJS.ProcessEnv) =>
    startProgram("node.exe", [onWindows(CLI), ...(typeof args === "string" ? args.split(" ") : args)], more);
  return {
    root,
    start,
    cli: (args: string | string[], more?: NodeJS.ProcessEnv) => start(args, more).done,
    node: (...args: string[]) => startProgram("node.exe", args).done,
  };
}

/** The runs that `--json` printed. Throws what the command said, unless it ended with this code. */
export function runsOf({ code, stdout, stderr }: CliOutcome, wanted = 0): Run[] {
  if (code !== wanted)
    throw new Error(`Exit code ${code}, not ${wanted}.\n${stderr}\n${stdout.match(/"error": ?.{0,300}/g)?.join("\n")}`);
  return JSON.parse(stdout).runs;
}
