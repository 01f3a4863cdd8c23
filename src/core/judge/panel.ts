import { endedRun } from "../errors.js";
import type { ResultError, ScoreEntry, Vote } from "../result.js";
import type { Target } from "../target.js";

/**
 * Scores once. If the scorer turns out to ask a panel, it is run once for each member, and `seat` gives that member in
 * the panel's place. So no scorer has to know of panels. `score` must not reject.
 */
export async function forEachRater<Value>(score: (seat: Seat) => Promise<Value>) {
  let panel: Target | undefined;
  let others: Promise<Value>[] = [];
  const seatAt = (at: number) => (target: Target) => {
    const { members, name } = target;
    if (!members) return target;
    if (!panel) {
      panel = target;
      others = members.slice(1).map((_, before) => score(seatAt(before + 1)));
    }
    if (panel.name !== name) throw new Error(`One check cannot have two panels: ${panel.name}, and ${name}.`);
    return members[at] as Target;
  };
  const first = await score(seatAt(0));
  return { members: panel?.members, outcomes: [first, ...(await Promise.all(others))] as [Value, ...Value[]] };
}

export type Seat = (target: Target) => Target;

export interface Outcome {
  entry: ScoreEntry;
  error?: ResultError;
}

/** The panel's outcome from its members'. One that was cut off with the run is still owed, whatever the others said. */
export function countVotes(members: Target[], outcomes: Outcome[], decide = byMajority): Outcome {
  const panel = outcomes.map(({ entry, error }, at): Vote => {
    return { rater: (members[at] as Target).name, ...entry, ...(error && { error: true }) };
  });
  const errors = outcomes.flatMap(({ error }, at) => (error ? { ...error, rater: panel[at]?.rater } : []));
  const cutOff = errors.find(endedRun);
  const decided = cutOff ? undefined : decide(panel);
  if (decided) return { entry: { ...decided, panel } };
  const { kind, rater, message: why } = cutOff ?? (errors[0] as (typeof errors)[0]);
  const message = cutOff ? why : `The panel has no majority without ${rater}. ${why}`;
  return { entry: { value: 0, passed: false, reason: message, panel }, error: { kind, message } };
}

/**
 * A pass needs more than half of the whole panel, so a tie fails. The score is that of the middle vote. Nothing, where
 * the members that gave no verdict could have changed the outcome.
 */
function byMajority(votes: Vote[]): ScoreEntry | undefined {
  const cast = votes.filter(({ error }) => !error);
  const passes = cast.filter(({ passed }) => passed).length;
  if (2 * passes <= votes.length && 2 * (cast.length - passes) < votes.length) return undefined;
  const ranked = cast.toSorted((a, b) => Number(a.passed) - Number(b.passed) || a.value - b.value);
  const { value, passed, dimensions, reason } = ranked[Math.floor((cast.length - 1) / 2)] as Vote;
  const tie = 2 * passes === votes.length ? ", and a tie is no pass" : "";
  const silent = cast.length < votes.length ? ` (${votes.length - cast.length} gave no verdict)` : "";
  const count = `${passes} of ${votes.length} raters passed it${silent}${tie}.`;
  return { value, passed, reason: passed || !reason ? count : `${count} ${reason}`, ...(dimensions && { dimensions }) };
}

/** Several raters as one name, which is the same in whatever order they were given. */
export function panelName(raters: string | readonly string[]): string {
  const names = [...new Set([raters].flat().flatMap(ratersIn))];
  return names.sort((a, b) => Number(mayHoldCommas(a)) - Number(mayHoldCommas(b)) || (a < b ? -1 : 1)).join(", ");
}

/** The names between commas. A command or an address runs on until the next one begins. */
export function ratersIn(text: string): string[] {
  const pieces = text.split(/,\s*(?=exec:|https?:\/\/)/i).map((piece) => piece.trim());
  return pieces.flatMap((piece) => (mayHoldCommas(piece) ? piece : piece.split(/\s*,\s*/))).filter(Boolean);
}

const mayHoldCommas = (name: string) => /^(exec:|https?:\/\/)/i.test(name);

/** Those that are called: a panel's members, or the one. */
export const membersOf = <One extends Target>(target: One) => (target.members ?? [target]) as One[];
