export interface CharFlags {
  /** `\w`, `\d` and `\s` mean ASCII only. */
  ascii: boolean;
  /** Letters match in either case without the `i` flag's help. */
  bothCases: boolean;
}

/** What stands between Python's square brackets, as a JavaScript pattern for one character. */
export function characterClass(body: string, negated: boolean, flags: CharFlags): string {
  const tokens = body.match(new RegExp(`${ESCAPE.source}|.`, "gsu")) ?? [];
  let members = "";
  // `[a\W]` has no spelling as a single JavaScript class, so complements become alternatives.
  const complements: string[] = [];
  for (let at = 0; at < tokens.length; at++) {
    const token = tokens[at] as string;
    const last = tokens[at + 1] === "-" ? tokens[at + 2] : undefined;
    const set = setOf(token, flags);
    if (set === undefined && last !== undefined && setOf(last, flags) === undefined) {
      members += range(charOf(token), charOf(last), flags);
      at += 2;
    } else if (set === undefined) {
      members += range(charOf(token), charOf(token), flags);
    } else if (/^\\[DSW]$/.test(token)) {
      complements.push(`[^${set}]`);
    } else {
      members += set;
    }
  }
  if (complements.length === 0) return `[${negated ? "^" : ""}${members}]`;
  const union = [`[${members}]`, ...complements].join("|");
  return `(?:(?${negated ? "!" : "="}${union})${ANY})`;
}

/** The escape that starts at this place, if one does. */
export function characterEscape(pattern: string, at: number): string | undefined {
  if (pattern[at] !== "\\") return undefined;
  ESCAPE.lastIndex = at;
  const found = ESCAPE.exec(pattern)?.[0];
  if (!found) throw new Error("The pattern ends in a backslash");
  return found;
}

export function literal(char: string): string {
  return /\w/.test(char) ? char : `\\u{${char.codePointAt(0)?.toString(16)}}`;
}

export const ANY = "[\\s\\S]";

export const word = ({ ascii }: CharFlags) => (ascii ? "\\w" : "\\p{L}\\p{N}_");

const ESCAPE = /\\(?:x[\da-fA-F]{2}|u[\da-fA-F]{4}|u\{[\da-fA-F]+\}|U[\da-fA-F]{8}|[pP]\{[\w=]+\}|[0-7]{1,3}|.)/suy;

const CONTROLS: Record<string, string> = { a: "\x07", b: "\b", f: "\f", n: "\n", r: "\r", t: "\t", v: "\v" };

function setOf(token: string, flags: CharFlags): string | undefined {
  if (/^\\[pP]\{/.test(token)) return token;
  if (/^\\w$/i.test(token)) return word(flags);
  if (/^\\d$/i.test(token)) return flags.ascii ? "0-9" : "\\p{Nd}";
  if (/^\\s$/i.test(token)) return flags.ascii ? " \\t-\\r" : "\\p{White_Space}\\x1c-\\x1f";
  return undefined;
}

function charOf(token: string): string {
  if (token.length < 2 || token[0] !== "\\") return token;
  const name = token.slice(1);
  if (/^[xuU]./.test(name)) return String.fromCodePoint(Number.parseInt(name.slice(1).replace("{", ""), 16));
  if (/^[0-7]/.test(name)) return String.fromCodePoint(Number.parseInt(name, 8));
  if (/[a-z\d]/i.test(name) && !CONTROLS[name]) throw new Error(`Unknown escape ${token}`);
  return CONTROLS[name] ?? name;
}

function range(first: string, last: string, { bothCases }: CharFlags): string {
  const spell = (from: string, to: string) => (from === to ? literal(from) : `${literal(from)}-${literal(to)}`);
  if (!bothCases) return spell(first, last);
  const others = [(text: string) => text.toLowerCase(), (text: string) => text.toUpperCase()]
    .map((recase) => [recase(first), recase(last)] as const)
    .filter(([from, to]) => from !== first && to !== last && from.length === first.length && from <= to);
  return spell(first, last) + others.map(([from, to]) => spell(from, to)).join("");
}
