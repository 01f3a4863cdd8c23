import { shuffled } from "../shuffle.js";
import { type JudgedScore, verdictKey } from "./labels.js";

const SEED = 1;

/**
 * The judge's fails and passes by turns, each in a seeded random order. Nobody looks at passes unasked, and a judge
 * that passes too much is found only there. A verdict that several repeats or models share is asked about once.
 */
export function reviewQueue<Score extends JudgedScore>(scores: Score[]): Score[] {
  const distinct = [...new Map(scores.map((score) => [verdictKey(score), score])).values()];
  const drawn = (passed: boolean) =>
    shuffled(
      distinct.filter(({ judge_passed }) => judge_passed === passed),
      SEED,
    );
  const [fails, passes] = [drawn(false), drawn(true)];
  const turns = Array.from({ length: Math.max(fails.length, passes.length) }, (_, at) => [fails[at], passes[at]]);
  return turns.flat().filter((score) => score !== undefined);
}
