import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Child, type ChildEnvironment, readLines, startChild, variablesFor } from "./child-process.js";
import { MESSAGE_FD, REQUEST_FD } from "./protocol.js";

/** How to start the host for one language, and what to expect of it. */
export interface Language {
  name: string;
  start(environment: ChildEnvironment): Child;
  requestFd: number;
  messageFd: number;
  /** How long a call may block its host before more hosts are started. */
  blockedMs: number;
  /** How long the host gets to report a time-out itself, which spares the calls that share it. */
  graceMs: number;
  /** For when the host does not start. */
  advice: string;
}

/** Calls share one process, as the requests to a Node server do. */
export const javascript: Language = {
  name: "Node",
  start(environment) {
    const env = { ...variablesFor(environment), ELECTRON_RUN_AS_NODE: "1" };
    const argv = [process.execPath, join(DIST_DIR, "script-host.js")];
    const { root: cwd, log } = environment;
    const child = startChild(argv, { cwd, env, stdio: ["ignore", "pipe", "pipe", "pipe", "pipe"] }, log);
    readLines(child.process.stdout, log);
    return child;
  },
  requestFd: REQUEST_FD,
  messageFd: MESSAGE_FD,
  blockedMs: 250,
  graceMs: 1000,
  advice: "",
};

/** A process serves one call at a time on its main thread, since much Python code is not safe across threads. */
export const python: Language = {
  name: "Python",
  start(environment) {
    const argv = [interpreterFor(environment), "-u", join(DIST_DIR, "script-host.py")];
    return startChild(argv, { cwd: environment.root, env: variablesFor(environment), stdio: "pipe" }, environment.log);
  },
  requestFd: 0,
  messageFd: 1,
  blockedMs: 20,
  graceMs: 0,
  advice: ". Set EVALLENS_PYTHON to the interpreter that your app uses.",
};

/** An editor does not activate the project's virtual environment, and the system's Python lacks the app's packages. */
function interpreterFor({ variable, root }: ChildEnvironment): string {
  const windows = process.platform === "win32";
  const activated = variable("VIRTUAL_ENV") !== undefined;
  const own = (activated ? [] : [".venv", "venv"])
    .map((folder) => join(root, folder, windows ? "Scripts/python.exe" : "bin/python"))
    .find(existsSync);
  return variable("EVALLENS_PYTHON")?.value ?? own ?? (windows ? "python" : "python3");
}
