import { basename, dirname, join } from "node:path";
import { UsageError } from "../../core/errors.js";
import { streamSuiteFile } from "../../formats/read-suite-file.js";
import type { FileCase, Files, StreamedSuiteFile } from "../../formats/suite-file.js";
import { withText } from "../disk-files.js";
import type { Workspace } from "../workspace.js";
import { examplesIn, previewDraft } from "./preview-draft.js";
import { emptyRolesIn, type StatedColumns, withColumns, yamlOf } from "./stated-columns.js";

/** A test file as it would be with some roles stated, and what the ordinary reader makes of it. Nothing is written. */
export interface TestFileDraft {
  path: string;
  isNew: boolean;
  /** The test file as it was read; empty for a new one. */
  saved: string;
  text: string;
  /** Absent while the text is that of the test file as it is. */
  columns?: StatedColumns;
  /** The names of the columns did not settle their roles, so the likely ones are stated. */
  isGuess: boolean;
  suite: StreamedSuiteFile;
}

/** A file's cases and the roles of its columns, as one page shows and changes them. It opens at the first wanted case. */
export async function openDataFile(
  { files }: Pick<Workspace, "files">,
  file: string,
  isWanted: (testCase: FileCase) => boolean,
) {
  if (/^promptfooconfig\./i.test(basename(file))) throw new UsageError("A promptfoo config runs as it is.");
  let draft = await openDraft(file, files);
  let examples = await examplesIn(draft, files);
  return {
    from: placeOf(draft, isWanted),
    draft: () => draft,
    preview: (from: number) => previewDraft(draft, examples, from),
    async assign(column: string, role: string) {
      draft = await assignRole(draft, column, role, files);
    },
    async classify(isOn: boolean) {
      draft = await withClasses(draft, isOn, files);
    },
    async refresh() {
      draft = await readAgain(draft, files);
      examples = await examplesIn(draft, files);
    },
    /** The test file's text as it is now, which may not be as it was read, with the roles that were chosen. */
    edited: (text: string) => withColumns(draft.path, text, draft.columns ?? {}),
  };
}

export type OpenDataFile = Awaited<ReturnType<typeof openDataFile>>;

/** For a test file, the file itself; for a file of data, a new one beside it that links to it. */
export async function openDraft(file: string, files: Files): Promise<TestFileDraft> {
  const own = /\.(jsonc?|ya?ml)$/i.test(file) ? files.read(file) : "";
  const isNew = emptyRolesIn(file, own) === undefined;
  const path = isNew ? freePathBeside(file, files) : file;
  const text = isNew ? yamlOf({ test_cases: `file://${basename(file)}` }) : own;
  const suite = await readAs(path, text, files);
  const draft = { path, isNew, saved: isNew ? "" : own, text, suite, isGuess: false };
  if (!suite.mapping?.columns.length || !(isNew || isInDoubt(draft))) return draft;
  const stated = await settled(draft, rolesOf(draft), files);
  const isGuess = JSON.stringify(doubtsOf(draft)) !== JSON.stringify(doubtsOf(stated));
  return withClasses({ ...stated, isGuess }, hasClasses(stated), files);
}

/** Gives a column a role. A column that loses its role to it becomes a note, so that it is not guessed anew. */
export async function assignRole(
  draft: TestFileDraft,
  column: string,
  role: string,
  files: Files,
): Promise<TestFileDraft> {
  const before = rolesOf(draft);
  const others = (names?: string[] | null) => names?.filter((name) => name !== column) ?? [];
  const inOrder = (names: string[]) => draft.suite.mapping?.columns.filter((name) => names.includes(name)) ?? [];
  const columns: StatedColumns = {};
  for (const [each, names] of Object.entries(before)) columns[each] = names && others(names);
  if (!FOR_ONE_COLUMN.includes(role)) columns[role] = inOrder([...others(before[role]), column]);
  else Object.assign(columns, { [role]: [column], notes: inOrder([...others(before.notes), ...others(before[role])]) });
  const stated = Object.entries(columns).filter(([, names]) => names?.length !== 0);
  const next = await restated(draft, Object.fromEntries(stated), files);
  return String(before.expected) === String(rolesOf(next).expected) ? next : withClasses(next, hasClasses(next), files);
}

/** A system prompt that no column gives is the one that lists the classes of the answers' column. */
function hasClasses({ suite: { mapping, variants } }: TestFileDraft): true | undefined {
  const [first] = variants[0]?.cases ?? [];
  const { expected, system_prompt, messages } = mapping?.roles ?? {};
  return (expected?.length === 1 && !system_prompt && !messages && first?.system !== undefined) || undefined;
}

/** Says in a new file whether its answers are classes. With no value, the reader decides. */
async function withClasses(draft: TestFileDraft, classify: boolean | undefined, files: Files): Promise<TestFileDraft> {
  const lines = (value: boolean) => yamlOf({ defaults: { criteria: { classify: value } } });
  const unsaid = draft.text.replace(lines(true), "").replace(lines(false), "");
  const text = classify === undefined ? unsaid : unsaid.replace(/^test_cases:/m, `${lines(classify)}$&`);
  return !draft.isNew || text === draft.text ? draft : { ...draft, text, suite: await readAs(draft.path, text, files) };
}

/** After a file has changed, with the roles that were chosen. */
export async function readAgain(draft: TestFileDraft, files: Files): Promise<TestFileDraft> {
  const { path, isNew, columns } = draft;
  const saved = isNew ? "" : files.read(path);
  const now = { ...draft, saved, text: isNew ? draft.text : saved };
  return columns ? restated(now, columns, files) : { ...now, suite: await readAs(path, now.text, files) };
}

/** A second column of answers would quietly make more replies right. */
const FOR_ONE_COLUMN = ["prompt", "expected", "system_prompt", "messages", "id", "name", "subject"];

/** Stating a likely prompt can bring a doubt about the answer to light. */
async function settled(draft: TestFileDraft, columns: StatedColumns, files: Files): Promise<TestFileDraft> {
  const next = await restated(draft, columns, files);
  const roles = rolesOf(next);
  const hasMore = isInDoubt(next) && Object.keys(roles).length > Object.keys(columns).length;
  return hasMore ? settled(next, roles, files) : next;
}

async function restated(draft: TestFileDraft, columns: StatedColumns, files: Files): Promise<TestFileDraft> {
  const text = withColumns(draft.path, draft.text, columns);
  return { ...draft, text, columns, suite: await readAs(draft.path, text, files) };
}

/** The roles in force, stated or guessed, with the two that matter most first. */
function rolesOf({ path, text, suite }: TestFileDraft): StatedColumns {
  const { prompt, expected, ...others } = suite.mapping?.roles ?? {};
  const empty = emptyRolesIn(path, text)?.map((role) => [role, null]) ?? [];
  return { ...(prompt && { prompt }), ...(expected && { expected }), ...others, ...Object.fromEntries(empty) };
}

const doubtsOf = ({ suite }: TestFileDraft) =>
  suite.problems.filter(({ aboutColumns }) => aboutColumns).map(({ message }) => message);
const isInDoubt = (draft: TestFileDraft) => doubtsOf(draft).length > 0;

function readAs(path: string, text: string, files: Files): Promise<StreamedSuiteFile> {
  return streamSuiteFile(path, withText(files, path, text));
}

export function freePathBeside(file: string, files: Files): string {
  const stem = basename(file).replace(/(\.eval)?\.\w+$/i, "");
  for (let count = 1; ; count++) {
    const path = join(dirname(file), `${stem}${count > 1 ? `-${count}` : ""}.eval.yaml`);
    if (!files.exists(path)) return path;
  }
}

function placeOf({ suite }: TestFileDraft, isWanted: (testCase: FileCase) => boolean): number {
  let place = 0;
  for (const testCase of suite.variants[0]?.cases ?? []) {
    if (isWanted(testCase)) return place;
    place++;
  }
  return 0;
}
