import { quote } from "../../core/wording.js";
import { BadRow, type Question } from "./question.js";

type MultipleChoice = Pick<Question, "text"> & { options: string[]; answer: string };

/** A row's stem, options and right letter; nothing for an open question. The options may be in its text, as Pulze writes them. */
export function readMultipleChoice(question: string, choices: unknown, answer: unknown): MultipleChoice | undefined {
  const heading = question.lastIndexOf(CHOICES);
  if (choices === undefined && heading < 0) return undefined;
  if (Array.isArray(choices) && choices.length === 0 && heading < 0) return undefined;
  const listed = choices === undefined ? splitOptions(question.slice(heading + CHOICES.length)) : listOptions(choices);
  const options = heading < 0 ? withoutLabels(listed) : listed;
  const stem = heading < 0 ? withoutOptions(question, options) : question.slice(0, heading);
  const labelled = options === listed ? -1 : listed.indexOf(answer as string);
  const index = labelled >= 0 ? labelled : indexOfAnswer(answer, options, heading >= 0);
  return { text: stem.replace(/^\s*### Question:/, "").trim(), options, answer: LETTERS[index] as string };
}

export function askMultipleChoice(stem: string, options: string[]): string {
  const listed = options.map((option, at) => `${LETTERS[at]}. ${option}`).join("\n");
  return `${stem}\n\n${listed}\n\nEnd your reply with "Answer:" and the letter of the correct option.`;
}

const CHOICES = "### Choices:";
const LETTERS = [..."ABCDEFGHIJKLMNOPQRSTUVWXYZ"];

function listOptions(choices: unknown): string[] {
  const lettered = Object.keys(Object(choices)).every((key, at) => key.toUpperCase() === LETTERS[at]);
  const list: unknown[] = Array.isArray(choices) ? choices : lettered ? Object.values(Object(choices)) : [];
  if (list.length < 2 || list.length > LETTERS.length || list.some((option) => typeof option === "object")) {
    throw new BadRow(`"choices" must be a list of 2 to ${LETTERS.length} texts.`);
  }
  return list.map((option) => String(option).trim());
}

/** `["A. Oslo", "B. Rome"]` would otherwise be labelled twice. */
function withoutLabels(options: string[]): string[] {
  const labelled = options.every((option, at) =>
    option.match(/^\(?([A-Z])\) |^([A-Z])\. /)?.includes(LETTERS[at] as string),
  );
  return labelled ? options.map((option) => option.replace(/^\S+\s+/, "")) : options;
}

/** `0) Oslo 1) Rome`. An option may itself hold something like `(n + 1) `, which is no label. */
function splitOptions(text: string): string[] {
  const marks = [...text.matchAll(/(?<=^|\s)(\d{1,2}|[A-Z])\)\s/g)];
  const outsideBrackets = () => {
    let start = 0;
    return marks.filter((mark) => {
      const before = text.slice(start, mark.index);
      if (before.split("(").length > before.split(")").length) return false;
      start = mark.index + mark[0].length;
      return true;
    });
  };
  const inOrder = (found: typeof marks) =>
    found.length > 1 && found.every(([, label], at) => label === (found[0]?.[1] === "A" ? LETTERS[at] : String(at)));
  const labels = inOrder(marks) ? marks : outsideBrackets();
  if (!inOrder(labels)) {
    throw new BadRow(`The options after "${CHOICES}" cannot be told apart as 0) 1) 2)… List them in "choices".`);
  }
  return listOptions(labels.map((mark, at) => text.slice(mark.index + mark[0].length, labels[at + 1]?.index)));
}

/** Options that the question already ends with would otherwise be shown twice. */
function withoutOptions(question: string, options: string[]): string {
  let stem = question.trimEnd();
  for (const option of options.toReversed()) {
    if (!stem.endsWith(option)) return question;
    const before = stem.slice(0, stem.length - option.length).trimEnd();
    const label = /\s\(?[A-Za-z\d][).:]$/.exec(before.slice(-4));
    if (!label) return question;
    stem = before.slice(0, -label[0].length).trimEnd();
  }
  return stem.replace(/\b(choices|options):$/i, "");
}

function indexOfAnswer(answer: unknown, options: string[], numbered: boolean): number {
  const key = typeof answer === "object" || answer === undefined ? "" : String(answer).trim();
  const byIndex = /^\d+$/.test(key) && Number(key) < options.length ? Number(key) : -1;
  if (byIndex >= 0 && (numbered || typeof answer === "number")) return byIndex;
  const byLetter = LETTERS.slice(0, options.length).indexOf(key.toUpperCase());
  const byText = typeof answer === "number" ? -1 : options.indexOf(key);
  if (byIndex >= 0 && byText >= 0 && byIndex !== byText) {
    throw new BadRow(`The answer ${quote(key)} could be an index or an option's text. Write the option's letter.`);
  }
  const index = [byLetter, byText, byIndex].find((found) => found >= 0);
  if (index !== undefined) return index;
  const ways = `a letter from A to ${LETTERS[options.length - 1]}, an index from 0 to ${options.length - 1}, or an option's text`;
  throw new BadRow(`${key ? `The answer ${quote(key)} names no option` : 'This row needs an "answer"'}. Use ${ways}.`);
}
