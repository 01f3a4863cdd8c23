import { plural } from "../../core/wording.js";
import type { HttpResponse } from "./http-fetch.js";
import { Quota, readQuotas, retryAfterMs } from "./quota.js";

/**
 * How fast a model takes calls. They go unpaced until a limit shows itself. Then they are spaced evenly, which
 * suits a token bucket, a fixed window and a sliding window alike. The pace comes from the headers, else from what got
 * through between two throttles, and is raised now and then in case the limit is higher.
 */
export class Rate {
  /** Calls per millisecond. */
  private pace: number | undefined;
  /** The running count of requests at each of the latest throttles that came in spite of pacing. */
  private pacedThrottles: number[] = [];
  /** Pacing has failed once, so it takes more to start it again. */
  private pacingFailed = false;
  /** More calls were refused in a row than chance explains. */
  private proven = false;
  /** Until then, a throttle may be due to the burst that came before the pacing. */
  private burstCountsUntil = 0;
  /** The share by which the next throttle lowers the pace. It grows while throttles keep coming. */
  private cut = FIRST_CUT;
  private nextAt = 0;
  private pausedUntil = 0;
  private pausedFor = "";
  private windowMs = 1000;
  private latencyMs = 0;
  private log: Send[] = [];
  private readonly totals = { requests: 0, tokens: 0 };
  private readonly quotas = new Map<string, Quota>();
  /** The latest throttle. Calls sent before we heard of it belong to it. */
  private throttle: Throttle | undefined;
  private previous: Throttle | undefined;
  /** Since when every call has been refused. */
  private outage: { since: number; probes: number } | undefined;
  private climb = { step: FIRST_STEP, callsLeft: 0, from: undefined as number | undefined };

  /** A `local` server's refusals are back at once. */
  constructor(private readonly local: boolean) {}

  /** When the next call may go. */
  readyAt(now: number, tokens: number): number {
    if (now < this.pausedUntil) return this.pausedUntil;
    if (this.throttle && !this.throttle.measured) this.adjustPace(this.throttle);
    // While nothing gets through, one call asks whether that has changed. A refusal would be back by the time of the next.
    const last = this.log.at(-1);
    if (this.outage?.probes && last && !last.refused && now < last.at + PROBE_GAP_MS) return last.at + PROBE_GAP_MS;
    if (this.pace !== undefined) return this.nextAt;
    // Spaced just enough for the first refusal to end the burst.
    if (this.measuring(now) && !this.pacingFailed && last && now < last.at + 3) return last.at + 3;
    for (const quota of this.quotas.values()) {
      const size = quota.unit === "tokens" ? tokens : 1;
      const at = quota.allowsAt(this.totals[quota.unit] + size);
      // Past the longest wait, it is for the server to refuse the call, and so to end the run.
      if (at <= now || at > now + LONGEST_WAIT_MS) continue;
      this.pausedUntil = at;
      this.pausedFor = `the allowance of ${quota.unit} is used up`;
      if (quota.pace) {
        this.windowMs = Math.max(this.windowMs, quota.pace.windowMs);
        this.burstCountsUntil = now + this.windowMs * 1.1;
        this.startPacing(this.paceOf(quota), LONG_HOLD);
      }
      return at;
    }
    if (this.quotas.size > 0) return now;
    // With no headers, all that is sent before the first refusal is back is refused too. So each round goes in groups,
    // over a reply's time, which costs little since the rounds overlap.
    const gap = Math.min(this.latencyMs / this.totals.requests || 0, this.local ? 1 : 15);
    return Math.max(now, (this.log.at(-GROUP)?.at ?? -Infinity) + GROUP * gap);
  }

  /** Why the next call may not go yet. */
  reason(now: number): string {
    if (now < this.pausedUntil || this.pace === undefined) return this.pausedFor;
    return `keeping to about ${plural(Math.max(1, Math.round(this.pace * MINUTE_MS)), "call")} a minute`;
  }

  /** After the first throttle and its pause, one quick burst shows how much a window holds. */
  measuring(now: number): boolean {
    return this.pace === undefined && this.throttle?.limited === true && now < this.pausedUntil + 1000;
  }

  /** The model has let nothing through for a long time, or says that it will not. */
  get blocked(): boolean {
    return this.outage !== undefined && this.pausedUntil - this.outage.since > LONGEST_WAIT_MS;
  }

  sent(now: number, tokens: number): Send {
    if (this.pace !== undefined) this.nextAt = Math.max(this.nextAt, now - TIMER_SLACK_MS) + 1 / this.pace;
    this.totals.requests++;
    this.totals.tokens += tokens;
    const send = { at: now, ...this.totals, refused: false };
    if (this.log.push(send) > 2 * LOG_LENGTH) this.log = this.log.slice(LOG_LENGTH);
    return send;
  }

  accepted(send: Send, response: HttpResponse): void {
    this.readHeaders(send, response);
    this.latencyMs = response.latencyMs;
    if (this.throttle && send.requests <= this.throttle.lastRequest) return;
    if (this.outage) this.windowMs = Math.max(this.windowMs, Math.floor((send.at - this.outage.since) / 1000) * 1000);
    this.outage = undefined;
    if (this.pace === undefined) return;
    // Where something else has stopped using the same limit, such as another model, its share is taken up.
    const spare = Math.min(...Array.from(this.quotas.values(), (quota) => (quota.hasSpare ? this.paceOf(quota) : 0)));
    if (this.quotas.size > 0) this.pace = Math.max(this.pace, Math.min(this.pace * (1 + FIRST_STEP), spare * MARGIN));
    if (--this.climb.callsLeft > 0) return;
    const { step } = this.climb;
    this.cut = FIRST_CUT;
    const callsLeft = Math.max(LEAST_CALLS, this.pace * (1 + step) * this.windowMs);
    this.climb = { step: Math.min(1, step * 2), callsLeft, from: this.pace };
    this.pace *= 1 + step;
  }

  refused(send: Send, response: HttpResponse, now: number): void {
    send.refused = true;
    this.readHeaders(send, response);
    const asked = retryAfterMs(response);
    if (!this.throttle || send.requests > this.throttle.lastRequest) {
      const since = this.throttle?.lastRequest ?? 0;
      const nothingPassed = this.log.every(
        ({ requests, refused }) => refused || requests <= since || requests > send.requests,
      );
      if (this.throttle && nothingPassed) {
        this.outage = { since: this.outage?.since ?? send.at, probes: (this.outage?.probes ?? 0) + 1 };
        this.throttle.lastRequest = this.totals.requests;
        this.throttle.measured &&= this.throttle.limited;
      } else {
        this.previous = this.throttle;
        this.throttle = { at: send.at, lastRequest: this.totals.requests, measured: false, limited: false };
        this.outage = { since: send.at, probes: 0 };
      }
    }
    const backOff = Math.min(50 * 2 ** (this.outage?.probes ?? 0), 5000);
    // A whole second lets a window empty, so that the next burst measures it.
    const guess =
      this.pace === undefined && this.looksLimited() ? Math.max(backOff, this.throttle.at + 1000 - now) : backOff;
    this.pausedUntil = Math.max(this.pausedUntil, now + (asked || guess));
    this.pausedFor = asked ? "the server asked for a pause" : "the server is refusing calls";
    if (asked && asked > LONGEST_WAIT_MS) this.outage ??= { since: send.at, probes: 0 };
    const dryMs = this.pausedUntil - (this.outage?.since ?? now);
    if (dryMs >= 10_000 && this.windowMs < MINUTE_MS && this.looksLimited() && this.log.some((each) => !each.refused)) {
      // So long a wait is a limit by the minute, and another burst to measure it would cost another minute.
      this.windowMs = MINUTE_MS;
      this.startPacing(this.passedBefore(this.throttle, MINUTE_MS), 2);
      Object.assign(this.throttle, { measured: true, limited: true });
    }
  }

  /** Sets the pace after a throttle, once its pause is over and all its refusals are in. */
  private adjustPace(throttle: Throttle): void {
    throttle.measured = true;
    throttle.limited = this.pace !== undefined || this.looksLimited();
    this.proven ||= this.log.length >= 8 && this.log.slice(-8).every(({ refused }) => refused);
    const { previous, pace, climb } = this;
    if (!throttle.limited || (pace === undefined && !previous?.limited)) return;
    // What passed in the last window is at least the limit; what passed since the last throttle is at most the limit.
    const upper = this.passedBefore(throttle, this.windowMs - TIMER_SLACK_MS);
    const lower = previous ? this.passedBefore(throttle, throttle.at - previous.at) : 0;
    if (pace === undefined) {
      this.startPacing(Math.min(upper, lower * 1.25), 1);
    } else if (climb.from !== undefined) {
      // A deep bucket lets the pace climb far past its refill, but a long stretch between throttles pins that down.
      const spanMs = throttle.at - (previous?.at ?? throttle.at);
      const refill = spanMs > 4 * this.windowMs ? (lower * spanMs) / (spanMs - this.windowMs) : Infinity;
      this.pace = Math.min(pace * MARGIN, refill, Math.max(climb.from, lower * MARGIN));
      this.hold(pace / this.pace > 1 + 2.5 * FIRST_STEP ? 1 : LONG_HOLD);
    } else if (throttle.at > this.burstCountsUntil) {
      this.pace = Math.min(pace * MARGIN, Math.max(pace * (1 - this.cut), lower * MARGIN));
      this.hold(this.cut > 2 * FIRST_CUT ? 3 : LONG_HOLD);
      this.cut = Math.min(this.cut * 2, 0.25);
    }
    this.pacedThrottles = pace === undefined ? [] : [...this.pacedThrottles.slice(-4), throttle.lastRequest];
    const [oldest = 0] = this.pacedThrottles;
    if (!this.proven && this.pacedThrottles.length === 5 && throttle.lastRequest - oldest < 60) {
      // Slowing down has not helped, so these refusals are not about our rate.
      this.pace = undefined;
      this.pacingFailed = true;
      throttle.limited = false;
    }
  }

  /** The calls per millisecond that were accepted in the `ms` before a throttle. */
  private passedBefore(throttle: Throttle, ms: number): number {
    const from = Math.max(throttle.at - ms, this.log.length > LOG_LENGTH ? (this.log[0]?.at ?? 0) : -Infinity);
    const passed = this.log.filter(({ at, refused }) => !refused && at > from).length;
    return Math.max(passed, 1) / Math.max(throttle.at - from, 1);
  }

  /** A limit refuses every call once it is reached. A stray 429 among answers is no reason to slow down. */
  private looksLimited(): boolean {
    const latest = this.log.slice(-16);
    const refusals = (sends: Send[]) => sends.filter(({ refused }) => refused).length;
    if (this.pacingFailed) return refusals(latest.slice(-6)) === 6;
    if (this.previous?.limited && latest.at(-1)?.refused) return true;
    return refusals(latest.slice(-3)) === 3 || refusals(latest) >= 6;
  }

  /** The calls per millisecond, of the mean size so far, that an announced limit allows. */
  private paceOf({ pace, unit }: Quota): number {
    return (pace?.rate ?? 0) / (this.totals[unit] / this.totals.requests);
  }

  private startPacing(limit: number, windows: number): void {
    this.pace = limit * MARGIN;
    this.cut = FIRST_CUT;
    this.hold(windows);
  }

  private hold(windows: number): void {
    const calls = Math.max(LEAST_CALLS * Math.min(windows, 4), (this.pace ?? 0) * this.windowMs * windows);
    this.climb = { step: FIRST_STEP, callsLeft: calls + 1, from: undefined };
  }

  private readHeaders(send: Send, response: HttpResponse): void {
    for (const reading of readQuotas(response)) {
      // A gateway may spread one model over accounts with different limits.
      const key = `${reading.unit} ${reading.limit}`;
      const quota = this.quotas.get(key) ?? new Quota(reading.unit, reading.limit);
      this.quotas.set(key, quota);
      quota.read(reading, send.at, send[reading.unit]);
    }
  }
}

/** One call, with the running totals of requests and tokens that it brought us to. */
export interface Send {
  at: number;
  requests: number;
  tokens: number;
  refused: boolean;
}

interface Throttle {
  at: number;
  lastRequest: number;
  measured: boolean;
  limited: boolean;
}

const MARGIN = 0.985;
const MINUTE_MS = 60_000;
const FIRST_CUT = 0.04;
const FIRST_STEP = 0.05;
/** Windows between tries at a higher pace, each of which may cost a window's wait. */
const LONG_HOLD = 60;
const LONGEST_WAIT_MS = 5 * MINUTE_MS;
/** A slow pace is judged over more than a window, or every few calls would try a higher one and be refused. */
const LEAST_CALLS = 12;
const GROUP = 8;
const PROBE_GAP_MS = 300;
const TIMER_SLACK_MS = 5;
const LOG_LENGTH = 10_000;
