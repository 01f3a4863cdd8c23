import { UsageError } from "../../core/errors.js";
import { quote } from "../../core/wording.js";
import { type Choices, LETTERS } from "./read-choices.js";

/** What a file's keys show of how those that are numbers are meant. */
interface Numbering {
  /** They are the options' texts, and no indexes. */
  areTexts?: boolean;
  /** Some are no option's text. */
  areIndexes?: boolean;
  first?: number;
}

/** The place of the option that a key names by its label, letter, text or index. Throws a `UsageError`. */
export function rightOption(answer: unknown, choices: Choices, numbering: () => Numbering = () => ({})): number {
  const { options, labels = [], right } = choices;
  if (right !== undefined) return right;
  const [only, ...more] = [answer].flat();
  if (more.length > 0)
    throw new UsageError(
      "This row has several right options, and a choice has one. Put the options in the question, and write the answer as text, such as A and C.",
    );
  const key = typeof only === "object" ? "" : String(only ?? "").trim();
  const [, mark = key, rest] = /^(?:option|choice|answer)?[ _]?\(?([a-z])(?:[).:]\s*(.*))?$/is.exec(key) ?? [];
  const isText = (text: string) => text.toLowerCase() === key.toLowerCase();
  const byText = options.includes(key) ? options.indexOf(key) : options.findIndex(isText);
  const labelled = [labels, LETTERS.slice(0, options.length)]
    .map((names) => names.findIndex((name) => name !== "" && name.toLowerCase() === mark.toLowerCase()))
    .find((at) => at >= 0);
  if (labelled !== undefined && (mark === key || (byText < 0 && (!rest || rest === options[labelled]))))
    return labelled;
  if (!isDigits(key)) return byText >= 0 ? byText : refuse(key, options, 0);

  const { areTexts, areIndexes, first = choices.first ?? 0 } = labels.includes("0") ? {} : numbering();
  const byIndex = Number(key) >= first && Number(key) - first < options.length ? Number(key) - first : -1;
  if (areTexts || byIndex < 0) return byText >= 0 ? byText : refuse(key, options, first);
  if (byText < 0 || byText === byIndex || areIndexes || typeof only === "number") return byIndex;
  throw new UsageError(`The answer ${quote(key)} could be an index or an option's text. Write the option's letter.`);
}

/** The value of the `choice` criterion. */
export function choiceSpec({ options }: Choices, right: number): { options: string[]; answer: string } {
  // A few published questions list the right option twice. The key decides, so that scores compare.
  const distinct = options.map((option, at) =>
    at !== right && option === options[right] ? `${option} (repeated)` : option,
  );
  return { options: distinct, answer: LETTERS[right] as string };
}

/** From the keys and options of a file's rows, of which it takes no more than it needs. */
export function numberingOf(rows: Iterable<{ key: unknown; options: string[] }>): Numbering {
  const seen = { zero: false, last: false, beyond: false, other: false };
  for (const { key: written, options } of rows) {
    const key = String(written).trim();
    if (!isDigits(key)) continue;
    seen.zero ||= Number(key) === 0;
    seen.last ||= Number(key) === options.length;
    seen.beyond ||= Number(key) > options.length;
    seen.other ||= !options.includes(key);
    if (seen.zero && seen.other) break;
  }
  if (!seen.other) return { areTexts: seen.beyond || seen.last };
  return { areIndexes: true, first: seen.zero ? 0 : seen.last ? 1 : undefined };
}

const isDigits = (key: string) => /^\d+$/.test(key);

function refuse(key: string, { length }: string[], first: number): never {
  const ways = `a letter from A to ${LETTERS[length - 1]}, an index from ${first} to ${length - 1 + first}, or an option's text`;
  throw new UsageError(
    `${key ? `The answer ${quote(key)} names no option` : 'This row needs an "answer"'}. Use ${ways}.`,
  );
}
