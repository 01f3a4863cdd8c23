import type { RunHeader } from "../core/run.js";

/** A place in the panel. Run ids are `RunHeader.id`; case ids are `Result.question_id`. */
export type Route =
  /** One run, or several side by side. `caseId` opens that case. */
  | { view: "run"; runIds: string[]; caseId?: string }
  /** The latest outcome of each case of a suite; of the suite that ran last, when none is named. */
  | { view: "failures"; suite?: RunHeader["suite"]; caseId?: string }
  /** Across benchmarks, when none is named. */
  | { view: "leaderboard"; benchmark?: string }
  /** By default the suite's latest run against its baseline file, or else against the run before it. */
  | { view: "compare"; suite?: RunHeader["suite"]; baseline?: string; candidate?: string }
  | { view: "reports"; suite?: RunHeader["suite"] }
  | { view: "review"; suite?: RunHeader["suite"] };
