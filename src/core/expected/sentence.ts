import { askJudge, materialOf, REASON } from "../judge/ask-judge.js";
import { readPassOrScore } from "../judge/read-score.js";
import type { ScoreContext, Verdict } from "../scorer.js";
import { fold, plainTypography } from "../typography.js";
import type { Exchange, Reading } from "./words.js";

/** Passes only a reply that is the sentence itself, which needs no rater. */
export function readSameText(key: string, { reply }: Exchange): Reading {
  const pass = plainText(reply) === plainText(key);
  return { pass, as: "the same text", read: pass ? reply.trim() : undefined, open: !pass };
}

/** Text without its typography, letter case, spacing, emphasis and closing full stop. */
export function plainText(text: string): string {
  return fold(plainTypography(text))
    .replaceAll("**", "")
    .replace(/\s+/g, " ")
    .trim()
    .replace(/^"(.*)"$/, "$1")
    .replace(/(?<=\S) ?[.!。]$/, "");
}

/** Asks the rater whether the reply means what one of the sentences does. */
export async function rateMeaning(
  sentences: string[],
  { testCase, reply }: Exchange,
  context: Pick<ScoreContext, "ask">,
): Promise<Verdict> {
  const { pass, reason } = await askJudge(context, {
    instructions: INSTRUCTIONS,
    material: materialOf({ ...testCase, expected: sentences }, reply),
    fields: {
      reason: REASON,
      pass: { type: "boolean", description: "whether the response gives the expected answer" },
    },
    read: readPassOrScore,
  });
  const finding = `The rater read the reply as ${pass ? "the same in meaning as" : "different in meaning from"} the expected sentence`;
  return { pass, reason: reason ? `${finding}: ${reason}` : finding };
}

const INSTRUCTIONS = [
  "You decide whether a response gives the expected answer to a prompt. Take the expected answer as true, whatever you know yourself. Where several are joined by a line with only the word or, any one will do.",
  "The response passes if it commits to the same meaning. Wording, order, length and extra detail that does not conflict make no difference.",
  "It fails if it denies or contradicts the expected answer, changes an amount, a date or a name, leaves out what the prompt asked for, hedges between answers, or declines to answer.",
].join("\n\n");
