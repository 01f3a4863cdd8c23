import { CaseError } from "../../core/errors.js";
import { Concurrency, type Flight } from "./concurrency.js";
import type { HttpResponse } from "./http-fetch.js";
import { type Stops, waitUnlessStopped } from "./on-abort.js";
import { Rate, type Send } from "./rate.js";

/** Decides when each call to one endpoint is sent. */
export class Pacer {
  /** When the endpoint last sent a response of any kind. */
  heardAt: number | undefined;
  private readonly concurrency: Concurrency;
  private readonly rate = new Rate();
  private readonly queues = [new Set<Waiter>(), new Set<Waiter>()] as const;
  private heldUntil = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor({ local, concurrency, timeoutMs }: PacerOptions) {
    const start = (local ? 2 : 8) / (timeoutMs < 60_000 ? 2 : 1);
    this.concurrency = new Concurrency(start, concurrency ?? 256, timeoutMs);
  }

  get hopeless(): boolean {
    return this.rate.hopeless;
  }

  /** Resolves when the call may be sent. Every turn must be ended. */
  turn(stops: Stops, first: boolean, tokens: number): Promise<Turn> {
    return waitUnlessStopped<Turn>(stops, (resolve, reject) => {
      const queue = this.queues[first ? 0 : 1];
      const waiter = { resolve, reject, tokens };
      queue.add(waiter);
      this.release();
      return () => {
        queue.delete(waiter);
        // A timer for nobody would keep the process alive.
        if (this.queues.every(({ size }) => size === 0)) clearTimeout(this.timer);
      };
    });
  }

  end({ flight, send }: Turn, outcome: Outcome, response?: HttpResponse): void {
    const now = performance.now();
    if (response) {
      this.heardAt = now;
      if (outcome === "throttled") this.rate.refused(send, response, now);
      else this.rate.accepted(send, response);
    }
    // The run is about to stop. This gives it the time to, before the freed place goes to another call.
    if (outcome === "fatal") this.heldUntil = now + 100;
    if (outcome === "answered" && response) this.concurrency.answered(flight, response.latencyMs);
    else if (outcome === "overloaded") this.concurrency.overloaded(flight);
    else this.concurrency.drop(flight);
    this.release();
  }

  private release(): void {
    const { concurrency, rate } = this;
    clearTimeout(this.timer);
    for (const queue of this.queues) {
      for (const waiter of queue) {
        if (rate.hopeless) {
          queue.delete(waiter);
          waiter.reject(new CaseError("rate_limit", HOPELESS));
          continue;
        }
        const now = performance.now();
        if (!concurrency.hasRoom(rate.measuring(now))) return;
        const wait = Math.max(this.heldUntil, rate.readyAt(now, waiter.tokens)) - now;
        if (wait > 0) {
          this.timer = setTimeout(() => this.release(), Math.ceil(wait));
          return;
        }
        queue.delete(waiter);
        waiter.resolve({ flight: concurrency.begin(now), send: rate.sent(now, waiter.tokens) });
      }
    }
  }
}

export const HOPELESS = "The rate limit lets nothing through for over five minutes. Resume the run later.";

export interface PacerOptions {
  /** The endpoint may be a server with a single slot. */
  local: boolean;
  /** The most calls in flight. */
  concurrency?: number;
  timeoutMs: number;
}

export interface Turn {
  flight: Flight;
  send: Send;
}

export type Outcome = "answered" | "throttled" | "overloaded" | "failed" | "fatal";

interface Waiter {
  resolve(turn: Turn): void;
  reject(error: CaseError): void;
  tokens: number;
}
