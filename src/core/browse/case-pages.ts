import { findQuestion, titleOf } from "../case-title.js";
import { describeRecheck } from "../gate/gate-wording.js";
import { clip } from "../wording.js";
import { type CaseLine, type CaseTable, worstOf } from "./case-table.js";
import { reasonsOf, type ShownStatus, shownStatus } from "./causes.js";
import { type CaseFilter, filterCases, type Group, type Grouping, type Listing } from "./filter-cases.js";
import type { ShownRow } from "./shown-row.js";

interface PageRequest {
  filter: CaseFilter;
  start: number;
  count: number;
  /** A case whose place in the list is wanted. */
  find?: string;
}

export interface CasePage {
  /** Entries in the whole list, group headings included. */
  length: number;
  start: number;
  items: (CasePreview | Group)[];
  counts: Listing["counts"];
  /** Where the case to `find` is; -1 when the list does not have it. */
  found: number;
  subjects: string[];
  tags: string[];
}

export interface CasePreview {
  key: string;
  title: string;
  subject: string | null;
  /** From its question on; or what is around the question, where the title has said all of that. */
  prompt: string;
  cells: (CellPreview | null)[];
}

export interface CellPreview extends Pick<ShownRow, "truncated" | "reused" | "latency_ms" | "cost_usd"> {
  status: ShownStatus;
  attempts: number;
  passes: number;
  /** What came of asking it again. */
  rechecked?: string;
  reply: string;
  reasons: ReturnType<typeof reasonsOf>;
}

/** Serves a table a page at a time. Scrolling reuses the last filtering. */
export function casePages(table: CaseTable, grouping?: Grouping): (request: PageRequest) => Promise<CasePage> {
  let last: { key: string; listing: Promise<Listing> } | undefined;
  return async ({ filter, start, count, find }) => {
    const key = JSON.stringify([table.version, filter]);
    if (last?.key !== key) last = { key, listing: filterCases(table.lines(), filter, grouping) };
    const { entries, counts } = await last.listing;
    const limit = entries.length <= SHORT_LIST ? 2000 : 400;
    return {
      length: entries.length,
      start,
      items: entries.slice(start, start + count).map((entry) => ("group" in entry ? entry : preview(entry, limit))),
      counts,
      found: find === undefined ? -1 : entries.findIndex((entry) => "key" in entry && entry.key === find),
      subjects: [...table.subjects].sort(),
      tags: [...table.tags].sort(),
    };
  };
}

/** A report draws a list this short whole, so that the browser can find and print all of it. */
export const SHORT_LIST = 100;

function preview({ key, cells }: CaseLine, limit: number): CasePreview {
  const first = cells.flat()[0] as ShownRow;
  const title = titleOf(first);
  const { question } = first;
  const { start = 0, end = 0 } = findQuestion(question) ?? {};
  const isSaid = question.slice(start, end).trim().replace(/\s+/g, " ") === title;
  const prompt = isSaid
    ? question.slice(0, Math.min(start, limit + 1)) + question.slice(end, end + limit + 1)
    : question.slice(start);
  return {
    key,
    title,
    subject: first.subject,
    prompt: clip(prompt.trim(), limit),
    cells: cells.map((attempts) => {
      const row = worstOf(attempts);
      if (!row) return null;
      const { truncated, reused, latency_ms, cost_usd } = row;
      const calls = row.tool_calls?.map((call) => `${call.name}(${JSON.stringify(call.arguments)})`).join("\n");
      return {
        ...{ status: shownStatus(row), truncated, reused, latency_ms, cost_usd },
        attempts: attempts.length,
        rechecked: describeRecheck(row),
        passes: attempts.filter((attempt) => attempt.status === "passed").length,
        reply: clip(row.model_answer || (calls ?? ""), limit),
        reasons: reasonsOf(row).map(({ scorer, text }) => ({ scorer, text: clip(text, limit) })),
      };
    }),
  };
}
