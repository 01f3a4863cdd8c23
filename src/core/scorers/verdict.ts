import type { ScoreEntry } from "../result.js";
import type { Score, Verdict } from "../scorer.js";
import { clip } from "../wording.js";

/** Whatever a scorer returned, as a row stores it. Throws when it is no score: the user's code can return anything. */
export function toScoreEntry(returned: Score): ScoreEntry {
  const { score, pass, reason, dimensions } = asVerdict(returned);
  const value = score ?? (typeof pass === "boolean" ? Number(pass) : undefined);
  if (typeof value !== "number" || !Number.isFinite(value) || (pass !== undefined && typeof pass !== "boolean")) {
    const shown = typeof value === "number" && !Number.isFinite(value) ? String(value) : JSON.stringify(returned);
    throw new Error(
      `The scorer returned ${clip(shown ?? "nothing", 200)}; it must return a number, a boolean or { score, pass, reason }.`,
    );
  }
  const passed = pass ?? reaches(value, 1);
  const entry: ScoreEntry = { value, passed };
  if (reason) entry.reason = String(reason);
  else if (!passed) entry.reason = pass === false ? "The check did not pass" : `Scored ${value}, and a pass needs 1`;
  if (dimensions) entry.dimensions = dimensions;
  return entry;
}

export const fail = (reason: string): Verdict => ({ score: 0, reason });

/** A value that equals its threshold reaches it, whatever floating point says. */
export function reaches(value: number, threshold: number): boolean {
  return value >= threshold - 1e-9;
}

function asVerdict(returned: Score): Verdict {
  if (typeof returned === "number") return { score: returned };
  if (typeof returned === "boolean") return { pass: returned };
  if (Array.isArray(returned)) return { pass: returned[0], reason: returned[1] };
  return typeof returned === "object" && returned !== null ? returned : {};
}
