import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, extname, join } from "node:path";
import { createJiti, type JitiOptions } from "jiti";
import { messageOf } from "../../core/errors.js";
import { hashOf } from "../../core/hash.js";
import type { ScriptRef } from "../../core/target-spec.js";

export type UserFunction = (...args: unknown[]) => unknown;

/** Imports the user's TypeScript or JavaScript into this process, which must be a script host. */
export async function loadFunction({ path, source, export: name }: ScriptRef): Promise<UserFunction> {
  if (source === undefined && !existsSync(path)) throw new Error(`There is no such file: ${path}`);
  // The default cache is in the temporary folder, where another user of the machine could plant code.
  const fsCache = join(homedir(), ".cache", "evallens", "scripts");
  const jiti = loaderFor(path, { fsCache, jsx: /x$/.test(path) });
  if (source === undefined) return pick(await jiti.import(path), name);
  const filename = join(dirname(path), `inline-${hashOf(source)}${extname(path)}`);
  return pick(await jiti.evalModule(source, { filename, async: true, forceTranspile: true }), name);
}

/** A `tsconfig.json` that cannot be read, as when it extends a package that is not installed, costs only its `paths`. */
function loaderFor(path: string, options: JitiOptions) {
  try {
    return createJiti(path, { ...options, tsconfigPaths: true });
  } catch (thrown) {
    console.error(`The paths in tsconfig.json are not used: ${messageOf(thrown)}`);
    return createJiti(path, options);
  }
}

function pick(module: unknown, name: string | undefined): UserFunction {
  const exports = Object(module) as Record<string, unknown>;
  const isFunction = (key: string) => typeof exports[key] === "function";
  const names = [...new Set([...Object.keys(exports), ...Object.keys(Object(exports.default))])].filter(isFunction);
  const chosen = name ?? (isFunction("default") || names.length !== 1 ? "default" : (names[0] as string));
  if (isFunction(chosen)) return (exports[chosen] as UserFunction).bind(exports);
  if (name === undefined && typeof module === "function") return module as UserFunction;
  const missing =
    name === undefined ? 'It has no default export, so add "#name".' : `It exports no function "${name}".`;
  throw new Error(
    `${missing} ${names.length > 0 ? `Its functions: ${names.join(", ")}.` : "It exports no functions."}`,
  );
}
