import { basename } from "node:path";
import { formatBytes } from "../../core/attachment.js";
import { groupBy } from "../../core/group-by.js";
import { asText, isRecord } from "../../core/loose-json.js";
import { requestFor } from "../../core/run/job.js";
import { toChat } from "../../core/transcript.js";
import { clip, formatCount, plural } from "../../core/wording.js";
import { findCases } from "../../formats/columns/find-cases.js";
import { columnsOf } from "../../formats/columns/row-columns.js";
import { Reading } from "../../formats/reading.js";
import type { FileCase, FileProblem, Files } from "../../formats/suite-file.js";
import { entryOf } from "../../formats/syntax/document.js";
import { isBinaryFile } from "../../formats/test-file-names.js";
import { CASES_ON_A_PAGE, type CasePreview, type DataPreview } from "../../report/data-messages.js";
import { columnsAsYaml } from "./stated-columns.js";
import type { TestFileDraft } from "./test-file-draft.js";

/** A draft's columns, and a page of its cases from this place on. */
export function previewDraft(draft: TestFileDraft, examples: Map<string, string>, from = 0): DataPreview {
  const { path, isNew, isGuess, saved, text, columns, suite } = draft;
  const all = suite.variants[0]?.cases ?? [];
  const start = from < all.length ? from : 0;
  const cases: FileCase[] = [];
  let at = 0;
  for (const testCase of all) if (at++ >= start && cases.push(testCase) === CASES_ON_A_PAGE) break;
  const given = Object.entries(suite.mapping?.roles ?? {});
  const rarer = given.filter(([role]) => !Object.hasOwn(ROLES, role)).map(([role]): [string, string] => [role, role]);
  const isClassified = cases.some(({ checks }) => checks?.some(({ name }) => name === "classify"));
  return {
    dataName: basename(cases[0]?.writtenIn ?? suite.dependencies[0] ?? path),
    testFileName: basename(path),
    isNew,
    isGuess,
    classifies: isNew && suite.mapping?.roles.expected?.length === 1 ? isClassified : undefined,
    unsaved: isNew ? text : columns && text !== saved ? columnsAsYaml(columns) : undefined,
    columns: (suite.mapping?.columns ?? []).map((name) => ({
      name,
      role: given.find(([, names]) => names.includes(name))?.[0],
      example: examples.get(name) ?? "",
    })),
    description: suite.mapping?.description,
    roles: [...Object.entries(ROLES), ...rarer],
    total: all.length,
    from: start,
    cases: cases.map((testCase) => previewCase(testCase, suite.problems)),
    problems: summarize(suite.problems, path),
  };
}

/** The first value of each column, as it is in the file. */
export async function examplesIn({ suite }: TestFileDraft, files: Files): Promise<Map<string, string>> {
  const examples = new Map<string, string>();
  const [first] = suite.variants[0]?.cases ?? [];
  if (!first) return examples;
  const wanted = suite.mapping?.columns ?? [];
  for (const { data } of findCases(entryOf(await new Reading(files).firstChunk(first.writtenIn)))) {
    for (const { name, value } of isRecord(data) ? columnsOf(data, wanted) : []) {
      const text = examples.has(name) ? "" : asText(value ?? "").trim();
      if (text !== "") examples.set(name, clip(text, 200));
    }
    if (wanted.every((name) => examples.has(name))) break;
  }
  return examples;
}

const ROLES = {
  prompt: "Prompt",
  expected: "Expected answer",
  choices: "Choices",
  context: "Context",
  attachments: "Image or PDF",
  system_prompt: "System prompt",
  messages: "Messages",
  contains: "Must contain",
  contains_any: "Must contain one",
  not_contains: "Must not contain",
  equals: "Must equal",
  rubric: "Rubric for a judge",
  id: "Id",
  name: "Name",
  tags: "Tags",
  subject: "Subject",
  notes: "Ignore",
};

function previewCase(testCase: FileCase, problems: FileProblem[]): CasePreview {
  const { span, checks = [], expected = [], invalid } = testCase;
  const { messages } = requestFor(testCase, { kind: "model" });
  const valuesOf = (value: unknown) => [value ?? []].flat().map((item) => shortened(asText(item)));
  const shown = checks.map(({ name, definition, graders = [] }) => ({
    name,
    // The options are in the message already.
    values: valuesOf(
      name === "classify" ? expected : name === "choice" && isRecord(definition) ? definition.answer : definition,
    ),
    asksRater: graders.some(({ role }) => role === "judge"),
  }));
  const isShown = (key: string) => shown.some(({ values }) => values.includes(key));
  return {
    place: span.row ?? `Line ${formatCount(span.line)}`,
    messages: messages.map(toChat).map(({ role, content }) => ({ role, content: shortened(content) })),
    attachments: testCase.attachments?.map(({ name, bytes }) => `${name} (${formatBytes(bytes)})`),
    checks: shown,
    reference: valuesOf(expected).filter((key) => !isShown(key)),
    // What is wrong with a whole column is said once, above the cases.
    invalid: problems.some(({ caseId }) => caseId === testCase.id) ? invalid : undefined,
  };
}

/** The end is kept, since a question and its options follow a long passage. */
function shortened(text: string): string {
  if (text.length <= 2000) return text;
  return `${text.slice(0, 900)}\n[… ${formatCount(text.length - 1800)} more characters …]\n${text.slice(-900)}`;
}

/** A wrong role gives every row the same problem, which is said once. */
function summarize(problems: FileProblem[], testFile: string): DataPreview["problems"] {
  const alike = groupBy(problems, ({ message }) => message.replace(/^(Sheet ".*?", row|Row) \d+: /, ""));
  const said = alike.map(([{ file, line, severity, message, aboutColumns }, ...more]) => {
    const place = file === testFile || isBinaryFile(file) || aboutColumns ? "" : `Line ${formatCount(line)}: `;
    const text = aboutColumns ? withAdviceForThePage(message) : message;
    return { severity, message: `${place}${text}${more.length > 0 ? ` (and ${formatCount(more.length)} more)` : ""}` };
  });
  said.sort((a, b) => Number(b.severity === "error") - Number(a.severity === "error"));
  const rest = said.splice(MOST_PROBLEMS);
  return rest[0] ? [...said, { ...rest[0], message: `And ${plural(rest.length, "other problem")}.` }] : said;
}

const MOST_PROBLEMS = 4;

/** The page writes the line that the message asks for. */
const withAdviceForThePage = (message: string) =>
  message.replace(/add this to .*/s, (line) => (line.includes('"notes"') ? 'choose "Ignore" below.' : "say so below."));
