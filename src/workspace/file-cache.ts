import { statSync } from "node:fs";

/** Remembers what was worked out from a file until the file changes, so that the editor's views refresh quickly. */
export function fileCache<Value>() {
  const cache = new Map<string, { version: string; value: Promise<Value> }>();
  /** `use` is whatever else the value depends on. */
  return (path: string, use: string, compute: () => Promise<Value>): Promise<Value> => {
    const [key, version] = [`${path}\n${use}`, versionOf(path)];
    const known = cache.get(key);
    if (known?.version === version) return known.value;
    const value = compute();
    cache.set(key, { version, value });
    value.catch(() => cache.delete(key));
    return value;
  };
}

/** Changes when the file does. */
export function versionOf(path: string): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  return `${stats?.size} ${stats?.mtimeMs}`;
}
