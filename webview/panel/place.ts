import type { RunHeader } from "../../src/core/run.js";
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
  cases?: { source: Source; title?: string };
}

export type Go = (place: Place) => void;

export function placeOf(route: Route): Place {
  if (route.view === "run") {
    return { tab: "reports", caseId: route.caseId, cases: { source: { kind: "runs", runIds: route.runIds } } };
  }
  if (route.view === "leaderboard") {
    return { tab: "leaderboard", suite: route.benchmark ? { kind: "benchmark", name: route.benchmark } : undefined };
  }
  const { view, ...rest } = route;
  return { tab: view, ...rest };
}

/** Someone who edits, runs and compares, over and over, is left where the new run is about to show. */
export function watches({ tab, suite, cases, candidate }: Place, started: Suite): boolean {
  if (cases || candidate) return false;
  const same = suite ? suiteKey(suite) === suiteKey(started) : tab === "compare" || started.kind === "benchmark";
  return same && (tab === "compare" || tab === "leaderboard");
}

export function suiteKey({ kind, name }: Suite): string {
  return `${kind}:${name}`;
}
