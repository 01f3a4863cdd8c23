import type { RaceStanding } from "../race/race.js";
import type { Result } from "../result.js";
import type { Stop } from "../run.js";
import { type Interval, meanInterval } from "../statistics/intervals.js";
import type { Measured } from "../summary.js";
import { formatCost, formatCount, formatPercent, plural } from "../wording.js";

/** Which of two runs a judge prefers. Wins and losses are the candidate's. */
export interface Preference extends Findings {
  question: string;
  /** Null when no pair needed one. */
  rater: string | null;
  /** The cases that could be compared. An early stop leaves some unjudged. */
  pairs: number;
  /** Cases that only one run answered, or that were edited between the runs. */
  left_out: number;
  /** Calls to the judge. */
  calls: { made: number; reused: number };
  cost: Measured;
  /** Why it ended with no verdict while pairs remained. */
  stop?: Stop;
  /** What went wrong with the first of `errors`. */
  error?: string;
}

export const DEFAULT_QUESTION = "Which reply does what the prompt asks more correctly and helpfully?";

interface Findings {
  /** `equal`: a race showed the win rate to be within a point of a half. */
  verdict: "candidate" | "baseline" | "equal" | "undecided";
  wins: number;
  losses: number;
  ties: number;
  /** Of the ties: the replies were the same, or the two orders disagreed. */
  identical: number;
  splits: number;
  /** Pairs without a verdict in both orders. They are in no rate. */
  errors: number;
  /** A tie counts as a half. */
  win_rate: number | null;
  /** 95%. After an early stop it is a race's, which holds whenever one stops. */
  interval: Interval | null;
  /** How often the judge chose the reply that it saw first. A half is no bias. */
  position_bias: Share;
  /** How often the longer reply won, of the pairs that the judge decided. The longer may also be the better. */
  length_bias: Share;
}

interface Share {
  rate: number | null;
  interval: Interval | null;
  pairs: number;
}

export type PairOutcome = "win" | "loss" | "tie" | "error";

/** A reply must be chosen in both orders. */
export function outcomeOf({ scores, error }: Pick<Result, "scores" | "error">): PairOutcome {
  const shares = Object.values(scores).map(({ value }) => value);
  if (error) return "error";
  return shares.every((share) => share === 1) ? "win" : shares.every((share) => share === 0) ? "loss" : "tie";
}

export const SHARE = { win: 1, loss: 0, tie: 0.5, error: 0 };

export interface JudgedPair {
  outcome: PairOutcome;
  /** The candidate's share as A and as B. Absent where no judge was needed. */
  shares?: [number, number];
  /** The candidate's length less the baseline's. */
  longerBy: number;
}

/** `race` is given where the number of pairs depended on their outcomes. */
export function weighPairs(all: JudgedPair[], race?: RaceStanding): Findings {
  const counted = all.filter(({ outcome }) => outcome !== "error");
  const count = (wanted: PairOutcome) => all.filter(({ outcome }) => outcome === wanted).length;
  const { rate, interval } = shareOf(counted.map(({ outcome }) => SHARE[outcome]));
  const judged = counted.flatMap(({ shares, ...pair }) => (shares ? { ...pair, shares } : []));
  const decided = judged.filter(({ outcome, longerBy }) => outcome !== "tie" && longerBy !== 0);
  // The pairs that the judge failed on may not be like the rest, so a verdict must hold however they would have gone.
  const ifErrorsWere = (share: number) =>
    shareOf(all.map(({ outcome }) => (outcome === "error" ? share : SHARE[outcome]))).interval ?? [0, 1];
  const fixed = ifErrorsWere(0)[0] > 0.5 ? "candidate" : ifErrorsWere(1)[1] < 0.5 ? "baseline" : "undecided";
  return {
    verdict: race ? VERDICTS[race.verdict] : fixed,
    wins: count("win"),
    losses: count("loss"),
    ties: count("tie"),
    identical: counted.filter(({ outcome, shares }) => outcome === "tie" && !shares).length,
    splits: judged.filter(({ shares: [asA, asB] }) => asA !== asB).length,
    errors: count("error"),
    win_rate: rate,
    interval: race && interval ? (race.interval.map((lead) => (1 + lead) / 2) as Interval) : interval,
    position_bias: shareOf(judged.map(({ shares: [asA, asB] }) => (asA + 1 - asB) / 2)),
    length_bias: shareOf(decided.map(({ outcome, longerBy }) => Number(longerBy > 0 === (outcome === "win")))),
  };
}

const VERDICTS = { first: "candidate", second: "baseline", equal: "equal", undecided: "undecided" } as const;

function shareOf(values: number[]): Share {
  const n = values.length;
  const sum = values.reduce((total, value) => total + value, 0);
  const squares = values.reduce((total, value) => total + value ** 2, 0);
  return { rate: n > 0 ? sum / n : null, interval: meanInterval({ n, sum, squares }), pairs: n };
}

/** The verdict, then its evidence and its price: a sentence each, or false where there is nothing to say. */
export function describePreference(found: Preference) {
  const { wins, losses, ties, errors, pairs, left_out, calls, position_bias: position, length_bias: length } = found;
  const rated = ({ rate, interval }: Omit<Share, "pairs">) =>
    `${formatPercent(rate)} (95% interval ${interval?.map(formatPercent).join(" to ")})`;
  const asked = wins + losses + ties + errors;
  const kinds = [
    found.splits > 0 && `${formatCount(found.splits)} split between the orders`,
    found.identical > 0 && `${formatCount(found.identical)} identical`,
  ].filter(Boolean);
  const tied = plural(ties, "tie") + (kinds.length > 0 ? ` (${kinds.join(", ")})` : "");
  const among = asked < pairs ? `${formatCount(asked)} of ${plural(pairs, "case")}` : plural(pairs, "case");
  const leans = position.interval && (position.interval[0] > 0.5 || position.interval[1] < 0.5);
  const reused = calls.reused > 0 ? ` and reused ${plural(calls.reused, "verdict")}` : "";
  return {
    verdict: conclusionOf(found),
    counts: `${plural(wins, "win")}, ${plural(losses, "loss", "losses")} and ${tied} for the candidate, on ${among}.`,
    rate:
      found.win_rate !== null && `Win rate: ${rated({ ...found, rate: found.win_rate })}, with a tie as half a win.`,
    errors: errors > 0 && `${plural(errors, "case")} got no verdict and counted for neither. ${found.error}`,
    leftOut: left_out > 0 && `${plural(left_out, "case")} left out: edited, or not answered in both runs.`,
    position:
      position.pairs > 0 &&
      `Position: the judge chose the reply shown first in ${rated(position)}${leans ? ", so it is swayed by order" : ""}.`,
    length:
      length.pairs > 0 && `Length: the longer reply won ${rated(length)} of ${plural(length.pairs, "decided case")}.`,
    price: `Made ${plural(calls.made, "call")}${found.rater ? ` to ${found.rater}` : ""}${reused}.${calls.made > 0 ? ` Cost: ${formatCost(found.cost)}.` : ""}`,
  };
}

function conclusionOf({ verdict, stop, win_rate, identical, pairs }: Preference): string {
  if (verdict === "equal") return "The judge finds the two equal.";
  if (verdict !== "undecided") return `The judge prefers the ${verdict}.`;
  if (stop) return `Undecided. ${stop.message}`;
  if (identical === pairs) return "The two runs gave the same replies.";
  return win_rate === null ? "The judge gave no verdict." : "The judge shows no clear preference.";
}
