import { basename } from "node:path";
import { SYNTAXES } from "./syntax/syntaxes.js";

export const TEST_FILE_ENDINGS = Object.keys(SYNTAXES);

/** Those that no text editor shows. */
export const isBinaryFile = (path: string) => /\.(xls[xm]|parquet)$/i.test(path);

/** It could be one, by its ending. */
export const isPromptFile = (path: string) => /\.(txt|mdx?|prompty?|j2|jinja2?|njk|hbs|mustache|te?mpl)$/i.test(path);

/** By its own name or its folder's. */
export const isNamedAsPrompt = (path: string) => /(prompt|system|instruct)[^/\\]*([/\\][^/\\]*)?$/i.test(path);

/** Sure enough to offer tests unasked: by its name, by its folder's, or by opening as only a prompt does. */
export function isPlainlyPrompt(path: string, opening: string): boolean {
  if (!isPromptFile(path) || /(^|[/\\])(readme|index|changelog|licen[cs]e)\b[^/\\]*$/i.test(path)) return false;
  return PROMPT_NAME.test(path) || /^(#.*\s+)?\s*You(?: are|'re) (an?|the|\{\{|[A-Z]\w+,)/.test(opening);
}

const PROMPT_NAME =
  /(?:(?:prompts?|(?:^|[/\\])system(?:[-_]?(?:message|instructions?))?)(?:[-_.]?v?\d+)?(?:\.\w+){1,2}|\.prompty?|[/\\]prompts[/\\][^/\\]+)$/i;

const inAnyCase = (name: string) => name.replace(/[a-z]/g, (letter) => `[${letter}${letter.toUpperCase()}]`);
const ANY_ENDING = `{${TEST_FILE_ENDINGS.map(inAnyCase).join(",")}}`;

/** Every file that could be a test file or hold cases. */
export const TEST_FILE_PATTERN = `**/*.${ANY_ENDING}`;

/** The files that are found without being named or opened. Excel keeps a `~$` file beside each open workbook. */
export const TEST_FILE_GLOBS = [
  `**/${inAnyCase("test_cases.json")}`,
  `**/[^~.]*.${inAnyCase("eval")}.${ANY_ENDING}`,
  "**/promptfooconfig.{yaml,yml,json}",
];

const TEST_FILE = new RegExp(
  `(?:^|[/\\\\])(?:test_cases\\.json|promptfooconfig\\.(?:ya?ml|json))$|\\.eval\\.(?:${TEST_FILE_ENDINGS.join("|")})$`,
  "i",
);

/** By its name or, given the text of a JSON or YAML file, by its `test_cases` key. */
export function isTestFile(path: string, text?: string): boolean {
  if (TEST_FILE.test(path)) return !basename(path).startsWith("~$");
  if (text === undefined) return false;
  if (/\.jsonc?$/i.test(path)) return /(?<!\\)"test_cases"\s*:\s*(?:\[|"file:)/.test(text);
  return /\.ya?ml$/i.test(path) && /^test_cases:/m.test(text);
}

export const hasPromptfooKeys = (data: object) =>
  "providers" in data || "targets" in data || ("prompts" in data && "tests" in data);
