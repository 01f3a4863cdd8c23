import { messageOf, UsageError } from "../errors.js";
import { ANY, type CharFlags, characterClass, characterEscape, literal, word } from "./python-characters.js";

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
    const escaped = characterEscape(pattern, at);
    if (escaped) {
      at += escaped.length;
      return characterClass(escaped, false, chars);
    }
    const char = take(/./suy)?.[0] ?? "";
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
