import { type Static, Type } from "@sinclair/typebox";
import type { FoundAttachment } from "../core/attachment.js";
import type { CasePage } from "../core/browse/case-pages.js";
import type { CaseLine } from "../core/browse/case-table.js";
import { SHOWS } from "../core/browse/filter-cases.js";
import type { ShownRow } from "../core/browse/shown-row.js";
import type { GateResult, GateRule } from "../core/gate/gate-result.js";
import type { CorrectedRate } from "../core/labels/corrected-rate.js";
import type { RaterRanking } from "../core/labels/rank-raters.js";
import { LEADERBOARD_SORTS, type Leaderboard } from "../core/leaderboard/leaderboard.js";
import type { Preference } from "../core/prefer/preference.js";
import type { Agreement } from "../core/review.js";
import type { LiveRun, RunHeader } from "../core/run.js";

type Suite = RunHeader["suite"];

/** A place in the panel. Run ids are `RunHeader.id`; case ids are `Result.question_id`. */
export type Route =
  /** One run, or several side by side. */
  | { view: "run"; runIds: string[] }
  /** The latest outcome of each case of a suite; of the suite that ran last, when none is named. */
  | { view: "failures"; suite?: Suite; caseId?: string }
  /** Across benchmarks, when none is named. */
  | { view: "leaderboard"; benchmark?: string }
  /** The suite's latest run against its baseline file, or else against the run before it. */
  | { view: "compare"; suite?: Suite }
  | { view: "reports"; suite?: Suite }
  | { view: "review"; suite?: Suite };

/** What a standalone page holds. A report's rows follow it, in blocks. */
export type ReportData = { kind: "runs"; runs: RunHeader[] } | { kind: "leaderboard"; leaderboard: Leaderboard };

export interface ReportRow extends Omit<ShownRow, "question"> {
  /** An index into the report's runs. */
  run: number;
  /** Absent when it is the same as in the case's first row. */
  question?: string;
}

const text = Type.String({ maxLength: 4096 });
const texts = Type.Array(text, { maxItems: 1000 });
const oneOf = <const Word extends string>(words: readonly Word[]) =>
  Type.Union(words.map((word) => Type.Literal(word)));
const suite = Type.Object({ kind: oneOf(["file", "benchmark"]), name: text });

/** Which cases a list shows. */
const source = Type.Union([
  Type.Object({ kind: Type.Literal("runs"), runIds: texts }),
  /** The cases behind a leaderboard's figure. */
  Type.Object({
    kind: Type.Literal("figure"),
    parts: Type.Array(Type.Object({ id: text, subjects: Type.Optional(texts) }), { minItems: 1 }),
  }),
  /** `entrants` are the keys of the models to show; those of the suite's latest run, when absent. */
  Type.Object({ kind: Type.Literal("latest"), suite, entrants: Type.Optional(texts) }),
  /** Each side is a run's id, or "baseline" for the baseline file, which no id can be. */
  Type.Object({
    kind: Type.Literal("compare"),
    suite,
    baseline: text,
    candidate: text,
    /** The cases are grouped by which side a judge preferred, in place of the gate's findings. */
    byJudge: Type.Optional(Type.Boolean()),
  }),
]);

export type Source = Static<typeof source>;

const ofCase = Type.Object({ source, key: Type.String() });
/** As some row of the list names it. */
const ofAttachment = Type.Object({ source, hash: text, path: Type.Optional(text) });
const ofRun = Type.Object({ runId: text });
const ofBoard = Type.Object({ suite: Type.Optional(suite), sort: oneOf(LEADERBOARD_SORTS) });

/** Everything that the page may ask of the extension. A message that does not fit is refused. */
export const REQUESTS = {
  suites: Type.Object({ foreign: Type.Boolean() }),
  overview: Type.Object({ source }),
  page: Type.Object({
    source,
    filter: Type.Object({
      show: oneOf(SHOWS),
      text: Type.Optional(text),
      subject: Type.Optional(text),
      tag: Type.Optional(text),
      slice: Type.Optional(
        Type.Object({
          column: Type.Integer(),
          suite: text,
          expected: Type.Optional(text),
          given: Type.Optional(text),
          apart: Type.Optional(oneOf(["none", "several", "error"])),
          field: Type.Optional(text),
        }),
      ),
      grouped: Type.Optional(Type.Boolean()),
      collapsed: Type.Optional(texts),
    }),
    start: Type.Integer({ minimum: 0 }),
    count: Type.Integer({ minimum: 0, maximum: 200 }),
    find: Type.Optional(Type.String()),
  }),
  detail: ofCase,
  attachment: ofAttachment,
  openAttachment: ofAttachment,
  /** A `quick` one lacks its answer, which takes the runs' rows. */
  leaderboard: Type.Object({ ...ofBoard.properties, quick: Type.Optional(Type.Boolean()) }),
  history: Type.Object({ suite }),
  verdict: Type.Object({ source }),
  preference: Type.Object({ source, caseId: Type.Optional(Type.String()) }),
  askJudge: Type.Object({ source, question: text, stopEarly: Type.Boolean() }),
  /** The verdict at this place in the queue; with `seek`, the next from there that has no label. */
  review: Type.Object({ source, at: Type.Integer({ minimum: 0 }), seek: Type.Boolean() }),
  /** Null takes the label away. */
  label: Type.Object({ source, verdict: Type.String(), agree: Type.Union([Type.Boolean(), Type.Null()]) }),
  meaningChanged: Type.Object({ suite, scorer: text, changed: Type.Boolean() }),
  raters: Type.Object({ suite }),
  tryRaters: Type.Object({ suite }),
  /** As the ranking names them. */
  useRater: Type.Object({ suite, rater: text, wording: Type.Optional(Type.String()) }),
  goToCase: ofCase,
  runAgain: ofCase,
  /** Accepts one reply as its case's reference, or rejects it. */
  reviewReply: Type.Object({
    ...ofCase.properties,
    column: Type.Integer(),
    repeat: Type.Integer(),
    accept: Type.Boolean(),
  }),
  openReport: ofRun,
  exportRun: ofRun,
  deleteRun: ofRun,
  setBaseline: ofRun,
  exportLeaderboard: ofBoard,
};

export type Method = keyof typeof REQUESTS;
export type Params<Name extends Method> = Static<(typeof REQUESTS)[Name]>;
export type Answer<Name extends Method> = Name extends keyof Answers ? Answers[Name] : unknown;

interface Answers {
  /** The one that ran last comes first. */
  suites: { suites: ListedSuite[]; problems: string[] };
  overview: Overview;
  page: CasePage;
  /** Null when the case is no longer among the results. */
  detail: CaseLine | null;
  /** Only an image has a `dataUrl`. A report may have `omitted` it. */
  attachment: { state: Exclude<FoundAttachment, object> | "same" | "omitted"; dataUrl?: string };
  leaderboard: Leaderboard;
  history: RunList;
  verdict: GateSummary;
  /** What a judge last said of these replies, if one was asked. */
  preference: { preference?: Preference; pair?: Pick<ShownRow, "scores" | "error"> };
  review: Review;
  raters: RaterRanking;
}

export interface ListedSuite extends Suite {
  /** What the ids of its runs begin with. */
  folder: string;
}

/** The gate's result, with counts in place of its lists of cases, which come in pages. */
export interface GateSummary
  extends Pick<
    GateResult,
    | keyof GateRule
    | "verdict"
    | "passRate"
    | "cost"
    | "latency"
    | "reasons"
    | "notes"
    | "scorers"
    | "difference"
    | "worstTags"
  > {
  broken: number;
  fixed: number;
  flaky: number;
}

export interface Review {
  /** Judged scores in the queue. */
  length: number;
  agreement: Agreement;
  /** For each model that is shown. */
  rates: { label: string; raw: number; corrected?: CorrectedRate }[];
  /** Labels on replies that the judge of these results has given no verdict on. */
  unchecked: number;
  /** Labels that were made under another wording and count, and those that no longer do. */
  reworded: { scorer: string; labels: number }[];
  setAside: Review["reworded"];
  /** Scores given under a rubric that has been edited since. They are not in the queue. */
  outdated: number;
  labelsFile: string;
  /** Absent when every verdict has a label. */
  item?: {
    at: number;
    verdict: string;
    model: string;
    scorer: string;
    rubric?: string;
    row: ShownRow;
    agreed?: boolean;
  };
}

export interface Overview {
  columns: string[];
  /** With figures for just the rows that are listed. */
  runs: (RunHeader & { label: string; corrected?: CorrectedRate })[];
  /** The models that a list of latest results could show. */
  entrants?: { key: string; label: string; shown: boolean }[];
  notes: string[];
}

export interface RunList {
  /** Newest first. */
  runs: RunHeader[];
  /** The baseline file, if there is one: its path from the workspace root, and its runs, of which a damaged one has none. */
  baseline: { path: string; runs: Pick<RunHeader, "model" | "template" | "started_at">[] } | null;
}

export interface PanelContext {
  /** The workspace's folders, by URI. */
  folders: { uri: string; name: string }[];
  trusted: boolean;
}

export type ToHost =
  { type: "ready" } | { type: "request"; id: number; folder: string; method: Method; params: unknown };

export type ToPage =
  | ({ type: "context" } & PanelContext)
  /** `started` is the suite of a run that has just begun, when that is the reason and the user did not ask. */
  | { type: "navigate"; folder: string; route: Route; started?: Suite }
  /** `stored` says that runs began, ended or were deleted, and not just that rows came in. */
  | { type: "changed"; folder: string; live: LiveRun[]; stored: boolean }
  | { type: "answer"; id: number; result?: unknown; error?: string };
