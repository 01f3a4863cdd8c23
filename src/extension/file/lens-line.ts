import type { Action, Lens } from "./lenses.js";

/**
 * The lenses of one line, which the editor draws together. Told of a change, it waits 250 ms to ask where lenses are,
 * and 250 ms more to ask what they say; but it draws an answer at once. So while a line is about to change, the second
 * question is left open and is answered with the news.
 *
 * The editor waits longer once answers have been slow, but counts only questions that every line has answered. So
 * meanwhile a line with nothing new to say leaves its own answer for the next question to drop.
 */
export class LensLine<About> {
  /** How many lenses the editor is told of. News may bring more than there are now. */
  readonly places: number;
  private readonly awaitsNews: Lens["awaitsNews"];
  private answer?: Promise<Action<About>[]>;
  private present?: Promise<Action<About>[]>;

  constructor(
    private readonly lenses: Lens<About>[],
    private readonly surroundings: Surroundings<About>,
    /** What is remembered of the line from one question to the next. */
    readonly past: { words?: string; answeredAt?: number; hasStoodBy?: boolean; wasRunning?: boolean } = {},
  ) {
    this.awaitsNews = lenses.find(({ awaitsNews }) => awaitsNews?.())?.awaitsNews;
    this.places = lenses.length + (this.awaitsNews ? SPARE_PLACES : 0);
    // An answer that was already on its way cannot be held back, and may yet be written into these lenses.
    if (past.wasRunning && !this.awaitsNews) surroundings.askAgainAtRest();
    past.wasRunning = this.awaitsNews !== undefined;
  }

  /** What it says now, if that is settled and known in good time. */
  async ifReady(): Promise<Action<About>[] | undefined> {
    if (this.awaitsNews) return undefined;
    return Promise.race([
      this.now(),
      new Promise<undefined>((resolve) => setTimeout(() => resolve(undefined), READY_MS)),
    ]);
  }

  /**
   * The editor writes a late answer into the newer lenses of the same line, and never asks about those again. So an
   * answer that would spoil them waits to be dropped, and if it is not, the editor is made to start afresh.
   */
  async actions(isDropped: () => boolean = () => false): Promise<Action<About>[]> {
    this.answer ??= this.withNews().then((actions) => actions.slice(0, this.places));
    const actions = await this.answer;
    if (await this.wouldSpoilNewer(actions)) {
      await this.surroundings.until(isDropped, PAST_NEXT_QUESTION_MS);
      if (!isDropped()) this.surroundings.askAgain();
    }
    return actions;
  }

  /** The editor has been given these. */
  answered(actions: Action<About>[]): void {
    Object.assign(this.past, { words: this.wordsOf(actions), answeredAt: performance.now() });
  }

  private async wouldSpoilNewer(actions: Action<About>[]): Promise<boolean> {
    const newer = this.surroundings.newest();
    if (!newer || newer === this) return false;
    if (newer.places !== this.places) return true;
    // A line that awaits news is replaced when that has come.
    if (newer.awaitsNews) return false;
    return newer.wordsOf(await newer.now()) !== this.wordsOf(actions) || newer !== this.surroundings.newest();
  }

  private async isDrawn(): Promise<boolean> {
    const { words, answeredAt = 0 } = this.past;
    return performance.now() - answeredAt > CROSSING_MS && words === this.wordsOf(await this.now());
  }

  private wordsOf(actions: Action<About>[]): string {
    return [this.surroundings.version, ...actions.map(({ title }) => title)].join("\n");
  }

  private now(): Promise<Action<About>[]> {
    this.present ??= describeAll(this.lenses);
    return this.present;
  }

  private async withNews(): Promise<Action<About>[]> {
    const { awaitsNews, surroundings } = this;
    const { hasStoodBy } = this.past;
    this.past.hasStoodBy = awaitsNews !== undefined;
    if (!awaitsNews) {
      const canWait = surroundings.isBusy() && (await this.isDrawn());
      if (canWait) await surroundings.until(() => false, PAST_NEXT_QUESTION_MS);
      return this.now();
    }
    if (awaitsNews()) {
      surroundings.askAgain();
      const isDrawn = await this.isDrawn();
      // New words are held back only once, and go just before the next lenses. After those, they would be written into them.
      const isDue = () => !awaitsNews() || (!isDrawn && surroundings.isAskingAgain());
      await surroundings.until(isDue, isDrawn ? PAST_NEXT_QUESTION_MS : hasStoodBy ? 0 : BEFORE_NEXT_QUESTION_MS);
    }
    const latest = awaitsNews() ? [] : await surroundings.latest();
    return latest.length > 0 ? describeAll(latest) : this.now();
  }
}

export interface Surroundings<About> {
  /** The document's. An edit can move the words that were drawn to another line. */
  version: number;
  /** The line's lenses, worked out anew. */
  latest(): Promise<Lens<About>[]>;
  /** What the editor was last given for this line. */
  newest(): LensLine<About> | undefined;
  /** Whether any line of the file awaits news. */
  isBusy(): boolean;
  /** Has the editor put its next question, which drops this one. */
  askAgain(): void;
  /** Whether the editor has begun to ask where the next lenses are. */
  isAskingAgain(): boolean;
  /** As `askAgain`, once the editor has had time to finish with its earlier questions. */
  askAgainAtRest(): void;
  until(holds: () => boolean, limitMs: number): Promise<void>;
}

const describeAll = <About>(lenses: Lens<About>[]) => Promise.all(lenses.map((lens) => lens.describe()));

/** Run Failed, Run Changed and the standing. */
const SPARE_PLACES = 3;
/** An answer as recent as this may have crossed the next question, and been dropped. */
const CROSSING_MS = 100;
const READY_MS = 150;
const BEFORE_NEXT_QUESTION_MS = 350;
const PAST_NEXT_QUESTION_MS = 4000;
