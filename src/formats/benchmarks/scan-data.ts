import { breathe, outOfBreath } from "../../core/breathe.js";
import { type Problem, ProblemsError, problemAt } from "../../core/problem.js";
import type { Benchmark } from "./benchmark.js";
import { parseRow, textLines } from "./json-lines.js";
import { BadRow, type Question } from "./question.js";
import { readQuestion, subjectOfRow } from "./read-question.js";

export interface DataFile {
  /** Absolute. */
  path: string;
  /** Of the rows that name none. */
  subject: string;
}

export interface Scan {
  subjects: Map<string, SubjectScan>;
  /** Lines that are so broken that their subject is unknown. */
  problems: Problem[];
}

export interface SubjectScan {
  cases: number;
  /** Those of them that need a rater. */
  open: number;
  problems: Problem[];
}

/** Checks every row of a file, holding none of them and never blocking for long. */
export async function scanData(
  file: DataFile,
  benchmark: Benchmark,
  onQuestion?: (question: Question, line: number) => void,
): Promise<Scan> {
  const scan: Scan = { subjects: new Map(), problems: [] };
  let faults = 0;
  try {
    for (const [text, line] of textLines(file.path)) {
      if (outOfBreath()) await breathe();
      let found: SubjectScan | undefined;
      try {
        const row = parseRow(text);
        const subject = subjectOfRow(row, file.subject, benchmark);
        found = scan.subjects.get(subject) ?? { cases: 0, open: 0, problems: [] };
        scan.subjects.set(subject, found);
        const question = readQuestion(row, subject, benchmark);
        found.cases++;
        if (!question.options) found.open++;
        onQuestion?.(question, line);
      } catch (thrown) {
        if (!(thrown instanceof BadRow)) throw thrown;
        (found ?? scan).problems.push(problemAt(file.path, thrown.message, line));
        if (++faults === MOST_FAULTS)
          throw new ProblemsError([problemAt(file.path, "Too many bad rows to go on.", line)]);
      }
    }
  } catch (thrown) {
    if (!(thrown instanceof ProblemsError)) throw thrown;
    scan.problems.push(...thrown.problems);
  }
  return scan;
}

const MOST_FAULTS = 200;
