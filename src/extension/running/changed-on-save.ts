import { basename, join } from "node:path";
import { pathKey } from "../../engine/editor-engine.js";
import type { Subject } from "../commands/subject.js";

/**
 * The cases that these saves leave without an up-to-date result, and why others must wait. Text that is still unsaved
 * may be half written, so nothing that draws on it runs until it is saved too.
 */
export async function changedOnSave(watched: Subject[], saved: string[], unsaved: string[]) {
  const subjects: Subject[] = [];
  const waiting = new Set<string>();
  for (const { project, entry, cases: chosen } of watched) {
    const isUsed = (path: string) =>
      [entry.path, join(project.root, ".env")].some((own) => pathKey(own) === pathKey(path)) ||
      entry.mayLinkTo(path) ||
      entry.runsOn(path);
    // Listing a file is what finds its prompts and its system's code.
    if (entry.isAtHand) await entry.list();
    if (!saved.some(isUsed)) continue;
    const listing = await entry.list();
    const errors = listing.file.problems.filter(({ severity }) => severity === "error");
    const spoilt = new Set(errors.map(({ caseId }) => caseId));
    const open = unsaved.find(isUsed);
    if (open) waiting.add(`${basename(open)} is not saved`);
    else if (errors[0]) waiting.add(`${basename(errors[0].file)} has a problem`);
    if (open || spoilt.has(undefined)) continue;
    const wanted = chosen && new Set(chosen);
    const cases = (await listing.changed()).filter((id) => !spoilt.has(id) && wanted?.has(id) !== false);
    if (cases.length > 0)
      subjects.push({ project, entry, cases: cases.length < listing.cases.length ? cases : undefined });
  }
  return { subjects, waiting: [...waiting] };
}
