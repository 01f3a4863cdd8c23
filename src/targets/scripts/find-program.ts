import { extname, resolve } from "node:path";
import which from "which";
import { WINDOWS } from "./kill-tree.js";

/**
 * The path of a program. A test file is shared between systems, so where there is none of that name, it is taken as
 * this system writes it: `python3` may be `python` or `py`, and `.venv/bin/python` may be `.venv\Scripts\python.exe`.
 */
export function findProgram(program: string, cwd: string, env: NodeJS.ProcessEnv): string | undefined {
  const slashed = program.replaceAll("\\", "/");
  const local = WINDOWS
    ? slashed.replace(/\/bin\/([^/]+)$/, "/Scripts/$1").replace(/\/python3$/, "/python")
    : slashed.replace(/\/Scripts\/([^/]+?)(\.exe)?$/i, "/bin/$1");
  const names = new Set([program, local, ...(PYTHONS.includes(program) ? PYTHONS : [])]);
  let stub: string | undefined;
  for (const name of names) {
    // Windows looks in the current folder first, where it would take `node.js` for `node`.
    const places = /[/\\]/.test(name) ? [resolve(cwd, name)] : WINDOWS ? [resolve(cwd, name), name] : [name];
    const options = { nothrow: true, path: env.PATH, pathExt: extname(name) ? undefined : PROGRAM_ENDINGS } as const;
    for (const place of places) {
      const path = which.sync(place, options);
      if (path && !STORE_STUB.test(path)) return resolve(path);
      stub ??= path ?? undefined;
    }
  }
  return stub;
}

const PROGRAM_ENDINGS = ".com;.exe;.bat;.cmd";
const PYTHONS = WINDOWS ? ["python", "py", "python3"] : ["python3", "python"];
/** Unless Python came from the Microsoft Store, this only offers to install it. */
const STORE_STUB = /\\WindowsApps\\python3?\.exe$/i;
