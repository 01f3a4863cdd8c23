import { type Span, suggestionIn } from "../../core/problem.js";
import { editCases } from "../../formats/edit/edit-cases.js";
import { VALUE_TO_TYPE } from "../../formats/native/unfilled.js";
import type { FileProblem, Fix, TextFix } from "../../formats/suite-file.js";
import { lineStarts, spansIn } from "../../formats/syntax/document.js";

/** `select` is what the user is to type over, once the edits are made. */
export type QuickFix = TextFix & { select?: Span };

/** The ways to mend a problem, likeliest first. One that cannot be written into its file is left out. */
export async function fixesOf(
  problem: Omit<FileProblem, "severity">,
  textOf: (file: string) => Promise<string>,
): Promise<QuickFix[]> {
  const written = (problem.fixes ?? []).map((fix) => asEdits(fix, textOf).catch(() => []));
  return [...respelt(problem, await textOf(problem.file)), ...(await Promise.all(written)).flat()];
}

async function asEdits(fix: Fix, textOf: (file: string) => Promise<string>): Promise<QuickFix> {
  if ("edits" in fix) return fix;
  const { title, file, change } = fix;
  const before = await textOf(file);
  const { start, end, text } = await editCases(file, before, change);
  const at = text.lastIndexOf(VALUE_TO_TYPE);
  const after = spansIn(file, before.slice(0, start) + text);
  const select = at === -1 ? undefined : after(start + at, start + at + VALUE_TO_TYPE.length);
  return { title, edits: [{ ...spansIn(file, before)(start, end), text }], select };
}

/** Whatever asks "Did you mean…?" has its fix, where the marked text holds the misspelt word. */
function respelt(
  { file, line, column, endLine, endColumn, message }: Span & { message: string },
  text: string,
): QuickFix[] {
  const { meant, typed = [] } = suggestionIn(message) ?? {};
  const starts = lineStarts(text);
  const from = (starts[line - 1] ?? 0) + column - 1;
  const marked = text.slice(from, (starts[endLine - 1] ?? 0) + endColumn - 1);
  const before = message.startsWith("{{") ? "\\{\\{\\s*" : "^|[^\\p{L}\\p{N}_]";
  for (const word of typed) {
    const pattern = new RegExp(
      `(?<=${before})${word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")}(?![\\p{L}\\p{N}_])`,
      "gu",
    );
    const spanAt = spansIn(file, text);
    const edits = [...marked.matchAll(pattern)].map(({ index }) => ({
      ...spanAt(from + index, from + index + word.length),
      text: meant as string,
    }));
    if (edits.length > 0) return [{ title: `Change to "${meant}"`, edits }];
  }
  return [];
}
