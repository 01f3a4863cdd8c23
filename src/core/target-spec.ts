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
  params?: ModelParams;
}

interface SystemSpec {
  name: string;
  /** Absolute paths or globs. A system's replies are reused only when it declares these. */
  dependsOn?: string[];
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
