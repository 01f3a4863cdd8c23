import { type Command, InvalidArgumentError } from "commander";
import { UsageError } from "../core/errors.js";
import { createEngine, type Engine } from "../engine/engine.js";
import type { RunRequest } from "../workspace/planning/run-request.js";
import type { RunChoice } from "../workspace/results/find-run.js";
import type { Flags } from "../workspace/settings/settings.js";
import { note } from "./output.js";

/** The flags of every command that calls a model. */
export interface RunFlags {
  benchmark?: string;
  subject?: string[];
  template?: string;
  model?: string[];
  baseUrl?: string;
  rater?: string[];
  temperature?: string;
  maxTokens?: string;
  reasoningEffort?: string;
  header?: string[];
  extraBody?: Record<string, unknown>;
  tag?: string[];
  limit?: number;
  concurrency?: string;
  budget?: string;
  reuse?: boolean;
  replay?: boolean;
  trace?: boolean;
  allowHost?: string[];
  dryRun?: boolean;
  yes?: boolean;
  verbose?: boolean;
  json?: boolean;
}

export function addRunFlags(command: Command): Command {
  return addJudgeFlags(
    command
      .option("-b, --benchmark <name>", "a benchmark, in place of test files")
      .option("-s, --subject <name>", "only this subject of the benchmark (repeatable)", collect)
      .option("--template <name>", "the benchmark's rating template")
      .option("-m, --model <name>", "a model, ./file.ts#function, exec:command or URL (repeatable)", collect)
      .option("--temperature <number>", "the model's temperature")
      .option("--max-tokens <count>", "the model's token cap")
      .option("--reasoning-effort <level>", "how much the model thinks: none, minimal, low, medium, high, xhigh or max")
      .option("--header <name:value>", "a header for the model's requests (repeatable)", collect)
      .option("--extra-body <json>", "more fields for the model's requests", jsonObject)
      .option("--replay", "use stored replies only: no call, no key")
      .option("--no-trace", "leave the model calls of your own function or command alone")
      .option("--tag <tag>", "only cases with this tag (repeatable)", collect)
      .option("--limit <count>", "a seeded sample of this many cases, across subjects", wholeNumber),
  );
}

/** Those that still apply when the replies are given, and only a judge is called. */
export function addJudgeFlags(command: Command): Command {
  return command
    .option("--base-url <url>", "the endpoint for bare and openai/ model names")
    .option(
      "-r, --rater <name>",
      "the model that judges rubrics and rates answers; several are a panel (repeatable)",
      collect,
    )
    .option("--concurrency <count>", "the most calls at once; by default it adapts")
    .option("--budget <usd>", "stop before spending more than this")
    .option("--reuse", "take a stored reply wherever the request is identical")
    .option("--allow-host <host>", "let keys go to this host that a workspace file names (repeatable)", collect)
    .option("-y, --yes", "do not ask before a large run")
    .option("-v, --verbose", "log each case and call, and show failures whole");
}

export function engineOf(flags: RunFlags & Flags = {}): Engine {
  const { model: _models, baseUrl, allowHost: allowedHosts, verbose, ...settings } = flags;
  // It is true unless the flag is given, which must not hide the setting.
  if (settings.trace) delete settings.trace;
  const options = { root: process.cwd(), flags: settings, baseUrl, allowedHosts, log: verbose ? note : undefined };
  return createEngine(() => options);
}

export function requestOf(files: string[], flags: RunFlags): RunRequest {
  const { benchmark, subject: subjects, model: models, tag: tags, limit, reuse, replay } = flags;
  if (files.length > 0 === (benchmark !== undefined)) throw new UsageError("Name either test files or a --benchmark.");
  if (benchmark === undefined && (subjects || flags.template)) {
    throw new UsageError("--subject and --template go with --benchmark. For a test file, use --tag or --case.");
  }
  const headers = flags.header && Object.fromEntries(flags.header.map(splitHeader));
  if (headers && new Set(Object.keys(headers).map((name) => name.toLowerCase())).size < (flags.header?.length ?? 0)) {
    throw new UsageError("--header gives one name twice. Put its values in one, with commas between.");
  }
  const params = { headers, extra_body: flags.extraBody };
  return { files, benchmark, subjects, models, tags, limit, reuse, replay, params };
}

export function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

/** Commander keeps the last value of a flag that is given twice, and the user would never learn that the first was dropped. */
export function refuseRepeats(command: Command): void {
  for (const option of command.options) {
    if (!option.required || option.variadic || option.parseArg === collect) continue;
    let first: string | undefined;
    command.on(`option:${option.name()}`, (value: string) => {
      first ??= value;
      if (value !== first) throw new UsageError(`${option.long} is given twice, and takes one value.`);
    });
  }
}

/** A flag that is given twice chooses the baseline and then the candidate. */
export function choiceAt(place: 0 | -1, { model, template }: { model?: string[]; template?: string[] }): RunChoice {
  return { model: model?.at(place), template: template?.at(place) };
}

const DECIMAL = /^(\d+\.?\d*|\.\d+)$/;

export const wholeNumber = numberLike(/^[1-9]\d*$/, "It must be a whole number of at least 1.");
export const amount = numberLike(DECIMAL, "It must be a number of at least 0.");
export const share = numberLike(DECIMAL, "Write it as a share, such as 0.25 for 25%.");
export const scoreGap = numberLike(
  /^(\d+\.?\d*|\.\d+)(e-?\d+)?$/,
  "It must be a number of 0 or more, such as 0.02 for two points in a hundred.",
);

function numberLike(pattern: RegExp, advice: string): (text: string) => number {
  return (text) => {
    if (!pattern.test(text)) throw new InvalidArgumentError(advice);
    return Number(text);
  };
}

function splitHeader(header: string): [string, string] {
  const [, name, value] = /^([\w-]+)\s*:\s*(.*)$/.exec(header) ?? [];
  if (name === undefined || value === undefined) throw new UsageError('--header takes "Name: value".');
  return [name, value];
}

function jsonObject(text: string): Record<string, unknown> {
  try {
    if (text.trimStart().startsWith("{")) return JSON.parse(text);
  } catch {}
  throw new InvalidArgumentError('It must be a JSON object, such as {"top_p": 0.9}.');
}
