import { Concurrency, type Flight } from "./concurrency.js";
import type { HttpResponse } from "./http-fetch.js";
import { type Stops, waitUnlessStopped } from "./on-abort.js";
import { retryAfterMs } from "./rate-headers.js";

/** Decides when each call to one endpoint is sent. */
export class Pacer {
  /** When the endpoint last sent a response of any kind. */
  heardAt: number | undefined;
  private readonly concurrency: Concurrency;
  private readonly queues = [new Set<Waiter>(), new Set<Waiter>()] as const;
  private pausedUntil = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor({ local, concurrency, timeoutMs }: PacerOptions) {
    const start = (local ? 2 : 8) / (timeoutMs < 60_000 ? 2 : 1);
    this.concurrency = new Concurrency(start, concurrency ?? 256, timeoutMs);
  }

  /** Resolves when the call may be sent. Every turn must be ended. */
  turn(stops: Stops, first: boolean, tokens: number): Promise<Turn> {
    return waitUnlessStopped<Turn>(stops, (resolve) => {
      const queue = this.queues[first ? 0 : 1];
      const waiter = { resolve, tokens };
      queue.add(waiter);
      this.release();
      return () => queue.delete(waiter);
    });
  }

  end(turn: Turn, outcome: Outcome, response?: HttpResponse): void {
    if (response) this.heardAt = performance.now();
    if (outcome === "throttled" && response) this.pausedUntil = performance.now() + (retryAfterMs(response) ?? 1000);
    if (outcome === "answered" && response) this.concurrency.answered(turn.flight, response.latencyMs);
    else this.concurrency.drop(turn.flight);
    this.release();
  }

  private release(): void {
    clearTimeout(this.timer);
    for (const queue of this.queues) {
      for (const waiter of queue) {
        const now = performance.now();
        if (!this.concurrency.hasRoom) return;
        if (now < this.pausedUntil) {
          this.timer = setTimeout(() => this.release(), this.pausedUntil - now);
          return;
        }
        queue.delete(waiter);
        waiter.resolve({ flight: this.concurrency.begin(now) });
      }
    }
  }
}

export interface PacerOptions {
  /** The endpoint may be a server with a single slot. */
  local: boolean;
  /** The most calls in flight. */
  concurrency?: number;
  timeoutMs: number;
}

export interface Turn {
  flight: Flight;
}

export type Outcome = "answered" | "throttled" | "overloaded" | "failed" | "fatal";

interface Waiter {
  resolve(turn: Turn): void;
  tokens: number;
}
