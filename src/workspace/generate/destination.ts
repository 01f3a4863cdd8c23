import { basename, dirname, extname, join, resolve } from "node:path";
import { stringify } from "yaml";
import { UsageError } from "../../core/errors.js";
import type { CaseForm } from "../../core/generate/ask-for-cases.js";
import type { WrittenCase } from "../../core/generate/generation.js";
import { groupBy } from "../../core/group-by.js";
import { fieldsOf, recordsIn, stringIn } from "../../core/loose-json.js";
import { refuseErrors } from "../../core/problem.js";
import { listSome } from "../../core/wording.js";
import { meaningOf, roleOfName } from "../../formats/columns/column-names.js";
import { editCases } from "../../formats/edit/edit-cases.js";
import { Reading } from "../../formats/reading.js";
import type { FileCase, SuiteFile } from "../../formats/suite-file.js";
import { isFileLink } from "../../formats/syntax/document.js";
import { isTestFile } from "../../formats/test-file-names.js";
import { valueNamed, variablesIn } from "../../formats/variables.js";
import { withText } from "../disk-files.js";
import { casesOf, readToEdit, textToEdit, tryChange } from "../editing/change-cases.js";
import { isCodeFile, isDataFile, pathKey, relativeName } from "../file-paths.js";
import type { Workspace } from "../workspace.js";

/** The test file that gets the cases. */
export interface Destination {
  path: string;
  isNew: boolean;
  settings: SuiteFile["settings"];
  cases: FileCase[];
  form: CaseForm;
  notes: string[];
  /** The edit that adds these, and the cases that they are read as. It refuses as `tryChange` does. */
  tryAdding(written: WrittenCase[], marksInvalid?: boolean): ReturnType<typeof tryAdding>;
}

/** `file` is a test file, or a prompt file: then the test file beside it that has its name and uses it, or a new one. */
export async function findDestination(workspace: Workspace, file: string): Promise<Destination> {
  const given = resolve(workspace.root, file);
  if (isTestFile(given) && !workspace.files.exists(given)) {
    const start = EMPTY_FILES.find(([ending]) => ending.test(given))?.[1];
    if (start !== undefined) return inNewFile(workspace, given, formOf([], []), () => start);
  }
  if (isDataFile(given)) return inTestFile(workspace, given);
  if (isCodeFile(given)) throw new UsageError(`${file} is code. Put the prompt in a text file of its own.`);
  const text = new Reading(workspace.files).text(given).trim();
  if (!text) throw new UsageError(`${file} is empty. Write a first prompt there.`);
  const stem = basename(given, extname(given)).replace(/^[.~]+/, "");
  for (let number = 1; ; number++) {
    const path = join(dirname(given), `${stem}${number > 1 ? `-${number}` : ""}.eval.yaml`);
    if (!workspace.files.exists(path)) return forPrompt(workspace, path, basename(given), text);
    const { dependencies } = await readToEdit(workspace, path);
    if (dependencies.some((each) => pathKey(each) === pathKey(given))) return inTestFile(workspace, path);
  }
}

function forPrompt(workspace: Workspace, path: string, name: string, text: string): Destination {
  const named = variablesIn(text);
  const holdsQuestion = named.some((variable) => roleOfName(variable) === "prompt");
  const form = holdsQuestion ? formOf([], [text]) : formOf([text], []);
  if (named.length > 0 && !holdsQuestion) form.takesPrompt = undefined;
  const foreign = [...new Set(text.match(/\{%.*?%\}|\{\{[#/>].*?\}\}|(?<!\{)\$?\{[A-Za-z_]\w*\}(?!\})/g))];
  const unfilled = `${name} has ${listSome(foreign, 3)}, which a test file sends as written. It fills only {{name}}.`;
  // Made when it is needed, since the writer's first cases may settle `takesPrompt`.
  const start = () => {
    const key = holdsQuestion || form.takesPrompt === false ? "prompt" : "system_prompt";
    return HEADING + stringify({ defaults: { [key]: `file://${name}` }, test_cases: [] }, { lineWidth: 0 });
  };
  return { ...inNewFile(workspace, path, form, start), notes: foreign.length > 0 ? [unfilled] : [] };
}

/** `start` gives the file's text before it has any case. */
function inNewFile(workspace: Workspace, path: string, form: CaseForm, start: () => string): Destination {
  const add: Destination["tryAdding"] = async (...given) => {
    const withFile = { ...workspace, files: withText(workspace.files, path, start()) };
    return tryAdding(withFile, await readToEdit(withFile, path), ...given);
  };
  return { path, isNew: true, settings: {}, cases: [], form, notes: [], tryAdding: add };
}

const HEADING = "# A model wrote the cases that are tagged as generated. Read them before you rely on them.\n";

const EMPTY_FILES: [ending: RegExp, text: string][] = [
  [/\.ya?ml$/i, `${HEADING}test_cases: []\n`],
  [/\.jsonc?$/i, "\n"],
  [/\.jsonl$/i, ""],
];

async function inTestFile(workspace: Workspace, path: string): Promise<Destination> {
  const name = relativeName(workspace, path);
  // A file that cannot take a case is refused before one is paid for.
  await editCases(path, textToEdit(workspace, path), { append: [{ prompt: "?" }] });
  const suite = await readToEdit(workspace, path);
  const cases = casesOf(suite);
  if (cases.length === 0 && !isTestFile(path, workspace.files.read(path)))
    throw new UsageError(`${name} is not a test file. Name one, or a text file that holds a prompt.`);
  const ofFile = suite.problems.filter(({ caseId }) => caseId === undefined);
  refuseErrors(ofFile.filter(({ message }) => !message.startsWith("This file has no cases")));

  const reading = new Reading(workspace.files);
  const document = await reading.document(path);
  const { defaults, prompts = [], test_cases = document.data } = fieldsOf(document.data);
  const written = recordsIn(test_cases);
  // Where most cases repeat one prompt instead of sharing it, new cases repeat it too.
  const repeated: WrittenCase = {};
  for (const field of ["system_prompt", "prompt"] as const) {
    const texts = written.map((each) => textOf(each, field));
    const [text] = groupBy(texts, String).find(({ length }) => length > written.length / 2) ?? [];
    const isTemplate = isFileLink(text) || variablesIn(text).length > 0;
    if (text && (field === "system_prompt" || (isTemplate && cases.some(({ vars }) => vars)))) repeated[field] = text;
  }
  const variants = [prompts].flat().map((each) => (typeof each === "string" ? { prompt: each } : each));
  const textsFor = (field: string) =>
    [repeated, defaults, ...variants].flatMap((layer) => {
      const text = textOf(layer, field);
      if (!isFileLink(text)) return text || [];
      return reading.expand(text, { document, path: [] }).map((each) => reading.text(each).trim());
    });
  const form = formOf(textsFor("system_prompt"), textsFor("prompt"));
  // An app or a shared criterion may take variables that no prompt names.
  const ofAll = Object.keys(cases[0]?.vars ?? {}).filter((key) => cases.every(({ vars = {} }) => key in vars));
  const shared = fieldsOf(fieldsOf(defaults).vars);
  form.variables = [...new Set([...form.variables, ...ofAll])].filter(
    (key) => !OWN_WORDS.test(key) && valueNamed(shared, key) === undefined,
  );
  if (!form.takesPrompt && form.variables.length === 0)
    throw new UsageError(`Every case of ${name} is sent the same prompt, so a new one has nothing to vary.`);
  const withRepeated = ({ name, ...own }: WrittenCase) => ({
    name,
    ...repeated,
    ...own,
    prompt: repeated.prompt ?? own.prompt,
  });
  return {
    path,
    isNew: false,
    settings: suite.settings,
    cases,
    form,
    notes: [],
    tryAdding: (added, marksInvalid) => tryAdding(workspace, suite, added.map(withRepeated), marksInvalid),
  };
}

function textOf(layer: unknown, field: string): string {
  return stringIn(Object.entries(fieldsOf(layer)).find(([key]) => meaningOf(key).name === field)?.[1]);
}

function formOf(systemPrompts: string[], templates: string[]): CaseForm {
  const variables = [...new Set([...systemPrompts, ...templates].flatMap(variablesIn))];
  const takesPrompt = templates.length === 0 || variablesIn(templates[0]).includes("prompt");
  return { systemPrompts, templates, variables: variables.filter((name) => !OWN_WORDS.test(name)), takesPrompt };
}

const OWN_WORDS = /^(prompt|system_prompt|messages)$/;

async function tryAdding(workspace: Workspace, suite: SuiteFile, written: WrittenCase[], marksInvalid?: boolean) {
  const { after, ...edit } = await tryChange(workspace, suite, suite.path, { append: written }, marksInvalid);
  const cases = casesOf(after).slice(casesOf(suite).length);
  if (cases.length !== written.length) throw new UsageError("It would not be read as one more case.");
  return { edit, cases };
}
