import { CaseError, ERROR_KINDS } from "../../core/errors.js";
import type { CallOptions } from "../../core/target.js";
import type { Environment } from "../environment.js";
import { sleep, throwIfStopped } from "../waits.js";
import type { HttpResponse } from "./http-fetch.js";
import { BLOCKED, type CallEnding, type Pacer } from "./pacer.js";

/**
 * Makes one call in its turn. The kind of `CaseError` that `send` or `read` throws decides what follows: `rate_limit`
 * waits and uses up no retry; `server`, `network` and `unreachable` are retried `maxRetries` times and `timeout` once
 * at most; anything else ends the call, as does an error that holds a reply, which was paid for.
 */
export async function sendWithRetries<T>(
  { send, read, tokens = 0 }: Exchange<T>,
  pacer: Pacer,
  environment: Pick<Environment, "maxRetries" | "log">,
  options: Omit<CallOptions, "hash">,
): Promise<T> {
  let retries = 0;
  let timeouts = 0;
  for (let attempts = 0; ; attempts++) {
    const endTurn = await pacer.turn(options, attempts > 0 || options.urgent === true, tokens);
    let response: HttpResponse | undefined;
    try {
      throwIfStopped(options);
      response = await send();
      const value = await read(response);
      endTurn("answered", response);
      return value;
    } catch (error) {
      endTurn(endingOf(error, response), response);
      if (!(error instanceof CaseError)) throw error;
      if (error.kind === "rate_limit") {
        if (pacer.isBlocked()) throw new CaseError("rate_limit", `${error.message} ${BLOCKED}`);
        environment.log(`Waiting: ${error.message}`);
        continue;
      }
      const again = (RETRIED.has(error.kind) && !error.reply) || (error.kind === "timeout" && timeouts++ === 0);
      if (!again || retries >= environment.maxRetries) throw finalError(error, pacer);
      environment.log(`Retrying: ${error.message}`);
      const backOff = Math.min((error.kind === "server" ? 500 : 200) * 2 ** retries++, 8000);
      await sleep(backOff * (0.75 + Math.random() / 4), options);
    }
  }
}

export interface Exchange<T> {
  send(): Promise<HttpResponse>;
  /** Throws a `CaseError` for a response that holds no answer. */
  read(response: HttpResponse): T | Promise<T>;
  /** About how much of a token limit the call uses. */
  tokens?: number;
}

const RETRIED = new Set(["server", "network", "unreachable"]);
const GONE_AFTER_MS = 60_000;

export function endingOf(error: unknown, response: HttpResponse | undefined): CallEnding {
  if (!(error instanceof CaseError)) return "failed";
  if (error.kind === "rate_limit") return "throttled";
  if (error.kind === "timeout" || response?.status === 503 || response?.status === 529) return "overloaded";
  if (error.reply) return "answered";
  return response && ERROR_KINDS[error.kind].stops ? "fatal" : "failed";
}

/** An endpoint that answered a moment ago may only be restarting, which is no reason to stop the run. */
function finalError(error: CaseError, pacer: Pacer): CaseError {
  const heardAt = pacer.heardAt();
  const brief = error.kind === "unreachable" && heardAt !== undefined && performance.now() - heardAt < GONE_AFTER_MS;
  return brief ? new CaseError("network", error.message) : error;
}
