import { Type } from "@sinclair/typebox";
import type { Score, Scorer } from "../scorer.js";
import type { Case } from "../suite.js";
import { type BuildContext, type BuiltCheck, defineCriterion } from "./criterion.js";

/** ModelArena's validator: it gets the reply first, and most need nothing else. */
export type Validator = (reply: string, testCase: Case) => Score | Promise<Score>;

export const customCriterion = defineCriterion({
  schema: functionNamed<Validator>("(reply, case)"),
  build(value, context) {
    if (typeof value === "string") return fromFile(value, context, (testCase, output) => [output, testCase]);
    return { scorer: (testCase, output) => value(output, testCase), runsCode: true };
  },
});

export const scorerCriterion = defineCriterion({
  schema: functionNamed<Scorer>("(case, output, { reply })"),
  build(value, context) {
    if (typeof value !== "string") return { scorer: value, runsCode: true };
    return fromFile(value, context, (testCase, output, { reply }) => [testCase, output, { reply }]);
  },
});

function functionNamed<Signature>(parameters: string) {
  return Type.Unsafe<string | Signature>({
    type: "string",
    minLength: 1,
    description: `Your function of ${parameters}, as "./check.ts#name". It returns a boolean, a number, [pass, reason] or { score, pass, reason }.`,
  });
}

function fromFile(name: string, context: BuildContext, argsOf: (...call: Parameters<Scorer>) => unknown[]): BuiltCheck {
  const [, path = name, exported] = /^(.+)#([^#/\\]+)$/.exec(name) ?? [];
  const script = { path: context.resolvePath(path), export: exported };
  const scorer: Scorer = ({ id, name, input, expected, system, history, vars, tags, subject }, output, scoring) => {
    const plainCase = { id, name, input, expected, system, history, vars, tags, subject };
    return scoring.runScript(script, argsOf(plainCase, output, scoring)) as Promise<Score>;
  };
  return { scorer, runsCode: true };
}
