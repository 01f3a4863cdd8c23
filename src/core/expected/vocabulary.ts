// The closed classes of English words that short answers are read with, in lower case and without accents.

const list = (...lines: string[]) => lines.join(" ").split(" ");
const set = (...lines: string[]) => new Set(list(...lines));
const pairs = (...lines: string[]) => new Map(list(...lines).map((pair) => pair.split(":") as [string, string]));

export const ARTICLES = set("a an the");

const PREPOSITIONS = set(
  "of in on at by for from to with as into onto upon about around during since through via within inside near per",
);

export const AUXILIARIES = set("is are was were am has have had do does did can could will would shall should must");

/** Words that carry no part of an answer. */
export const FUNCTION_WORDS = new Set([
  ...ARTICLES,
  ...PREPOSITIONS,
  ...AUXILIARIES,
  ...list(
    "and & or but so because if then than that this these those there here which who whom whose what when where why how",
    "i me my we us our you your he him his she her it its they them their it's that's i'd i'm be been being may might",
    "also approximately roughly some such both etc",
  ),
]);

export const NEGATIONS = set("no not non never without cannot neither nor anti");

/** Words that turn a label into its neighbour on a scale. */
export const DEGREES = set("very extremely highly strongly somewhat slightly mildly partially partly semi super too");

/** Words that tell one name from another, as in West Virginia and New York. */
export const NAME_PREFIXES = set("north south east west northern southern eastern western new upper lower");

/** Words that have an opposite or siblings. An answer that lacks one is another answer. */
export const CONTRASTS = new Set([
  ...NEGATIONS,
  ...DEGREES,
  ...NAME_PREFIXES,
  ...list(
    "left right inner outer front back top bottom up down over under above below before after outside old",
    "high low large small big little long short more less most least early late hot cold male female",
    "positive negative good bad increase decrease minimum maximum vice half double am pm",
    "red green blue yellow black white brown orange purple pink grey gray",
  ),
]);

export const TITLES = set(
  "sir dame lord lady mr mrs ms miss dr doctor professor prof president general captain admiral reverend rev",
  "king queen prince princess emperor pope saint st senator",
);

/** What may follow a name, and be left off. */
export const SUFFIXES = set("jr sr ii iii obe mbe cbe inc ltd plc corp");

/** Nouns that say what kind of thing a name is, and that people leave out: the Pacific, the Guptas. */
export const KINDS = set(
  "river lake ocean sea mount mountain island desert province county region area republic empire",
  "dynasty company corporation team club band language family system",
);

/** Words that stand beside a label without making it a longer one. */
export const LABEL_FRAMES = set(
  "label category class classification intent topic sentiment tone answer type tag result output prediction verdict",
  "issue question query inquiry enquiry request problem ticket message review text case one overall risk priority level",
  "choose pick select say think believe seem look sound appear fit match apply concern regarding concerning",
  "indicate suggest describe express involve mean under like therefore thus hence just most best final correct",
);

/** Abbreviations and signs, with the word that each stands for. */
export const SPELLINGS = pairs(
  "&:and %:percent st:saint mt:mount dr:doctor jr:junior sr:senior bce:bc grey:gray",
  "km:kilometer cm:centimeter mm:millimeter ft:foot feet:foot mi:mile kg:kilogram lb:pound lbs:pound oz:ounce",
  "ml:milliliter mg:milligram sec:second min:minute hr:hour hrs:hour yr:year yrs:year",
);

/** Abbreviations that are units only after a number. */
export const UNITS = pairs("m:meter g:gram l:liter h:hour s:second in:inch c:celsius f:fahrenheit");

/** What a reply may open with that is no answer. */
export const PLEASANTRIES = set(
  "sure certainly okay ok well yes no hmm right absolutely great good easy simple question thanks thank let see think",
);

/** Each scale's two ends. */
export const COMPARATIVES = [
  ["larger bigger greater higher taller longer", "smaller fewer lower shorter"],
  ["older", "younger newer"],
  ["faster", "slower"],
  ["heavier", "lighter"],
  ["earlier", "later"],
  ["better", "worse"],
].map(([more = "", less = ""]) => [list(more), list(less)] as const);

// Wordings of a question that change how its answer is read.

/** The order of the words is the answer. */
export const ASKS_FOR_ORDER = /\b(?:sort|sorted|alphabeti\w+|reverse|unscramble|arrange|in (?:\w+ )?order(?! to))\b/i;

/** The commas in the key part items that may come in any order. */
export const ASKS_FOR_SET =
  /\b(?:name|list|what|which|who)\b.{0,24}\b(?:two|three|four|five|six|seven)\b(?!.*\b(?:order|sequence))/i;

/** A row of names is a fair reply. */
export const ASKS_FOR_SEVERAL =
  /\b(?:are|were|list|name|some|two|three|four|five|all|examples|ways|who|where)\b|\b(?:which|what) (?:\w+ )?\w+[^s\W]s\b(?<!\bis|was|does|has)/i;

/** A surname is enough. */
export const ASKS_FOR_PERSON =
  /\bwho(?:m|se)?\b|\b(?:which|what|name the) (?:\S+ ){0,3}(?:person|\w*man|author|writer|\w+ist|poet|actor|actress|singer|composer|painter|director|inventor|president|minister|leader|player)\b/i;

/** Equatorial Guinea is not Guinea, although Albert Einstein is Einstein. */
export const ASKS_FOR_PLACE = /\b(?:which|what) (?:\w+ )?(?:country|city|state|nation)\b|\bcapital of\b/i;

/** Here "oui" is not as good as "yes". */
export const ASKS_FOR_WORD = /\b(?:translate|how (?:do|would) you say|word for \W?(?:yes|no|true|false))\b/i;

/** The answer is one of a closed set. */
export const OFFERS_LABELS =
  /\b(?:classify|categori[sz]e|categories|labels|intents?|sentiment|classes|options|choices|(?:label|category|one of):|one of (?:these|the following)|(?:choose|pick|select) (?:from|one|between)|(?:answer|reply|respond) (?:only )?with)(?!\w)/i;
