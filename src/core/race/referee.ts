import { endedRun } from "../errors.js";
import { isTransportError, type Result } from "../result.js";
import type { Stop } from "../run.js";
import { meanOver } from "../summary.js";
import { canRace, Race, type RaceStanding } from "./race.js";

interface RefereeOptions {
  margin?: number;
  repeat: number;
  /** No call is paid for, so a long run of errors is no reason to give up. */
  free?: boolean;
}

export interface RaceProgress extends RaceStanding {
  /** Cases that were no evidence: one side met a transport error, or both met errors. */
  skipped: number;
  /** Among the cases that count, those where each side's error scored 0. */
  errors: [first: number, second: number];
}

/**
 * Feeds a race in launch order, and holds both runners close to it. Completion order would favour whichever model's
 * mistakes take longer, and a runner far ahead of the evidence would buy calls that the verdict does not need.
 */
export class Referee {
  /** Why the race ended without a verdict, other than for want of cases. */
  trouble?: Stop;
  private readonly race: Race;
  private readonly arrived = new Map<number, [Row[], Row[]]>();
  private readonly errors: RaceProgress["errors"] = [0, 0];
  private readonly waiting: (() => void)[] = [];
  private next = 0;
  private skipped = 0;
  private skippedInARow = 0;
  private closed = false;

  constructor(private readonly options: RefereeOptions) {
    this.race = new Race(options.margin);
  }

  /** Resolves when the case at `index` may be launched, or to false when it is not needed. */
  async admit(index: number): Promise<boolean> {
    while (!this.closed && index >= this.next + Math.max(LEAST_AHEAD, this.next * SHARE_AHEAD)) {
      await new Promise<void>((resolve) => this.waiting.push(resolve));
    }
    return !this.closed;
  }

  record(side: 0 | 1, { index, score, error }: Row & Pick<Result, "index">): void {
    // The run was cut off here. Stepping over the gap would count only the cases that were quick.
    if (error && endedRun(error)) return;
    const rows = this.arrived.get(index) ?? [[], []];
    rows[side].push({ score, error });
    this.arrived.set(index, rows);
    while (this.race.verdict === "undecided" && !this.trouble) {
      const due = this.arrived.get(this.next);
      if (!due?.every(({ length }) => length === this.options.repeat)) break;
      this.arrived.delete(this.next++);
      this.weigh(due);
    }
    if (this.race.verdict !== "undecided" || this.trouble) this.close();
    else this.wake();
  }

  /** Launches nothing more. Cases that are in flight still count. */
  close(): void {
    this.closed = true;
    this.wake();
  }

  progress(): RaceProgress {
    return { ...this.race.standing(), skipped: this.skipped, errors: [...this.errors] };
  }

  private weigh(sides: [Row[], Row[]]): void {
    const rows = sides.flat();
    // Two models that fail on every request are not thereby equal.
    const blank = (rows.every(({ error }) => error) ? rows[0] : rows.find((row) => isTransportError(row.error)))?.error;
    const wild = rows.find(({ score }) => !canRace(score));
    if (blank) {
      this.skipped++;
      if (++this.skippedInARow >= MOST_SKIPPED_IN_A_ROW && !this.options.free) {
        const message = `${MOST_SKIPPED_IN_A_ROW} cases in a row met errors. The last: ${blank.message}`;
        this.trouble = { kind: blank.kind, message };
      }
    } else if (wild) {
      const message = `A race needs scores from 0 to 1, and a case scored ${wild.score}. Rescale the scorer.`;
      this.trouble = { kind: "scorer", message };
    } else {
      this.skippedInARow = 0;
      for (const side of [0, 1] as const) this.errors[side] += Number(sides[side].some(({ error }) => error));
      this.race.add(meanScore(sides[0]), meanScore(sides[1]));
    }
  }

  private wake(): void {
    for (const resolve of this.waiting.splice(0)) resolve();
  }
}

type Row = Pick<Result, "score" | "error">;

/** The calls that a verdict leaves unused are at most this share of those that it needed, or this many a side. */
const SHARE_AHEAD = 0.1;
const LEAST_AHEAD = 8;
const MOST_SKIPPED_IN_A_ROW = 25;

const meanScore = (rows: Row[]) => meanOver(rows, ({ score }) => score);
