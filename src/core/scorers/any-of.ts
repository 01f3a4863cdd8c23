import { type Static, Type } from "@sinclair/typebox";
import type { Mark } from "../answers/marks.js";
import { CaseError, ERROR_KINDS, UsageError } from "../errors.js";
import type { ScoreEntry } from "../result.js";
import { asking, type Scorer, toScoreEntry } from "../scorer.js";
import { type Criterion, defineCriterion } from "./criterion.js";

/** Passes with the first scorer that does, so a judge that is listed last is paid only when it is needed. */
export function anyOf(...alternatives: Scorer[]): Scorer {
  return asking(gradersOf(alternatives), async (...call) => {
    const failures: ScoreEntry[] = [];
    const errors: unknown[] = [];
    for (const scorer of alternatives) {
      try {
        const entry = toScoreEntry(await scorer(...call));
        if (entry.passed) return { score: entry.value, pass: true, findings: { marks: entry.marks } };
        failures.push(entry);
      } catch (thrown) {
        if (thrown instanceof CaseError && ERROR_KINDS[thrown.kind].stops) throw thrown;
        errors.push(thrown);
      }
    }
    // The alternative that could not be scored might have passed.
    if (errors.length > 0) throw errors[0];
    const reasons = failures.map(({ reason }, at) => `(${at + 1}) ${reason}`).join("; ");
    const score = Math.max(...failures.map(({ value }) => value));
    return { score, pass: false, reason: `No alternative passed: ${reasons}` };
  });
}

/** Takes the criteria that an alternative may name. */
export function anyOfCriterion<Inner extends Record<string, Criterion>>(inner: Inner) {
  const properties = Object.fromEntries(Object.entries(inner).map(([name, { schema }]) => [name, schema]));
  return defineCriterion({
    schema: Type.Unsafe<{ [Name in keyof Inner]?: Static<Inner[Name]["schema"]> }[]>({
      description: "Sets of criteria. The reply must meet every criterion of at least one set.",
      type: "array",
      items: { type: "object", properties, additionalProperties: false },
    }),
    build(sets, { buildAll }) {
      const alternatives = sets.map(buildAll);
      if (alternatives.some((checks) => checks.length === 0)) {
        throw new UsageError("An alternative of any_of checks nothing, so every reply would pass");
      }
      if (alternatives.length === 0) return undefined;
      const all = alternatives.flat();
      return {
        scorer: anyOf(...alternatives.map((checks) => allOf(checks.map(({ scorer }) => scorer)))),
        needsExpected: all.some((check) => check.needsExpected),
        needsStream: all.some((check) => check.needsStream) || undefined,
        needsUser: all.some((check) => check.needsUser) || undefined,
        tools: all.flatMap(({ tools = [] }) => tools),
        runsCode: all.some((check) => check.runsCode) || undefined,
      };
    },
  });
}

/** As good as its weakest part, and it stops at the first that fails. */
function allOf(scorers: Scorer[]): Scorer {
  return asking(gradersOf(scorers), async (...call) => {
    const values: number[] = [];
    const found: Mark[] = [];
    for (const scorer of scorers) {
      const { value, passed, reason, marks = [] } = toScoreEntry(await scorer(...call));
      values.push(value);
      found.push(...marks);
      if (!passed) return { score: Math.min(...values), pass: false, reason };
    }
    return { score: Math.min(...values), pass: true, findings: { marks: found } };
  });
}

const gradersOf = (scorers: Scorer[]) => scorers.flatMap(({ graders = [] }) => graders);
