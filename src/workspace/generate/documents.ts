import { statSync } from "node:fs";
import { resolve } from "node:path";
import { UsageError } from "../../core/errors.js";
import type { Passage } from "../../core/generate/ask-for-cases.js";
import { Reading } from "../../formats/reading.js";
import { isWithin, relativeName } from "../file-paths.js";
import type { Workspace } from "../workspace.js";

/** The text of files, folders and globs, in passages. */
export function readDocuments(workspace: Workspace, from: string[]): Passage[] {
  const { files, root, resultsDir } = workspace;
  const paths = from.flatMap((name) => {
    const path = resolve(root, name.replaceAll("\\", "/"));
    const stats = statSync(path, { throwIfNoEntry: false });
    if (stats && !stats.isDirectory()) return path;
    const matches = stats ? files.glob(`**/*.{${ENDINGS}}`, path) : files.glob(name, root);
    const found = matches.filter((each) => !isWithin(resultsDir, each));
    if (found.length > 0) return found;
    throw new UsageError(stats ? `${name} has no document that ends in ${ENDINGS}.` : `There is no file ${name}.`);
  });
  const reading = new Reading(files);
  const passages = [...new Set(paths)].flatMap((path) => {
    const file = relativeName(workspace, path);
    if (/\.(pdf|docx?|pptx?|odt)$/i.test(path))
      throw new UsageError(`${file} is not text. Save it as text or Markdown.`);
    return (reading.text(path).match(PASSAGE) ?? []).map((text) => ({ file, text: text.trim() }));
  });
  if (from.length > 0 && passages.length === 0) throw new UsageError("The documents are empty.");
  return passages;
}

const ENDINGS = "md,mdx,txt,rst,adoc,html";
/** Up to 3,000 characters: to the text's end, else a paragraph's, else a word's. */
const PASSAGE = /\S(?:[\s\S]{0,3000}$|[\s\S]{1000,3000}(?=\n\n)|[\s\S]{1000,3000}(?=\s)|[\s\S]{3000})/gu;
const CHARACTERS_A_CALL = 24_000;

/** As many as one call reads, from all over the documents. Each turn takes others, until all have been read. */
export function passagesFor(passages: Passage[], turn: number): Passage[] {
  const turns = Math.ceil(passages.reduce((sum, { text }) => sum + text.length, 0) / CHARACTERS_A_CALL);
  return passages.filter((_, at) => at % turns === turn % turns);
}
