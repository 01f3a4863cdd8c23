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

/** What the x-ratelimit headers say of the limits on requests and on tokens. */
export function readQuotas({ headers }: HttpResponse): QuotaReading[] {
  return UNITS.flatMap((unit) => {
    const remaining = Number(headers[`x-ratelimit-remaining-${unit}`] || Number.NaN);
    const resetMs = parseDuration(String(headers[`x-ratelimit-reset-${unit}`]));
    if (!(remaining >= 0) || resetMs === undefined) return [];
    return [{ unit, remaining, resetMs, limit: Number(headers[`x-ratelimit-limit-${unit}`]) || undefined }];
  });
}

export interface QuotaReading {
  unit: (typeof UNITS)[number];
  limit: number | undefined;
  remaining: number;
  resetMs: number;
}

const UNITS = ["requests", "tokens"] as const;
const MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

/** `12ms`, `6m0s`, or a number of seconds. */
function parseDuration(text: string): number | undefined {
  if (!/^(\d+(\.\d+)?(ms|s|m|h|$))+$/.test(text)) return undefined;
  const parts = [...text.matchAll(/([\d.]+)([a-z]*)/g)];
  return parts.reduce((sum, [, amount, unit = ""]) => sum + Number(amount) * (MS[unit] ?? 1000), 0);
}
