import { Type } from "@sinclair/typebox";
import { plural } from "../wording.js";
import { defineCriterion } from "./criterion.js";
import { fail } from "./verdict.js";

export const minLengthCriterion = defineCriterion({
  schema: Type.Integer({ minimum: 0, description: "The reply must have at least this many characters." }),
  build: (least) => (least === 0 ? undefined : within(least, Number.POSITIVE_INFINITY)),
});

export const maxLengthCriterion = defineCriterion({
  schema: Type.Integer({ minimum: 0, description: "The reply must have at most this many characters." }),
  build: (most) => within(0, most),
});

function within(least: number, most: number) {
  const scorer = (_case: unknown, output: string) => {
    let length = 0;
    for (const _codePoint of output.normalize()) length++;
    if (length < least) return fail(`Too short: ${plural(length, "character")}, and the minimum is ${least}`);
    return length > most ? fail(`Too long: ${plural(length, "character")}, and the maximum is ${most}`) : 1;
  };
  return { scorer, longestReply: most };
}
