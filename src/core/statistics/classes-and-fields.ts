import type { Apart, Breakdown } from "../breakdown.js";
import { meanOver } from "../summary.js";
import { type Interval, meanInterval, Z_95 } from "./intervals.js";
import { shareInterval } from "./weighted-share.js";

export interface ClassFigures {
  /** The mean F1 of the classes that were expected or given. */
  macroF1: number;
  interval: Interval;
  /** The lowest F1 first. */
  classes: ClassScore[];
  /** One class given for another, the most frequent first. */
  confused: { expected: string; given: string; count: number }[];
  /** Each of these lowers its class's recall, and no class's precision. */
  apart: Record<Apart, number>;
}

export interface ClassScore {
  name: string;
  /** Null for a class that no reply gave. */
  precision: number | null;
  /** Null for a class that no case expects. */
  recall: number | null;
  f1: number;
  /** Replies to the cases that expect it. */
  support: number;
  given: number;
  right: number;
}

/** Nothing, for a run that does not classify. */
export function classFigures({ confusion }: Breakdown): ClassFigures | undefined {
  if (!confusion) return undefined;
  const counts = new Map<string, Pick<ClassScore, "support" | "given" | "right">>();
  const countsOf = (name: string) => {
    const known = counts.get(name) ?? { support: 0, given: 0, right: 0 };
    counts.set(name, known);
    return known;
  };
  const apart = { none: 0, several: 0, error: 0 };
  const confused: ClassFigures["confused"] = [];
  let [replies, cases] = [0, 0];
  for (const { expected, given, apart: why = "none", count, repeated = 0 } of confusion) {
    replies += count;
    cases += count - repeated;
    countsOf(expected).support += count;
    if (given === undefined) apart[why] += count;
    else countsOf(given).given += count;
    if (given === expected) countsOf(given).right += count;
    else if (given !== undefined) confused.push({ expected, given, count });
  }
  const classes = Array.from(counts, ([name, { support, given, right }]) => ({
    ...{ name, support, given, right },
    precision: given > 0 ? right / given : null,
    recall: support > 0 ? right / support : null,
    f1: (2 * right) / (support + given),
  })).sort((a, b) => a.f1 - b.f1 || b.support - a.support);
  confused.sort((a, b) => b.count - a.count);
  const macroF1 = meanOver(classes, ({ f1 }) => f1);
  const interval = macroInterval(macroF1, classes, confused, Math.max(1, cases) / replies);
  return { macroF1, interval, classes, confused, apart };
}

/**
 * A 95% interval, made from each class's own (the method of variance estimates recovery). The delta method alone takes
 * a rare class with no mistake for certain. `weight` is what one reply counts as, which is less than 1 with repeats.
 */
function macroInterval(mean: number, classes: ClassScore[], confused: ClassFigures["confused"], weight: number) {
  let [below, above, bias] = [0, 0, 0];
  const usual = meanOver(
    classes.filter(({ support }) => support > 0),
    ({ f1 }) => f1,
  );
  const slopes = new Map<string, number>();
  for (const { name, f1, support, given, right } of classes) {
    const [hits, size] = [right * weight, (support + given) * weight];
    // F1 is 2J / (1 + J), where J is a plain share: the hits among the replies that concern the class.
    const shares = meanInterval({ n: size - hits, sum: hits, squares: hits }) as Interval;
    const [low, high] = shares.map((share) => (2 * share) / (1 + share)) as Interval;
    below += (f1 - low) ** 2;
    above += (high - f1) ** 2;
    // On few cases F1 comes out too low, and for a class that the sample lacks it is 0 whatever the truth.
    bias += support === 0 ? usual : (usual * (1 - usual)) / Math.max(1, support * weight);
    slopes.set(name, f1 / size);
  }
  // One mistake lowers two classes at once.
  let shared = 0;
  for (const { expected, given, count } of confused)
    shared += 2 * Z_95 ** 2 * count * weight * (slopes.get(expected) ?? 0) * (slopes.get(given) ?? 0);
  const low = mean - Math.sqrt(below + shared) / classes.length;
  const high = mean + (bias + Math.sqrt(above + shared)) / classes.length;
  return [Math.max(0, low), Math.min(1, high)] satisfies Interval;
}

export interface FieldScore {
  path: string;
  accuracy: number;
  interval: Interval;
  right: number;
  /** Replies to the cases that expect the field, errors included. */
  count: number;
}

/** The least accurate first. */
export function fieldFigures({ fields = [] }: Breakdown): FieldScore[] {
  const scores = fields.map(({ path, right, count, repeated = 0 }) => {
    const accuracy = right / count;
    return { path, accuracy, interval: shareInterval(accuracy, Math.max(1, count - repeated)), right, count };
  });
  return scores.sort((a, b) => a.accuracy - b.accuracy);
}

/** As the JSON report and the library give them beside a run's summary. */
export interface BreakdownFigures {
  macro_f1?: number;
  macro_f1_interval?: Interval;
  per_class?: Record<string, Pick<ClassScore, "precision" | "recall" | "f1" | "support">>;
  /** Replies that name no class or several, and errors. */
  unclassified?: Record<Apart, number>;
  per_field?: Record<string, Omit<FieldScore, "path">>;
}

export function breakdownFigures(summary: Breakdown): BreakdownFigures {
  const figures = classFigures(summary);
  const perField = fieldFigures(summary).map(({ path, ...score }) => [path, score]);
  return {
    ...(figures && {
      macro_f1: figures.macroF1,
      macro_f1_interval: figures.interval,
      per_class: Object.fromEntries(figures.classes.map(({ name, given: _, right: __, ...score }) => [name, score])),
      unclassified: figures.apart,
    }),
    ...(perField.length > 0 && { per_field: Object.fromEntries(perField) }),
  };
}
