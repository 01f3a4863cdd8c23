import { type Context, contextOf, firstAndLast, type Span, textBefore } from "./context.js";
import { type Choices, findOptionMentions, type Mention } from "./option-mentions.js";
import type { Prose } from "./prose.js";

/** Mentions that stand together, such as "Rome (option B)" or "A or C", with the words around them. */
export interface Claim extends Span, Context {
  /** More than one in a hedge, and in "A and C are wrong". */
  options: number[];
  form: Mention["form"];
  /** What is said under this label, when it is one item in a walk through the options. */
  item?: string;
}

/** A list of all the options only repeats the question, so it is no claim. `listEnd` is where the last one ends, or 0. */
export function findClaims(prose: Prose, choices: Choices): { claims: Claim[]; listEnd: number } {
  const { text } = prose;
  const groups: (Span & Pick<Claim, "options" | "form">)[] = [];
  const mentions = firstAndLast(findOptionMentions(text, choices));
  for (const [index, mention] of mentions.entries()) {
    const { start, end, form } = mention;
    const option = meantBy(mention, mentions.slice(0, index), text);
    const last = groups.at(-1);
    if (last && joins(text.slice(last.end, start), text.slice(end, end + 12), last.options, option)) {
      last.end = end;
      if (!last.options.includes(option)) last.options.push(option);
      else if (form !== last.form) last.form = "label";
    } else groups.push({ start, end, form, options: [option] });
  }
  const listsAll = ({ options }: Pick<Claim, "options">) => options.length >= choices.options.length;
  const claims: Claim[] = groups
    .filter((group) => !listsAll(group))
    .map((group) => ({ ...group, ...contextOf(prose, group) }));
  markWalkThroughs(claims, text);
  return { claims, listEnd: groups.findLast(listsAll)?.end ?? 0 };
}

/** Where the last walk through the options ends, or 0. */
export function endOfWalk(claims: Claim[]): number {
  const last = claims.findLast(({ item }) => item !== undefined);
  return last ? last.end + (last.item?.length ?? 0) : 0;
}

/** A bare "2" that is both a label and an option's text is the label, unless the reply has just worked out 2. */
function meantBy({ option, form, orText }: Mention, earlier: Mention[], text: string): number {
  if (form !== "bare" || orText === undefined) return option;
  const last = earlier.findLast((each) =>
    [option, orText].includes(each.form === "bare" ? (each.orText ?? -1) : each.option),
  );
  if (!last || (last.form !== "bare" && last.option === option)) return option;
  if (last.form === "bare" && last.orText === option) return option;
  return /(?:^|\n)(?:• )?$/.test(textBefore(text, last.start, 3)) ? option : orText;
}

/** Whether a mention belongs with the ones before it: the same option again, the next in a bare list, or a hedge. */
function joins(gap: string, after: string, options: number[], option: number): boolean {
  if (gap.length > 24) return false;
  if (options.at(-1) === option) return /^[ .,:"'(–—%-]*(?:(?:which is|i\.e\.,?|or) )?$/.test(gap) && !/\. $/.test(gap);
  if (/^\.?\n(?:• |\d{1,2}[.)] )?$/.test(gap)) return option > (options.at(-1) ?? 0) && /^\.?(?:\n|$)/.test(after);
  if (HEDGES.test(gap)) return true;
  // In "B, and A is wrong" the second mention starts a clause of its own.
  if (options.length === 1 && /^ (?:is|was|would|does)\b/.test(after)) return false;
  return /^[)"]?(?:,|,? (?:and|&|nor)) "?$/.test(gap);
}

const HEDGES =
  /^[)"%]?,? \(?(?:(?:and\/)?or(?: maybe| \w+ly| perhaps)?|and (?:possibly|potentially|maybe)) "?$|^ ?\/ ?$/i;
const TURNS_TO_OTHERS =
  /^(?:explanation|why\b|(?!• ).{0,40}\b(?:other|remaining|incorrect|wrong) (?:option|choice|answer|one)s|.{0,20}the (?:others|rest)\b)/im;

/** Lines that open with one option after another, in order, discuss them. Opening such a line says nothing. */
function markWalkThroughs(claims: Claim[], text: string): void {
  const heads = claims.filter(
    ({ opensLine, form, before, after }) =>
      (opensLine || /^\d{1,2}[.)] $/.test(before)) && (form === "label" || /^[."]? ?(?:[:|–—(-]|$)/.test(after)),
  );
  for (const [index, head] of heads.entries()) {
    const next = heads[index + 1];
    const previous = heads[index - 1];
    const said = text.slice(head.end, next?.start).slice(0, 2000);
    const follows = (first?: Claim, second?: Claim) =>
      first &&
      second &&
      (first.options[0] ?? 0) < (second.options[0] ?? 0) &&
      (first.form === "label") === (second.form === "label");
    const continues = previous?.item !== undefined && follows(previous, head);
    // The answer may stand above the list of the others, or be repeated below the list of all.
    const isAbove = !continues && (TURNS_TO_OTHERS.test(said) || head.before !== next?.before);
    const isBelow = continues && head.before !== previous.before;
    if (follows(head, next) && !isAbove) head.item = said;
    else if (continues && !isBelow) head.item = said.split(/\n\n(?!•)/, 1)[0];
  }
}
