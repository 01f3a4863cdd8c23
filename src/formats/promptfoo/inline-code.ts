import { join } from "node:path";
import { UsageError } from "../../core/errors.js";
import type { ScriptRef } from "../../core/target-spec.js";
import { directoryOf, isFileLink } from "../reading.js";
import { type Config, scriptIn } from "./config.js";

/** The function that `file://path[:name]` names. Python has a default name for each use. */
export function linkedScript(link: string, pythonName: string | undefined, config: Config): ScriptRef {
  const script = scriptIn(link);
  if (!script) throw new UsageError(`${link} must be a JavaScript, TypeScript or Python file.`);
  const name = script.name ?? (script.python ? pythonName : undefined);
  const path = config.reading.resolve(script.file, config.root);
  // Read here, where a file that is no text can be refused; cases take its hash later.
  config.reading.hash(path);
  return { path, export: name };
}

/** A module of ours, for the script host. */
export function inlineModule(source: string, language: "js" | "py", config: Pick<Config, "root">): ScriptRef {
  return { path: join(directoryOf(config.root), `inline.${language}`), source };
}

/** A function of `(output, context)`. One line is an expression; more lines need `return`. */
export function inlineJavaScript(written: string, config: Pick<Config, "root">): ScriptRef {
  const code = written.trimEnd();
  // Compiled in the host, so that a syntax error spoils this check alone and does not stop the run.
  const source = `const code = ${JSON.stringify(code)};
const compile = (body) => new Function("output", "context", "process", "require", body);
function oneLine(line) {
  if (!/^(const|let|var)\\s/.test(line)) return compile("return " + line);
  for (let at = line.lastIndexOf(";"); at > 0; at = line.lastIndexOf(";", at - 1)) {
    try {
      compile(line.slice(0, at));
      return compile(line.slice(0, at) + "; return " + line.slice(at + 1));
    } catch {}
  }
  return compile(line);
}
let compiled;
export default (output, context) => {
  compiled ??= code.includes("\\n") ? compile(code) : oneLine(code.trim().replace(/;+$/, ""));
  const { provider } = context;
  return compiled(output, { ...context, provider: provider && { ...provider, id: () => provider.id } }, process, require);
};`;
  return inlineModule(source, "js", config);
}

export function inlinePython(code: string, config: Pick<Config, "root">): ScriptRef {
  const body = code.trim().includes("\n") || /^return\b/.test(code) ? code : `return ${code.trim()}`;
  const definition = `import json, math\ndef main(output, context):\n${body.replace(/^/gm, "    ")}\n`;
  const source = `def check(output, context):
    scope = {}
    exec(compile(${JSON.stringify(definition)}, "<inline>", "exec"), scope)
    return scope["main"](output, context)
`;
  return inlineModule(source, "py", config);
}

export interface Transform {
  script: ScriptRef;
  /** As the config has it, with no path of this machine. */
  written: string;
}

/** A `transform`: code in the config, or a file. */
export function readTransform(written: unknown, config: Config): Transform | undefined {
  if (written === undefined || written === null) return undefined;
  if (typeof written !== "string") throw new UsageError("A transform must be JavaScript, or file:// and a path.");
  const script = isFileLink(written)
    ? linkedScript(written, "get_transform", config)
    : inlineJavaScript(written, config);
  return { script, written };
}
