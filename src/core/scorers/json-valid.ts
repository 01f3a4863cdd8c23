import { Type } from "@sinclair/typebox";
import { messageOf } from "../errors.js";
import type { Score } from "../scorer.js";
import { defineCriterion } from "./criterion.js";
import { fail } from "./verdict.js";

export function jsonValid(_case: unknown, output: string): Score {
  return scoreJson(output, () => 1);
}

export const jsonValidCriterion = defineCriterion({
  schema: Type.Boolean({ description: "The reply, or its fenced code block, must be valid JSON." }),
  build: (wanted) => (wanted ? { scorer: jsonValid } : undefined),
});

/** Scores the JSON that a reply is, or holds in a fenced block. A reply with none fails. */
export function scoreJson<Scored>(output: string, score: (json: unknown) => Scored): Scored | Score {
  const text = output.trim();
  // A closing fence that starts a line comes first, since a JSON string may itself hold three backticks.
  const fenced = [/```(?:json)?\s([\s\S]*?)\n[ \t]*```/i, /```(?:json)?([\s\S]*?)```/i];
  let problem: unknown;
  for (const candidate of [text, ...fenced.flatMap((fence) => fence.exec(text)?.[1] ?? [])]) {
    let json: unknown;
    try {
      json = JSON.parse(candidate);
    } catch (thrown) {
      problem = thrown;
      continue;
    }
    return score(json);
  }
  return fail(`Not valid JSON: ${messageOf(problem)}`);
}
