import { writeFileSync } from "node:fs";
import { basename, resolve } from "node:path";
import { patientlySync } from "../../core/busy-files.js";
import { UsageError } from "../../core/errors.js";
import { listSome } from "../../core/wording.js";
import { meaningOf } from "../../formats/columns/column-names.js";
import { Reading } from "../../formats/reading.js";
import type { StreamedSuiteFile } from "../../formats/suite-file.js";
import { isFileLink, lineStarts, valueAt } from "../../formats/syntax/document.js";
import { isNamedAsPrompt, isPromptFile } from "../../formats/test-file-names.js";
import { isCodeFile, pathKey, relativeName } from "../file-paths.js";
import type { Workspace } from "../workspace.js";

/** A prompt, and where it is written. */
export interface PromptSite {
  path: string;
  text: string;
  /** The test file does not name it, so only the user's app can use it. */
  readByApp: boolean;
  /** The whole file, with this prompt in place of its own. */
  fileWith(prompt: string): string;
}

/**
 * The prompt in the file that is `named`. Else the one that the suite has: in a file that it names, written in its
 * defaults, or in a file that its app's code names.
 */
export async function findPrompt(
  workspace: Workspace,
  file: StreamedSuiteFile,
  named: string | undefined,
  appFiles: string[],
): Promise<PromptSite> {
  const linked = linkedPrompts(file);
  const wanted = named && resolve(workspace.root, named);
  const isNamed = (path: string) => wanted !== undefined && pathKey(path) === pathKey(wanted);
  if (wanted && !isNamed(file.path)) {
    // Whatever the writer put in a script would be run.
    if (isCodeFile(wanted)) throw new UsageError(`${named} is code. Put the prompt in a text file of its own.`);
    return inFile(workspace, file.dependencies.find(isNamed) ?? wanted, !file.dependencies.some(isNamed));
  }
  const ofApp = wanted || linked.length > 0 ? [] : promptsOfApp(workspace, appFiles);
  const inline = wanted || linked.length + ofApp.length === 0 ? await inDefaults(workspace, file.path) : undefined;
  if (inline) return inline;

  const found = wanted ? [] : [...linked, ...ofApp];
  const likely = found.filter(isNamedAsPrompt);
  const [only, ...others] = likely.length === 1 ? likely : found;
  if (only && others.length === 0) return inFile(workspace, only, linked.length === 0);
  const names = listSome(found.map((path) => relativeName(workspace, path)));
  throw new UsageError(
    only
      ? `There are several prompts: ${names}. Name one with --prompt, or start from its own file in the editor.`
      : `${basename(file.path)} has no prompt that its cases share. Put one in "system_prompt" under "defaults", or name the file that your app reads with --prompt.`,
  );
}

/** A file's whole text, as it was read and with the better prompt. */
export interface PromptEdit {
  path: string;
  before: string;
  after: string;
}

export function writePrompt(workspace: Workspace, { path, before, after }: PromptEdit): void {
  if (workspace.files.read(path) !== before)
    throw new UsageError(`${relativeName(workspace, path)} has changed since it was read, and is left as it is.`);
  patientlySync(() => writeFileSync(path, after));
}

/** A file that few cases use is more likely their document than a prompt. */
function linkedPrompts({ variants }: StreamedSuiteFile): string[] {
  const shared = variants.flatMap(({ cases }) => {
    const uses = new Map<string, number>();
    for (const { files } of cases) for (const path of files) uses.set(path, (uses.get(path) ?? 0) + 1);
    return [...uses].flatMap(([path, count]) => (count >= cases.length / 2 && isPromptFile(path) ? path : []));
  });
  return [...new Set(shared)];
}

/** Told without running it: those that it `depends_on`, and those whose names stand in its code. */
function promptsOfApp({ files, root }: Workspace, appFiles: string[]): string[] {
  const code = appFiles.filter(isCodeFile).map((path) => files.read(path));
  const names = new Set(code.flatMap((text) => text.match(/[\w.-]+\.\w+(?=["'`])/g) ?? []).filter(isPromptFile));
  const found = [...names].flatMap((name) => files.glob(`**/${name}`, root));
  return [...new Set([...appFiles.filter(isPromptFile), ...found])];
}

function inFile({ files }: Workspace, path: string, readByApp: boolean): PromptSite {
  const whole = files.read(path);
  const text = whole.replaceAll("\r\n", "\n").trim();
  const ending = whole.slice(whole.trimEnd().length);
  const fileWith = (prompt: string) => (prompt === text ? whole : withLineEndsOf(whole, prompt) + ending);
  return { path, text, readByApp, fileWith };
}

async function inDefaults({ files }: Workspace, path: string): Promise<PromptSite | undefined> {
  if (!/\.(jsonc?|ya?ml)$/i.test(path)) return undefined;
  const document = await new Reading(files).document(path);
  const keys = Object.keys(Object(valueAt(document.data, ["defaults"])));
  const [key] = ["system_prompt", "prompt"].flatMap((field) => keys.filter((each) => meaningOf(each).name === field));
  const written = key && valueAt(document.data, ["defaults", key]);
  if (!key || typeof written !== "string" || isFileLink(written)) return undefined;

  const whole = files.read(path);
  const starts = lineStarts(whole);
  const { line, column, endLine, endColumn } = document.locate(["defaults", key]);
  const [start, end] = [(starts[line - 1] ?? 0) + column - 1, (starts[endLine - 1] ?? 0) + endColumn - 1];
  const keyAt = document.locate(["defaults", key], "key");
  const indent = " ".repeat(keyAt.column + 1);
  const lead = whole.slice(starts[keyAt.line - 1], (starts[keyAt.line - 1] ?? 0) + keyAt.column - 1);
  const rest = whole.slice(start + whole.slice(start, end).trimEnd().length);
  // A block is easier to read, and can stand only where the value has its lines to itself.
  const fitsBlock = /\.ya?ml$/i.test(path) && !/\S/.test(lead) && /^ *(\r?\n|$)(?!\s*[}#])/.test(rest);
  const text = written.trim();
  const fileWith = (prompt: string) => {
    if (prompt === text) return whole;
    const isBlock = fitsBlock && prompt.includes("\n") && !/[^\P{C}\n\t]/u.test(prompt);
    const value = isBlock ? `|-\n${prompt.replace(/^(?=.)/gm, indent)}` : JSON.stringify(prompt);
    return whole.slice(0, start) + withLineEndsOf(whole, value) + rest;
  };
  return { path, text, readByApp: false, fileWith };
}

const withLineEndsOf = (file: string, text: string) => (file.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text);
