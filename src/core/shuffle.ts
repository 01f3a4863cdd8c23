import { uniformInt } from "pure-rand/distribution/uniformInt";
import { mersenne } from "pure-rand/generator/mersenne";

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
