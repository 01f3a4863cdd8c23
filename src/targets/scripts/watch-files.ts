import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { FileUse } from "./protocol.js";

/** Reports each use of a file in this process, just before it. Node's module loaders and streams go through `fs` too. */
export function watchFiles(report: (use: FileUse) => void): void {
  let busy = false;
  const note = (how: FileUse["how"], given: unknown, recursive = false) => {
    if (typeof given !== "string" && !(given instanceof URL) && !Buffer.isBuffer(given)) return;
    const path = resolve(given instanceof URL ? fileURLToPath(given) : String(given));
    if (/[\\/]node_modules([\\/]|$)/.test(path)) return;
    const stats = statSync(path, { bigint: true, throwIfNoEntry: false });
    if (how === "list") {
      const entries = stats ? readdirSync(path, { withFileTypes: true }) : [];
      report({ how, path, stamp: entries.map(({ name }) => name).join("/") });
      for (const entry of recursive ? entries : []) if (entry.isDirectory()) note(how, join(path, entry.name), true);
    } else if (!stats || stats.isFile()) report({ how, path, stamp: stats ? `${stats.size} ${stats.mtimeNs}` : "" });
  };

  const watch = (names: string, before: (...args: unknown[]) => void) =>
    interceptFs(names, (args) => {
      if (busy) return args;
      busy = true;
      try {
        before(...args);
      } catch {
        // The call itself fails in the same way, with the error that the app expects.
      }
      busy = false;
      return args;
    });
  watch("open", (path, flags) => note(useFor(flags), path));
  watch("readFile openAsBlob", (path, options) => note(useFor(Object(options).flag), path));
  watch("readdir opendir", (path, options) => note("list", path, Object(options).recursive));
  watch("access exists stat lstat", (path) => note("find", path));
  watch("writeFile appendFile truncate unlink rm mkdir", (path) => note("write", path));
  watch("copyFile cp", (from) => note("read", from));
  watch("rename", (from) => note("write", from));
  watch("copyFile cp rename", (_from, to) => note("write", to));
  syncBuiltinESMExports();
}

/** Passes the arguments of these functions through `change`, in their callback, synchronous and promise forms. */
export function interceptFs(names: string, change: (args: unknown[]) => unknown[]): void {
  const apply = (original: Method, self: unknown, args: unknown[]) => Reflect.apply(original, self, change(args));
  for (const name of names.split(" ").flatMap((name) => [name, `${name}Sync`])) {
    for (const api of [fs, fs.promises] as unknown as Record<string, Method | undefined>[]) {
      // A proxy keeps the function's name, length and properties, which `promisify` reads.
      if (api[name]) api[name] = new Proxy(api[name], { apply });
    }
  }
}

type Method = (...args: unknown[]) => unknown;

const { statSync, readdirSync } = fs;
const { O_RDWR, O_TRUNC, O_WRONLY } = fs.constants;

function useFor(flags: unknown): FileUse["how"] {
  if (typeof flags === "number") return flags & (O_WRONLY | O_TRUNC) ? "write" : flags & O_RDWR ? "update" : "read";
  if (typeof flags !== "string") return "read";
  return flags.includes("+") && !flags.includes("w") ? "update" : flags.includes("r") ? "read" : "write";
}
