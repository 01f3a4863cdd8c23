import type { ModelParams } from "./suite.js";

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
  params?: ModelParams;
}

interface SystemSpec {
  name: string;
  /** Absolute paths or globs. A system's replies are reused only when it declares these. */
  dependsOn?: string[];
}

export interface FunctionSpec extends SystemSpec {
  kind: "function";
  script: ScriptRef;
}

export interface CommandSpec extends SystemSpec {
  kind: "command";
  /** The program and its arguments; no shell reads them. */
  argv: string[];
  cwd: string;
  /** What standard input gets: the case's text, or the whole request as JSON. */
  input?: "text" | "json";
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
}

/** A function in the user's code. */
export interface ScriptRef {
  /** Absolute. */
  path: string;
  /** The default export, when absent. */
  export?: string;
}
