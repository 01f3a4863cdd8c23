import { existsSync } from "node:fs";
import type { Command } from "commander";
import { UsageError } from "../core/errors.js";
import { listSome } from "../core/wording.js";
import { loadMatchFiles, relativeName } from "../engine/engine.js";

/** Does for a command's paths what Windows's shells leave undone, and takes their backslashes on any system. */
export async function readPaths(command: Command): Promise<void> {
  for (const [at, argument] of command.registeredArguments.entries()) {
    const given: string | string[] | undefined = command.processedArgs[at];
    if (given === undefined || argument.name() === "benchmark") continue;
    const paths = (await Promise.all([given].flat().map(expand))).flat();
    if (!argument.variadic && paths.length > 1) {
      throw new UsageError(`${command.name()} takes one ${argument.name()}, and ${given} matches ${listSome(paths)}.`);
    }
    command.processedArgs[at] = argument.variadic ? [...new Set(paths)] : paths[0];
  }
  const flags = command.opts();
  for (const name of ["output", "prompt"]) if (flags[name]) command.setOptionValue(name, withSlashes(flags[name]));
  if (Array.isArray(flags.model)) command.setOptionValue("model", flags.model.map(spelledAsOnDisk));
}

async function expand(given: string): Promise<string[]> {
  const path = withSlashes(given);
  if (!/[*?{[]/.test(path) || existsSync(path)) return [path];
  const matches = (await loadMatchFiles())(path, process.cwd());
  if (matches.length === 0) throw new UsageError(`No file matches ${given}.`);
  return matches.map((match) => relativeName({ root: process.cwd() }, match));
}

const withSlashes = (path: string) =>
  process.platform === "win32" || existsSync(path) ? path : path.replaceAll("\\", "/");

/** A function's runs are kept under its name, and `BOT.ts` may be the same file as `bot.ts`. */
function spelledAsOnDisk(model: string): string {
  return model.replace(/^(?:\.[/\\])?([^#:]+\.(?:[cm]?[jt]sx?|py))(?=[#:]|$)/i, (written, path: string) => {
    const name = existsSync(path) ? relativeName({ root: process.cwd() }, path) : "";
    return name.toLowerCase() === path.replaceAll("\\", "/").toLowerCase() ? name : written;
  });
}
