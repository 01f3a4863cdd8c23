import tCdf from "@stdlib/stats-base-dists-t-cdf";
import type { Result } from "../result.js";
import { reaches } from "../scorer.js";
import { pairedTest } from "../statistics/paired-difference.js";
import { meanOver } from "../summary.js";
import {
  type Compared,
  gain,
  hasOtherJudge,
  type Pairing,
  recheckOf,
  scorersIn,
  triesOf,
  type Use,
} from "./pairing.js";

interface Weighed {
  /** The sum over the cases of the changes that are not luck. */
  change: number;
  /** The names of the cases whose loss counts. */
  confirmed: string[];
  /** The sum of the losses that are yet to be asked again. */
  unchecked: number;
}

/**
 * What extra tries say of a scorer's changes. Nothing, unless they show that it varies: without noise every change is
 * real. `dropped` says that its mean is past the limit.
 */
export function weighTries(scorer: string, uses: Use[], dropped: boolean): Weighed | undefined {
  if (!uses.some(({ pair }) => pair.after && varies(pair, scorer))) return undefined;
  const weighed: Weighed = { change: 0, confirmed: [], unchecked: 0 };
  const luck = { sum: 0, squares: 0 };
  let gains = 0;
  for (const use of uses) {
    const { pair } = use;
    gains += Math.max(0, gain(use));
    if (!pair.after || gain(use) >= 0) continue;
    const recheck = recheckOf(pair.after);
    const lasting = lastingLoss(pair, scorer);
    const real = !mayBeLuck(pair) ? -gain(use) : recheck?.outcome === "broken" ? lasting : 0;
    if (real > 0) weighed.confirmed.push(pair.after.name);
    // One with no `recheck` at all passed here and not in the baseline that the run knew, or was run again since.
    const waits = recheck ? !recheck.outcome : dropped && isNewlyFailing(pair);
    if (waits && real === 0) weighed.unchecked += lasting;
    weighed.change -= real;
    luck.sum += -gain(use) - real;
    luck.squares += (gain(use) + real) ** 2;
  }
  // The baseline was one draw too, so luck gave about as many gains as losses. Only what is surely more offsets a loss.
  weighed.change += Math.max(0, gains - luck.sum - Z_99 * Math.sqrt(2 * luck.squares));
  return weighed;
}

const Z_99 = 2.33;

/** How often chance may fail a gate by a scorer's mean, and again by the pass rate and by a collapse. */
export const FALSE_ALARMS = 0.01;

/** Whether the first results alone show a drop. `among` is the number of scorers that had the chance to. */
export function isBeyondChance(scorer: string, uses: Use[], among: number): boolean {
  return chanceOfDrop(uses, ({ scores }) => scores[scorer]?.value ?? 0) < FALSE_ALARMS / among;
}

/**
 * The pass rates of the unedited cases, where they fell past the limit and beyond chance. A loss that is spread over
 * many scorers, as over the turns of conversations, may show in none of them. A lone scorer speaks for itself.
 */
export function fallInPassRate({ pairs, compared }: Pairing, maxDrop: number) {
  const same = compared.filter(({ fate }) => fate === "same");
  const names = scorersIn(same.map(({ before }) => before));
  const isRejudged = (pair: Compared) => [...pair.before.scorers.keys()].some((name) => hasOtherJudge(pair, name));
  if (names.size < 2 || same.some(isRejudged)) return undefined;
  const uses = same.map((pair) => ({ pair, counts: true, before: pair.before.passRate, after: pair.after.passRate }));
  // It must stand even if every other case is as it was.
  if (reaches(maxDrop, (-meanOver(uses, gain) * uses.length) / pairs.length)) return undefined;
  return chanceOfDrop(uses, ({ status }) => Number(status === "passed")) < FALSE_ALARMS
    ? { baseline: meanOver(uses, ({ before }) => before), candidate: meanOver(uses, ({ after }) => after) }
    : undefined;
}

/** One-sided. */
function chanceOfDrop(uses: Use[], read: (row: Result) => number): number {
  const gains = uses.filter(({ after }) => after !== undefined).map(gain);
  const total = gains.reduce((sum, one) => sum + one, 0);
  let variance = 0;
  let repeated = false;
  for (const { pair } of uses) {
    if (!pair.after) continue;
    const [was, is] = [pair.before.rows, pair.after.rows];
    const values = [...was, ...is].map(read);
    const mean = meanOver(values, (value) => value);
    const spread = values.reduce((sum, value) => sum + (value - mean) ** 2, 0) / (values.length - 1);
    variance += spread * (1 / was.length + 1 / is.length);
    repeated ||= values.length > 2;
  }
  if (total >= 0) return 1;
  // With repeats, ten passes and then ten failures say more than one of each: the Cochran-Mantel-Haenszel test.
  return repeated ? tCdf(total / Math.sqrt(variance), LIKE_NORMAL) : pairedTest(gains).p / 2;
}

const LIKE_NORMAL = 1000;

export function isNewlyFailing({ before, after }: Compared): boolean {
  return after.passRate < before.passRate;
}

/** A must-pass case has failed whatever it does next, and an edited one has no earlier result to return to. */
export function mayBeLuck({ fate, before, after }: Compared): boolean {
  return fate === "same" && !before.mustPass && !after.mustPass;
}

/** What is left of a case's loss on a scorer, once its repeats and tries have had their chance to make it good. */
export function lastingLoss(pair: Compared, scorer: string): number {
  const [was, is] = [pair.before, pair.after].map(({ scorers }) => scorers.get(scorer));
  if (!was?.counts || hasOtherJudge(pair, scorer)) return 0;
  const draws = drawsOf(pair);
  if (draws.length === 0) return Math.max(0, was.value - (is?.value ?? 0));
  if (isNewlyFailing(pair) && draws.some(({ status }) => status === "passed")) return 0;
  const entries = draws.map(({ scores }) => scores[scorer] ?? { value: 0, passed: false });
  if (new Set(entries.map(({ passed }) => passed)).size > 1) return 0;
  const best = Math.max(...entries.map(({ value }) => value));
  return reaches(best, was.value) ? 0 : was.value - best;
}

export function varies(pair: Compared, scorer: string): boolean {
  return new Set(drawsOf(pair).map(({ scores }) => scores[scorer]?.value)).size > 1;
}

/** None, for a case that was not checked again. */
function drawsOf({ after }: Compared) {
  return recheckOf(after) ? [...after.rows, ...triesOf(after)] : [];
}
