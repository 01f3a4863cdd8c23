import { createHash } from "node:crypto";
import {
  type BigIntStats,
  createReadStream,
  type Dirent,
  openSync,
  readdirSync,
  readFileSync,
  statSync,
} from "node:fs";
import { homedir, tmpdir } from "node:os";
import { basename, dirname, extname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { parse } from "dotenv";
import { patientlySync } from "../../core/busy-files.js";
import { hashOf } from "../../core/hash.js";
import { isSecretVariable, maskUrlFields, namesSecret } from "../../core/secrets.js";
import { realPath, relativeName } from "../disk-paths.js";

/** What a file holds now, as a hash, or `MISSING`. It is read again only once its size or times have changed. */
export async function stateOf(path: string): Promise<string> {
  const stats = statOf(path);
  const isEnv = DOT_ENV.test(basename(path));
  // A Python project's `.env` is often its virtual environment.
  if (!stats?.isFile()) return stats && !isEnv ? PRESENT : MISSING;
  if (stats.size > LARGEST_HASHED) return `large ${stampOf(stats)}`;
  const stamp = `${stampOf(stats)} ${stats.ctimeNs} ${stats.ino}`;
  const known = states.get(path);
  if (known?.stamp === stamp) return known.state;
  // A second edit within one tick of the file system's clock would leave the times as they are.
  const settled = Math.abs(Date.now() - Number(stats.ctimeMs)) > CLOCK_TICK_MS;
  try {
    const state = isEnv ? hashVariables(path) : (await hashFile(path)).slice(0, 16);
    if (settled) states.set(path, { stamp, state });
    return state;
  } catch {
    return "unreadable";
  }
}

export const MISSING = "missing";
/** It was looked for and found, and not opened. */
export const PRESENT = "present";
/** It changed while it was in use, so no state of the disk is the one that the reply came from. */
export const UNSETTLED = "unsettled";
/** The app has written to it since an earlier reply listed it. */
export const WRITTEN = "written";

/** A folder's names as a hash, followed by the names and `*.endings` that were left out, each after a slash. */
export function stateOfListing(names: string[], leftOut: string[]): string {
  const counts = (name: string) =>
    !NOT_CONTENT.test(name) && !leftOut.includes(name) && !leftOut.includes(`*${extname(name)}`);
  return [hashOf(names.filter(counts).sort(), 16), ...leftOut].join("/");
}

/** The files below a folder, by absolute path. Nothing, if they are too many to look at for every check. */
export function treeOf(folder: string): Tree | undefined {
  const tree: Tree = new Map();
  const pending = [folder];
  for (const at of pending) {
    for (const entry of entriesOf(at).filter(({ name }) => !NOT_CONTENT.test(name))) {
      const path = join(at, entry.name);
      const stats = entry.isDirectory() ? void pending.push(path) : statOf(path);
      if (stats) tree.set(path, stats);
      if (tree.size + pending.length > LARGEST_TREE) return undefined;
    }
  }
  return tree;
}

export type Tree = Map<string, BigIntStats>;

export async function stateOfTree(folder: string, tree: Tree | undefined): Promise<string> {
  if (!tree) return "too large";
  const large = [...tree.values()].reduce((sum, { size }) => sum + size, 0n) > LARGEST_HASHED;
  const lines: string[] = [];
  for (const [path, stats] of tree) {
    const state = large ? stampOf(stats) : await stateOf(path);
    if (stampOf(statOf(path)) !== stampOf(stats)) return UNSETTLED;
    lines.push(`${fromRoot(folder, path)} ${state}`);
  }
  return hashOf(lines.sort(), 16);
}

export function entriesOf(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

/** Git may check the same file out with either line ending, so both give one hash. */
export async function hashFile(path: string): Promise<string> {
  const hash = createHash("sha256");
  // Thousands of small files are read far sooner without a stream each.
  const chunks = patientlySync(() =>
    statSync(path).size < 2 ** 20
      ? [readFileSync(path, "latin1")]
      : createReadStream(path, { encoding: "latin1", fd: openSync(path, "r") }),
  );
  let held = "";
  for await (const chunk of chunks) {
    const text = `${held}${chunk}`.replaceAll("\r\n", "\n");
    held = text.endsWith("\r") ? "\r" : "";
    hash.update(held ? text.slice(0, -1) : text, "latin1");
  }
  return hash.update(held).digest("hex");
}

export function statOf(path: string): BigIntStats | undefined {
  try {
    return statSync(path, { bigint: true, throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** As the hosts write it in a `FileUse`. */
export function stampOf(stats: BigIntStats | undefined): string {
  return stats ? `${stats.size} ${stats.mtimeNs}` : "";
}

const states = new Map<string, { stamp: string; state: string }>();
/** Hashing a model's weights would hold up every command, so size and time stand in above this. */
const LARGEST_HASHED = 256 * 2 ** 20;
const LARGEST_TREE = 100_000;
const CLOCK_TICK_MS = 2000;
const DOT_ENV = /\.env$|^\.env\.(?!(.*\.)?(json\w?|ya?ml|toml|[cm]?[jt]s|py)$)/;
const OUR_VARIABLE = /^(EVALLENS_.*|DEFAULT_RATER_MODEL|DEFAULT_TEMPLATE|RESULTS_DIR)$/;
const NOT_CONTENT = /^\.|^(node_modules|__pycache__|venv|Thumbs\.db)$|~$/;

/** Keys are left out: rotating one changes no reply, and the hash of a weak password would give it away. */
function hashVariables(path: string): string {
  const variables = Object.entries(parse(readFileSync(path))).filter(
    ([name, value]) => !namesSecret(name) && !isSecretVariable(name, value) && !OUR_VARIABLE.test(name),
  );
  if (variables.length === 0) return MISSING;
  return hashOf(variables.map(([name, value]) => `${name}=${maskUrlFields(value)}`).sort(), 16);
}

/** The paths in a reply's `read_files` that differ now. */
export async function changedSince(files: Record<string, string>, root: string): Promise<string[]> {
  const changed: string[] = [];
  for (const [name, state] of Object.entries(files)) {
    if (state === WRITTEN) continue;
    if (state === UNSETTLED || state !== (await stateLike(state, name, resolve(root, name)))) changed.push(name);
  }
  return changed;
}

/**
 * The paths that these replies of one run show to be the app's own, such as a cache that it first wrote to in a later
 * case. The earlier replies list them as read, and a change to them outdates none.
 */
export function writtenByApp(readFiles: Iterable<Record<string, string>>): Set<string> {
  return new Set([...readFiles].flatMap((files) => Object.keys(files).filter((name) => files[name] === WRITTEN)));
}

async function stateLike(earlier: string, name: string, path: string): Promise<string> {
  if (name.endsWith("/**")) return stateOfTree(dirname(path), treeOf(dirname(path)));
  if (name.endsWith("/")) {
    const names = entriesOf(path).map((entry) => entry.name);
    return stateOfListing(names, earlier.split("/").slice(1));
  }
  if (earlier === PRESENT) return statOf(path) ? PRESENT : MISSING;
  return stateOf(path);
}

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
    const name = relativeName({ root: top ?? realPath(root) }, path) || ".";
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
