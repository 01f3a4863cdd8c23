/**
 * How many calls an endpoint can work on at once. The level doubles each round trip, and steps back when the calls at
 * one level take much longer than those at the level below: the server is only queueing them.
 */
export class Concurrency {
  private level: number;
  /** Mean latency by level. A call counts toward the lowest level that would have let it through. */
  private readonly latency = new Map<number, { mean: number; count: number }>();
  private round = { id: 0, count: 0, sum: 0 };
  private readonly flights = new Set<Flight>();
  /** A reply that overtakes k earlier calls proves k + 1 slots, however noisy the latencies are. */
  private provenSlots = 1;
  private suspicious = false;
  private roundsToHold = 0;
  private setbacks = 0;

  constructor(
    start: number,
    private readonly ceiling: number,
    private readonly timeoutMs: number,
  ) {
    this.level = start;
  }

  /** A `burst` may run ahead of the level, though never of the user's ceiling. */
  hasRoom(burst: boolean): boolean {
    return this.flights.size < Math.min(this.level * (burst ? 4 : 1), this.ceiling);
  }

  begin(now: number): Flight {
    const flight = { sentAt: now, load: this.flights.size + 1, round: this.round.id };
    this.flights.add(flight);
    return flight;
  }

  /** The call ended without telling how long an answer takes. */
  drop(flight: Flight): void {
    this.flights.delete(flight);
  }

  overloaded(flight: Flight): void {
    this.drop(flight);
    if (flight.round === this.round.id) this.moveTo(this.level / 2);
  }

  answered(flight: Flight, latencyMs: number): void {
    let overtaken = 0;
    for (const other of this.flights) {
      if (other.sentAt > flight.sentAt - SAME_MOMENT_MS) break;
      overtaken++;
    }
    this.provenSlots = Math.max(this.provenSlots, overtaken + 1);
    this.drop(flight);
    // The first reply of all waited behind nothing, so it shows the latency of the levels below the first.
    if (this.latency.size === 0) this.latency.set(this.level / 2, { mean: latencyMs, count: 1 });
    if (flight.round !== this.round.id || flight.load <= this.level / 2) return;
    this.round.count++;
    this.round.sum += latencyMs;
    if (this.round.count >= Math.max(this.level / 2, this.setbacks > 0 ? 3 : 1)) this.endRound();
  }

  private endRound(): void {
    const { level, round } = this;
    const measured = round.sum / round.count;
    const before = this.latency.get(level) ?? { mean: 0, count: 0 };
    const mean = (before.mean * before.count + round.sum) / (before.count + round.count);
    this.latency.set(level, { mean, count: Math.min(before.count + round.count, REMEMBERED_CALLS) });
    const parallel = level > 1 && this.provenSlots > level / 2;
    const below = this.latency.get(level / 2)?.mean ?? Number.POSITIVE_INFINITY;
    const queued = level > 1 && !parallel && Math.min(mean, measured) > below * 1.4 + JITTER_MS;
    // One slow round at a high level is as likely to be a stall on this machine.
    this.suspicious = queued && level >= 8 && !this.suspicious;
    if (this.suspicious) this.moveTo(level);
    else if (queued) {
      this.roundsToHold = 2 * 3 ** Math.min(this.setbacks++, 4);
      this.moveTo(level / 2);
    } else if (this.roundsToHold > 0) {
      // The next climb starts a level lower, in case an unlucky sample put this one too high.
      this.moveTo(--this.roundsToHold === 0 && !parallel ? level / 2 : level);
    } else {
      const safe = parallel || measured * 2 < this.timeoutMs * 0.8;
      this.moveTo(safe && level < this.ceiling ? level * 2 : level);
    }
  }

  private moveTo(level: number): void {
    this.level = Math.max(1, level);
    this.round = { id: this.round.id + 1, count: 0, sum: 0 };
  }
}

export interface Flight {
  sentAt: number;
  /** Calls in flight when this one was sent, itself included. */
  load: number;
  round: number;
}

/** Calls sent closer together than this may reach the server in either order. */
const SAME_MOMENT_MS = 15;
const REMEMBERED_CALLS = 12;
const JITTER_MS = 20;
