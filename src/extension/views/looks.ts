import { type CaseState, kindOf, type Standing } from "../../workspace/catalog/listing.js";

/** An icon and its theme colour. They are Test Explorer's, so that a state looks the same everywhere. */
export interface Look {
  icon: string;
  color?: string;
}

export const LOOKS = {
  passed: { icon: "pass", color: "testing.iconPassed" },
  failed: { icon: "error", color: "testing.iconFailed" },
  error: { icon: "warning", color: "list.warningForeground" },
  stale: { icon: "history", color: "testing.iconUnset" },
  notRun: { icon: "circle-large-outline", color: "testing.iconUnset" },
  running: { icon: "loading~spin" },
} satisfies Record<string, Look>;

export function lookOf(state: CaseState | undefined): Look {
  return LOOKS[kindOf(state)];
}

/** Green only when every case has a fresh pass. */
export function lookOfAll(standing: Standing): Look {
  const worst = (["failed", "error", "stale", "notRun", "passed"] as const).find((kind) => standing[kind].length > 0);
  return LOOKS[worst ?? "notRun"];
}
