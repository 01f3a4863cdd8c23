import { textBefore } from "../answers/context.js";
import { onlyPlaceOf } from "../answers/marks.js";
import { isContainer, jsonIn } from "../loose-json.js";
import { plainTypography } from "../typography.js";
import { hedgeAround, whyNotAsserted } from "./stance.js";
import { AUXILIARIES, FUNCTION_WORDS } from "./vocabulary.js";
import type { Exchange, Reading } from "./words.js";

/**
 * Whether a key says something, and so may be said in other words, where a short text only names something. It runs
 * for every case on every edit.
 */
export function isSentence(written: string): boolean {
  if (written.length < 6) return false;
  const key = /[.!?]$/.test(written.slice(-1)) || written.length > 200 ? written : withoutRemarks(written);
  const words = key.slice(0, 600).split(/\s+/);
  const unspaced = /^[^ -~]/.test(key)
    ? (key.slice(0, 100).match(/[\u0e00-\u0eff\u3040-\u30ff\u4e00-\u9fff]/g)?.length ?? 0)
    : 0;
  if (unspaced > 0 && (/[。！？]/.test(key) || unspaced > 20)) return true;
  if (words.length < 3 || isCode(written) || objectIn(written)) return false;
  // A formula has spaces too.
  if (words.filter((word) => /^\W?\p{L}{2}/u.test(word)).length * 2 < words.length) return false;

  const isSmall = (word: string) => FUNCTION_WORDS.has(word.toLowerCase());
  const later = words.slice(1).filter((word) => /^\p{L}/u.test(word) && !isSmall(word));
  const capitalised = later.filter((word) => /^\p{Lu}/u.test(word)).length;
  const hasVerb = words.slice(1, -1).some((word) => AUXILIARIES.has(word) || /^[a-z]+n['’]t$/.test(word));
  if (/(?<!\b(?:\p{Lu}|Jr|Sr|Inc|Ltd|Co|etc|\p{L}\.\p{L}))[.!?।؟]["”')]?$/u.test(key.slice(-12))) {
    return hasVerb || capitalised < later.length || later.length === 0;
  }
  if (capitalised * 2 > later.length && !hasVerb) return words.length > 20 && words.some(isSmall);
  if (hasVerb || /^(?:I|[Ww]e|[Yy]ou|[Hh]e|[Ss]he|[Ii]t|[Tt]hey|[Pp]lease) \p{Ll}/u.test(key)) return words.length > 3;
  // A row of words with no grammar in it is a list.
  const isList = /^[a-z' ,&-]+$/.test(key.slice(0, 600)) && words.filter(isSmall).length * 6 < words.length;
  return words.length > 7 && !isList && key.slice(0, 600).split(",").length * 2 <= words.length;
}

/** A key without what only explains it: "gold (Au)", "Curie, who won twice". */
export function withoutRemarks(key: string): string {
  return key.replace(
    / \([^()]*\)|, (?<=^\S{1,30}(?: \S{1,30}){0,2}, )(?:who|which|where|when) .*|^\([^()]*\) (?:- )?/g,
    "",
  );
}

/** Whether the signs in a key matter as much as its words: SQL, a line of code, an address, a row of brackets. */
export function isCode(key: string): boolean {
  const start = key.slice(0, 2000);
  if (!/[\p{L}\p{N}\p{Extended_Pictographic}]/u.test(start) || start.startsWith("```")) return true;
  if (SQL.test(start) && (/^[A-Z]{4}|[*=;(_]/.test(start) || /^\w+ \w+(?:, \w+)* from \w+$/.test(start))) return true;
  if (!/\s/.test(start))
    return /\w@\w|:\/\/|^[~.]{0,2}\/\w|^--?[a-z]|\w[([].*[)\]]|[=<>{}|\\^]|^[.#@$][a-z]/i.test(start);
  const isProse = /^\p{Lu}\p{Ll}*(?: \S+){2}/u.test(start) && /\.$/.test(key.slice(-1));
  return (
    !isProse &&
    /^(?:def|function|class|import|const|let|return) .*[:;={(]|\w\([^ ]*[,)]|[=!<>]=|=>|&&| \| |;\n|[{}]|^[\w.]+ [=<>+*] |^[a-z]+(?: \w+)? --?[a-z]/.test(
      start,
    )
  );
}

export function objectIn(key: string): object | undefined {
  const json = /^[[{]/.test(key) ? jsonIn(key) : undefined;
  return isContainer(json) ? json : undefined;
}

/** Compares code or symbols sign by sign, with the whole reply, its last code block, or what it calls the answer. */
export function readCode(key: string, exchange: Exchange): Reading {
  const as = "code or symbols";
  const reply = plainTypography(exchange.reply).trim();
  const isSql = SQL.test(key);
  const wanted = signsOf(unfenced(plainTypography(key)).at(-1) ?? plainTypography(key), isSql);
  const blocks = unfenced(reply);
  const spans = Array.from(reply.matchAll(/`([^`\n]{1,2000})`/g), (match) => match[1] as string);
  const lastLine = reply.slice(reply.lastIndexOf("\n") + 1);
  const declared = /(?:\b(?:answer|query|command) is:?|:)\**\s+(.+)$/i.exec(lastLine.slice(-2000))?.[1];
  const offered = blocks.length > 0 ? blocks.filter((block) => !isSql || SQL.test(block.trim())).slice(-1) : [declared];
  const candidates = [reply, ...offered, ...(spans.length === 1 && reply === `\`${spans[0]}\`` ? spans : [])];
  const read = candidates
    .flatMap((text) => (text === undefined ? [] : [text, text.replace(/\.$/, "").replace(/^(\*\*|[`"])(.+)\1$/, "$2")]))
    .find((text) => signsOf(text, isSql) === wanted);
  if (read !== undefined) return { pass: true, as, read: read.trim(), at: onlyPlaceOf(read.trim(), reply) };
  const isQuoted = blocks.length === 0 && isGivenAsAnswer(key, reply, spans, exchange);
  const given = isQuoted ? key : offered[0]?.trim();
  return { pass: isQuoted, as, read: given, at: onlyPlaceOf(given ?? "", reply) };
}

const SQL =
  /^(?:select\b[\s\S]{1,2000}\bfrom\s|with \w+ as\b|insert into\b|update \w+ set\b|delete from\b|create table\b)/i;

function unfenced(text: string): string[] {
  const pieces = text.split("```");
  return pieces
    .filter((_, at) => at % 2 === 1 && at < pieces.length - 1)
    .map((block) => block.replace(/^[\w+#-]*\n/, ""));
}

/** Spacing counts only inside quotes, and in SQL so does letter case. */
function signsOf(code: string, isSql: boolean): string {
  const signs =
    code
      .trim()
      .replace(/(?<=[\w)'"]) ?;$/, "")
      .match(/"[^"\n]{0,500}"|'[^'\n]{0,500}'|[\p{L}\p{N}_]+|\S/gu) ?? [];
  return signs.map((sign) => (isSql && !/^["']/.test(sign) ? sign.toLowerCase() : sign)).join(" ");
}

/** In a sentence, code is known by its backticks, and an address or a symbol by the spaces around it. */
function isGivenAsAnswer(key: string, reply: string, spans: string[], exchange: Exchange): boolean {
  const start = reply.indexOf(key);
  const end = start + key.length;
  if (start < 0 || reply === exchange.testCase.input.trim()) return false;
  const [before, after] = [textBefore(reply, start, 3), reply.slice(end, end + 3)];
  const isWord = /\p{L}[:,]? [("*]{0,2}$/u.test(textBefore(reply, start, 5)) || before === "";
  const standsAlone =
    !/\s/.test(key) && isWord && /^[)"*]{0,2}(?:[.,;!]?$|[.,;!]\s| \p{L})/u.test(after + reply.slice(end + 3, end + 5));
  if (!spans.includes(key) && !standsAlone) return false;
  const prose = { text: reply.replaceAll("`", '"'), bold: new Uint8Array() };
  return !whyNotAsserted(prose, { start, end }, false) && hedgeAround(prose, { start, end }) === undefined;
}
