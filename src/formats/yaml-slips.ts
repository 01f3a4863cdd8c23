import { isContainer } from "../core/loose-json.js";
import type { Problem } from "../core/problem.js";
import { CRITERIA } from "../core/scorers/criteria.js";
import { shouldYield, yieldToEventLoop } from "../core/time-slice.js";
import type { FileProblem } from "./suite-file.js";
import { isError } from "./syntax/document.js";
import { parseYaml } from "./syntax/yaml.js";
import {
  contentLines,
  linesAbove,
  linesUnder,
  partsOf,
  type Repair,
  repairsOfIndent,
  repairsWithin,
} from "./syntax/yaml-repairs.js";
import { caseSchema, testFileSchema } from "./test-file-schema.js";

/**
 * The slip behind an error in a YAML file, with its fix. A parser stops where the text stops making sense, which may
 * be lines away. So small repairs are tried around that place, and the one that leaves the soundest file is the answer.
 * `problemsWith` reads the suite with another text in the file's place.
 */
export async function findSlip(
  error: Problem,
  text: string,
  problemsWith: (text: string) => Promise<Problem[]>,
): Promise<{ slip: FileProblem; explains(problem: Problem): boolean } | undefined> {
  const all = text.split(/\r\n?|\n/);
  const kept = excerpt(all, error.line - 1);
  const lines = kept.map((at) => all[at] as string);
  const textAfter = (repair?: Repair) => lines.map((line, at) => repair?.lines.get(at) ?? line).join("\n");
  if (textAfter().length > LONGEST_TRIED) return undefined;
  const { flaw } = parseYaml(textAfter());
  const line = kept.indexOf(error.line - 1);

  const trials: Trial[] = [];
  for (const repair of flaw ? forSyntax(lines, flaw.line - 1, flaw.endLine - 1) : forMeaning(lines, line)) {
    if (shouldYield()) await yieldToEventLoop();
    const { data, flaw: next } = parseYaml(textAfter(repair));
    const reaches = next?.line ?? Number.POSITIVE_INFINITY;
    // A file may have a second slip further down.
    if (next && !(flaw && reaches > Math.max(flaw.line, repair.line + 1) + 1)) continue;
    const indents = new Set(lines.map((each, at) => partsOf(repair.lines.get(at) ?? each).indent));
    const oddness = [...indents].reduce((sum, indent) => sum + 1 + (indent % 2), 0);
    trials.push({ repair, reaches, errors: [], oddness: oddness + shapesIn(data).size + 2 * repair.rarity });
  }
  trials.sort((a, b) => Math.sign(b.reaches - a.reaches) || a.oddness - b.oddness);
  const readable = trials.filter(({ reaches }) => reaches === Number.POSITIVE_INFINITY).slice(0, MOST_CHECKED);
  // Valid YAML that says the wrong thing, and a key that is given twice, have a good message already.
  const mustMend = !flaw || flaw.isRepeat;
  const errorsWith = async (repair?: Repair) => (await problemsWith(textAfter(repair))).filter(isError);
  for (const trial of readable.length > 1 || mustMend ? readable : []) trial.errors = await errorsWith(trial.repair);
  const [best = mustMend ? undefined : trials[0]] = readable.sort((a, b) => a.errors.length - b.errors.length);
  if (!best) return undefined;
  const remaining = new Set(best.errors.map(({ line, message }) => `${kept[line - 1]} ${message}`));
  if (mustMend) {
    const before = flaw ? [] : await errorsWith();
    const isOld = ({ message }: Problem) => before.some((old) => old.message === message);
    const inFile = best.errors.filter(({ file }) => file === error.file);
    if (!inFile.every(isOld) || (!flaw && best.errors.length >= before.length)) return undefined;
    // An error also goes when its keys are taken from under their parent, which is then left with no value.
    const emptyKeys = (repair?: Repair) => JSON.stringify(parseYaml(textAfter(repair)).data).split(":null").length;
    if (!flaw && emptyKeys(best.repair) > emptyKeys()) return undefined;
  }

  const { advice, title, column } = best.repair;
  const spanOf = (at: number, from = 0) => {
    const [line, endColumn] = [(kept[at] as number) + 1, (lines[at] as string).length + 1];
    return { file: error.file, line, column: from + 1, endLine: line, endColumn };
  };
  const edits = [...best.repair.lines].map(([at, text]) => ({ ...spanOf(at), text }));
  const message = flaw ? `Not valid YAML: ${advice}` : advice.replace(/^./, (letter) => letter.toUpperCase());
  const { caseId } = error;
  return {
    slip: { ...spanOf(best.repair.line, column), severity: "error", message, caseId, fixes: [{ title, edits }] },
    explains: (problem) =>
      problem === error ||
      (problem.file === error.file &&
        isError(problem) &&
        caseId !== undefined &&
        problem.caseId === caseId &&
        !remaining.has(`${problem.line - 1} ${problem.message}`)),
  };
}

interface Trial {
  repair: Repair;
  /** The line at which the text then stops being YAML. */
  reaches: number;
  /** Those that the suite has after it, where it was read. */
  errors: Problem[];
  /** A file repeats itself, so the right repair brings few indents, keys and kinds of value that it has nowhere else. */
  oddness: number;
}

const LONGEST_TRIED = 30_000;
const MOST_CHECKED = 10;

function forSyntax(lines: string[], line: number, endLine: number): Repair[] {
  const own = partsOf(lines[line]);
  const above = linesAbove(lines, line).map((at) => partsOf(lines[at]));
  // In line with a key, a word is the next key being typed. Moving either line would only hide it in the text above.
  const isTyped = own.key === undefined && own.column === own.indent && /^[a-z_]+(?: +\d+)? *$/.test(own.rest);
  if (isTyped && above.some(({ key, column }) => key !== undefined && column === own.indent))
    return repairsWithin(lines, line);
  const below = contentLines(lines, line, 1);
  const near = [line, ...below.slice(0, 2), ...below.filter((at) => at <= endLine).slice(-1)];
  const moved = new Set([...near, ...linesAbove(lines, line).slice(0, 6)]);
  // A quote or a bracket that was left open is noticed only far below.
  const opens = contentLines(lines, line, -1).filter((at) => /["'[{]/.test(lines[at] ?? ""));
  const within = new Set([...moved, ...opens.slice(0, 30)]);
  return [
    ...[...within].flatMap((at) => repairsWithin(lines, at)),
    ...[...moved].flatMap((at) => repairsOfIndent(lines, at)),
  ];
}

/** Only a key of ours is moved, since any other would pass as a note wherever it was put. Nor is `- openai:my-model` a key. */
function forMeaning(lines: string[], line: number): Repair[] {
  const isOurs = (text = "") => KEYS.some((keys) => Object.hasOwn(keys, partsOf(text).key ?? ""));
  const isLikely = ({ title, line: at, lines: mended }: Repair) =>
    (title === "Add the space" && !/^\s*- /.test(lines[at] ?? "")) ||
    (isOurs(mended.get(at)) && title !== "Add the dash");
  const under = linesUnder(lines, line)
    .slice(0, 8)
    .flatMap((at) => repairsWithin(lines, at));
  return [...repairsWithin(lines, line), ...repairsOfIndent(lines, line), ...under].filter(isLikely);
}

const KEYS = [caseSchema.properties, testFileSchema.properties, CRITERIA];

/** The lines to try repairs on. Of a long file, the items of its top-level lists that are far from the error are left out. */
function excerpt(lines: string[], line: number): number[] {
  const kept: number[] = [];
  let item: number[] = [];
  let dash: string | undefined;
  let count = 0;
  const close = () => {
    const isNear = (item[0] ?? 0) < line + NEAR && (item.at(-1) ?? 0) > line - NEAR;
    if (count <= 2 || isNear || item.some((at) => /(^|\s)&\w/.test(lines[at] ?? "")))
      for (const at of item) kept.push(at);
    item = [];
  };
  lines.forEach((text, at) => {
    if (/^[^\s#-]/.test(text)) {
      close();
      [dash, count] = [undefined, 0];
    }
    dash ??= /^ *- /.exec(text)?.[0];
    if (dash && text.startsWith(dash)) {
      close();
      count++;
    }
    item.push(at);
  });
  close();
  return kept;
}

const NEAR = 20;

/** Each path of keys in the data, with the type that it leads to. */
function shapesIn(data: unknown, path = "", shapes = new Set<string>()): Set<string> {
  // A key that lost its value, and text that swallowed a key, are what a wrong repair leaves.
  if (data === null) shapes.add(`${shapes.size}`).add(`${shapes.size}`);
  shapes.add(`${path} ${Array.isArray(data) ? "list" : isContainer(data) ? "object" : "value"}`);
  for (const [key, value] of isContainer(data) ? Object.entries(data) : [])
    shapesIn(value, `${path}/${Array.isArray(data) ? "" : key}`, shapes);
  return shapes;
}
