import { posix } from "node:path";
import { shouldYield, yieldToEventLoop } from "../../core/time-slice.js";
import { criterionOf } from "../../core/turns.js";
import { isBinaryFile } from "../../engine/editor-engine.js";
import type { CatalogEntry } from "../../workspace/catalog/catalog-entry.js";
import type { CaseState, Listing } from "../../workspace/catalog/listing.js";
import type { Subject } from "../commands/subject.js";
import { faultsOf, reasonOn, replyOf, titleOf } from "../describe-state.js";
import { placeOf } from "../file/failures.js";
import { rangeOf } from "../positions.js";
import { projects, type TestFile } from "../projects/projects.js";
import { withoutIcons } from "../prompts.js";

import vscode = require("vscode");

/** Test Explorer's items, kept in step with the catalog. A file's cases are added when it is first opened or expanded. */
export class TestItems {
  private readonly files = new Map<CatalogEntry, vscode.TestItem>();
  private readonly subjects = new WeakMap<vscode.TestItem, Subject>();
  private readonly folders = new WeakMap<vscode.TestItem, string>();
  readonly resolved = new Set<CatalogEntry>();

  constructor(private readonly controller: vscode.TestController) {}

  add({ entry, project }: TestFile): void {
    const { dir, base } = posix.parse(entry.suite.name);
    const item = this.controller.createTestItem(entry.path, withoutIcons(base), textUri(entry.path));
    item.description = posix.join(projects.all.length > 1 ? project.folder.name : "", dir).replace(/^\.$/, "");
    this.folders.set(item, item.description);
    item.canResolveChildren = true;
    this.files.set(entry, item);
    this.subjects.set(item, { project, entry });
    this.controller.items.add(item);
  }

  remove(entry: CatalogEntry): void {
    this.files.delete(entry);
    this.resolved.delete(entry);
    this.controller.items.delete(entry.path);
  }

  subjectOf(item: vscode.TestItem): Subject | undefined {
    return this.subjects.get(item);
  }

  async subjectsOf({ include, exclude = [] }: vscode.TestRunRequest): Promise<Subject[]> {
    const subjects: Subject[] = [];
    for (const item of include ?? [...this.files.values()]) {
      const subject = exclude.includes(item) ? undefined : this.subjectOf(item);
      if (!subject) continue;
      const left = new Set(
        exclude.flatMap((each) => (each.parent === item ? (this.subjectOf(each)?.cases ?? []) : [])),
      );
      const cases =
        left.size > 0
          ? (await subject.entry.list()).cases.map(({ id }) => id).filter((id) => !left.has(id))
          : subject.cases;
      if (cases?.length !== 0) subjects.push({ ...subject, cases });
    }
    return subjects;
  }

  /** The file's own item, which now says this beside its name. */
  describeFile(entry: CatalogEntry, said: string): vscode.TestItem | undefined {
    const item = this.files.get(entry);
    if (item) item.description = [said, this.folders.get(item)].filter(Boolean).join(" · ");
    return item;
  }

  itemFor(entry: CatalogEntry, caseId: string): vscode.TestItem | undefined {
    return this.files.get(entry)?.children.get(itemId(caseId));
  }

  /** Changes only what differs, since each change is a message to the editor. */
  async fill(entry: CatalogEntry): Promise<void> {
    const parent = this.files.get(entry);
    const file = parent && this.subjects.get(parent);
    if (!parent || !file) return;
    this.resolved.add(entry);
    const listing = await entry.list();
    parent.error = listing.file.problems.find(
      ({ severity, caseId }) => severity === "error" && caseId === undefined,
    )?.message;
    // Half-typed syntax must not throw away every item and its last result.
    if (listing.isUnreadable) return;
    const [wanted, synced] = [new Set<string>(), new Set<string>()];
    for (const [place, testCase] of listing.cases.entries()) {
      if (shouldYield()) await yieldToEventLoop();
      const { id, span, tags = [] } = testCase;
      wanted.add(itemId(id));
      let item = parent.children.get(itemId(id));
      const uri = textUri(span.file) ?? parent.uri;
      const isNew = !item || item.uri?.fsPath !== uri?.fsPath;
      if (!item || isNew) item = this.controller.createTestItem(itemId(id), "", uri);
      item.label = withoutIcons(titleOf(testCase));
      const range = isBinaryFile(span.file) ? undefined : rangeOf(span);
      // Even an unchanged range sends a message, which says that its file's items are up to date. One is enough.
      if (!synced.has(span.file) || (range && !item.range?.isEqual(range))) item.range = range;
      synced.add(span.file);
      item.description = span.row && withoutIcons(span.row);
      item.sortText = String(place).padStart(7, "0");
      if (item.tags.map((tag) => tag.id).join() !== tags.join()) item.tags = tags.map((tag) => new vscode.TestTag(tag));
      this.subjects.set(item, { ...file, cases: [id] });
      if (isNew) parent.children.add(item);
    }
    for (const [id] of [...parent.children]) if (!wanted.has(id)) parent.children.delete(id);
  }
}

/** "Go to Test" would open a file that is not text to no purpose. */
const textUri = (path: string) => (isBinaryFile(path) ? undefined : vscode.Uri.file(path));

/** The editor joins ids with NUL, and refuses one that holds it. */
const itemId = (caseId: string) => caseId.replaceAll("\0", "\\0");

/** Tells Test Explorer how a case ended, with each reason at its criterion. */
export function report(
  testRun: vscode.TestRun,
  item: vscode.TestItem,
  { status, rows }: CaseState,
  listing: Listing,
): void {
  const duration = rows[0]?.latency_ms ?? undefined;
  const messages = rows.flatMap((row) =>
    faultsOf(row).map(({ check, reason }) => {
      const testCase = listing.caseNamed(row.question_id, row.template);
      const said = rows.length > 1 ? reasonOn(row.model, reason) : reason;
      const definition = testCase?.checks?.find(({ name }) => name === check)?.definition;
      const asked = testCase?.turns?.[(row.scores[check ?? ""]?.turn ?? 0) - 1] ?? testCase;
      const expected = row.error ? undefined : expectedReply(criterionOf(check ?? ""), definition, asked?.expected);
      const reply = replyOf(row, check);
      // The editor shows a diff as "actual != expected", which says nothing true of a check such as a length.
      const message =
        expected === undefined
          ? new vscode.TestMessage(reply ? `${said}\n\nThe reply:\n${reply}` : said)
          : vscode.TestMessage.diff(said, expected, reply);
      const span = testCase && placeOf(testCase, check);
      if (span && !isBinaryFile(span.file)) {
        message.location = new vscode.Location(vscode.Uri.file(span.file), rangeOf(span));
      }
      return message;
    }),
  );
  if (status === "passed") testRun.passed(item, duration);
  else if (status === "waiting") testRun.skipped(item);
  else testRun[status === "failed" ? "failed" : "errored"](item, messages, duration);
}

/** The text that a check compares the whole reply with, if it is of that kind. */
function expectedReply(check = "", definition: unknown, expected: string | string[] | undefined): string | undefined {
  if (check === "json_subset") return JSON.stringify(definition, null, 2);
  if (!/^(equals|exact|token_f1|edit_similarity)$/.test(check)) return undefined;
  return [definition, expected].flat().find((value) => typeof value === "string");
}
