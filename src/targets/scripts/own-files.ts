import { realpathSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { isAbsolute, join, relative, resolve, sep } from "node:path";

/** Gives a path's name from the root, or nothing for a file of the machine, of an installed package or of ours. */
export function ownFileNamer(root: string, resultsDir: string): (path: string) => string | undefined {
  // A process knows its folder, and its modules, by their real paths.
  const roots = [root, realPath(root)];
  const ours = [resultsDir, DIST_DIR].flatMap((folder) => [folder, realPath(folder)]);
  const machine = [...SYSTEM_FOLDERS.map((folder) => resolve(folder)), tmpdir(), realPath(tmpdir())];
  const home = homedir();
  const nameOf = (path: string) => {
    if (ours.some((folder) => isInside(folder, path) && !roots.some((top) => isInside(folder, top)))) return undefined;
    const top = roots.find((folder) => isInside(folder, path));
    const name = fromRoot(top ?? realPath(root), path);
    if (NOT_SOURCE.test(name)) return undefined;
    if (top) return name;
    const branchOf = (folder: string) => join(folder, relative(folder, path).split(sep)[0] ?? "");
    const inProfile = isInside(home, path) && /^(\.|(Library|AppData)([\\/]|$))/.test(relative(home, path));
    const holders = [...machine.filter((folder) => isInside(folder, path)), ...(inProfile ? [home] : [])];
    // A project may itself be in such a place, as in /usr/src/app beside /usr/src/prompts.
    return holders.every((folder) => roots.some((own) => isInside(branchOf(folder), own))) ? name : undefined;
  };
  const names = new Map<string, string | undefined>();
  return (path) => (names.has(path) ? names : names.set(path, nameOf(path))).get(path);
}

export function fromRoot(root: string, path: string): string {
  return relative(root, path).split(sep).join("/") || ".";
}

const NOT_SOURCE = /(^|\/)(node_modules|(site|dist)-packages|__pycache__|\.venv|\.git|\.cache)(\/|$)/;
const SYSTEM_FOLDERS = [
  ..."bin dev etc lib lib64 nix proc run sbin snap sys tmp usr var".split(" "),
  ..."Applications Library System opt/homebrew private/etc private/tmp private/var".split(" "),
  ...["Windows", "Program Files", "Program Files (x86)", "ProgramData"],
].map((name) => `/${name}`);

function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}

function realPath(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return path;
  }
}
