import { closest, distance } from "fastest-levenshtein";

/** ` Did you mean "contains"?`, or nothing when no known name is close. */
export function suggestName(name: string, known: readonly string[]): string {
  if (known.length === 0) return "";
  const typed = name.toLowerCase();
  const nearest = closest(typed, known);
  if (distance(typed, nearest) <= Math.max(2, nearest.length / 3)) return ` Did you mean "${nearest}"?`;
  const longer = known.find((candidate) => candidate.includes(typed) || typed.includes(candidate));
  return longer === undefined ? "" : ` Did you mean "${longer}"?`;
}
