import { groupBy } from "../group-by.js";
import type { Stop } from "../run.js";
import type { Measured } from "../summary.js";
import { formatCost, formatCount, plural } from "../wording.js";

export interface Generation {
  /** The test file. */
  file: string;
  /** There was no such file before. */
  created: boolean;
  asked: number;
  /** As they are written in the file. */
  added: WrittenCase[];
  dropped: Dropped[];
  writer: string;
  calls: { made: number; reused: number };
  cost: Measured;
  /** Why the writer was not asked for more. */
  stop?: Stop;
  /** The start of the last reply in which no case could be found. */
  unreadable?: string;
}

/** All that a writer may put in a test file. */
export interface WrittenCase {
  name?: string;
  system_prompt?: string;
  context?: string;
  prompt?: string;
  vars?: Record<string, unknown>;
  expected?: unknown;
  criteria?: Record<string, unknown>;
  tags?: string[];
}

export interface Dropped {
  /** The case's name, or the start of what it asks. */
  case: string;
  reason: keyof typeof REASONS;
  detail: string;
}

const REASONS = {
  cannot_fail: "cannot fail",
  cannot_pass: "cannot pass",
  duplicate: "repeated another",
  not_in_documents: "had an answer that is not in the documents",
  not_allowed: "used what a writer may not",
  invalid: "would not run",
};

export const DEFAULT_COUNT = 10;

/** What came of it, in a few sentences. */
export function describeGeneration(result: Generation): string {
  const { file, created, asked, added, dropped, writer, calls, cost, stop, unreadable } = result;
  const count = plural(added.length, "generated case");
  const short = added.length < asked ? `, of ${formatCount(asked)} asked for` : "";
  const none = stop ? "No case was added." : `The writer, ${writer}, gave no usable case, so nothing was written.`;
  const why = groupBy(dropped, ({ reason }) => reason).map((alike) => `${alike.length} ${REASONS[alike[0].reason]}`);
  const spent = cost.known === 0 ? "price unknown" : cost.sum + cost.unknown === 0 ? "free" : formatCost(cost);
  const price = calls.made > 0 ? `, ${spent}` : "";
  const reused = calls.reused > 0 ? `; ${plural(calls.reused, "stored reply", "stored replies")}` : "";
  const sentences = [
    added.length === 0 ? none : created ? `Made ${file} with ${count}${short}.` : `Added ${count} to ${file}${short}.`,
    dropped.length > 0 && `Dropped ${formatCount(dropped.length)}: ${why.join(", ")}.`,
    added.length < asked && unreadable !== undefined && `A reply held no list of cases: ${unreadable}.`,
    `${plural(calls.made, "call")} to ${writer}${price}${reused}.`,
    stop?.message,
  ];
  return sentences.filter(Boolean).join(" ");
}

export const describeDropped = (dropped: Dropped) => `Dropped ${JSON.stringify(dropped.case)}: ${dropped.detail}`;
