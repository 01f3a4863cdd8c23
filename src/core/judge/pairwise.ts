import { stringIn } from "../loose-json.js";
import type { ScoreEntry, Vote } from "../result.js";
import type { ScoreContext } from "../scorer.js";
import { askJudge, type JudgeTask, REASON } from "./ask-judge.js";

/** One reading of two replies, in this order. `share` is A's: 1, 0, or a half for a tie. */
export function askWhichIsBetter(
  context: Pick<ScoreContext, "ask">,
  question: string,
  asked: JudgeTask<unknown>["material"],
  [REPLY_A, REPLY_B]: [string, string],
) {
  return askJudge(context, {
    instructions: `You compare two replies, A and B, by one question. Their order and their length say nothing about which is better.\n\nQuestion:\n${question}`,
    material: { ...asked, REPLY_A, REPLY_B },
    fields: {
      reason: REASON,
      winner: { type: "string", enum: ["A", "B", "tie"], description: '"A", "B", or "tie" if neither is better' },
    },
    read({ winner, reason }) {
      const [, word] = /^\W*(?:(?:reply|response)[ _])?(a|b|tie)\W*$/i.exec(stringIn(winner)) ?? [];
      const share = word && { a: 1, b: 0, tie: 0.5 }[word.toLowerCase()];
      return typeof share === "number" ? { share, reason: stringIn(reason) } : undefined;
    },
  });
}

/** A reply wins with more than half of the whole panel. Nothing, where the members without a verdict could decide. */
export function preferenceOfPanel(votes: Vote[]): ScoreEntry | undefined {
  const count = (share: number) => votes.filter(({ value, error }) => !error && value === share).length;
  const silent = votes.filter(({ error }) => error).length;
  const isMost = (some: number) => 2 * some > votes.length;
  const [wins, losses] = [count(1), count(0)];
  const value = isMost(wins) ? 1 : isMost(losses) ? 0 : 0.5;
  if (value === 0.5 && isMost(Math.max(wins, losses) + silent)) return undefined;
  return { value, passed: value === 1, reason: `Of ${votes.length} raters, ${wins} for it and ${losses} against.` };
}
