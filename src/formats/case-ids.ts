import { hashOf } from "../core/hash.js";
import { isRecord } from "../core/loose-json.js";

export interface Identity {
  id?: string;
  name?: string;
  /** What the case itself asks, without any prompt that is under test. */
  input: unknown;
}

/**
 * A case's id is its `id`, else its name, else a hash of its input. A repeated name gets a hash of the input and not a
 * count, so that adding a third case of that name does not renumber the second.
 */
export function assignIds(cases: Iterable<Identity>, reserved?: ReadonlySet<string>): string[] {
  const uses = new Map<string, number>();
  const given = new Set<string>();
  let displaced = false;
  const ids = Array.from(cases, ({ id, name, input }) => {
    const isFree = (candidate: string) => !uses.has(candidate) && (candidate === id || !reserved?.has(candidate));
    let base = id ?? (name || hashOf(canonical(input)));
    if (!isFree(base) && (id ?? name)) base = `${base} (${hashOf(canonical(input), 6)})`;
    let unique = base;
    while (!isFree(unique)) {
      const count = (uses.get(base) ?? 1) + 1;
      uses.set(base, count);
      unique = `${base} (${count})`;
    }
    uses.set(unique, 1);
    if (id !== undefined) given.add(id);
    displaced ||= id !== undefined && id !== unique;
    return unique;
  });
  // A name may have taken a later case's own id. That is rare, so only then are the cases gone through twice.
  return displaced && !reserved ? assignIds(cases, given) : ids;
}

/** The same for a case in every format: a spreadsheet has no numbers, and the order of keys means nothing. */
function canonical(input: unknown): unknown {
  if (Array.isArray(input)) return input.map(canonical);
  if (!isRecord(input)) return String(input ?? "").normalize();
  const keys = Object.keys(input).filter((key) => input[key] !== "");
  return keys.map((key) => [key.toLowerCase(), canonical(input[key])]).sort();
}
