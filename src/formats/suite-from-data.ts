import { join } from "node:path";
import { inMemorySuite } from "./read-suite-file.js";
import { Reading } from "./reading.js";
import type { Files, SuiteFile } from "./suite-file.js";
import { unreadable } from "./syntax/document.js";

/**
 * A test file, or a bare list of cases, given as plain objects. `custom` and `scorer` may be functions, and paths are
 * taken from `directory`. There are no lines to point at, so each problem names its case.
 */
export async function suiteFromData(data: unknown, directory: string, files: Files): Promise<SuiteFile> {
  const file = join(directory, "test_cases");
  const suite = await inMemorySuite({ ...unreadable(file, []), data: data ?? null }, new Reading(files));
  const cases = suite.variants[0]?.cases ?? [];
  const labels = new Map(cases.map(({ id, name }, at) => [id, name ? `Case ${at + 1} ("${name}")` : `Case ${at + 1}`]));
  for (const problem of suite.problems) {
    if (problem.file === file && problem.caseId) problem.message = `${labels.get(problem.caseId)}: ${problem.message}`;
  }
  return suite;
}
