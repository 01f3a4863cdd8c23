import type { Attachment } from "../../core/attachment.js";
import { countsHigh, mostTokensOf } from "../../core/attachment-tokens.js";
import { CaseError } from "../../core/errors.js";
import type { Tokens } from "../../core/target.js";
import { formatUsd } from "../../core/wording.js";
import { type Stops, waitUnlessStopped } from "../waits.js";
import type { ApiCall } from "./adapters/adapter.js";
import type { Pricing } from "./prices.js";

/** A hard cap on spending: a call is sent only once the most that it could cost has been set aside. */
export class Budget {
  spent = 0;
  private advice = "Resume with a larger budget, or lower max_tokens.";
  private reserved = 0;
  private readonly held = new Set<{ usd: number }>();
  private readonly waiting = new Set<Waiter>();

  constructor(
    private usd: number,
    /** The cap for a call that has none. */
    readonly maxTokens: number,
    /** A cap over several runs, which must have room as well. */
    private readonly outer?: Budget,
  ) {}

  /** For a cap that outlasts a run, and that the user may change meanwhile. */
  limit(usd: number, advice: string): void {
    [this.usd, this.advice] = [usd, advice];
  }

  /** Waits while calls in flight may yet leave room. Rejects with a `budget` error once they cannot. */
  async reserve(usd: number, stops: Stops): Promise<Settle> {
    const settle = await waitUnlessStopped<Settle>(stops, (resolve, reject) => {
      const waiter = { usd, resolve, reject };
      this.waiting.add(waiter);
      this.admit();
      return () => this.waiting.delete(waiter);
    });
    const settleOuter = await this.outer?.reserve(usd, stops).catch((thrown) => {
      settle(0);
      throw thrown;
    });
    return (cost) => {
      settleOuter?.(cost);
      settle(cost);
    };
  }

  /** For a cost that nothing was set aside for. */
  charge(usd: number): void {
    this.hold(0)(usd);
    this.outer?.charge(usd);
  }

  private admit(): void {
    for (const waiter of this.waiting) {
      const { usd } = waiter;
      const fits = usd === 0 || this.spent + this.reserved + usd <= this.usd;
      if (!fits && this.held.size > 0) return;
      this.waiting.delete(waiter);
      if (fits) waiter.resolve(this.hold(usd));
      else waiter.reject(this.exhausted(usd));
    }
  }

  private hold(usd: number): Settle {
    const hold = { usd };
    this.held.add(hold);
    this.reserved += usd;
    return (cost) => {
      if (!this.held.delete(hold)) return;
      // Starting again from zero keeps rounding errors from adding up.
      this.reserved = this.held.size === 0 ? 0 : this.reserved - usd;
      this.spent += cost ?? usd;
      this.admit();
    };
  }

  private exhausted(next: number): CaseError {
    const state = `${this.spent > 0 ? `up to ${formatUsd(this.spent)}` : "nothing"} is spent, and the next call could cost ${formatUsd(next)}`;
    const side = this.spent > this.usd ? "over" : "within";
    return new CaseError("budget", `Stopped ${side} the budget of ${formatUsd(this.usd)}: ${state}. ${this.advice}`);
  }
}

/** Ends a reservation with the real cost. Null is a bill that we never saw, and stays charged in full. */
export type Settle = (cost: number | null) => void;

/** The most tokens that a call can be billed for: no token is shorter than a byte. */
export function mostTokens({ body, mostOutput, structured }: ApiCall, attached = NOTHING): Tokens {
  const input =
    Buffer.byteLength(JSON.stringify(body)) + (body.tools || body.toolConfig || structured ? TOOL_PREAMBLE_TOKENS : 0);
  return { input: input - attached.characters + attached.tokens, output: mostOutput };
}

/** Attachments are billed by pixels and pages, and not as the `characters` that they take in the body. */
const NOTHING = { characters: 0, tokens: 0 };

export function mostAttached(attachments: Attachment[], model: string, pricing: Pricing): typeof NOTHING {
  // A deployment may have any name, so a model that is as cheap as GPT-4o mini is taken to count as it does.
  const isCheap = (pricing.atMost?.({ input: 100_000, output: 0 }) ?? 0) < 0.02;
  const characters = attachments.reduce((sum, { bytes }) => sum + Math.floor((bytes * 4) / 3), 0);
  return { characters, tokens: mostTokensOf(attachments, isCheap || countsHigh(model)) };
}

/** Providers add instructions of their own to a call with tools or a schema. */
const TOOL_PREAMBLE_TOKENS = 800;

interface Waiter {
  usd: number;
  resolve(settle: Settle): void;
  reject(error: CaseError): void;
}
