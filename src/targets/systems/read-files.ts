import { dirname, resolve } from "node:path";
import {
  entriesOf,
  MISSING,
  PRESENT,
  stateOf,
  stateOfListing,
  stateOfTree,
  statOf,
  treeOf,
  UNSETTLED,
  WRITTEN,
} from "../scripts/file-state.js";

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
