import { join } from "node:path";
import { messageOf } from "../core/errors.js";
import { isRecord } from "../core/loose-json.js";
import { Reading, withoutFence } from "./reading.js";
import { type FileProblem, type Files, NO_CONTENT, type StreamedSuiteFile, type SuiteFile } from "./suite-file.js";
import { type Document, isError, unreadable } from "./syntax/document.js";
import { hasPromptfooKeys } from "./test-file-names.js";

/** A test file in any format. Never throws and never runs the user's code: what is wrong is in `problems`. */
export async function readSuiteFile(path: string, files: Files): Promise<SuiteFile> {
  return withCasesHeld(await suiteAt(path, files, Number.POSITIVE_INFINITY));
}

/** The same, with every case checked, for one who only passes over them: a large suite's are made anew each time. */
export function streamSuiteFile(path: string, files: Files): Promise<StreamedSuiteFile> {
  return suiteAt(path, files, MOST_HELD);
}

async function suiteAt(path: string, files: Files, mostHeld: number): Promise<StreamedSuiteFile> {
  const reading = new Reading(files);
  const suite = await suiteOf(await reading.firstChunk(path), reading, mostHeld);
  return { ...suite, problems: await withSlipsFound(suite, files) };
}

/** Puts the slip in the place of each of the first few errors in YAML that one explains. */
async function withSlipsFound(suite: StreamedSuiteFile, files: Files): Promise<FileProblem[]> {
  let { problems } = suite;
  for (const error of problems.filter((each) => isError(each) && /\.ya?ml$/i.test(each.file)).slice(0, 3)) {
    if (!problems.includes(error)) continue;
    const problemsWith = async (text: string) => {
      // Other files, which may be large, would add the same to every trial.
      const read = (path: string) => (path === error.file ? text : path === suite.path ? files.read(path) : "");
      const reading = new Reading({ read, exists: files.exists, glob: files.glob });
      return (await suiteOf(await reading.document(suite.path), reading, MOST_HELD)).problems;
    };
    const { findSlip } = await import("./yaml-slips.js");
    const find = async () =>
      findSlip(error, withoutFence(error.file, new Reading(files).text(error.file)), problemsWith);
    // A file that cannot be read at all has its error already.
    const found = await find().catch(() => undefined);
    if (found) problems = problems.flatMap((each) => (each === error ? found.slip : found.explains(each) ? [] : each));
  }
  return problems;
}

/** Up to here, holding the cases costs little memory and saves time. */
const MOST_HELD = 10_000;

function withCasesHeld(suite: StreamedSuiteFile): SuiteFile {
  return { ...suite, variants: suite.variants.map((variant) => ({ ...variant, cases: [...variant.cases] })) };
}

async function suiteOf(document: Document, reading: Reading, mostHeld: number): Promise<StreamedSuiteFile> {
  let content = NO_CONTENT;
  try {
    const read = isPromptfoo(document)
      ? (await import("./promptfoo/read-promptfoo.js")).readPromptfoo
      : (await import("./native/read-native.js")).readNative;
    if (document.data !== undefined) content = await read(document, reading, mostHeld);
  } catch (thrown) {
    reading.report({ document, path: [], message: `This file could not be read: ${messageOf(thrown)}` });
  }
  const path = document.file;
  const order = (file: string) => (file === path ? "" : file);
  const problems = reading.problems.sort((a, b) =>
    a.file === b.file ? a.line - b.line || a.column - b.column : order(a.file) < order(b.file) ? -1 : 1,
  );
  return { path, ...content, problems, dependencies: [...reading.dependencies].filter((file) => file !== path) };
}

/** By its name or, since promptfoo takes a config of any name, by its keys. */
function isPromptfoo({ file, data }: Document): boolean {
  if (isRecord(data) && "test_cases" in data) return false;
  return (isRecord(data) && hasPromptfooKeys(data)) || /promptfooconfig[^/\\]*$/i.test(file);
}

/**
 * A test file, or a bare list of cases, given as plain objects. `custom` and `scorer` may be functions, and paths are
 * taken from `directory`. There are no lines to point at, so each problem names its case.
 */
export async function suiteFromData(data: unknown, directory: string, files: Files): Promise<SuiteFile> {
  const file = join(directory, "test_cases");
  const document = { ...unreadable(file, []), data: data ?? null };
  const suite = withCasesHeld(await suiteOf(document, new Reading(files), Number.POSITIVE_INFINITY));
  const cases = suite.variants[0]?.cases ?? [];
  const labels = new Map(cases.map(({ id, name }, at) => [id, name ? `Case ${at + 1} ("${name}")` : `Case ${at + 1}`]));
  for (const problem of suite.problems) {
    if (problem.file === file && problem.caseId) problem.message = `${labels.get(problem.caseId)}: ${problem.message}`;
  }
  return suite;
}
