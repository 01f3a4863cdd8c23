import { distance } from "fastest-levenshtein";
import { CRITERIA } from "../../core/scorers/criteria.js";
import { caseSchema } from "../test-file-schema.js";

/** What a key of a case, or a column, stands for. */
type Meaning =
  | { kind: "field" | "criterion" | "variable"; name: string }
  /** `name` is the key that it is probably a misspelling of. */
  | { kind: "other"; name?: string };

export const meaningOf = remembered((key): Meaning => {
  const [, variable] = /^vars\.(.+)/is.exec(key) ?? [];
  if (variable) return { kind: "variable", name: variable };
  const plain = plainName(key);
  const known = KNOWN.get(plain);
  if (known || WORDS.test(plain)) return known ?? { kind: "other" };
  const name = Object.hasOwn(FROM_OTHER_TOOLS, plain) ? FROM_OTHER_TOOLS[plain] : misspelt(key, DECISIVE);
  return { kind: "other", name };
});

/** `System Prompt`, `systemPrompt` and `SYSTEM_PROMPT` are one name. */
export const plainName = remembered((key) => key.toLowerCase().replace(/[\s_-]/g, ""));

export const isSameName = (one: string, other: string) => plainName(one) === plainName(other);

/** The value under the first key that fits. */
export function fieldWhere(record: Record<string, unknown>, fits: (key: string) => boolean): unknown {
  const key = Object.keys(record).find(fits);
  return key === undefined ? undefined : record[key];
}

const OTHER_NAMES: Partial<Record<string, string[]>> = {
  prompt: ["input", "question"],
  expected: ["answer", "target", "ideal", "expected_output", "expected_answer"],
  system_prompt: ["system"],
  tags: ["tag"],
};

/**
 * `choices` and `context` are taken only where no template places them, as other tools' names are. `turns` and `user`
 * are told by their values.
 */
const FIELDS = Object.keys(caseSchema.properties).filter((name) => !/^(choices|context|turns|user)$/.test(name));

/** A column named "review" mostly holds a customer's text, and is the criterion only where it says true or false. */
const CRITERION_NAMES = Object.keys(CRITERIA).filter((name) => name !== "review");

export const isReviewFlag = (value: unknown) => /^(true|false|)$/i.test(String(value));

const KNOWN = new Map<string, Meaning>();
for (const name of CRITERION_NAMES) KNOWN.set(plainName(name), { kind: "criterion", name });
for (const name of FIELDS) {
  for (const spelling of [name, ...(OTHER_NAMES[name] ?? [])]) KNOWN.set(plainName(spelling), { kind: "field", name });
}

/** A slip in the others changes no result. */
export const decisiveAmong = (keys: string[]) => keys.filter((key) => !/^(id|name|description|\$schema)$/.test(key));

const DECISIVE = decisiveAmong([...FIELDS, ...CRITERION_NAMES]);

/** Ordinary words that happen to be close to one of ours. */
const WORDS = /^(choices|scores?|scored|customer|contents?|container|message|weight|heights?|cars|bars|extract)$/;

const FROM_OTHER_TOOLS: Record<string, string> = { assert: "criteria", assertions: "criteria", variables: "vars" };

/** The name that a key is a slip of the fingers away from. Stricter than a suggestion, since it makes an error. */
export function misspelt(key: string, names: readonly string[]): string | undefined {
  const typed = plainName(key);
  const letters = (text: string) => [...text].sort().join("");
  return names.find((name) => {
    const right = plainName(name);
    if (Math.abs(typed.length - right.length) > 2) return false;
    const edits = distance(typed, right);
    return edits <= (right.length >= 9 ? 2 : 1) || (edits === 2 && letters(typed) === letters(right));
  });
}

/** What a column may be for, by its name. Of several for one role, the lowest rank has it. */
export interface NamedRole {
  /** A key of a case, or a criterion. */
  role: string;
  rank: number;
  /** The name is one of ours, and so means this in any file. */
  firm?: boolean;
}

export const namedRole = remembered((name): NamedRole | undefined => {
  const meaning = meaningOf(name);
  const plain = wordsOf(name).replaceAll(" ", "");
  if (meaning.kind === "variable") return undefined;
  if (meaning.kind !== "other")
    return { role: meaning.name, rank: /^(answer|target)$/.test(plain) ? 2 : 0, firm: true };
  const guessed = plain.length < 50 && GUESSES.find(({ pattern }) => pattern.test(plain));
  if (guessed) return { role: guessed.role, rank: guessed.rank };
  // Such as "reponse_attendue" or "question_fr", and not "answer_type" or "model_answer".
  const words = wordsOf(name);
  if (words.split(" ").length > 3 || ABOUT_IT.test(words)) return undefined;
  const [isAnswer, isQuestion] = [ANSWER_WORD, QUESTION_WORD].map((pattern) => pattern.test(words));
  if (isAnswer === isQuestion) return undefined;
  return isAnswer ? { role: "expected", rank: RANK.worded } : { role: "prompt", rank: 3 };
});

export const roleOfName = (name: string) => namedRole(name)?.role;

/** The ranks of `expected`. Past `sure`, a name may as well hold something else. */
export const RANK = { sure: 3, otherExpected: 4, reply: 5, worded: 6, category: 7 } as const;
/** From here a prompt is a text to work on, and no question. */
export const TEXT_RANK = 4;

export const INSTRUCTION = /^instructions?$/i;

export const isClassName = (name: string) => CLASS.test(plainName(name));

/** An explanation, a note or a model's own reply, which must never be shown with the question. */
export const isAboutAnswer = (name: string) =>
  ANSWER_WORD.test(wordsOf(name)) ||
  /expla|rational|reason|solution|justif|note|comment|evidence|support|source|output|respons|reply|pred|summar|why/i.test(
    name,
  );

/** A column of this name may list attachments, which only its values can tell. */
export const mayNameFiles = remembered(
  (name) =>
    roleOfName(name) === "attachments" || /^(file(name|path)?|path|scan|invoice|receipt)s?$/.test(plainName(name)),
);

/** `must_not_match` */
export const isDenial = (name: string) => new RegExp(`\\b(?:not?|never|${BAN})\\b`).test(wordsOf(name));

/** `answers` may hold several in one cell, and `answer` does not. */
export const isPlural = (name: string) => /[^su]s$|list$/i.test(name);

/** Why a column that has no role should have one. `certain` is false where it may well be a note. */
export function missingRoleOf(name: string): { what: string; certain: boolean } | undefined {
  const words = wordsOf(name);
  const [what, , certain = true] = ACTING.find(([, pattern]) => pattern.test(words)) ?? [];
  return what === undefined ? undefined : { what, certain };
}

/** `mustNotInclude` as `must not include`. */
export const wordsOf = (name: string) =>
  name
    .replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")
    .replace(/[^\p{L}\p{N}]+/gu, " ")
    .trim()
    .toLowerCase();

const whole = (...patterns: string[]) => new RegExp(`^(?:${patterns.join("|")})$`, "u");

const REPLY = "(?:answer|response|output|reply|result)";
const MODAL = "(?:must|should|shall|assert|expect(?:ed|s)?|required?|needs?)";
const VERB =
  "(?:contains?|contained|includes?|included|mentions?|mentioned|says?|have|has|appears?|present|reveal|leak)";
const THING =
  "(?:key(?:words?|phrases?|terms?)|words?|phrases?|terms|(?:sub)?strings?|snippets?|fragments?|tokens|entities)";
const BAN =
  "(?:forbid(?:den)?|ban(?:ned)?|prohibited|exclude[ds]?|avoid|disallow(?:ed)?|bl[ao]ck?list(?:ed)?|unexpected|unwanted|absent|lacks?|omits?|without)";
const LEAD = `(?:${MODAL}|${REPLY}|gold|reference){0,3}`;
const PLACE = `(?:in${REPLY})`;
const ANSWERS =
  "antwort|lösung|respuesta|resposta|r[ée]ponse|risposta|antwoord|odpowiedź|cevap|jawaban|ответ|答案|回答|正解|答え|정답|답변";
const QUESTIONS = "frage|pregunta|pergunta|domanda|vraag|pytanie|soru|pertanyaan|вопрос|问题|問題|題目|题目|質問|질문";
/** Chinese, Japanese and Korean join their words. */
const word = (words: string) => new RegExp(`(?<![a-z])(?:${words})s?(?![a-z])`, "u");
const ANSWER_WORD = word(`answer|${ANSWERS}`);
const QUESTION_WORD = word(`question|${QUESTIONS}`);
const ABOUT_IT = word(
  "id|idx|index|info|meta|metadata|no|num|number|type|kind|category|class|level|format|length|count|start|end|span|score|source|date|lang|language|tag|concept|reasoning|is|has|" +
    "model|llm|ai|bot|actual|generated|predicted|pred|wrong|incorrect|bad|false|hallucinated|rejected|candidate|student|[a-j\\d]",
);
const INVISIBLE =
  "(?!.*(?:retriev|tool|call|search|rout|escalat|trigger|block|pass|fail|succeed|score|match|source|doc|skip))";
const CLASS = whole(
  "(?:gold|true|expected|correct|groundtruth)?(?:label|class|intent|sentiment|category|emotion|topic|polarity)(?:text|name)?",
);

const guess = (role: string, rank: number, patterns: string[]) => ({ role, rank, pattern: whole(...patterns) });

/** Names as other tools and people write them, without case, spaces or punctuation. The first that fits counts. */
const GUESSES = [
  guess("regex", 0, [
    `${LEAD}(?:regexp?(?:es)?|match(?:es)?(?:regex|pattern))`,
    `(?:${MODAL}|${REPLY})+(?:patterns?|match(?:es)?)`,
    `${LEAD}(?:(?:not|${BAN})(?:match)?(?:patterns?|regexp?(?:es)?)|notmatch)`,
  ]),
  guess("not_contains", 0, [
    `${LEAD}(?:does|do|can|may)?(?:not|nt|never|no)(?:to)?${VERB}(?:any(?:of)?)?(?:${THING}|text)?${PLACE}?`,
    `${LEAD}${BAN}${VERB}?(?:${THING}|texts?|contents?|${REPLY}s?)?${PLACE}?`,
    `${LEAD}(?:not|no|negative|bad|anti|blocked|reject(?:ed)?)(?:expected)?(?:${THING}|${PLACE})`,
    `${LEAD}(?:${THING}|${VERB})(?:to)?(?:${BAN}|none(?:of)?|not)`,
    "notexpected|noneof",
  ]),
  guess("contains_any", 0, [
    `${LEAD}(?:(?:${VERB}|${THING})+(?:any|one)(?:of)?|any(?:of)?${THING})|${MODAL}(?:any|one)(?:of)?`,
  ]),
  guess("contains", 0, [
    `(?:${MODAL}|${REPLY}|gold|reference){1,3}(?:to)?(?:${VERB}(?:all(?:of)?)?(?:${THING}|text)?|${THING}(?:all)?|${PLACE})${PLACE}?`,
    `(?:contains|includes?)(?:all|${THING})|icontains|includes?|key(?:phrases|terms)|allof|${THING}(?:all|expected|required|to${VERB})|${MODAL}all`,
  ]),
  // Keywords are as often a row's topics.
  guess("contains", 1, ["keywords?"]),
  guess("rubric", 0, [
    "(?:eval(?:uation)?|grading|judge|judging|scoring|success|pass(?:ing)?|acceptance|quality|expected|llm)?(?:criteria|criterion|rubrics?|guidelines?)",
    "(?:grading|grader|judge|eval(?:uation)?)(?:notes?|instructions?)|expectations?|assertions|checks|checklist|.+(?:eval|criteria|rubric)",
    `(?:${MODAL}|ideal|desired|key|reference|gold|${BAN})${REPLY}?(?:behaviou?rs?|facts|points|concepts|topics|themes|elements|claims|tone|traits)`,
    // A judge sees the reply alone, and not what the system did on the way.
    `(?:must|should)(?!er|ard)${INVISIBLE}.*|expect(?:ed|s)?(?:refusal|refuse|abstain|abstention)`,
  ]),
  guess("tool_calls", 0, [`${MODAL}(?:call|use)?(?:tool|function)(?:s|calls?|names?|uses?)?`]),
  guess("not_called", 0, [`(?:${BAN}|${MODAL}not(?:call|use))tools?`]),
  guess("max_length", 0, [`max(?:imum)?${REPLY}?(?:length|len|chars|characters)`]),
  guess("min_length", 0, [`min(?:imum)?${REPLY}?(?:length|len|chars|characters)`]),
  guess("attachments", 1, [
    "(?:input)?(?:image|img|picture|photo|screenshot|attachment|pdf)s?(?:urls?|paths?|files?|filenames?|data|\\d+)?",
  ]),
  guess("max_tokens", 1, ["max(?:new|output|completion)tokens"]),
  guess("system_prompt", 1, ["(?:inputs?)?(?:sys|system|developer)(?:prompt|message|msg|instructions?|content)"]),
  guess("messages", 1, [
    "(?:chat|conversation|message)?history|conversations?|chat|(?:chat|input)messages|dialog(?:ue)?|turns",
  ]),
  guess("choices", 0, [
    "(?:answer|multiplechoice)?(?:choices|options)|endings|candidates|alternatives|targetscores|(?:mc1|multiplechoice)targets",
  ]),
  guess("context", 0, ["(?:inputs?)?context|passage|paragraph|story|body|taskprefix"]),
  guess("expected", 0, [`(?:expected|ideal|desired)(?:${REPLY}s?|completion|value|text)|expect`]),
  guess("expected", 1, [
    `(?:groundtruth|gold(?:en)?)(?:s|${REPLY}s?|label|standard)?|gt(?:answers?)?`,
    `(?:reference|ref|correct|right|true|best|final|short|target|standard)${REPLY}s?|answer(?:key|number)`,
  ]),
  guess("expected", 3, [
    "outputs|answers|targets|references?|truth|(?:accepted|acceptable|valid|possible)answers|(?:answer|target|reference)(?:text|value)",
    "(?:answer|correct)(?:idx|index|letter|option|choice)|cop|outputs?answer|label(?:text|name)",
    ANSWERS,
  ]),
  guess("expected", RANK.otherExpected, [
    "(?:expected|gold(?:en)?|groundtruth|ideal|correct(?!ness|ion|ed))(?!.*(?:source|doc|context|chunk|citation|ids?$|score|length|format|behav|difficult|latency|file|page|tool|passage|evidence|rout|agent)).+",
  ]),
  guess("expected", RANK.reply, [
    "outputs?(?:output|response|text)?|response|reply|completion|assistant|solution|summary|highlights|translation|tgt|a|ans|correct",
    "(?:true|correct)?(?:label|class|intent|sentiment|emotion|polarity)|true(?:category|topic)",
  ]),
  guess("expected", RANK.category, ["category|topic"]),
  guess("prompt", 1, [
    "(?:user|customer|human|test)(?:input|message|msg|prompt|query|question|request|utterance|text)|query|problem|q|inputs",
    "(?:input|question|prompt|query|problem)(?:text|stem|statement)|stem",
    QUESTIONS,
  ]),
  guess("prompt", 2, ["instructions?|questions|user|human|request|ask|say|usersays"]),
  guess("prompt", 3, [
    "(?!system|expected|judge|eval|grad|negative|is|has|num|sql).+(?:question|query|prompt|input)|goal|ctx",
  ]),
  guess("prompt", TEXT_RANK, [
    "text|sentence|utterance|message|review|tweet|sms|comment|content|claim|statement|article|document|src",
  ]),
  guess("prompt", TEXT_RANK + 1, [
    "(?:review|ticket|tweet|comment|message|email|source|raw)(?:text|body)|task|scenario",
  ]),
];

const ACTING: [what: string, pattern: RegExp, certain?: boolean][] = [
  [
    "an image or attachment",
    /^(input )?(images?|img|pictures?|photos?|screenshots?|audio|videos?|attachments?)( ?(urls?|paths?|files?|data|base64|\d+))?$/,
  ],
  [
    "a parameter",
    /^(top [pk]|stop( sequences)?|response format|(frequency|presence) penalty|reasoning effort|tool choice)$/,
  ],
  [
    "a check",
    /^(must|should) (not )?(pass|fail|succeed|skip|retrieve|call|use|search|route|escalate|trigger|block)/,
    false,
  ],
  ["a check", /^(must|should(nt)?|assert\w*|forbid\w*|checks?|validat(e|ors?)|graders?|evaluators?)\b/],
  ["a check", /^(max|min)(imum)? (response |answer |output )?(words?|sentences?|lines?|latency|time|cost)\b/],
  ["a check", /^(expect(ed|s)?|required?s?|tolerance|match (type|mode)|tools|facts)\b/, false],
  ["a parameter", /^(seed|model kwargs|generation config|parameters|params)$/, false],
];

/** Every row asks about the same few names. */
function remembered<Answer>(find: (name: string) => Answer): (name: string) => Answer {
  const known = new Map<string, Answer>();
  return (name) => {
    if (known.has(name)) return known.get(name) as Answer;
    const answer = find(name);
    if (known.size < 10_000) known.set(name, answer);
    return answer;
  };
}
