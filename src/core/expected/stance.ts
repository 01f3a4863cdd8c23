import { contextOf, pattern, REFUSES, type Span } from "../answers/context.js";
import type { Prose } from "../answers/prose.js";

/** Why the words at `span` are not put forward as the answer, if they are not. Completes "the reply …". */
export function whyNotAsserted(said: Prose, span: Span, asksNegatively: boolean): string | undefined {
  const { before, after } = contextOf(said, span);
  // A title in quotes may have any words in it.
  const clause =
    before
      .replace(/"[^"]*"/g, "")
      .split(NEW_CLAUSE)
      .at(-1) ?? "";
  if (DENIED_BEFORE.test(before) || REJECTED_AFTER.test(after)) return DENIES;
  // "Pluto is not a planet" answers "Which is not a planet?"
  if (!asksNegatively && DENIED_AFTER.test(after) && !/\w \w+ (?:of|in|to|by|for|from) $/.test(clause)) return DENIES;
  if (!asksNegatively && DENIED_OF.test(before)) return DENIES;
  if (/\b(?:after|before) $/i.test(before) && /^\d{4}$/.test(said.text.slice(span.start, span.end))) return ASIDE;
  if (DOUBTS.test(clause) || REFUSES.test(clause)) return "declines to say";
  if ((SET_ASIDE.test(before) && !asksNegatively) || ATTRIBUTED.test(clause) || CONCEDED.test(before)) return ASIDE;
  const rest = said.text.slice(span.end, span.end + 240);
  if (ASKS.test(before) && /^[^.!\n]*\?/.test(rest)) return "only asks about it";
  return RETRACTED.test(rest) ? "takes it back" : undefined;
}

/** The other answer that the words at `span` are offered with, if any: "Bergen" in "Oslo or Bergen". */
export function hedgeAround(said: Prose, span: Span): string | undefined {
  const { before, after } = contextOf(said, span);
  const rest = said.text.slice(span.end, span.end + 160);
  const other = OR_AFTER.exec(rest) ?? OR_BEFORE.exec(before) ?? SECOND_GUESS.exec(rest);
  if (other) return other.slice(1).find((words) => words !== undefined) ?? "";
  const between =
    /^["']? and ["']?([\p{L}_-]+)/u.exec(after) ?? /\bbetween ["']?([\p{L}_-]+)["']? and ["']?$/iu.exec(before);
  if (between && /\b(?:somewhere|halfway|torn|decide|choose|toss-up) between\b[^.;]{0,40}$/i.test(before))
    return between[1];
  const isAmount = /^\d/.test(said.text.charAt(span.start));
  if (isAmount && /(?:\d ?(?:-|to)|between \S+ and) ?$/i.test(before) && !/\bfrom \S+ to $/.test(before)) return "";
  return isAmount && /\bbetween $/i.test(before) && /^ and \d/.test(after) ? "" : undefined;
}

const DENIES = "denies it";
const ASIDE = "mentions it without giving it as the answer";

const NEW_CLAUSE = /[;:]| - |\b(?:but|however|though|although|so|and|because|yet)\b|, (?=I |it|the|my|as )/i;

const NOT = String.raw`(?:\b(?:not|never|neither|nor|no longer|cannot|hardly|far from|anything but|nicht|kein\w{0,2}|pas|no (?:es|puede ser|sería)|não(?: é| pode ser)?|non è|niet|inte|ikke|nie)|n't|(?<!\p{L})не)`;
const BETWEEN = String.raw`(?:[ "'(:]+(?:be|been|being|the|an?|in|on|at|by|of|from|to|as|for|with|it|it's|is|was|this|that|that's|answer|very|quite|all|so|\w{2,12}ly(?<!only|merely|simply)|think|believe|say|call|called|consider|considered|classify|classified|seem|sound|look|like|appear|located|considered|choose|pick|about|der|die|das|le|la|el))`;
const DENIED_BEFORE = pattern(
  String.raw`(?:${NOT}${BETWEEN}{0,6}(?:(?: [\p{L}-]+,){0,8} [\p{L}-]+,? n?or)?[ "'(_]+|\b(?:no|without|non|un|anti)[ _-]`,
  String.raw`|\b(?:don't|do not) (?:think|believe) [^,;:]{0,60}|\b(?:wrong|incorrect|false) (?:answer is|to say|that) [^,;:]{0,40}`,
  `|(?:不是|不在|并非|並非|不|非|没有|ไม่ใช่|ไม่) ?)$`,
);
/** "Was not born in Oslo", "does not contain nuts". */
const DENIED_OF =
  /(?:(?:\bnot|n't|\bnever) (?!only|far|just)\w+ (?:in|on|at|by|of|from|as)|\b(?:do|does|did)(?: not|n't) (?!only|just|\w+ until)\w+) (?:the |an? )?["']?$/i;
const REJECTED_AFTER = pattern(
  String.raw`^["')]?(?: (?:is|was|would be) (?:\w+ly )?(?:wrong|incorrect|false|ruled out)\b(?! \w+ing)`,
  String.raw`| (?:is|was|would|can|does)(?: ?not|n't) (?:be )?(?:the |my )?(?:correct|right|answer|it|apply|fit)\b`,
  String.raw`|(?:\?|:| -) (?:no|nope|wrong|incorrect|false)(?:$|[.,!])`,
  "| (?:ist nicht|n'est pas|no es|não é|non è) ",
  "|では(?:ない|ありません|なく)|じゃ(?:ない|ありません)|[이가] 아[니닙닌]| नहीं)",
);
const DENIED_AFTER = /^["')]? (?:is|was|are|were)(?: \w+ly)?(?: not|n't)(?: (?:the|its|it)\b|$|\.)/i;

const DOUBTS =
  /\b(?:whether|(?:not|n't) (?:sure|certain|clear|know)|unsure|unclear|uncertain|no (?:idea|evidence|information)|doubt(?<!no doubt|without a doubt))\b|(?:\bcannot|can't|unable to|won't|will not) (?:\w+ly )?(?:confirm|verify|classify|discuss|share|assist|find)/i;

const SET_ASIDE =
  /\b(?:than|instead of|unlike|except(?: for)?|as opposed to|compared (?:to|with)|confused with|apart from|mistaken for|rules? out|used to be|followed by) (?:(?:the|an?|in|on) )?["']?$/i;
const ATTRIBUTED =
  /\b(?:(?<!what |what \w+ )(?:some|many|most|others|people|you(?= m))(?: people)?(?: (?:might|may|would|often|\w+ly))? (?:think|assume|guess|expect)|(?:mistakenly|wrongly|incorrectly) \w+|misconception|tempting|at first(?: glance)?,? I|I (?:first|initially) thought)\b/i;

const CONCEDED = /\b(?:although|even though)\b[^,;:]{0,40}$/i;

const ASKS =
  /^\W*(?:is|are|was|were|do|does|did|can|could|would|should|what|which|who|where|when|why|how)\b|\byou(?: are|'re)? ask/i;
const RETRACTED =
  /^["')]?(?:[.,!? -]|\n){1,6}(?:(?:wait|oops|sorry)[,.!]+ (?:no|actually|I mean|it)|no[,.!]? (?:wait|sorry|actually)|actually,? (?:no|it)|correction:|scratch that|I mean\b|on second thought)|^\? no\b/i;

const OR = "(?:or|and/or|ou|oder|o|или|vs\\.?)";
const ITEM = String.raw`[\p{L}\d_'"-]+(?: [\p{L}\d_'"-]+){0,2}`;
const OR_AFTER = pattern(
  String.raw`^["']?(?:(?:, (?!such|which|as|in|with)${ITEM}){0,8}(?:,? | \(|\. )${OR} (?!so\b|more\b|simply\b|just\b|later\b|older\b|less\b|at least\b)`,
  String.raw`| ?[/|] ?(?=\p{L})|[,、]?(?:或者?|还是|または|或いは))(${ITEM})?`,
);
const OR_BEFORE = pattern(
  String.raw`(?:([\p{L}\d_'"-]+)(?:,? | \()${OR} (?:(?:maybe|perhaps|possibly|the|an?|in) ){0,2}|(\p{L}+) ?[/|] ?|或者?|还是|または)["']?$`,
);
const SECOND_GUESS = pattern(
  String.raw`^["']?[.,;]? \(?(?:(?:but|though|although|and) )?(?:(?:it|that|this) )?`,
  String.raw`(?:(?:could|might|may) (?:also|equally|just as well) be(?! (?:\w+ed|known|seen|found|written)\b)|(?<=but it |though it )(?:could|might|may) be|maybe|perhaps|possibly) (${ITEM})(?:[.,)?]|$)`,
);
