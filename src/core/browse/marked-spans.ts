import type { Span } from "../answers/context.js";
import { startsOf } from "../answers/marks.js";
import { criterionOf } from "../turns.js";
import { placeInClipped, type ShownRow } from "./shown-row.js";

/**
 * Where these checks' marks are in a text that they scored. A mark whose words are not at its place is dropped.
 */
export function markedSpans(text: string, scores: ShownRow["scores"], said: Said): MarkedSpan[] {
  return Object.entries(scores).flatMap(([check, { marks, passed, turn }]) => {
    // A forbidden word is sought in all that the assistant said.
    const isEverywhere = said.ofSeveralTurns && check === "not_contains";
    const isScored = turn === undefined ? said.isLast : said.endsTurn && said.turn === turn;
    if (!Array.isArray(marks) || !(isScored || isEverywhere)) return [];
    // A check that fails for what is missing has no quarrel with what it did find.
    const tone = passed ? "passed" : /^(?:contains|regex)/.test(criterionOf(check)) ? "found" : "failed";
    return marks.flatMap(([at, words]) =>
      (isEverywhere ? startsOf(words, text, 5) : [placeInClipped(text, at)])
        .filter((start) => start >= 0 && text.startsWith(words, start))
        .map((start): MarkedSpan => ({ start, end: start + words.length, check, tone })),
    );
  });
}

export interface MarkedSpan extends Span {
  check: string;
  tone: "passed" | "failed" | "found";
}

/** Where a message stands in its conversation. Checks read the last of a turn, or the last of all. */
interface Said {
  turn: number;
  endsTurn: boolean;
  isLast: boolean;
  ofSeveralTurns?: boolean;
}
