import { statSync } from "node:fs";
import { join } from "node:path";
import { parse } from "dotenv";
import { messageOf } from "../../core/errors.js";
import type { PriceOverride } from "../../core/estimate.js";
import { panelName } from "../../core/judge/panel.js";
import { asText } from "../../core/loose-json.js";
import type { Files } from "../../formats/suite-file.js";
import type { Variable } from "../../targets/environment.js";
import { type Flags, SETTINGS, type Setting, type SettingName } from "./settings.js";

export interface Settings {
  settings: SettingValues;
  /** A variable's first value in the order of precedence. */
  variable(name: string): Variable | undefined;
  /** Where a setting's value came from. */
  sourceOf(name: SettingName): Variable["source"] | "default";
  /** What `.env` sets. */
  dotEnv: Record<string, string>;
  /** Values that cannot be used. Nothing runs until they are fixed. */
  problems: { setting?: SettingName; message: string }[];
}

export interface SettingSources {
  flags?: Flags;
  /** The process's, when absent. */
  env?: Record<string, string | undefined>;
  editorSetting?(name: SettingName): { value: unknown; source: "user settings" | "workspace settings" } | undefined;
}

export type SettingValues = {
  [Name in SettingName]: ValueOf<(typeof SETTINGS)[Name]> | Unset<(typeof SETTINGS)[Name]>;
};
type ValueOf<S> = S extends { number: object }
  ? number
  : S extends { oneOf: readonly (infer Word)[] }
    ? Word
    : S extends { json: true }
      ? Prices
      : S extends { default: boolean }
        ? boolean
        : string;
type Unset<S> = S extends { default: unknown } ? never : undefined;
type Prices = Record<string, PriceOverride>;

/** The first that is set wins: a flag, the environment, `.env`, the editor's settings, the default. */
export function readSettings(root: string, files: Files, sources: SettingSources): Settings {
  const problems: Settings["problems"] = [];
  const envFile = join(root, ".env");
  let dotEnv: Record<string, string> = {};
  try {
    // A Python project's `.env` is often its virtual environment.
    if (statSync(envFile, { throwIfNoEntry: false })?.isFile()) dotEnv = parse(files.read(envFile));
  } catch (thrown) {
    problems.push({ message: messageOf(thrown) });
  }
  const inDotEnv = new Map(Object.entries(dotEnv).map(([name, value]) => [name.toUpperCase(), value]));

  const variable = (name: string): Variable | undefined => {
    const setting = NAMES.find((candidate) => SETTINGS[candidate].variable === name);
    const layers = [
      { value: setting && sources.flags?.[setting], source: "flag" as const },
      { value: (sources.env ?? process.env)[name], source: "environment" as const },
      { value: dotEnv[name] ?? inDotEnv.get(name.toUpperCase()), source: ".env" as const },
      setting && sources.editorSetting?.(setting),
    ];
    for (const layer of layers) {
      const written = layer?.value ?? "";
      const value = setting === "rater" ? panelName([written].flat().map(asText)) : asText(written).trim();
      if (layer && value !== "") return { value: PATHS.includes(name) ? asPath(value) : value, source: layer.source };
    }
    return undefined;
  };

  const settingValue = (name: SettingName) => {
    const setting: Setting = SETTINGS[name];
    const found = variable(setting.variable);
    if (!found) return setting.default;
    try {
      return toValue(found.value, setting);
    } catch (thrown) {
      const message = `${found.source === "flag" ? `The ${name} option` : `${setting.variable} (from ${found.source})`} is "${found.value}", but ${messageOf(thrown)}.`;
      problems.push({ setting: name, message });
      return setting.default;
    }
  };

  return {
    settings: Object.fromEntries(NAMES.map((name) => [name, settingValue(name)])) as SettingValues,
    variable,
    sourceOf: (name) => variable(SETTINGS[name].variable)?.source ?? "default",
    dotEnv,
    problems,
  };
}

const NAMES = Object.keys(SETTINGS) as SettingName[];

const PATHS = ["RESULTS_DIR", "EVALLENS_PYTHON"];

/** Between double quotes, `.env` takes the start of `\results` or `\new` for a line break. */
const asPath = (value: string) => value.replace(/[\\\r\n]/g, (char) => ({ "\r": "/r", "\n": "/n" })[char] ?? "/");

function toValue(text: string, setting: Setting) {
  if (setting.number) return toNumber(text, setting.number);
  if (setting.json) return toPrices(text);
  if (setting.oneOf && !setting.oneOf.includes(text)) throw new Error(`it must be one of ${setting.oneOf.join(", ")}`);
  if (typeof setting.default !== "boolean") return text;
  if (/^(true|false|[01])$/i.test(text)) return /^[t1]/i.test(text);
  throw new Error("it must be true or false");
}

function toNumber(text: string, { minimum, maximum = Number.MAX_VALUE, integer }: NonNullable<Setting["number"]>) {
  const number = Number(text);
  if (number >= minimum && number <= maximum && (!integer || Number.isInteger(number))) return number;
  const range = maximum === Number.MAX_VALUE ? `of at least ${minimum}` : `from ${minimum} to ${maximum}`;
  throw new Error(`it must be a ${integer ? "whole " : ""}number ${range}`);
}

function toPrices(text: string): Prices {
  const isRate = (rate: unknown) => typeof rate === "number" && rate >= 0;
  try {
    const prices: Prices = JSON.parse(text);
    const valid = Object.values(prices).every(({ input, output, cached = 0, cache_write = 0 }) =>
      [input, output, cached, cache_write].every(isRate),
    );
    if (valid && typeof prices === "object") return prices;
  } catch {}
  throw new Error('it must be JSON such as {"my-model": {"input": 1, "output": 4}}');
}
