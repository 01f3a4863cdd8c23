import { resolve } from "node:path";
import { parseArgsStringToArgv } from "string-argv";
import { UsageError } from "./errors.js";
import { maskName } from "./mask-secrets.js";
import { secretsInUrl } from "./secrets.js";
import type { TargetSpec } from "./target-spec.js";

/** What a name in `models` or after `--model` stands for. Paths are taken from `directory`. */
export function parseTargetName(name: string, directory: string): TargetSpec {
  if (name.startsWith("exec:")) {
    const argv = splitCommand(name.slice("exec:".length));
    return { kind: "command", name: maskName(name), argv, cwd: directory };
  }
  if (/^https?:\/\//i.test(name)) return { kind: "http", name: secretsInUrl(maskName(name)).masked, url: name };
  const [, path, exported] = SCRIPT.exec(name) ?? [];
  if (path === undefined) return { kind: "model", name, model: name };
  // `./bot.ts` and `bot.ts` are one system, so their runs must share a name.
  const script = { path: resolve(directory, path), export: exported || undefined };
  return { kind: "function", name: name.replace(/^(file:\/\/)?(\.[/\\])?/, ""), script };
}

/** The program and its arguments. Quotes group words, and nothing else is special, so Windows paths survive. */
export function splitCommand(line: string): string[] {
  const argv = parseArgsStringToArgv(line);
  if (argv.length === 0) throw new UsageError('The command is empty. Name a program, as in "exec:python bot.py".');
  return argv;
}

/** Only the ending tells a file from a model, since the names of both hold slashes, dots and colons. */
const SCRIPT = /^(?:file:\/\/)?(.+\.(?:[cm]?[jt]s|[jt]sx|py))(?:[#:]([^#:/\\]*))?$/i;
