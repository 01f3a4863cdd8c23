import { uniformFloat64 } from "pure-rand/distribution/uniformFloat64";
import { mersenne } from "pure-rand/generator/mersenne";

/** Uniform on [0, 1), and the same for the same seed. */
export type Random = () => number;

export function seeded(seed: number): Random {
  const generator = mersenne(seed);
  return () => uniformFloat64(generator);
}

export function times<Item>(count: number, make: (index: number) => Item): Item[] {
  return Array.from({ length: count }, (_, index) => make(index));
}

/** How often a trial comes out true. */
export function rate(trials: number, trial: () => boolean): number {
  return times(trials, trial).filter(Boolean).length / trials;
}
