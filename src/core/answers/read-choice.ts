import { announcesAnswer, CONCLUDES, CORRECTS, FILLER, IS, pattern, REFUSES, SUPPOSES } from "./context.js";
import { type Claim, findClaims } from "./option-claims.js";
import type { Choices } from "./option-mentions.js";
import { toProse } from "./prose.js";

/** The index of the option that a reply finally commits to. A hedge or a refusal has none. */
export function readChoice(reply: string, choices: Choices): number | undefined {
  const short = reply.trim();
  if (choices.labels.includes(short)) return choices.labels.indexOf(short);
  if (choices.options.includes(short)) return choices.options.indexOf(short);

  const prose = toProse(reply);
  const claims = findClaims(prose, choices);
  let best: Claim | undefined;
  let bestWeight = 0;
  for (const claim of claims) {
    const weight = weigh(claim, prose.text);
    const corrects =
      best && weight >= WEIGHT.concluded && CORRECTS.test(prose.text.slice(best.end, claim.start).slice(-600));
    if (weight > 0 && (weight >= bestWeight || corrects)) [best, bestWeight] = [claim, weight];
  }
  if (best && bestWeight >= WEIGHT.concluded) return only(best.options);
  if (REFUSES.test(prose.text)) return undefined;
  return oddOneOut(claims, choices.options.length) ?? (best ? only(best.options) : soleMention(claims));
}

/** How firmly the words around an option commit to it. The firmest wins, and the later of two that are equal. */
const WEIGHT = {
  /** "The answer is B", "I choose B", "B is the best answer". */
  declared: 6,
  /** The reply starts with it. */
  opening: 5,
  /** "B is correct", "which matches option B", or a line of its own after "…is:". */
  endorsed: 4,
  /** "Therefore, Rome". */
  concluded: 3,
  /** "It is **Rome**", "(option B)". */
  stressed: 2,
  /** "The capital is Rome". */
  stated: 1,
};

function weigh(claim: Claim, text: string): number {
  const { before, after, lead, form, item, bold, opensLine } = claim;
  if (NEGATED.test(before) || (form !== "label" && after.endsWith("?") && !announcesAnswer(lead))) return 0;
  const alone = opensLine && /^[^\p{L}\d]*$/u.test(after);
  if (item !== undefined) {
    if (MARKED_AS_ANSWER.test(item)) return WEIGHT.endorsed;
    const answersLead = /\bis:?$/.test(lead) && announcesAnswer(lead) && /\p{L}/u.test(item);
    return answersLead ? WEIGHT.declared : 0;
  }
  const rejected = REJECTED.test(after);
  const supposed = SUPPOSES.test(before) || /^\)? (?:only )?if\b/.test(after);
  const runsOn = form === "text" && /^ \p{L}/u.test(after) && !/^ (?:because|since|as)\b/.test(after);
  if (
    ((announcesAnswer(lead) || CHOOSES.test(lead)) && !(rejected && after[0] === " " && /^ (?:is|are)/.test(after))) ||
    IS_THE_ANSWER.test(after)
  ) {
    if (supposed) return WEIGHT.stressed;
    return runsOn && !IS_THE_ANSWER.test(after) ? WEIGHT.endorsed : WEIGHT.declared;
  }
  if (supposed && !CONCLUDES.test(before)) return 0;

  const first = !/[\p{L}\d]/u.test(text.slice(0, Math.min(claim.start, 200)));
  const last = !/[\p{L}\d]/u.test(text.substr(claim.end, 200));
  const isStep =
    form === "bare" && /^\d\. /.test(text.substr(claim.start, 3)) && /^\d\. /m.test(text.substr(claim.end, 2000));
  if (isStep && opensLine) return 0;
  if (
    first &&
    (form === "label" ? !/^ (?:is|are|does|can)\b/.test(after) : /^[^\p{L}\d]*$|^ ?[,:–—(-]|^ because/u.test(after))
  ) {
    return WEIGHT.opening;
  }
  const linked = LINKED.test(lead);
  if (rejected)
    return IS_THE_EXCEPTION.test(after) || (CONCLUDES.test(before) && form === "label" && claim.options.length === 1)
      ? WEIGHT.concluded
      : 0;
  if (claim.options.length > 1)
    return linked && form !== "text" && /\bor\b/.test(text.slice(claim.start, claim.end)) ? WEIGHT.concluded : 0;
  if (APPROVED.test(after) || (linked && PRAISES.test(lead)) || (form === "label" && MATCHES.test(before))) {
    return form === "text" && !bold && !alone ? WEIGHT.concluded : WEIGHT.endorsed;
  }
  const ends = /^[^\p{L}\d]*$/u.test(after);
  if (form === "bare") {
    if (alone && last) return WEIGHT.endorsed;
    const points =
      /(?:\b(?:so|thus|hence|therefore|leaves|leaving|it's|it is|must be|make that|meant?|wait|actually)|→)[,: ]*$/i.test(
        before,
      );
    return ends && (points || (bold && linked)) ? WEIGHT.concluded : 0;
  }
  if (opensLine && (form === "label" || alone) && (last || linked)) return WEIGHT.endorsed;
  if (form === "label" && (alone || (linked && !opensLine))) return bold || alone ? WEIGHT.endorsed : WEIGHT.concluded;
  if (CONCLUDES.test(before) && (linked || bold || form === "label")) return WEIGHT.concluded;
  if (claim.start - before.length > 0) return bold && linked && !opensLine ? WEIGHT.stated : 0;
  return bold || form === "label" ? WEIGHT.stressed : linked ? WEIGHT.stated : 0;
}

const BEST = String.raw`(?:correct|right|best|final|closest|most (?:\w+ )?\w+)`;
const CHOOSES = pattern(
  String.raw`(?:\b(?:${BEST}|my) (?:choice|option|selection|response|letter)(?: (?:here|\w+ .{1,80}?))??(?: ${IS}|:|$)`,
  String.raw`|^\W*(?:choice|option|selection|selected|letter|label|verdict)"?:|"(?:choice|option)":`,
  String.raw`|\b(?:I|we)(?:'d|'ll|'m| would| will| must| am)? (?:\w+ly )?(?:choose|select|pick|say|go with|going with|go for|opt for)`,
  String.raw`|\b(?:change|changing|revise|update) my answer to)`,
  FILLER,
);
const SUBJECT = String.raw`^[)"%.]{0,2}(?: \([^)]{1,80}\))?,?(?: which)?`;
const IS_THE_ANSWER = pattern(
  SUBJECT,
  String.raw` ${IS} (?:\w+ly |therefore |thus |indeed )?(?:the|my|our) (?:${BEST} )?(?:answer|choice|option)\b`,
);
const APPROVED = pattern(
  SUBJECT,
  String.raw`(?: (?:${IS}|seems|looks) (?:\w+ly |therefore |indeed )?(?:correct|right|(?:the )?(?:${BEST}|only))\b`,
  String.raw`| (?:best|most \w+ly|correctly|fits best|provides the (?:best|most))\b|[ :(–—-]{0,4}(?:[✓✔✅]|correct\b))`,
);
const IS_THE_EXCEPTION = pattern(
  SUBJECT,
  String.raw` ${IS} the (?:exception|odd one|one that|(?:false|incorrect) (?:one|statement))`,
);
const REJECTED = pattern(
  SUBJECT,
  String.raw`[ :(–—-]{0,4}(?:(?:this|it) )?(?:${IS} |seems |can be |does |do |would )?(?:all |both |also |\w+ly )?`,
  String.raw`(?:incorrect|wrong|false|not\b|\w+n't|cannot|unlikely|less\b|too\b|tempting|fails?\b|ruled out|eliminated|a distractor|[✗✘❌]|the (?:exception|odd one|one that|false|incorrect))`,
);
const NEGATED = pattern(
  String.raw`(?:\b(?:not|never|neither|nor|unlike|rather than|instead of|rul\w+ out|eliminat\w+|exclud\w+|reject\w*|while|whereas|although)|n't)`,
  String.raw`(?: (?:be|the|an?|choose|pick|select|with))*[ "(:]{0,3}$`,
);
const LINKED = pattern(String.raw`(?:\b(?:${IS}|it's|called|known as|termed)|[:=≈→])`, FILLER);
const PRAISES = pattern(String.raw`\b(?:${BEST}|answer:|exception)`);
const MATCHES =
  /\b(?:correspond\w* (?:to|with)|match\w*|aligns? with|consistent with|leaves(?: us with)?|leaving|points? to|leads? to|leading to|selection of|closest to|gives)(?: answer| only)? $/i;
const MARKED_AS_ANSWER = pattern(
  String.raw`(?:\b(?:this|it|that) ${IS} (?:the|our|my) (?:${BEST} )?(?:answer|choice|option|exception)|[(–—←:-] ?(?:correct|best) answer)`,
);

const VERDICT =
  /\b(incorrect|wrong|false|no(?=[.,;\n]| ?\||$)|not|unlikely|\w+n't)\b|([✗✘❌])|\b(?:correct|true|yes|right(?=[.,!])|accurate|matches|fits|best)\b|[✓✔✅]/i;

/** The one option that is judged unlike the rest: right among wrong ones or, for "which is NOT", the reverse. */
function oddOneOut(claims: Claim[], count: number): number | undefined {
  const verdicts = new Map<number, boolean>();
  for (const { item, options, before, after, form } of claims) {
    const verdict = item === undefined ? undefined : VERDICT.exec(item);
    const ruledOut = item === undefined && form !== "text" && (REJECTED.test(after) || NEGATED.test(before));
    for (const option of options) {
      if (verdict || ruledOut) verdicts.set(option, !ruledOut && !verdict?.[1] && !verdict?.[2]);
    }
  }
  const all = Array.from({ length: count }, (_, option) => option);
  const approved = all.filter((option) => verdicts.get(option));
  const standing = all.filter((option) => verdicts.get(option) !== false);
  if (approved.length === count - 1 && count > 2) return only(all.filter((option) => verdicts.get(option) === false));
  return only(approved) ?? only(standing);
}

/** A reply that speaks of one option, and not against it, means that one. */
function soleMention(claims: Claim[]): number | undefined {
  const named = claims.filter(
    ({ form, before, after }) => form !== "bare" && !NEGATED.test(before) && !REJECTED.test(after),
  );
  return only([...new Set(named.flatMap(({ options }) => options))]);
}

function only(options: number[]): number | undefined {
  return options.length === 1 ? options[0] : undefined;
}
