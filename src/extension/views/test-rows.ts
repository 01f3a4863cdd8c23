import { posix } from "node:path";
import { clip, formatCount, plural } from "../../core/wording.js";
import type { FileCase } from "../../formats/suite-file.js";
import type { CaseState, Listing } from "../../workspace/catalog/listing.js";
import type { Subject } from "../commands/subject.js";
import {
  describeModels,
  describeSpending,
  describeStanding,
  describeState,
  describeVerdict,
  faultsOf,
  passesOf,
  titleOf,
} from "../describe-state.js";
import type { Project } from "../projects/project.js";
import type { TestFile } from "../projects/projects.js";
import { byFolder, LOOKS, lookOf, lookOfAll, type Row } from "./rows.js";

/** Test files and their cases, each with its last outcome. */
export function testRows(projects: Project[]): Promise<Row[]> {
  const withTests = projects.filter(({ catalog }) => catalog.entries.length > 0);
  return byFolder(withTests, async (project) => {
    const { entries } = project.catalog;
    const rows: Row[] = [];
    for (const entry of entries) rows.push(await fileRow({ project, entry }, entries.length <= MOST_EXPANDED));
    return rows;
  });
}

const MOST_EXPANDED = 2;

/** The editor fetches all of a row's children again whenever the row changes, so a long file is shown in parts. */
const PART = 200;

async function fileRow(file: TestFile, expanded: boolean): Promise<Row & Subject> {
  const { entry } = file;
  const { dir, base } = posix.parse(entry.suite.name);
  const row = { ...file, id: entry.path, label: base, context: "file", click: "evallens.reveal" };
  const children = async () => childrenOf(file, await entry.list());
  if (!entry.isAtHand) return { ...row, description: dir, look: LOOKS.notRun, children };

  const listing = await entry.list();
  const standing = await listing.standing();
  const errors = listing.file.problems.filter(({ severity }) => severity === "error").length;
  const warnings = listing.file.problems.length - errors;
  const said = listing.file.problems.slice(0, 3).map(({ message }) => clip(message, 300));
  const results = describeStanding(standing);
  const on = describeModels(listing.standIn === undefined ? listing.models : [listing.standIn]);
  const each = (standing.notRun.length < standing.total ? standing.entrants : [])
    .toSorted((a, b) => b.passed - a.passed)
    .slice(0, 10)
    .map(({ label, passed }) => `${label}: ${formatCount(passed)} passed`);
  const summary =
    errors > 0 ? plural(errors, "problem") : listing.standIn === undefined ? results : `${results} on ${on}`;
  return {
    ...row,
    description: [summary, errors === 0 && warnings > 0 && plural(warnings, "warning"), dir]
      .filter(Boolean)
      .join(" · "),
    tooltip: [
      entry.suite.name,
      listing.file.description,
      ...(each.length > 1 ? [results, ...each] : [`${results} on ${on}`]),
      ...said,
    ]
      .filter(Boolean)
      .join("\n"),
    look: entry.pending.size > 0 ? LOOKS.running : errors > 0 ? LOOKS.error : lookOfAll(standing),
    context: entry.pending.size > 0 ? "file running" : "file",
    expanded: expanded && listing.cases.length <= PART,
    children: listing.cases.length > 0 ? children : undefined,
  };
}

async function childrenOf(file: TestFile, listing: Listing): Promise<Row[]> {
  const caseRows = (cases: FileCase[]) => cases.map((testCase) => caseRow(file, listing, testCase));
  if (listing.cases.length <= PART) return caseRows(listing.cases);
  const parts: (Row & Subject)[] = [];
  for (let start = 0; start < listing.cases.length; start += PART) {
    const cases = listing.cases.slice(start, start + PART);
    const standing = await listing.standing(cases);
    const running = cases.some(({ id }) => file.entry.pending.has(id));
    parts.push({
      ...file,
      cases: cases.map(({ id }) => id),
      id: String(start),
      label: `Cases ${formatCount(start + 1)} to ${formatCount(start + cases.length)}`,
      description: standing.notRun.length === cases.length ? undefined : describeStanding(standing),
      look: running ? LOOKS.running : lookOfAll(standing),
      context: running ? "part running" : "part",
      children: async () => caseRows(cases),
    });
  }
  return parts;
}

function caseRow(file: TestFile, listing: Listing, testCase: FileCase): Row & Subject {
  const { id } = testCase;
  const state = listing.stateOf(id);
  const running = file.entry.pending.has(id);
  const rows = state && !state.stale ? state.rows : [];
  const brief = ({ reason }: { reason: string }) => clip(reason, 200);
  const reasons = rows.flatMap(faultsOf).map(brief);
  const said = new Set([...reasons, ...rows.flatMap(passesOf).map(brief)]);
  return {
    ...file,
    cases: [id],
    id,
    label: titleOf(testCase),
    description: state && briefly(state, reasons),
    tooltip: [titleOf(testCase), state ? describeState(state) : "Not run", ...said].slice(0, 8).join("\n"),
    look: running ? LOOKS.running : lookOf(state),
    context: `case${running ? " running" : ""}${state ? " ran" : ""}`,
    click: "evallens.reveal",
  };
}

/** The icon gives the verdict, so the words give what comes next: why it failed, or how long it took. */
function briefly(state: CaseState, [reason]: string[]): string {
  if (state.stale) return "stale";
  if (state.rows.length > 1 || state.partial || state.status === "waiting") return describeVerdict(state);
  if (reason === undefined) return describeSpending(state.rows).join(" · ");
  return [state.rows[0]?.rechecked?.split(":")[0], reason.replace(/\s+/g, " ")].filter(Boolean).join(": ");
}
