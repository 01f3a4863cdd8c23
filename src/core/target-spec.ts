import { resolve } from "node:path";
import { parseArgsStringToArgv } from "string-argv";
import { UsageError } from "./errors.js";
import { maskName } from "./mask-secrets.js";
import { maskUrlFields } from "./secrets.js";
import type { ModelParams } from "./suite.js";
import type { Request } from "./target.js";

/** A target as a file or a flag names it: data, from which `targets/` makes the thing that answers. */
export type TargetSpec = ModelSpec | FunctionSpec | CommandSpec | HttpSpec;

export interface ModelSpec {
  kind: "model";
  /** The name in results and reports. */
  name: string;
  /** With its provider prefix, if it has one. */
  model: string;
  /** An endpoint named by a workspace file, so no key goes there without consent. */
  baseUrl?: string;
  /** Asked through the Responses API from the first call. */
  api?: "responses";
  /** For Bedrock and Vertex, in place of the variables that name them. */
  region?: string;
  project?: string;
  params?: ModelParams;
}

interface SystemSpec {
  name: string;
  /** Absolute paths or globs. A system's replies are reused only when it declares these. */
  dependsOn?: string[];
  /** False leaves the model calls of a function or command alone. */
  trace?: boolean;
  /** Absolute paths of entry files that the spec does not show, such as one that an inline script wraps. */
  files?: string[];
  /** The data that the spec's hooks were made from, so that a change to it is noticed. */
  definition?: unknown;
  /** What was masked in `definition`, which the system is still given and may echo. */
  secrets?: string[];
}

export interface FunctionSpec extends SystemSpec {
  kind: "function";
  script: ScriptRef;
  /** The function's arguments, in place of `(input, { messages, system, vars, tools })`. */
  args?(request: Request): unknown[];
  standIn?: StandIn;
}

/** When the function's process opens `path`, it gets `copy`, whose name is a hash of its text. */
export interface StandIn {
  path: string;
  copy: string;
}

export interface CommandSpec extends SystemSpec {
  kind: "command";
  /** The program and its arguments; no shell reads them. */
  argv: string[];
  cwd: string;
  /** What standard input gets: the case's text, or the whole request as JSON. */
  input?: "text" | "json";
  /** More arguments for one case, after `argv`. */
  args?(request: Request): string[];
}

export interface HttpSpec extends SystemSpec {
  kind: "http";
  url: string;
  method?: string;
  headers?: Record<string, string>;
  /** JSON whose strings may hold `{{input}}` and the case's variables. */
  body?: unknown;
  /** Where the answer is in a JSON response, such as `data.choices.0.text`. */
  output?: string;
  /** Where its first response names the session, for `{{session}}` in later turns: a path, or `headers.NAME`. */
  session?: string;
  /** The user typed the URL, so it needs no consent. */
  named?: boolean;
  /** One case's URL, body and further headers, sent as they are. The URL must keep the origin of `url`. */
  render?(request: Request): RenderedHttp | Promise<RenderedHttp>;
  /** In place of `output`: gets `(json, text, { status, headers })` and returns what a function target would. */
  transform?: ScriptRef;
}

export interface RenderedHttp {
  url?: string;
  headers?: Record<string, string>;
  /** Text is sent as it is, anything else as JSON. */
  body?: unknown;
}

/** A function in the user's code. */
export interface ScriptRef {
  /** Absolute. Its ending gives the language: `.py` is Python, the rest JavaScript or TypeScript. */
  path: string;
  /** When absent: the default export, else the only function that the file exports. */
  export?: string;
  /** The text of an inline module. `path` then need not exist: it gives the language and the folder for imports. */
  source?: string;
}

/** What a name in `models` or after `--model` stands for. Paths are taken from `directory`. */
export function parseTargetName(name: string, directory: string): TargetSpec {
  if (name.startsWith("exec:")) {
    const argv = splitCommand(name.slice("exec:".length));
    return { kind: "command", name: maskName(name), argv, cwd: directory };
  }
  if (/^https?:\/\//i.test(name)) return { kind: "http", name: maskUrlFields(maskName(name)), url: name };
  const slashed = name.replaceAll("\\", "/");
  const [, path, exported] = SCRIPT.exec(slashed) ?? [];
  if (path === undefined) return { kind: "model", name, model: name };
  // `./bot.ts`, `.\bot.ts` and `bot.ts` are one system, so their runs must share a name.
  const script = { path: resolve(directory, path), export: exported || undefined };
  return { kind: "function", name: slashed.replace(/^(file:\/\/)?(\.\/)?/, ""), script };
}

/** The program and its arguments. Quotes group words, and nothing else is special, so Windows paths survive. */
export function splitCommand(line: string): string[] {
  const argv = parseArgsStringToArgv(line);
  if (argv.length === 0) throw new UsageError('The command is empty. Name a program, as in "exec:python bot.py".');
  return argv;
}

/** Only the ending tells a file from a model, since the names of both hold slashes, dots and colons. */
const SCRIPT = /^(?:file:\/\/(?:\/(?=[a-z]:))?)?(.+\.(?:[cm]?[jt]s|[jt]sx|py))(?:[#:]([^#:/]*))?$/i;

/** Later layers win, and headers and body fields are merged key by key. Nothing, when no layer sets anything. */
export function mergeParams(...layers: (ModelParams | undefined)[]): ModelParams | undefined {
  let params: ModelParams | undefined;
  for (const key of PARAMETERS) {
    for (const layer of layers) {
      const value = layer?.[key];
      if (value === undefined || value === null) continue;
      const below = params?.[key];
      params = {
        ...params,
        [key]: typeof below === "object" && typeof value === "object" ? { ...below, ...value } : value,
      };
    }
  }
  return params;
}

/** In one order, since the result is hashed. */
const PARAMETERS = ["temperature", "max_tokens", "reasoning_effort", "headers", "extra_body"] as const;
