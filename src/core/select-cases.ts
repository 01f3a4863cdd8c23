import { uniformInt } from "pure-rand/distribution/uniformInt";
import { mersenne } from "pure-rand/generator/mersenne";
import { groupBy } from "./group-by.js";
import type { Case, CaseList } from "./suite.js";

interface Selection {
  /** Ids or names. */
  cases?: string[];
  /** A case needs any one of them. */
  tags?: string[];
}

/** The test of whether a case is among those named or tagged. */
export function matcherFor({ cases, tags }: Selection): (testCase: Case) => boolean {
  const named = cases && new Set(cases);
  const tagged = tags && new Set(tags.map((tag) => tag.toLowerCase()));
  return ({ id, name = id, tags: own = [] }) =>
    (!named || named.has(id) || named.has(name)) && (!tagged || own.some((tag) => tagged.has(tag.toLowerCase())));
}

/**
 * The same `limit` items for every model and machine, in their own order. Each subject gets its share, so the
 * sample's mean estimates that of the whole.
 */
export function sampleAcrossSubjects<Item extends { subject?: string }>(items: Item[], limit: number): Item[] {
  if (limit >= items.length) return items;
  const lined = groupBy(shuffled(items, SAMPLE_SEED), ({ subject }) => subject).flat();
  const picked = new Set(
    Array.from({ length: limit }, (_, at) => lined[Math.floor(((at + 0.5) * lined.length) / limit)]),
  );
  return items.filter((item) => picked.has(item));
}

const SAMPLE_SEED = 1;

/** The cases at these places, read from the list on each pass. */
export function casesAt(cases: CaseList, places: number[]): CaseList {
  return {
    length: places.length,
    *[Symbol.iterator]() {
      let place = 0;
      let next = 0;
      for (const testCase of cases) {
        if (place++ === places[next]) {
          yield testCase;
          next++;
        }
        if (next === places.length) return;
      }
    },
  };
}

/** A shuffled copy that is the same for the same seed on every machine. */
export function shuffled<Item>(items: Iterable<Item>, seed: number): Item[] {
  const random = mersenne(seed);
  const result = [...items];
  for (let last = result.length - 1; last > 0; last--) {
    const pick = uniformInt(random, 0, last);
    [result[last], result[pick]] = [result[pick] as Item, result[last] as Item];
  }
  return result;
}
