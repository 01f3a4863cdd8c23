import { announcesAnswer, CONCLUDES, CORRECTS, contextOf, pattern, REFUSES, textBefore } from "../answers/context.js";
import { findMentions } from "./mentions.js";
import { hedgeAround, whyNotAsserted } from "./stance.js";
import { COMPARATIVES, PLEASANTRIES } from "./vocabulary.js";
import { type Exchange, follows, isContent, type Passage, type Run, spanOf, toPassage, type Word } from "./words.js";

/** The places where a reply names a key, and what else it names. */
interface Candidates extends Terms {
  runs: Run[];
  /** Other answers that the question offers or the reply names. */
  rivals: Run[];
}

interface Terms {
  /** Every acceptable key, since a hedge between two of them is no hedge. */
  keys: Passage[];
  /** The answer is one of a set of labels or alternatives. */
  isClosed: boolean;
}

/** The mention that gives a key as the reply's answer, or why none does. Nothing, where there is no mention. */
export function findCommitment(exchange: Exchange, candidates: Candidates): { run?: Run; fault?: string } {
  const { runs, rivals, ...terms } = candidates;
  const { best, fault } = strongestClaimIn(runs, exchange, terms);
  if (!best) return { fault };
  const inOrder = rivals.toSorted((one, other) => one.from - other.from);
  const rival = strongestClaimIn(inOrder, exchange, { ...terms, keys: [] }).best;
  if (rival && !outweighs(best, rival, exchange)) {
    return { fault: outweighs(rival, best, exchange) ? ANOTHER : "names several answers and commits to none" };
  }
  if (declinesToAnswer(best, exchange)) return { fault: "declines to say" };
  return isOverruled(best, runs, exchange) ? { fault: ANOTHER } : { run: best };
}

const ANOTHER = "gives another answer";

const FIRMNESS = {
  /** "The answer is Oslo", "Label: billing". */
  declared: 4,
  /** "So it is Oslo", "**Oslo**", or a sentence that is only "Oslo." */
  concluded: 3,
  /** "It is Oslo". */
  stated: 2,
  mentioned: 1,
  /** "While Oslo is larger, …" */
  conceded: 0,
};

interface Claim extends Run {
  firmness: number;
  /** How many of the question's words its clause repeats. */
  relevance: number;
}

function strongestClaimIn(runs: Run[], exchange: Exchange, terms: Terms): { best?: Claim; fault?: string } {
  const { said } = exchange;
  const asksNegatively = exchange.asks(/\b(?:not|never|except|odd one)\b|n't/i);
  let best: Claim | undefined;
  let fault: string | undefined;
  let inDoubt = false;
  for (const run of runs) {
    const span = spanOf(said, run);
    if (isEcho(run, exchange, terms.isClosed)) {
      fault ??= "only repeats the question";
      continue;
    }
    const hedges = isHedged(run, exchange, terms);
    const objection = whyNotAsserted(said, span, asksNegatively) ?? (hedges ? "hedges between answers" : undefined);
    if (objection) {
      if (best && CORRECTS.test(textBefore(said.text, span.start, 120))) best = undefined;
      if (!best) [fault, inDoubt] = [objection, inDoubt || /^(?:denies|hedges|takes)/.test(objection)];
      continue;
    }
    if (comparesTheOtherWay(run, exchange)) {
      fault ??= ANOTHER;
      continue;
    }
    const claim = weigh(run, exchange);
    // After "It is not Oslo", a remark about Oslo is no answer.
    if (inDoubt && claim.firmness < FIRMNESS.stated && claim.relevance === 0) continue;
    const winsTie = claim.firmness === best?.firmness && claim.firmness >= FIRMNESS.concluded;
    if (!best || claim.firmness > best.firmness || winsTie) best = claim;
  }
  return { best, fault };
}

/** "Oslo is smaller than Bergen" does not answer "Which is larger?" with Oslo. */
function comparesTheOtherWay({ to }: Run, { said, question }: Exchange): boolean {
  const next = said.words.slice(to + 1, to + 5).map(({ plain }) => plain);
  const degree = next[next.indexOf("than") - 1] ?? "";
  const asks = (side: string[]) => side.some((word) => question.forms.has(word));
  return COMPARATIVES.some(
    ([more, less]) =>
      (more.includes(degree) && asks(less) && !asks(more)) || (less.includes(degree) && asks(more) && !asks(less)),
  );
}

/** "Or" also joins two names for one thing, and the examples in a description. */
function isHedged(run: Run, { said }: Exchange, { keys, isClosed }: Terms): boolean {
  const span = spanOf(said, run);
  const written = hedgeAround(said, span);
  if (written === undefined) return false;
  const other = toPassage(written);
  if (keys.some((key) => findMentions(key, other).length > 0)) return false;
  const { before, after } = contextOf(said, span);
  const own = said.words.slice(run.from, run.to + 1);
  if (!isClosed && other.words.some(({ form }) => own.some((word) => isVariant(word.form, form)))) return false;
  if (isClosed || UNSURE.test(before + after) || own.some(({ number }) => number)) return true;
  // "The audio/Hi-Fi industry" is one thing.
  if (/\/$/.test(before) !== /^\//.test(after) && /^(?:\/[\p{L}-]+)* \p{Ll}{4}/u.test(after) && before.length > 30)
    return false;
  const isDescription = !own.some(({ capital }) => capital) && before.length + after.length > 60;
  return (
    !(isDescription && !/\b(?:is|are|was|were|be)(?: an?| the)? (?:\S+ or (?:an? |the )?)?$/.test(before)) &&
    !GIVES_NAMES.test(before)
  );
}

/** Hellenism and Hellenismos. */
const isVariant = (one: string, other: string) => one !== other && one.length > 8 && other.startsWith(one.slice(0, 8));

const UNSURE = /\b(?:either|maybe|perhaps|possibly|probably|likely|might|could|guess|think|sure)\b/i;
const GIVES_NAMES = /\b(?:(?:known|referred to) as|(?:also|sometimes|often) called|stands for|means) [^.;]{0,40}$/i;

const NAMES_LABEL = pattern(
  String.raw`\b(?:(?:label|category|class|classification|intent|sentiment|verdict|prediction)"?(?: is|:)|(?:classif|categori[sz]|label)\w* (?:\w+ ){0,3}as)\W*$`,
);
const STATES = /(?:\b(?:is|are|was|were|be|it's|say|choose|pick|go with)(?: \w+ly)?(?: the| an?| in)?|:) ["']?$/i;
const CONCEDES = /\b(?:though|while|whereas|despite|in spite of|even if)\b[^,;]*$/i;

function weigh(run: Run, exchange: Exchange): Claim {
  const { said } = exchange;
  const { before, after, lead, bold } = contextOf(said, spanOf(said, run));
  const clause = `${before.split(/[,;]/).at(-1)} ${after.split(/[,;]/)[0]}`;
  const relevance = exchange.countAsked(toPassage(clause).words);
  const standsAlone = !/[\p{L}\d•]/u.test(before + after) && !after.startsWith(":");
  let firmness =
    STATES.test(before) || /^,? (?:because|since|as(?! well))\b/.test(after) ? FIRMNESS.stated : FIRMNESS.mentioned;
  if (standsAlone || (bold && !/^:/.test(after)) || CONCLUDES.test(before) || CORRECTS.test(before))
    firmness = FIRMNESS.concluded;
  if (CONCEDES.test(before)) firmness = FIRMNESS.conceded;
  if (announcesAnswer(lead) || NAMES_LABEL.test(lead)) firmness = FIRMNESS.declared;
  return { ...run, firmness, relevance };
}

function outweighs(claim: Claim, other: Claim, { said }: Exchange): boolean {
  const [first, second] = claim.from < other.from ? [claim, other] : [other, claim];
  const between = said.text.slice(spanOf(said, first).end, spanOf(said, second).start);
  // Side by side, they are a list.
  if (/^\W*(?:and\W*)?$/.test(between) && (first.firmness < FIRMNESS.declared || !between.includes("\n"))) {
    if (!/^\. $/.test(between) || second.firmness >= FIRMNESS.concluded) return false;
  }
  if (CORRECTS.test(between.slice(-200)) && second.firmness >= FIRMNESS.stated) return claim === second;
  const isFirm = Math.max(claim.firmness, other.firmness) >= FIRMNESS.concluded;
  if (claim.firmness === other.firmness && isFirm) return claim === second && claim.firmness === FIRMNESS.declared;
  if (isFirm || Math.min(claim.firmness, other.firmness) === FIRMNESS.conceded) return claim.firmness > other.firmness;
  return claim.firmness + claim.relevance > other.firmness + other.relevance;
}

/** "Oslo is lovely, but I cannot say." */
function declinesToAnswer(claim: Claim, { said }: Exchange): boolean {
  const { after } = contextOf(said, spanOf(said, claim));
  return (
    claim.firmness < FIRMNESS.stated && (REFUSES.test(after) || /\b(?:hard to (?:say|tell)|not sure)\b/.test(after))
  );
}

/** The words stand as they do in the question, with the same word on each side. */
function isEcho({ from, to }: Run, { said, question }: Exchange, isClosed: boolean): boolean {
  if (to - from + 1 === said.words.length && question.words.length > said.words.length) return false;
  const matchesAt = (start: number, first: number, last: number) =>
    said.words.slice(first, last + 1).every((word, offset) => question.words[start + offset]?.form === word.form);
  if (!question.forms.has(said.words[from]?.form ?? "")) return false;
  if (said.words.length === question.words.length && matchesAt(0, 0, said.words.length)) return true;
  const sentence = said.words[from]?.sentence;
  const first = said.words[from - 1]?.sentence === sentence ? from - 1 : from;
  const last = said.words[to + 1]?.sentence === sentence ? to + 1 : to;
  // Whoever picks one of the question's own alternatives must use its words.
  if (isClosed || question.forms.has("or") || (first === from && last === to)) return false;
  return askingWords(question).some((start) => {
    const opens = first < from || start === 0 || isContent(said.words[last]);
    const isBounded = opens && (last > to || start + last - first === question.words.length - 1);
    return isBounded && matchesAt(start, first, last);
  });
}

/** The places of the words that ask, as opposed to a passage that may hold the answer. */
function askingWords({ text, words }: Passage): number[] {
  const last = words.at(-1);
  if (!last || (last.sentence > 0 && !/^\W*\?/.test(text.slice(last.end)))) return [];
  const tail = words.slice(-60);
  return tail.flatMap(({ sentence }, at) => (sentence === last.sentence ? [words.length - tail.length + at] : []));
}

/** The reply's own answer is elsewhere: "Answer: Porto", or "It is Porto." before a remark about the key. */
function isOverruled(claim: Claim, runs: Run[], exchange: Exchange): boolean {
  const { said } = exchange;
  const { text } = said;
  const declared = [...text.matchAll(/\banswer"?(?: is:?|:)\s*([^\n.;]{1,60})(?:[\n.;]|$)/gi)].at(-1);
  if (declared && announcesAnswer(text.slice(Math.max(0, declared.index - 40), declared.index + 7))) {
    const end = declared.index + declared[0].length;
    const given = toPassage(declared[1] ?? "").words;
    const isShort = given.length <= 4 && given.some(isContent) && !/:$|follow|below|yes|no\b/i.test(declared[1] ?? "");
    const holdsKey = runs.some((run) => spanOf(said, run).end > declared.index && spanOf(said, run).start < end);
    if (isShort && !holdsKey) return true;
  }
  return claim.firmness <= FIRMNESS.stated && followsAnotherAnswer(claim, exchange);
}

/** "The capital is Canberra. The largest city is Sydney." The first clause answers, and the second is a remark. */
function followsAnotherAnswer(claim: Claim, exchange: Exchange): boolean {
  const { said, question } = exchange;
  const { words, text } = said;
  const end = text.slice(0, 200).search(/(?<=\w\w)\.\s|, (?:but|though|while|whereas) /);
  if (end < 0 || spanOf(said, claim).start < end) return false;
  const opening = words.slice(0, 40).filter((word) => word.end <= end);
  const isVerb = (word?: Word) => /^(?:is|was|are|were|it's)$/.test(word?.plain ?? "");
  const verb = opening.findLastIndex(isVerb);
  const isNew = (word: Word) => isContent(word) && !question.forms.has(word.form) && !PLEASANTRIES.has(word.plain);
  const isAnswer = (side: Word[]) =>
    side.length > 0 &&
    side.length <= 4 &&
    side.every((word) => isNew(word) && word.capital === words[claim.from]?.capital);
  const relevance = exchange.countAsked(opening);
  const answers =
    isAnswer(opening.slice(verb + 1)) ||
    (relevance > 0 && opening[0]?.capital && isAnswer(opening.slice(0, Math.max(0, verb))));
  const isSubject = isVerb(words[claim.to + 1]) && !follows(words[claim.from]);
  const isRemark = isSubject || (relevance > 0 && (isVerb(words[claim.from - 1]) || isVerb(words[claim.to + 1])));
  return Boolean(answers) && isRemark && claim.relevance < Math.max(1, relevance);
}
