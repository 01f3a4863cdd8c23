import { endedRun, UsageError } from "../../core/errors.js";
import { hashCase, hashOf } from "../../core/hash.js";
import type { Example } from "../../core/optimize/examples.js";
import { Stopped } from "../../core/optimize/optimize.js";
import type { Trials } from "../../core/optimize/search.js";
import { isTransportError, type Result } from "../../core/result.js";
import type { Job, StoredReplies } from "../../core/run/job.js";
import { runJob } from "../../core/run/run-job.js";
import type { Case } from "../../core/suite.js";
import { ReplyIndex } from "../../store/stored-replies.js";
import type { TrialJournal } from "../../store/trial-journal.js";
import { FilesRead } from "../history/current-code.js";
import type { Meter } from "../running/meter.js";
import { failureIn, type Writer, type WritingOptions } from "../running/writer.js";

/** The suite as it is with one prompt. */
export interface Trial {
  job: Job;
  cases: Case[];
  /** Throws a `UsageError` if the replies so far cannot have come from this prompt. */
  confirmUse?(): void;
}

interface TrialSetup extends Pick<Trials, "forget"> {
  trialOf(prompt: string): Promise<Trial>;
  writer: Writer;
  meter: Meter;
  maxCalls: number;
  /** What the estimate says that a case takes. */
  callsPerCase: number;
  /** A call is sent only once its worst case fits, so `headroom` of the budget can never be spent. */
  budget?: { usd: number; headroom: number; mostForWriter(request: object): Promise<number> };
  /** Replies of the suite's ordinary runs. */
  reusable?: StoredReplies;
}

interface TrialOptions extends WritingOptions {
  /** Gets each row that is worth keeping. */
  append(row: Result): void;
}

/** Runs what a search asks for through the one runner, within its limits, and buys nothing that the journal holds. */
export class TrialRuns implements Trials {
  /** Each `run` and `write` is a step, and a row's `attempt` is the step that made it. */
  private step = 0;
  private readonly usage = new Map<string, { cases: number; calls: number; usd: number }>();
  private readonly resumed = new Set<string>();

  constructor(
    private readonly setup: TrialSetup,
    private readonly earlier: Earlier,
    private readonly options: TrialOptions,
  ) {}

  run: Trials["run"] = async (prompts, examples, keep = 0) => {
    const { meter, maxCalls } = this.setup;
    meter.limit = maxCalls - Math.ceil(keep * this.perCase(prompts).calls);
    const before = { ...meter.used };
    this.step++;
    const settled = await Promise.allSettled(prompts.map((prompt) => this.runPrompt(prompt, examples)));
    const rows = settled.map((each) => {
      if (each.status === "rejected") throw each.reason;
      return each.value;
    });
    const [only = ""] = prompts;
    const usage = this.usage.get(only) ?? { cases: 0, calls: 0, usd: 0 };
    usage.cases += examples.length * prompts.length;
    usage.calls += meter.used.calls - before.calls;
    usage.usd += meter.used.usd - before.usd;
    this.usage.set(only, usage);
    return rows;
  };

  write: Trials["write"] = async (request, keep) => {
    const { writer, meter, maxCalls, budget } = this.setup;
    const usd = (await budget?.mostForWriter(request)) ?? 0;
    if (this.room([...this.usage.keys()], { calls: 1, usd }) < keep) return undefined;
    meter.limit = maxCalls;
    const job = writer.jobFor([]);
    const [row] = await this.runCases(job, [{ id: `step ${++this.step}`, ...job.secrets.redact(request) }]);
    // A writer that cannot answer has not shown that there is no gain.
    const error = failureIn(row);
    if (error) throw new Stopped({ ...error, message: `The writer, ${writer.target.name}, failed: ${error.message}` });
    return row;
  };

  room = (prompts: string[], less = { calls: 0, usd: 0 }): number => {
    const { meter, maxCalls, budget } = this.setup;
    const each = this.perCase(prompts);
    const byCalls = (maxCalls - meter.used.calls - less.calls) / each.calls;
    if (!budget || each.usd === 0) return byCalls;
    return Math.min(byCalls, (budget.usd - meter.used.usd - Math.max(budget.headroom, less.usd) - less.usd) / each.usd);
  };

  problemWith: Trials["problemWith"] = async (prompt) => {
    try {
      return void (await this.setup.trialOf(prompt));
    } catch (thrown) {
      if (!(thrown instanceof UsageError)) throw thrown;
      return `The test file cannot run with it: ${thrown.message.split("\n")[0]}`;
    }
  };

  forget: Trials["forget"] = async (prompt) => {
    this.usage.delete(prompt);
    await this.setup.forget(prompt);
  };

  /** The most of these prompts, with a margin for what varies. One not yet run is priced by its length. */
  private perCase(prompts: string[]) {
    const most = { calls: this.setup.callsPerCase, usd: 0 };
    for (const prompt of prompts) {
      const own = this.usage.get(prompt);
      for (const [like, { cases, calls, usd }] of own ? ([[prompt, own]] as const) : this.usage) {
        const longer = Math.max(1, prompt.length / Math.max(like.length, 100));
        most.usd = Math.max(most.usd, (usd / cases) * longer * MARGIN);
        if (calls / cases > this.setup.callsPerCase * 1.1) most.calls = Math.max(most.calls, (calls / cases) * MARGIN);
      }
    }
    return most;
  }

  private async runPrompt(prompt: string, examples: Example[]) {
    const { job, cases, confirmUse } = await this.setup.trialOf(prompt);
    const labels = { ...job.labels, template: hashOf(prompt) };
    const rows = await this.runCases(
      { ...job, labels },
      examples.map(({ place }) => cases[place] as Case),
    );
    const lost = rows.filter((row) => isTransportError(row?.error));
    const error = lost[0]?.error;
    if (error && lost.length > Math.max(2, rows.length / 2)) {
      throw new Stopped({ ...error, message: `${lost.length} of ${rows.length} cases met errors: ${error.message}` });
    }
    if (rows.some((row) => row?.reused || row?.resumed)) this.resumed.add(prompt);
    if (!this.resumed.has(prompt)) confirmUse?.();
    return rows.map((row) => (isTransportError(row?.error) ? undefined : row));
  }

  private async runCases(job: Job, cases: Case[]): Promise<(Result | undefined)[]> {
    const { earlier, options, step } = this;
    const { meter, reusable } = this.setup;
    const rows = cases.map((testCase) => {
      const row = earlier.errors.get(keyOf({ ...job.labels, ...hashCase(testCase), question_id: testCase.id }));
      // An error that the search went on from must stand, or it would take another path and waste all that followed.
      if (!row || (row.attempt === earlier.lastStep && failureIn(row))) return undefined;
      meter.reuse(row);
      return row;
    });
    const find: StoredReplies["find"] = (...sought) => {
      const found = earlier.replies.find(...sought) ?? reusable?.find(...sought);
      if (found) meter.reuse(found);
      return found;
    };
    const keep = (row: Result) => options.append(Object.assign(row, { attempt: step }));
    const done = new Set(cases.filter((_, at) => rows[at]));
    const stop = await runJob(
      { ...job, suite: { ...job.suite, cases }, stored: { find } },
      {
        signal: options.signal,
        onWait: options.onWait,
        isDone: (testCase) => done.has(testCase),
        onUnscored: keep,
        onResult(row) {
          rows[row.index] = row;
          const isStored = [row, ...(row.side_calls ?? [])].every(({ resumed }) => resumed);
          if (row.error || !isStored) keep(row);
        },
      },
    );
    if (stop) throw new Stopped(stop);
    return rows;
  }
}

const MARGIN = 1.25;

export type Earlier = Awaited<ReturnType<typeof readEarlier>>;

/** What earlier attempts bought, and the errors that they met. Close `replies` when done. */
export async function readEarlier(root: string, journal?: TrialJournal) {
  const read = new FilesRead(root);
  const replies = new ReplyIndex((row) => !read.changedAmong(row.read_files));
  const errors = new Map<string, Result>();
  let lastStep: number | undefined;
  const calls = new Set<string>();
  for await (const stored of journal?.rows() ?? []) {
    const { row } = stored;
    if (row.read_files) await read.check(row.read_files);
    replies.add(journal?.path ?? "", stored, "own");
    if (row.error && !endedRun(row.error)) errors.set(keyOf(row), row);
    else errors.delete(keyOf(row));
    for (const hash of [row.request_hash, ...(row.side_calls ?? []).map((call) => call.hash)]) calls.add(hash);
    lastStep = row.attempt;
  }
  return { replies, errors, lastStep, calls: calls.size };
}

function keyOf(row: Pick<Result, "model" | "rater_model" | "template" | "question_id" | "case_hash" | "prompt_hash">) {
  return JSON.stringify([row.model, row.rater_model, row.template, row.question_id, row.case_hash, row.prompt_hash]);
}
