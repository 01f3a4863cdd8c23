import type { RunHeader } from "../run.js";

/** A leaderboard as plain JSON: the terminal, the panel and the exports all draw this. */
export interface Leaderboard {
  title: string;
  /** Null across benchmarks. */
  suite: RunHeader["suite"] | null;
  sort: LeaderboardSort;
  /** Runs that were rated differently rank apart. EvalLens's own come first. Empty when nothing has been run. */
  groups: LeaderboardGroup[];
  /** Runs and files that were left out, and why. */
  notes: string[];
}

export const LEADERBOARD_SORTS = ["average", "total", "count", "cost"] as const;

export type LeaderboardSort = (typeof LEADERBOARD_SORTS)[number];

export interface LeaderboardGroup {
  /** How these runs were scored, such as "Template default, rated by gpt-6.2-sol". */
  label: string;
  /** The tool that wrote the results; null for EvalLens. */
  source: string | null;
  /** The heat map's columns: subjects, or benchmarks across benchmarks. Empty for a test file with no subjects. */
  columns: string[];
  /** In the order to show. */
  rows: LeaderboardRow[];
  /** Absent with fewer than two ranked rows, and until the cases have been paired. */
  cheapest?: Cheapest;
}

/** Which is the cheapest model that is not worse than the best. Models are named by their rows' labels. */
export interface Cheapest {
  verdict: "found" | "cannot_tell";
  /** Null unless it was found. */
  model: string | null;
  /** The highest average. */
  best: string;
  /** How far behind the best a model may be. */
  margin: number;
  /** Behind the best by more than the margin, and by more than chance. */
  worse: string[];
  /** Not shown to be worse, but of unknown cost. */
  unpriced: string[];
  headline: string;
  details: string[];
}

export interface LeaderboardRow extends Figures {
  model: string;
  /** Unique in the group: the model, with the prompt variant or settings that set it apart from its namesakes. */
  label: string;
  /** By average; tied rows share one. Null for a row that did not answer the same cases as the ranked rows. */
  rank: number | null;
  /** The labels of the ranked rows that the data cannot separate from this one. */
  tied_with: string[];
  /** Why the figures need care, in a few words each, such as "12 of 57 subjects" or "a sample". */
  caveats: string[];
  /** One for each of the group's columns; null where this row has no run. */
  cells: (Figures | null)[];
}

export interface Figures {
  /** The mean score, from 0 to 1. Across benchmarks, the mean of their means. */
  average: number;
  /** 95%, of `average`. Null with too few cases. */
  interval: [low: number, high: number] | null;
  /** The sum of the cases' scores. */
  total: number;
  /** Cases; errors are among them, and score 0. */
  count: number;
  pass_rate: number;
  errors: number;
  /** US dollars for one reply, on average. Null unless the cost of every answered case is known. */
  cost_per_case_usd: number | null;
  /** The mean over the replies that have one. */
  latency_ms: number | null;
  /** The cases behind these figures. */
  runs: RunSlice[];
}

export interface RunSlice {
  /** For `openRun`. */
  id: string;
  /** Only the rows of these subjects count; all of the run's, when absent. */
  subjects?: string[];
}

/** "=2" for a rank that is shared. */
export function formatRank({ rank }: LeaderboardRow, among: LeaderboardRow[]): string {
  return rank === null ? "–" : `${among.filter((other) => other.rank === rank).length > 1 ? "=" : ""}${rank}`;
}
