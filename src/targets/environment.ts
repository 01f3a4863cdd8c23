import type { PriceOverride } from "../core/estimate.js";
import type { Budget } from "./models/budget.js";
import type { HostQueue } from "./network/pacer.js";

/** What targets need to know of the user's settings. */
export interface Environment {
  /** The workspace's folder. */
  root: string;
  /** The workspace's `.env`, which is where users' apps expect their keys to come from. */
  variables(): Record<string, string>;
  /** A variable's first value in the order of precedence, with where it was set. */
  variable(name: string): Variable | undefined;
  /** A key that the editor keeps for exactly this origin. */
  storedKey(origin: string): Promise<string | undefined>;
  /** `--base-url`, or the library's `baseUrl`. */
  baseUrl?: string;
  /** Hosts that the user has agreed may get their keys. */
  allowedHosts: readonly string[];
  maxRetries: number;
  timeoutMs: number;
  /** The most calls in flight per endpoint. */
  concurrency?: number;
  /** The queues of the runs that are going on beside this one, which it joins. */
  hosts?: Map<string, HostQueue>;
  /** The shutdown dates that a listing of models gave, by endpoint and model with a space between. */
  shutdowns?: Map<string, string>;
  /** What a coding agent may spend, over all its runs and beside the budget of each. */
  cap?: Budget;
  /** US dollars per million tokens, by model name. */
  prices: Record<string, PriceOverride>;
  /** Every key and header value that is sent is reported here, so that it can be kept out of results. */
  noteSecret(value: string): void;
  /** For `-v` and the editor's output channel. Secrets are taken out of what is logged. */
  log(line: string): void;
}

export interface Variable {
  value: string;
  /** `.env` and `workspace settings` are workspace files; the rest are the user's own word. */
  source: "flag" | "environment" | ".env" | "user settings" | "workspace settings";
}
