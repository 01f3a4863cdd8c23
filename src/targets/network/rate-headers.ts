import type { HttpResponse } from "./http-fetch.js";

/** How long the server asked us to send nothing. */
export function retryAfterMs({ headers }: HttpResponse): number | undefined {
  const { "retry-after-ms": ms, "retry-after": after } = headers;
  const wait = Number(ms || Number.NaN);
  if (wait >= 0) return wait;
  if (!after) return undefined;
  const until = Number(after) * 1000;
  if (until >= 0) return until;
  const date = Date.parse(after) - (Date.parse(headers.date ?? "") || Date.now());
  return Number.isNaN(date) ? undefined : Math.max(0, date);
}
