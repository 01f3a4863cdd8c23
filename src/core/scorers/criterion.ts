import { type Static, type TSchema, Type } from "@sinclair/typebox";
import { type Check, reaches, type Verdict } from "../scorer.js";
import type { Case } from "../suite.js";

/** A scorer as a file names it. `schema` gives the type, the validation and the editor's completion and hover. */
export interface Criterion<Schema extends TSchema = TSchema> {
  schema: Schema;
  /**
   * Gets a value that fits `schema`. Throws a `UsageError` for one that is wrong all the same, such as a broken
   * pattern. It runs for every case on every edit, so it must be cheap, and it never runs the user's code.
   * Returns nothing for a value that asks for nothing, such as an empty list.
   */
  build(value: Static<Schema>, context: BuildContext): BuiltCheck | undefined;
}

export type BuiltCheck = Pick<
  Check,
  "scorer" | "runsCode" | "needsExpected" | "needsStream" | "needsUser" | "needsContext" | "longestReply" | "tools"
>;

export interface BuildContext {
  /** The absolute path of a file that a criterion names. Throws a `UsageError` when there is none. */
  resolvePath(path: string): string;
  /** Builds nested criteria. */
  buildAll(criteria: Record<string, unknown>): Check[];
}

export const defineCriterion = <Schema extends TSchema>(criterion: Criterion<Schema>) => criterion;

/** The schema of a criterion that takes a list of texts, where a single one serves as well. */
export const texts = (description: string, minLength = 1) =>
  Type.Unsafe<Text | Text[]>({
    description,
    type: ["string", "number", "array"],
    items: { type: ["string", "number"], minLength },
  });

type Text = string | number;

export function listOf(value: Static<ReturnType<typeof texts>>): string[] {
  return [value].flat().map(String);
}

/** The case's acceptable answers. Throws when it has none, since a comparison with nothing is no score. */
export function expectedOf({ expected }: Pick<Case, "expected">): string[] {
  const answers = listOf(expected ?? []);
  if (answers.length === 0) throw new Error("This scorer needs the case to have an `expected` answer.");
  return answers;
}

/** A measure that keeps its value, and passes from the threshold up. */
export function graded(measure: string, score: number, threshold: number, found: string): Verdict {
  if (reaches(score, threshold)) return { score, pass: true };
  // Rounded down, so that a near miss is not shown as the threshold itself.
  const shown = Math.floor(score * 1000 + 1e-9) / 1000;
  return { score, pass: false, reason: `${measure} is ${shown}, and a pass needs ${threshold}: ${found}` };
}

export const thresholdSchema = (byDefault: number) => ({
  type: "number",
  minimum: 0,
  maximum: 1,
  description: `The least value that passes; ${byDefault} by default.`,
});

export interface JudgedOptions {
  threshold?: number;
  /** A judge for this check alone. */
  rater?: string;
}

/** A judged criterion that takes `true`, a threshold alone, or the options. */
export function judgedCriterion(description: string, threshold: number, build: (options: JudgedOptions) => BuiltCheck) {
  return defineCriterion({
    schema: Type.Unsafe<boolean | number | JudgedOptions>({
      ...thresholdSchema(threshold),
      description: `${description} Costs one more call per case.`,
      type: ["boolean", "number", "object"],
      properties: {
        threshold: thresholdSchema(threshold),
        rater: { type: "string", description: "A judge for this check alone." },
      },
      additionalProperties: false,
    }),
    build(value) {
      if (value === false) return undefined;
      return build(value === true ? {} : typeof value === "number" ? { threshold: value } : value);
    },
  });
}
