import type { Interval } from "../statistics/intervals.js";

/**
 * Bets, case by case, that the mean of differences in [-1, 1] is above `mean`. If it is not, the game is at best fair,
 * so by Ville's inequality the wealth reaches 40 with a chance of at most 2.5%, however long and often one looks.
 */
export class Bettor {
  private readonly logWealth = STAKES.map(({ weight }) => Math.log(weight));

  constructor(private readonly mean: number) {}

  add(difference: number, times = 1): void {
    const payoff = (difference - this.mean) / (1 + this.mean);
    for (const [at, { share }] of STAKES.entries()) {
      this.logWealth[at] = (this.logWealth[at] ?? 0) + times * Math.log1p(share * payoff);
    }
  }

  get hasWon(): boolean {
    return this.logWealth.reduce((sum, log) => sum + Math.exp(log), 0) >= 40;
  }
}

/** The means that no bettor has beaten: a 95% interval that holds whenever the race stops. */
export function anytimeInterval(differences: number[]): Interval {
  const counts = new Map<number, number>();
  for (const value of differences) counts.set(value, (counts.get(value) ?? 0) + 1);
  const bound = (sign: number) => {
    let [low, high] = [-1, 1];
    for (let step = 0; step < 30; step++) {
      const middle = (low + high) / 2;
      const bettor = new Bettor(middle);
      for (const [value, count] of counts) bettor.add(sign * value, count);
      if (bettor.hasWon) low = middle;
      else high = middle;
    }
    return sign * low;
  };
  return [bound(1), bound(-1)];
}

/**
 * The wealth is split between fixed stakes. The best stake is the lead as a share of the disagreements: 0.2 when the
 * better model wins 60% of them. Most weight goes to such close races, because they are the long and costly ones.
 */
const STAKES = [
  { share: 0.1, weight: 0.1 },
  { share: 0.2, weight: 0.35 },
  { share: 0.3, weight: 0.3 },
  { share: 0.5, weight: 0.15 },
  { share: 0.9, weight: 0.1 },
];
