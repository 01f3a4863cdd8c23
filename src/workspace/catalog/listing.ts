import { isWaiting, type ShownStatus, shownStatus } from "../../core/browse/causes.js";
import { exchangesOf } from "../../core/browse/conversations.js";
import { describeRecheck } from "../../core/gate/gate-wording.js";
import { groupBy } from "../../core/group-by.js";
import type { Result } from "../../core/result.js";
import type { Picked } from "../../core/run.js";
import type { TargetSpec } from "../../core/target-spec.js";
import { shouldYield, yieldToEventLoop } from "../../core/time-slice.js";
import { clip, targetLabel } from "../../core/wording.js";
import type { FileCase, SuiteFile } from "../../formats/suite-file.js";
import { type CurrentResults, type RowStamp, stampOf } from "../history/current-results.js";
import type { Freshness } from "../history/freshness.js";

/** A test file as it is now, beside its current results. */
export class Listing {
  /** Those of the first prompt variant; the others have the same ids and places. */
  readonly cases: FileCase[];
  /** The targets, by the names that their rows carry. */
  readonly models: string[];
  private places?: Map<string, number>;

  constructor(
    readonly file: SuiteFile,
    /** What a run would ask. */
    readonly targets: TargetSpec[],
    readonly results: CurrentResults<BriefRow>,
    readonly freshness: Freshness,
    /** Why that is the target, where nothing names one. */
    readonly pick?: Picked,
  ) {
    this.models = targets.map(({ name }) => name);
    this.cases = file.variants[0]?.cases ?? [];
  }

  get isUnreadable(): boolean {
    const { problems } = this.file;
    return this.cases.length === 0 && problems.length > 0 && !this.hasUnclearColumns;
  }

  /** Nothing can run until the user says what some column is for. */
  get hasUnclearColumns(): boolean {
    return this.file.problems.some(({ aboutColumns, severity }) => aboutColumns && severity === "error");
  }

  placeOf(id: string): number | undefined {
    this.places ??= new Map(this.cases.map((testCase, place) => [testCase.id, place]));
    return this.places.get(id);
  }

  caseNamed(id: string, variant?: string): FileCase | undefined {
    const cases = variant === undefined ? this.cases : this.file.variants.find(({ label }) => label === variant)?.cases;
    return cases?.[this.placeOf(id) ?? -1];
  }

  /** The model whose results are shown because the present ones have none, as after a run with `--model`. */
  get standIn(): string | undefined {
    return this.models.some((model) => this.results.models.has(model)) ? undefined : this.results.newest?.model;
  }

  /** Cheap: nothing is hashed. */
  rowsOf(id: string): BriefRow[] {
    const { standIn } = this;
    const shown = standIn === undefined ? this.models : [standIn];
    const { variants } = this.file;
    return this.results
      .of(id)
      .flatMap(({ rows }) => rows)
      .filter(({ model, template }) => shown.includes(model) && variants.some(({ label }) => label === template));
  }

  /** Nothing, for a case that has not been run. */
  stateOf(id: string): CaseState | undefined {
    const rows = this.rowsOf(id);
    if (rows.length === 0) return undefined;
    const status = WORST_FIRST.find((worst) => rows.some((row) => shownStatus(row) === worst)) ?? "passed";
    const entrants = new Set(rows.map(({ model, template }) => `${model}\n${template}`)).size;
    const wanted = (this.standIn === undefined ? this.models.length : 1) * this.file.variants.length;
    const stale = rows.some((row) => this.freshness.whyStale(row) !== undefined);
    const partial = entrants < wanted;
    const kind = stale ? "stale" : partial && status === "passed" ? "notRun" : status;
    return { kind, status, rows, stale, partial, standIn: this.standIn };
  }

  /** Sorts cases by where they stand. */
  async standing(cases: readonly FileCase[] = this.cases): Promise<Standing> {
    const { standIn, models, file } = this;
    const targets = (standIn === undefined ? models : [standIn]).flatMap((model) =>
      file.variants.map(({ label: template }) => targetLabel({ model, template })),
    );
    const entrants = new Map(targets.map((label) => [label, { label, passed: 0 }]));
    const standing: Standing = {
      entrants: [...entrants.values()],
      total: cases.length,
      passed: [],
      failed: [],
      error: [],
      waiting: [],
      stale: [],
      notRun: [],
    };
    for (const { id } of cases) {
      if (shouldYield()) await yieldToEventLoop();
      const state = this.stateOf(id);
      standing[state?.kind ?? "notRun"].push(id);
      if (!state || entrants.size < 2) continue;
      const passes = (row: BriefRow) => row.status === "passed" && !(state.stale && this.freshness.whyStale(row));
      for (const rows of groupBy(state.rows, targetLabel)) {
        const entrant = entrants.get(targetLabel(rows[0]));
        if (entrant && rows.every(passes)) entrant.passed++;
      }
    }
    return standing;
  }

  /** The cases that lack an up-to-date result on some model. */
  async changed(): Promise<string[]> {
    const targets = this.models.flatMap((model) => this.file.variants.map(({ label }) => ({ model, template: label })));
    const ids: string[] = [];
    for (const { id } of this.cases) {
      if (shouldYield()) await yieldToEventLoop();
      if (!targets.every((target) => this.freshness.isUpToDate(this.results.on(target, id)))) ids.push(id);
    }
    return ids;
  }

  /** Whether every model has answered these cases in the words that they have now, so that no call may be needed. */
  areAskedAlike(ids: string[]): boolean {
    // The code of a case's checks is part of its `prompt_hash`, though it is never sent.
    const isAlike = (row: BriefRow) =>
      this.freshness.hashesOf(row)?.prompt_hash === row.prompt_hash || this.caseNamed(row.question_id)?.checkCode;
    return ids.every((id) => this.stateOf(id)?.partial === false && this.rowsOf(id).every(isAlike));
  }

  /** The cases whose current result was a failure or an error, whether or not they have been edited since. */
  failing(): string[] {
    const fails = (row: BriefRow) => row.status !== "passed" && !isWaiting(row);
    return this.cases.map(({ id }) => id).filter((id) => this.rowsOf(id).some(fails));
  }

  /** The cases that a change to this prompt file or script can affect. */
  casesUsing(path: string): FileCase[] {
    const { variants } = this.file;
    if (this.targets.some((target) => target.kind === "function" && target.script.path === path)) return this.cases;
    return this.cases.filter((_, place) => variants.some(({ cases }) => cases[place]?.files.includes(path)));
  }
}

type Kind = ShownStatus | "stale" | "notRun";

export interface CaseState {
  /** A stale pass is no pass, and neither is one on some models only. */
  kind: Kind;
  /** The worst of its rows. */
  status: ShownStatus;
  /** One per model, prompt variant and repeat. */
  rows: BriefRow[];
  /** The case, a file that it uses, or the model or system that answered has changed since. */
  stale: boolean;
  /** Some model or prompt variant has no row. */
  partial: boolean;
  standIn?: string;
}

/** Case ids. */
export interface Standing extends Record<Kind, string[]> {
  total: number;
  /** Each model and prompt variant, with the cases that it passes now. */
  entrants: { label: string; passed: number }[];
}

const WORST_FIRST = ["failed", "error", "waiting"] as const;

/** As much of a row as the editor shows. The panel reads the rest from disk. */
export interface BriefRow
  extends RowStamp,
    Pick<Result, "scores" | "latency_ms" | "cost_usd" | "judge_cost_usd" | "tool_calls" | "reused" | "truncated"> {
  reply: string;
  /** The reply to each turn of a conversation. */
  replies?: string[];
  /** "Broken: failed 6 times of 6", where it passed in the baseline and was asked again. */
  rechecked?: string;
}

export function toBriefRow(row: Result): BriefRow {
  const { scores, latency_ms, cost_usd, judge_cost_usd, tool_calls, reused, truncated } = row;
  // A slice of a string keeps the whole of it in memory, and a copy does not.
  const reply = structuredClone(clip(row.model_answer, LONGEST_REPLY));
  return Object.assign(stampOf(row), {
    scores,
    latency_ms,
    cost_usd,
    judge_cost_usd,
    tool_calls,
    reused,
    truncated,
    reply,
    rechecked: describeRecheck(row),
    replies: row.turns && exchangesOf(row).map(({ output }) => structuredClone(clip(output, LONGEST_REPLY))),
  });
}

const LONGEST_REPLY = 4000;
