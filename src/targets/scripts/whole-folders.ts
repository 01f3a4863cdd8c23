import { posix, resolve } from "node:path";
import { stampOf, stateOfTree, type Tree, treeOf } from "./file-state.js";
import type { FileUse } from "./protocol.js";

/**
 * Where each case reads a file of its own, each reply would list one more than the last, and a run would grow with the
 * square of its size. So after a while one hash of the whole folder stands for the files in it.
 */
export class WholeFolders {
  private readonly seen = new Set<string>();
  /** By folder, the calls that used something new in it. */
  private readonly calls = new Map<string, Set<number>>();
  private readonly whole = new Map<string, { tree: Tree | undefined; state: Promise<string> }>();
  private readonly writtenIn = new Set<string>();

  constructor(private readonly root: string) {}

  /** The folder that stands for this use, with its state. */
  holding(name: string, { how, stamp }: FileUse, call: number | undefined): [string, Promise<string>] | undefined {
    if (call === undefined || how === "update" || name.split("/").some((part) => /^\.[^.]/.test(part)))
      return undefined;
    let child = name;
    for (const folder of foldersAbove(name)) {
      if (this.writtenIn.has(folder)) break;
      const calls = this.calls.get(folder) ?? new Set();
      if (!this.seen.has(child)) this.calls.set(folder, calls.add(call));
      this.seen.add(child);
      child = folder;
      if (calls.size <= MOST_CALLS) continue;
      const { tree, state } = this.hashed(folder);
      const same = how === "list" || stampOf(tree?.get(resolve(this.root, name))) === stamp;
      return tree && same ? [`${folder}/**`, state] : undefined;
    }
    return undefined;
  }

  /** A folder that the app writes in would never match its hash. */
  noteWrite(name: string): void {
    for (const folder of foldersAbove(name)) this.writtenIn.add(folder);
  }

  private hashed(folder: string) {
    let whole = this.whole.get(folder);
    if (!whole) {
      const path = resolve(this.root, folder);
      const tree = treeOf(path);
      whole = { tree, state: stateOfTree(path, tree) };
      this.whole.set(folder, whole);
    }
    return whole;
  }
}

const MOST_CALLS = 32;

/** From the nearest, up to the root or to where the path leaves it. */
function foldersAbove(name: string): string[] {
  const folder = posix.dirname(name);
  return name === "." || folder.endsWith("..") ? [] : [folder, ...foldersAbove(folder)];
}
