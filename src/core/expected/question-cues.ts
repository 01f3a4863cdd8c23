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
