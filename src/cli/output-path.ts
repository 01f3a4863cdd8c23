import { mkdirSync, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { messageOf, UsageError } from "../core/errors.js";
import { isTestFile } from "../formats/test-file-names.js";

/** Refuses, before any work is done, a path for a report that cannot be written or that holds the user's own work. */
export function checkOutputPath(output: string | undefined, inputs: string[] = []): void {
  if (output === undefined) return;
  const path = resolve(output);
  try {
    mkdirSync(dirname(path), { recursive: true });
  } catch (thrown) {
    throw new UsageError(`The report cannot be written to ${output}: ${messageOf(thrown)}`);
  }
  const found = statSync(path, { throwIfNoEntry: false });
  if (found?.isDirectory()) throw new UsageError(`${output} is a folder. Name a file for the report.`);
  const precious = isTestFile(path) || /\.(baseline\.json|run\.json|jsonl)$/i.test(path);
  if (found && (precious || inputs.some((input) => resolve(input) === path))) {
    throw new UsageError(`The report would replace ${output}. Choose another path.`);
  }
}
