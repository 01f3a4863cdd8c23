import { statSync } from "node:fs";
import { UsageError } from "../../core/errors.js";
import { type Problem, ProblemsError } from "../../core/problem.js";
import type { CaseList } from "../../core/suite.js";
import type { Benchmark } from "./benchmark.js";
import { idIssuer, plainId } from "./case-ids.js";
import { parseRow, textLines } from "./json-lines.js";
import { readQuestion, subjectOfRow } from "./read-question.js";
import { type DataFile, scanData } from "./scan-data.js";
import type { CaseMaker } from "./to-case.js";

export interface CheckedData {
  /** Every subject that was seen, wanted or not. */
  seen: Set<string>;
  /** The wanted subjects that have cases. */
  subjects: Set<string>;
  /** Whether any wanted question needs a rater. */
  hasOpen: boolean;
  /** A list that reads the files again on each pass. */
  cases(toCase: CaseMaker): CaseList;
}

/** One pass that checks the rows of the wanted subjects and settles their ids. Throws a `ProblemsError`. */
export async function checkData(
  benchmark: Benchmark,
  files: DataFile[],
  isWanted: (subject: string) => boolean,
): Promise<CheckedData> {
  const issueId = idIssuer();
  const used: CheckedFile[] = [];
  const problems: Problem[] = [];
  const [seen, subjects] = [new Set<string>(), new Set<string>()];
  let hasOpen = false;
  let length = 0;
  for (const file of files) {
    const version = versionOf(file.path);
    const renamed = new Map<number, string>();
    // Unwanted rows claim their ids too, so that an id is the same whichever subjects are run.
    const scan = await scanData(file, benchmark, (question, line) => {
      const plain = plainId(question);
      const id = issueId({ ...question, id: plain });
      if (id !== plain) renamed.set(line, id);
    });
    for (const subject of scan.subjects.keys()) seen.add(subject);
    const wanted = [...scan.subjects].filter(([subject]) => isWanted(subject));
    if (wanted.length > 0 || isWanted(file.subject)) problems.push(...scan.problems);
    if (wanted.length > 0) used.push({ ...file, version, renamed });
    for (const [subject, found] of wanted) {
      problems.push(...found.problems);
      subjects.add(subject);
      hasOpen ||= found.open > 0;
      length += found.cases;
    }
  }
  if (problems.length > 0)
    throw new ProblemsError(problems.sort((a, b) => a.file.localeCompare(b.file) || a.line - b.line));
  return { seen, subjects, hasOpen, cases: caseList(benchmark, used, subjects, length) };
}

/** Changes when the file does. */
export function versionOf(path: string): string {
  const stats = statSync(path, { throwIfNoEntry: false });
  return `${stats?.size} ${stats?.mtimeMs}`;
}

interface CheckedFile extends DataFile {
  version: string;
  /** By line, the ids of the rows whose own was taken. */
  renamed: Map<number, string>;
}

function caseList(benchmark: Benchmark, files: CheckedFile[], subjects: Set<string>, length: number) {
  return (toCase: CaseMaker): CaseList => ({
    length,
    *[Symbol.iterator]() {
      for (const file of files) {
        const unchanged = () => {
          if (versionOf(file.path) !== file.version)
            throw new UsageError(`${file.path} changed during the run. Run again.`);
        };
        for (const [text, line] of textLines(file.path, unchanged)) {
          const row = parseRow(text);
          const subject = subjectOfRow(row, file.subject, benchmark);
          if (!subjects.has(subject)) continue;
          const question = readQuestion(row, subject, benchmark);
          yield toCase(question, file.renamed.get(line) ?? plainId(question));
        }
      }
    },
  });
}
