import { UsageError } from "../core/errors.js";
import type { Case, Suite } from "../core/suite.js";
import { idIssuer } from "../formats/benchmarks/case-ids.js";
import { BadRow } from "../formats/benchmarks/question.js";
import { readQuestion } from "../formats/benchmarks/read-question.js";
import { caseMaker } from "../formats/benchmarks/to-case.js";
import { BUILT_IN_TEMPLATES } from "../formats/templates/built-in-templates.js";

export interface BenchmarkDefinition extends Pick<Suite, "name" | "scorers"> {
  cases: Iterable<BenchmarkCase>;
}

export interface BenchmarkCase extends Omit<Case, "id" | "expected"> {
  subject: string;
  /** Made from the subject and the input, when absent. */
  id?: string;
  /** With `choices`: the right one's letter, index or text. */
  expected?: string | number | string[];
  choices?: (string | number)[];
  context?: string;
}

/**
 * A suite for `run` whose stored results go on a leaderboard of its name. A case with `choices` is scored by `choice`. Any
 * other is scored by `scorers` and its own `checks`, or with neither of them is rated by the default template.
 */
export function defineBenchmark({ name, cases, scorers = {} }: BenchmarkDefinition): Suite {
  const issueId = idIssuer();
  const [rated, unrated] = [caseMaker({}, BUILT_IN_TEMPLATES[0]), caseMaker({}, undefined)];
  const shared = Object.entries(scorers).map(([name, scorer]) => ({ name, scorer }));
  const toCase = ({ id, input, expected, choices, context, checks = [], ...rest }: BenchmarkCase, at: number): Case => {
    try {
      if (typeof rest.subject !== "string" || rest.subject === "") throw new BadRow('It needs a "subject".');
      if (typeof input !== "string") throw new BadRow('It needs an "input", as text.');
      const question = readQuestion({ id, input, expected, choices, context }, rest.subject, {});
      const fromScorers = question.options ? [] : shared.filter(({ name }) => !checks.some((own) => own.name === name));
      const own = [...fromScorers, ...checks];
      const made = (own.length > 0 ? unrated : rated)(question, issueId(question));
      return { ...made, ...rest, checks: [...(made.checks ?? []), ...own] };
    } catch (thrown) {
      throw thrown instanceof BadRow ? new UsageError(`Case ${at + 1} of "${name}": ${thrown.message}`) : thrown;
    }
  };
  return { name, cases: [...cases].map(toCase) };
}
