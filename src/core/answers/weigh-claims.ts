import { announcesAnswer, CONCLUDES, CORRECTS, hasWords, SUPPOSES } from "./context.js";
import { type Claim, endOfWalk } from "./option-claims.js";
import * as cue from "./option-cues.js";

/** How firmly the words around an option commit to it. */
export const FIRMNESS = {
  /** "The answer is B", "I choose B", "B is the best answer". */
  declared: 6,
  /** The reply starts with it. */
  opening: 5,
  /** "B is correct", "which matches option B", or a line of its own after "…is:". */
  endorsed: 4,
  /** "Therefore, it is Rome". */
  concluded: 3,
  /** "It is **Rome**", in the first or last lines. */
  stressed: 2,
  /** "The capital is Rome", in the first or last lines. */
  stated: 1,
};

/** The firmness of each claim, and 0 for one that commits to nothing. */
export function weighClaims(claims: Claim[], text: string): number[] {
  // Calling several options correct is a way to discuss "which is NOT true", and chooses none of them.
  const approved = claims.filter(({ after }) => cue.APPROVED.test(after));
  const approvesSeveral = new Set(approved.flatMap(({ options }) => options)).size > 1;
  const walkStart = claims.find(({ item }) => item !== undefined)?.start ?? text.length;
  const openingEnd = Math.min(walkStart, /\n|$/.exec(text)?.index ?? 0, 400);
  const closingStart = Math.max(endOfWalk(claims), text.lastIndexOf("\n\n"));
  const namedFrom = (from: number) =>
    new Set(claims.flatMap(({ form, options, start }) => (form === "bare" || start < from ? [] : options))).size;
  const namesOne = namedFrom(0) === 1;
  const closesOnOne = walkStart < closingStart && namedFrom(closingStart) === 1;

  return claims.map((claim) => {
    const { start, before, after, form } = claim;
    if (cue.NEGATED.test(before)) return 0;
    const firm = claim.item === undefined ? weighInProse(claim, text, approvesSeveral) : weighItem(claim, claim.item);
    if (firm > 0 || claim.item !== undefined) return firm;
    // After a walk through the options, "So B is false" answers "which is false?".
    if (closesOnOne && start >= closingStart && form !== "bare") {
      if (cue.SUMS_UP.test(before)) return FIRMNESS.concluded;
      if (!cue.isAgainst(claim)) return claim.bold ? FIRMNESS.stressed : FIRMNESS.stated;
    }
    if (form === "bare" || cue.isAgainst(claim) || SUPPOSES.test(before) || after.endsWith("?")) return 0;
    if (start >= openingEnd && start < closingStart) return 0;
    if (claim.options.length > 1 || (approvesSeveral && cue.APPROVED.test(after))) return 0;
    if (claim.bold && !/^[•\d]/.test(before) && !after.startsWith(":")) return FIRMNESS.stressed;
    const isSubject = /^(?:the |an? )?$/i.test(before) && /^ \p{L}/u.test(after);
    const isAlone = namesOne && (form === "text" || /^[.)]*$/.test(after));
    return cue.LINKED.test(before) || isSubject || isAlone ? FIRMNESS.stated : 0;
  });
}

function weighItem({ lead }: Claim, item: string): number {
  if (cue.MARKED_AS_ANSWER.test(item)) return FIRMNESS.endorsed;
  // The answer, with its reasons and then the later options, can look like a walk through them.
  return /\bis:?$/.test(lead) && announcesAnswer(lead) && /\n\n/.test(item) ? FIRMNESS.declared : 0;
}

function weighInProse(claim: Claim, text: string, approvesSeveral: boolean): number {
  const { start, end, before, after, lead, form, bold, opensLine, options } = claim;
  const supposed = SUPPOSES.test(before) || /^\)? (?:would\b.*\b)?(?:only )?if\b/.test(after);
  const concludes = CONCLUDES.test(opensLine ? lead : before) || CONCLUDES.test(before);
  const endsSentence = !hasWords(after);
  // "Answer B: this is Spain", "Answer: A is wrong" and a sentence under "Select the answer" only discuss an option.
  const isUnderTask = opensLine && /\b(?:choose|select|determine|identify|find) the\b/i.test(lead);
  const isDiscussed =
    cue.DENIED.test(after) || (isUnderTask && /^ \p{L}/u.test(after)) || (/\banswer $/i.test(before) && !endsSentence);
  const announced = (announcesAnswer(lead) || cue.CHOOSES.test(lead)) && !isDiscussed;
  if (announced || cue.IS_THE_ANSWER.test(after)) {
    if (supposed) return FIRMNESS.stressed;
    // "Answer: Oslo lies in Norway, so…" may only be the start of the reasoning.
    const runsOn = announced && form === "text" && /^ (?!because|since|as\b)\p{L}/u.test(after);
    return runsOn ? FIRMNESS.endorsed : FIRMNESS.declared;
  }
  if ((supposed && !concludes) || (form !== "label" && after.endsWith("?")) || isNumberedStep(claim, text)) return 0;

  const standsOut = form === "label" || endsSentence || /^ ?[,:–—(-]|^ because/.test(after);
  const isSubject = /^ (?:is|are|does|can)\b/.test(after);
  // A label that is not one of the question's, as in "4) Vienna" for options 0 to 3, is passed over.
  const isFirst = start < 200 && !hasWords(text.slice(0, start).replace(/^\w\) $/, ""));
  if (isFirst && standsOut && !isSubject) return FIRMNESS.opening;
  if (cue.IS_THE_EXCEPTION.test(after)) return FIRMNESS.endorsed;

  const linked = cue.LINKED.test(lead);
  if (options.length > 1) return linked && /\bor\b/.test(text.slice(start, end)) ? FIRMNESS.concluded : 0;
  const approved = cue.APPROVED.test(after) && (!approvesSeveral || concludes || CORRECTS.test(before));
  if (cue.REJECTED.test(after)) return 0;
  if (approved || (linked && cue.PRAISES.test(lead)) || (form === "label" && cue.MATCHES.test(before))) {
    return form === "text" && !bold ? FIRMNESS.concluded : FIRMNESS.endorsed;
  }

  const ownLine = opensLine && !before.startsWith("•") && (form === "label" || endsSentence);
  const closes = !hasWords(text.slice(end, end + 200));
  if (ownLine && (closes || linked)) return FIRMNESS.endorsed;
  if (form === "bare") {
    const isLetter = /\D/.test(text.slice(start, end));
    const pointed = cue.POINTS_AT.test(before) || (isLetter && linked && (bold || closes || start === before.length));
    return pointed && endsSentence ? FIRMNESS.concluded : 0;
  }
  if (form === "label" && linked && !opensLine) return bold ? FIRMNESS.endorsed : FIRMNESS.concluded;
  if (form === "label" && ownLine && endsSentence) return FIRMNESS.concluded;
  const isPoint = linked || bold || form === "label" || /^(?:therefore|thus|hence|so),? (?:the |an? )?$/i.test(before);
  return concludes && isPoint && !before.startsWith("•") ? FIRMNESS.concluded : 0;
}

/** "1. Recall the map" is no mention of option 1 when "2." follows. */
function isNumberedStep({ form, opensLine, start, end }: Claim, text: string): boolean {
  return (
    form === "bare" &&
    opensLine &&
    /^\d\. /.test(text.slice(start, end + 2)) &&
    /^\d\. /m.test(text.slice(end, end + 2000))
  );
}
