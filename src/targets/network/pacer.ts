import { CaseError } from "../../core/errors.js";
import type { CallOptions, Wait } from "../../core/target.js";
import { type Stops, waitUnlessStopped } from "../waits.js";
import { Concurrency } from "./concurrency.js";
import type { HttpResponse } from "./http-fetch.js";
import { Rate } from "./rate.js";

/** Decides when each call to one model at one endpoint is sent. */
export interface Pacer {
  /** When the host last sent a response of any kind. */
  heardAt(): number | undefined;
  /** The model's rate limit has let nothing through for a long time, or says that it will not. */
  isBlocked(): boolean;
  /** Resolves when the call may be sent. Every turn must be ended. */
  turn(stops: Stops & Pick<CallOptions, "onWait">, first: boolean, tokens: number): Promise<EndTurn>;
}

export type EndTurn = (ending: CallEnding, response?: HttpResponse) => void;
export type CallEnding = "answered" | "throttled" | "overloaded" | "failed" | "fatal";

export interface HostOptions {
  /** The host may be a server with a single slot, which all its models share. */
  local: boolean;
  /** The most calls in flight, over all models. */
  concurrency?: number;
  timeoutMs: number;
}

/** The calls that wait for one host, in order. Providers limit each model apart, so one that must wait is passed over. */
export class HostQueue {
  private readonly models = new Map<string, Limits>();
  private readonly queues = [new Set<Waiter>(), new Set<Waiter>()] as const;
  private readonly ceiling: number;
  private readonly sharedSlots: Concurrency | undefined;
  private inFlight = 0;
  private heardAt: number | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly options: HostOptions) {
    this.ceiling = options.concurrency ?? 256;
    this.sharedSlots = options.local ? this.newSlots() : undefined;
  }

  pacerFor(model: string): Pacer {
    const limits = this.models.get(model) ?? {
      rate: new Rate(this.options.local),
      concurrency: this.sharedSlots ?? this.newSlots(),
      heldUntil: 0,
    };
    this.models.set(model, limits);
    return {
      heardAt: () => this.heardAt,
      isBlocked: () => limits.rate.blocked,
      turn: (stops, first, tokens) =>
        waitUnlessStopped<EndTurn>(stops, (resolve, reject) => {
          const queue = this.queues[first ? 0 : 1];
          const waiter = { limits, tokens, resolve, reject, onWait: stops.onWait };
          queue.add(waiter);
          if (limits.wait && limits.wait.until > Date.now()) waiter.onWait?.(limits.wait);
          this.release();
          return () => {
            queue.delete(waiter);
            // A timer for nobody would keep the process alive.
            if (this.queues.every(({ size }) => size === 0)) clearTimeout(this.timer);
          };
        }),
    };
  }

  private newSlots(): Concurrency {
    const { local, timeoutMs } = this.options;
    return new Concurrency((local ? 2 : 8) / (timeoutMs < 60_000 ? 2 : 1), this.ceiling, timeoutMs);
  }

  private release(): void {
    clearTimeout(this.timer);
    const waiting = new Set<Limits>();
    let wakeAt = Number.POSITIVE_INFINITY;
    for (const queue of this.queues) {
      for (const waiter of queue) {
        if (waiting.size === this.models.size) break;
        const { limits, tokens } = waiter;
        if (waiting.has(limits)) continue;
        const { rate, concurrency, heldUntil } = limits;
        if (rate.blocked) {
          queue.delete(waiter);
          waiter.reject(new CaseError("rate_limit", BLOCKED));
          continue;
        }
        const now = performance.now();
        const hasRoom = this.inFlight < this.ceiling && concurrency.hasRoom(rate.measuring(now));
        const readyAt = hasRoom ? Math.max(heldUntil, rate.readyAt(now, tokens)) : Number.POSITIVE_INFINITY;
        if (readyAt > now) {
          waiting.add(limits);
          wakeAt = Math.min(wakeAt, readyAt);
          if (hasRoom && readyAt - now >= NOTICED_MS) this.announce(limits, readyAt, now);
          continue;
        }
        queue.delete(waiter);
        waiter.resolve(this.begin(limits, tokens, now));
      }
    }
    if (Number.isFinite(wakeAt)) this.timer = setTimeout(() => this.release(), Math.ceil(wakeAt - performance.now()));
  }

  /** Tells all the model's calls of a wait, once. */
  private announce(limits: Limits, readyAt: number, now: number): void {
    const until = Date.now() + readyAt - now;
    if (limits.wait && Math.abs(until - limits.wait.until) < NOTICED_MS) return;
    limits.wait = { until, reason: limits.rate.reason(now) };
    for (const queue of this.queues) {
      for (const waiter of queue) if (waiter.limits === limits) waiter.onWait?.(limits.wait);
    }
  }

  private begin(limits: Limits, tokens: number, sentAt: number): EndTurn {
    const { rate, concurrency } = limits;
    const [flight, send] = [concurrency.begin(sentAt), rate.sent(sentAt, tokens)];
    this.inFlight++;
    return (ending, response) => {
      const now = performance.now();
      this.inFlight--;
      if (response) {
        this.heardAt = now;
        if (ending === "throttled") rate.refused(send, response, now);
        else rate.accepted(send, response);
      }
      // The run is about to stop. This gives it the time to, before the freed place goes to another call.
      if (ending === "fatal") limits.heldUntil = now + 100;
      if (ending === "answered" && response) concurrency.answered(flight, response.latencyMs);
      else if (ending === "overloaded") concurrency.overloaded(flight);
      else concurrency.drop(flight);
      this.release();
    };
  }
}

export const BLOCKED = "The rate limit lets nothing through for over five minutes. Resume the run later.";

/** Just under the second that the shortest `Retry-After` asks for. */
const NOTICED_MS = 900;

interface Limits {
  rate: Rate;
  concurrency: Concurrency;
  heldUntil: number;
  /** The latest that was announced. */
  wait?: Wait;
}

interface Waiter extends Pick<CallOptions, "onWait"> {
  limits: Limits;
  tokens: number;
  resolve(end: EndTurn): void;
  reject(error: CaseError): void;
}
