import { messageOf, UsageError } from "../errors.js";

/** The JavaScript pattern that finds what Python's `re.search` would. Throws a `UsageError` for a broken one. */
export function fromPython(pattern: string): RegExp {
  try {
    const [leading = ""] = /^(?:\(\?[aimsux]+\))*/.exec(pattern) ?? [];
    const flags = leading.replace(/[(?)]/g, "");
    // JavaScript cannot switch case on for part of a pattern, so then every letter is spelled in both cases.
    const spellCases = /\(\?[amsux-]*i[amsux-]*:/.test(pattern);
    const source = translate(pattern.normalize().slice(leading.length), flags, spellCases);
    return new RegExp(source, flags.includes("i") && !spellCases ? "iu" : "u");
  } catch (thrown) {
    const why = messageOf(thrown).replace(/^Invalid regular expression: .*: /s, "");
    throw new UsageError(`Invalid pattern /${pattern}/: ${why}.`);
  }
}

interface OpenGroup {
  /** The flags outside it. */
  flags: string;
  /** Where it starts among the pieces. */
  start: number;
  atomic?: boolean;
}

function translate(pattern: string, startFlags: string, spellCases: boolean): string {
  const pieces: string[] = [];
  const open: OpenGroup[] = [];
  // Every capture is named by its Python number, because atomic groups add captures of their own.
  const captures: (string | undefined)[] = [];
  let atomics = 0;
  let flags = startFlags;
  let at = 0;

  const take = (token: RegExp) => {
    token.lastIndex = at;
    const match = token.exec(pattern);
    if (match) at = token.lastIndex;
    return match;
  };
  const atomic = (piece: string) => `(?:(?=(?<a${++atomics}>${piece}))\\k<a${atomics}>)`;
  const backReference = (group: string) => {
    const number = /^\d/.test(group) ? Number(group) : captures.indexOf(group) + 1;
    if (number < 1 || number > captures.length) throw new Error(`There is no group ${group}`);
    return `\\k<g${number}>`;
  };

  const openGroup = () => {
    const group: OpenGroup = { flags, start: pieces.length };
    open.push(group);
    const named = take(/\?P?<([\p{L}_][\p{L}\p{N}_]*)>/uy);
    if (named || pattern[at] !== "?") return `(?<g${captures.push(named?.[1])}>`;
    const lookaround = take(/\?<?[=!]/y);
    if (lookaround) return `(${lookaround[0]}`;
    group.atomic = take(/\?>/y) !== null;
    const scoped = group.atomic ? [] : take(/\?([aimsux]*)(?:-([imsx]+))?:/y);
    if (!scoped) throw new Error(`"(${pattern.slice(at, at + 3)}" is not supported here; flags such as (?i) go first`);
    const [, on = "", off = ""] = scoped;
    flags = [...flags, ...on].filter((flag) => !off.includes(flag)).join("");
    return "(?:";
  };
  const closeGroup = () => {
    const group = open.pop();
    if (!group) throw new Error("Unmatched ')'");
    flags = group.flags;
    const whole = `${pieces.splice(group.start).join("")})`;
    // Python lets a lookaround be repeated; JavaScript only a group.
    return group.atomic ? atomic(whole) : `(?:${whole})`;
  };

  const next = (): string | undefined => {
    const chars: CharFlags = { ascii: flags.includes("a"), bothCases: spellCases && flags.includes("i") };
    if (take(/\(\?#[^)]*\)/y) || (flags.includes("x") && take(/[ \t\n\r\f\v]+|#[^\n]*/y))) return undefined;

    const repeat = take(/(?:([*+?]|\{\d+(?:,\d*)?\})|\{,(\d*)\})([?+]?)/y);
    if (repeat) {
      const [, plain, most, mode] = repeat;
      const repeated = `${pieces.pop() ?? ""}${plain ?? `{0,${most}}`}`;
      return mode === "+" ? atomic(repeated) : `${repeated}${mode}`;
    }
    const reference = take(/\(\?P=(\w+)\)|\\k<(\w+)>|\\(?![0-7]{3})([1-9]\d?)/y);
    if (reference) return backReference(reference[1] ?? reference[2] ?? reference[3] ?? "");
    const anchor = take(/\\([AZzbB])/y)?.[1];
    if (anchor) return anchorOf(anchor, `[${word(chars)}]`);

    const set = take(/\[(\^?)(\]?(?:[^\\\]]|\\.)*)(\]?)/sy);
    if (set) {
      if (!set[3]) throw new Error("Unterminated character class");
      return characterClass(set[2] ?? "", set[1] === "^", chars);
    }
    const escaped = take(ESCAPE)?.[0];
    if (escaped) return characterClass(escaped, false, chars);
    const char = take(/./suy)?.[0] ?? "";
    if (char === "\\") throw new Error("The pattern ends in a backslash");
    if (char === "(") return openGroup();
    if (char === ")") return closeGroup();
    if (char === "|") return "|";
    if (char === ".") return flags.includes("s") ? ANY : "[^\\n]";
    if (char === "^") return flags.includes("m") ? "(?:^|(?<=\\n))" : "^";
    if (char === "$") return flags.includes("m") ? "(?=\\n|$)" : "(?=\\n?$)";
    return chars.bothCases ? characterClass(char, false, chars) : literal(char);
  };

  while (at < pattern.length) {
    const piece = next();
    if (piece !== undefined) pieces.push(piece);
  }
  return pieces.join("");
}

function anchorOf(letter: string, wordChar: string): string {
  if (letter === "A") return "^";
  if (letter === "b") return `(?:(?<=${wordChar})(?!${wordChar})|(?<!${wordChar})(?=${wordChar}))`;
  if (letter === "B")
    return `(?:(?<=${wordChar})(?=${wordChar})|(?<!${wordChar})(?!${wordChar})(?:(?<=${ANY})|(?=${ANY})))`;
  return "$";
}

interface CharFlags {
  /** `\w`, `\d` and `\s` mean ASCII only. */
  ascii: boolean;
  /** Letters match in either case without the `i` flag's help. */
  bothCases: boolean;
}

/** What stands between Python's square brackets, as a JavaScript pattern for one character. */
function characterClass(body: string, negated: boolean, flags: CharFlags): string {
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

function literal(char: string): string {
  return /\w/.test(char) ? char : `\\u{${char.codePointAt(0)?.toString(16)}}`;
}

const ANY = "[\\s\\S]";

const word = ({ ascii }: CharFlags) => (ascii ? "\\w" : "\\p{L}\\p{N}_");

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
