import type { LiveRun, RunHeader } from "../../src/core/run.js";
import type { Route, Source } from "../../src/report/viewer-messages.js";

export type Suite = RunHeader["suite"];

export const TABS = {
  leaderboard: "Leaderboard",
  failures: "Failures",
  compare: "Compare",
  reports: "Reports",
  review: "Review",
};

/** Where the user is in the panel. */
export interface Place {
  tab: keyof typeof TABS;
  /** When absent, the suite that ran last; on the leaderboard, every benchmark. */
  suite?: Suite;
  caseId?: string;
  baseline?: string;
  candidate?: string;
  /** A list of cases that is open on top of the tab. */
  cases?: OpenList;
}

export type OpenList = { source: Source; title?: string };

/** What every tab is given. */
export interface ViewProps {
  suite: Suite;
  place: Place;
  go(place: Place): void;
  /** The runs in progress: those of the suite, if there is one. */
  live: LiveRun[];
}

export function placeOf(route: Route): Place {
  if (route.view === "run") {
    return { tab: "reports", cases: { source: { kind: "runs", runIds: route.runIds } } };
  }
  if (route.view === "leaderboard") {
    return { tab: "leaderboard", suite: route.benchmark ? { kind: "benchmark", name: route.benchmark } : undefined };
  }
  const { view, ...rest } = route;
  return { tab: view, ...rest };
}

/** Someone who compares or ranks, run after run, stays on the tab where the new run is about to show. */
export function watching(place: Place, started: Suite): Place | undefined {
  const { tab, suite, cases, candidate } = place;
  if (cases || candidate || (tab !== "compare" && tab !== "leaderboard")) return undefined;
  if (suite) return suiteKey(suite) === suiteKey(started) ? place : undefined;
  // The board of all benchmarks has no test file on it.
  return tab === "leaderboard" && started.kind === "file" ? { tab, suite: started } : place;
}

export function suiteKey({ kind, name }: Suite): string {
  return `${kind}:${name}`;
}
