import { isDeepStrictEqual } from "node:util";
import { parseDocument, visit } from "yaml";
import { applyEdits } from "../../src/formats/edit/edit-cases.js";
import { readSuiteFile } from "../../src/formats/read-suite-file.js";
import type { TextFix } from "../../src/formats/suite-file.js";
import { lineStarts } from "../../src/formats/syntax/document.js";

/** What became of one slip that was put into a sound file. `noticed` is false where the file is still YAML and shows no new problem. */
export interface SlipOutcome {
  kind: string;
  text: string;
  line: number;
  noticed: boolean;
  rightLine: boolean;
  restored: boolean;
}

/** Tries one slip of each kind that the text has a place for. */
export async function trySlips(text: string, random: () => number): Promise<SlipOutcome[]> {
  const outcomes: SlipOutcome[] = [];
  const known = new Set((await problemsOf(text)).map(({ message }) => message));
  for (const [kind, slips] of Object.entries(slipsFor(text))) {
    const slip = slips[Math.floor(random() * slips.length)];
    if (!slip) continue;
    const put = (written: string) => applyEdits(text, [{ ...slip, text: written }]);
    const [meant, slipped] = [dataOf(slip.meant ? put(slip.meant) : text), put(slip.text)];
    if (isDeepStrictEqual(dataOf(slipped), meant)) continue;
    const line = text.slice(0, slip.start).split("\n").length;
    const problems = (await problemsOf(slipped)).filter(({ message }) => !known.has(message));
    const problem = problems.find(({ fixes }) => fixes?.some((fix) => "edits" in fix)) ?? problems[0];
    const [fix] = problem?.fixes ?? [];
    const restored = fix !== undefined && "edits" in fix && isDeepStrictEqual(dataOf(applyFix(slipped, fix)), meant);
    outcomes.push({ kind, text: slipped, line, noticed: !!problem, rightLine: problem?.line === line, restored });
  }
  return outcomes;
}

export function applyFix(text: string, { edits }: TextFix): string {
  const starts = lineStarts(text);
  const at = (line: number, column: number) => (starts[line - 1] as number) + column - 1;
  return applyEdits(
    text,
    edits.map((edit) => ({
      start: at(edit.line, edit.column),
      end: at(edit.endLine, edit.endColumn),
      text: edit.text,
    })),
  );
}

export function dataOf(text: string): unknown {
  const document = parseDocument(text, { logLevel: "silent", stringKeys: true });
  try {
    return document.errors.length + document.warnings.length > 0 ? undefined : document.toJS();
  } catch {
    return undefined;
  }
}

const problemsOf = async (text: string) =>
  (
    await readSuiteFile("/a.eval.yaml", {
      read: (path) => (path.endsWith(".eval.yaml") ? text : "{{x}}"),
      exists: () => true,
      glob: () => [],
    })
  ).problems;

type Slip = { start: number; end: number; text: string; meant?: string };

function slipsFor(text: string): Record<string, Slip[]> {
  const slips: Record<string, Slip[]> = {};
  const add = (kind: string, start: number, length: number, written: string, meant?: string) => {
    slips[kind] = [...(slips[kind] ?? []), { start, end: start + length, text: written, meant }];
  };
  const indent = (at: number) => {
    const start = text.lastIndexOf("\n", at - 1) + 1;
    if (!/^ *$/.test(text.slice(start, at))) return;
    add("one space too far", start, 0, " ");
    add("two spaces too far", start, 0, "  ");
    if (at > start) add("one space short", start, 1, "");
    if (at > start) add("a tab", start, at - start, "\t");
  };
  visit(parseDocument(text), {
    Collection(
      _,
      { flow, range: [start = 0, end = 0] = [0, 0, 0] }: { flow?: boolean; range?: number[] | null } & object,
    ) {
      if (flow && !text.slice(start, end).includes("\n")) add("an unclosed bracket", end - 1, 1, "");
      return flow ? visit.SKIP : undefined;
    },
    Scalar(role, { range, type, value }) {
      const [start, end] = range ?? [0, 0];
      const dash = /- $/.test(text.slice(start - 2, start));
      if (dash) add("no space after a dash", start - 1, 1, "");
      if (dash || role === "key") indent(dash ? start - 2 : start);
      if (role === "key" && text[end] === ":") add("no colon", end, 1, "");
      if (role === "key" && /^: \S/.test(text.slice(end, end + 3))) add("no space after a colon", end + 1, 1, "");
      if (role === "key" || typeof value !== "string" || /\n/.test(text.slice(start, end) + value)) return;
      if (type?.startsWith("QUOTE")) add("an unclosed quote", end - 1, 1, "");
      if (!/^\S.*\S$/.test(value) || value.includes(" #")) return;
      const bare = (kind: string, words: string) => add(kind, start, end - start, words, JSON.stringify(words));
      bare("text that starts with {{", `{{x}} ${value}`);
      bare("a colon in plain text", `Note: ${value}`);
      for (const sign of "*&@`%") bare("text that starts with * & @ ` %", `${sign}x ${value}`);
    },
  });
  return slips;
}
