import type { Result } from "../result.js";
import { pairedTest } from "../statistics/paired-difference.js";
import type { Case } from "../suite.js";
import type { Example } from "./examples.js";
import type { Proposal } from "./optimization.js";
import { askForPrompt, type Failure, type PasteCheck, pasteCheck, promptIn, refusalOf } from "./proposal.js";

/** All that the search can buy. A call that cannot go on rejects. */
export interface Trials {
  /**
   * For each prompt, a row for each example; none where a transport error kept it from saying anything. It stops before
   * it uses the calls of the last `keep` cases.
   */
  run(prompts: string[], examples: Example[], keep?: number): Promise<(Result | undefined)[][]>;
  /** The writer's reply; nothing, if the calls or the money that are left could not pay for it and `keep` cases. */
  write(request: Pick<Case, "system" | "input">, keep: number): Promise<Result | undefined>;
  /** How many more cases the calls and the money would pay for, at the price of the dearest of these prompts. */
  room(prompts: string[]): number;
  /** Why the test file cannot run with this prompt, if it cannot. */
  problemWith(prompt: string): Promise<string | undefined>;
  /** The prompt will not be run again. */
  forget(prompt: string): Promise<void>;
}

/**
 * Climbs from one prompt to the next. The writer reads failures of the best so far, and its proposal races that on
 * other cases, a few at a time. The same replies always lead to the same calls, so a resumed search retraces its steps.
 */
export class Search {
  best: string;
  readonly proposals: Proposal[] = [];
  private readonly rows = new Map<string, Map<Example, Result | undefined>>();
  private readonly timesShown = new Map<Example, number>();
  private readonly findPasted: PasteCheck;
  private lessons: string[] = [];

  /** `all` is looked at only to tell classes from answers. */
  constructor(
    private readonly original: string,
    private readonly open: Example[],
    all: Example[],
    private readonly trials: Trials,
  ) {
    this.best = original;
    this.findPasted = pasteCheck(all, original);
  }

  /** The first few cases, which show what one costs. */
  async begin(): Promise<void> {
    await this.measure([this.original], this.open.slice(0, BATCH), 0);
  }

  /** Leaves room for `keep` cases, and says why it ended. */
  async climb(keep: number, onStage: (stage: string) => void): Promise<"no_failures" | "no_progress" | "limit"> {
    while (this.lessons.length < PATIENCE) {
      const failures = await this.findFailures(keep);
      if (!failures) return "limit";
      if (failures.length === 0) return "no_failures";
      // A proposal that could not be raced would be paid for in vain.
      const needed = keep + failures.length + Math.min(BATCH, this.open.length - failures.length);
      const kept = this.proposals.filter(({ outcome }) => outcome === "kept").length;
      onStage(`Proposal ${this.proposals.length + 1}, ${kept} kept`);
      const reply = await this.trials.write(askForPrompt(this.best, failures, this.lessons), needed);
      if (!reply) return "limit";
      for (const { example } of failures) this.timesShown.set(example, this.shown(example) + 1);

      const prompt = promptIn(reply.model_answer, this.best);
      const refusal = await this.refusalOf(prompt, reply);
      const raced = refusal
        ? { outcome: "refused" as const, reason: refusal }
        : await this.race(prompt, failures, keep);
      this.proposals.push({ prompt, ...raced });
      const loser = raced.outcome === "kept" ? this.best : prompt;
      if (raced.outcome === "kept") [this.best, this.lessons] = [prompt, []];
      else this.lessons.push(raced.reason);
      if (loser !== this.original && loser !== this.best) await this.trials.forget(loser);
    }
    return "no_progress";
  }

  /** Those that the writer has seen least. More cases are run only while there are too few that it has not seen. */
  private async findFailures(keep: number): Promise<Failure[] | undefined> {
    const wanted = Math.min(MOST_SHOWN, Math.ceil(this.open.length / 2));
    for (let looked = 0; ; looked += BATCH) {
      const rows = this.rowsOf(this.best);
      const failures = [...rows].flatMap(([example, row]) => (row && row.status !== "passed" ? { example, row } : []));
      failures.sort((a, b) => this.shown(a.example) - this.shown(b.example));
      const unseen = failures.filter(({ example }) => this.shown(example) === 0).length;
      const next = this.open.filter((example) => !rows.has(example)).slice(0, BATCH);
      const isEnough = unseen >= wanted || (looked >= MOST_RACED && failures.length > 0);
      if (isEnough || next.length === 0) return failures.slice(0, wanted);
      if (!(await this.measure([this.best], next, keep))) return undefined;
    }
  }

  private async refusalOf(prompt: string, { error, truncated }: Result): Promise<string | undefined> {
    if (error) return `The writer gave no prompt: ${error.message}`;
    if (truncated) return "It was cut off before its end.";
    if (this.rows.has(prompt)) return "It was a prompt that had been tried already.";
    const shown = [...this.timesShown.keys()];
    return refusalOf(prompt, this.original) ?? this.findPasted(prompt, shown) ?? this.trials.problemWith(prompt);
  }

  /** The tests here are lenient. A wrong step costs some calls, and only the final test can say "better". */
  private async race(prompt: string, failures: Failure[], keep: number): Promise<Omit<Proposal, "prompt">> {
    const dropped = (reason: string) => ({ outcome: "dropped" as const, reason });
    const unpaid = dropped("There was not enough left to try it.");
    const shown = failures.map(({ example }) => example);
    if (!(await this.measure([prompt], shown, keep))) return unpaid;
    const mended = sumOf(this.gains(prompt, shown));
    if (mended <= 0) return dropped("It did no better on the cases shown.");

    // It was written for the cases shown, so only a lead on others ends the race early. Without them the field leans
    // to cases that the best has passed, so they do count against what it loses there.
    const known = this.rowsOf(this.best);
    const others = this.open.filter((example) => !shown.includes(example));
    const field = [...others.filter((each) => known.has(each)), ...others.filter((each) => !known.has(each))];
    let gains: number[] = [];
    for (let count = BATCH; count < Math.min(field.length, MOST_RACED) + BATCH; count += BATCH) {
      if (!(await this.measure([this.best, prompt], field.slice(0, count), keep))) break;
      gains = this.gains(prompt, field.slice(0, count));
      if (sumOf(gains) > 0 ? pairedTest(gains).p < 0.26 : mended + sumOf(gains) <= 0) break;
    }
    if (gains.length === 0) return unpaid;
    const [won, lost] = [1, -1].map((sign) => gains.filter((gain) => sign * gain > 0).length);
    const record = `On ${gains.length} other cases, it did better on ${won} and worse on ${lost}.`;
    if (mended + sumOf(gains) <= 0) return dropped(record);

    const vital = this.open.filter(({ mustPass }) => mustPass);
    if (!(await this.measure([this.original, prompt], vital, keep))) return unpaid;
    const broken = vital.find((each) => breaks(this.rowsOf(this.original).get(each), this.rowsOf(prompt).get(each)));
    if (!broken) return { outcome: "kept", reason: record };
    this.timesShown.set(broken, this.shown(broken) + 1);
    return dropped(`It broke a case that must pass: ${JSON.stringify(broken.question.join("\n").slice(0, 300))}.`);
  }

  /** Runs what each prompt has not had yet. False, with nothing run, if that would leave less than `keep`. */
  private async measure(prompts: string[], examples: Example[], keep: number): Promise<boolean> {
    const due = prompts.map((prompt) => examples.filter((example) => !this.rowsOf(prompt).has(example)));
    const count = due.flat().length;
    if (count > 0 && this.trials.room([this.original, this.best, ...prompts]) < count + keep) return false;
    for (const [at, prompt] of prompts.entries()) {
      const [rows = []] = due[at]?.length ? await this.trials.run([prompt], due[at], keep) : [];
      for (const [place, example] of due[at]?.entries() ?? []) this.rowsOf(prompt).set(example, rows[place]);
    }
    return true;
  }

  /** Over the best so far, where both have a score. */
  private gains(prompt: string, examples: Example[]): number[] {
    return examples.flatMap((example) => {
      const [before, after] = [this.best, prompt].map((each) => this.rowsOf(each).get(example));
      return before && after ? after.score - before.score : [];
    });
  }

  private rowsOf(prompt: string) {
    const rows = this.rows.get(prompt) ?? new Map<Example, Result | undefined>();
    this.rows.set(prompt, rows);
    return rows;
  }

  private shown = (example: Example) => this.timesShown.get(example) ?? 0;
}

export const breaks = (before?: Result, after?: Result) =>
  before?.status === "passed" && after !== undefined && after.status !== "passed";

const sumOf = (values: number[]) => values.reduce((sum, value) => sum + value, 0);

export const BATCH = 12;
const MOST_SHOWN = 8;
const MOST_RACED = 48;
/** Proposals in a row that come to nothing. */
const PATIENCE = 6;
