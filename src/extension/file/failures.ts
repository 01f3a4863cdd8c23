import vscode = require("vscode");

import type { Span } from "../../core/problem.js";
import { clip } from "../../core/wording.js";
import type { FileCase } from "../../formats/suite-file.js";
import type { BriefRow, Listing } from "../../workspace/catalog/listing.js";
import { describeSpending, faultsOf, passesOf, replyOf } from "../describe-state.js";
import { rangeOf } from "../positions.js";
import { projects } from "../projects/projects.js";

export interface PlacedReason {
  span: Span;
  check?: string;
  reason: string;
  row: BriefRow;
}

/** What `reasonsOf` says of these cases' last results, each at the criterion's place in this file. A stale result marks nothing. */
export function reasonsIn(
  listing: Listing,
  cases: FileCase[],
  path: string,
  reasonsOf: typeof faultsOf,
): PlacedReason[] {
  return cases.flatMap((testCase) =>
    listing.rowsOf(testCase.id).flatMap((row) => {
      const reasons = reasonsOf(row);
      if (reasons.length === 0 || listing.freshness.whyStale(row)) return [];
      return reasons.map((each) => ({ ...each, row, span: placeOf(testCase, each.check, path) }));
    }),
  );
}

/** A check that every case shares is written elsewhere, so its failure is shown on the case's first line. */
export function placeOf({ span, spanOfCheck }: FileCase, check: string | undefined, path = span.file): Span {
  const own = check === undefined ? undefined : spanOfCheck(check);
  if (own?.file === path && own.line >= span.line && own.endLine <= span.endLine) return own;
  return span.endLine === span.line ? span : { ...span, endLine: span.line, endColumn: WHOLE_LINE };
}

export const WHOLE_LINE = 10_000;

/** The reason and the reply, on whatever is underlined, and on a check that passed. */
export async function hoverOfOutcome({ uri }: vscode.TextDocument, position: vscode.Position) {
  const reasons: PlacedReason[] = [];
  for (const { entry } of projects.using(uri)) {
    const listing = await entry.list();
    const here = listing.cases.filter(({ span }) => span.file === uri.fsPath && rangeOf(span).contains(position));
    const all = [faultsOf, passesOf].flatMap((reasonsOf) => reasonsIn(listing, here, uri.fsPath, reasonsOf));
    reasons.push(...all.filter(({ span }) => rangeOf(span).contains(position)));
  }
  const [first] = reasons;
  return first && new vscode.Hover(reasons.slice(0, MOST_SHOWN).map(describeReason), rangeOf(first.span));
}

const MOST_SHOWN = 4;

/** Reasons and replies go in as text and as code, never as Markdown, and the result is not trusted. */
function describeReason({ check, reason, row }: PlacedReason): vscode.MarkdownString {
  const text = new vscode.MarkdownString("**");
  const verdict = `${check ?? "The case"} ${row.status === "passed" ? "passed" : "failed"}`;
  text.appendText(row.error ? `Error (${row.error.kind.replaceAll("_", " ")})` : verdict);
  text.appendMarkdown("**: ").appendMarkdown(asText(clip(reason, 600)));
  if (row.rechecked) text.appendMarkdown(`\n\n${asText(`It did better in the baseline. ${row.rechecked}.`)}`);
  const reply = replyOf(row, check);
  if (reply !== "" || !row.error) text.appendCodeblock(clip(reply, 1200) || "(an empty reply)", "text");
  const about = [row.model, ...(row.template === "default" ? [] : [row.template]), ...describeSpending([row])];
  return text.appendMarkdown(`\n\n${asText(about.join(" · "))}`);
}

/** `appendText` leaves addresses to become links and spaces unable to wrap, so every sign is escaped here. */
function asText(text: string): string {
  return text.replace(/\s+/g, " ").replace(/[!-/:-@[-`{-~]/g, "\\$&");
}
