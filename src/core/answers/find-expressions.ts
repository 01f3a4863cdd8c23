import { type Rewrites, rewrite } from "../typography.js";
import { textBefore } from "./context.js";
import { isMathsWord } from "./maths-tokens.js";

/** A reply's expressions, and its words with one placeholder in the place of each. */
interface Expressions {
  expressions: { text: string; boxed: boolean }[];
  words: string;
}

/** Characters for private use: the first stands for the first expression, and so on. */
export const PLACEHOLDER = /[\ue000-\uf8ff]/g;
export const FIRST_PLACEHOLDER = 0xe000;

/** Finds expressions between LaTeX's delimiters and in plain text alike. */
export function findExpressions(reply: string): Expressions {
  const text = rewrite(clipped(reply), IN_WORDS);
  const found: Expressions = { expressions: [], words: "" };
  const add = (expression: string, boxed = false) => {
    found.words += String.fromCharCode(FIRST_PLACEHOLDER + found.expressions.length);
    found.expressions.push({ text: expression.trim(), boxed });
  };
  let run = "";
  let depth = 0;
  const endRun = () => {
    const [start, end] = trimmedSpan(run);
    found.words += run.slice(0, start);
    if (start < end) add(run.slice(start, end));
    found.words += run.slice(end);
    [run, depth] = ["", 0];
  };

  const scanner = new RegExp(PIECE);
  for (let match = scanner.exec(text); match; match = scanner.exec(text)) {
    const { 0: piece, index, groups = {} } = match;
    const typeset = groups.display ?? groups.inline ?? groups.block ?? groups.dollars ?? groups.environment;
    const boxes = groups.box ? boxesIn(text.slice(index, index + 700)).slice(0, 1) : boxesIn(typeset ?? "");
    if (boxes.length > 0) {
      endRun();
      for (const [at, box] of boxes.entries()) {
        found.words += at > 0 ? (/[=\n]|\\\\/.test(box.before.replace(/[a-z](?:_\d)? ?= ?$/, "")) ? ". " : ", ") : "";
        add(box.inside, true);
      }
      if (groups.box) scanner.lastIndex += (boxes[0]?.inside.length ?? 0) + 1;
    } else if (typeset !== undefined) run += lastStep(typeset);
    else if (continuesRun(piece, textBefore(text, index, 4), text.substr(scanner.lastIndex, 12), depth)) {
      run += piece;
      depth += Number(/^[([{]$/.test(piece)) - Number(/^[)\]}]$/.test(piece));
    } else {
      endRun();
      found.words += piece;
    }
    if (/^ ?\((?:[≈=~]|-?\d+\.\d+\))/.test(text.substr(scanner.lastIndex, 16)) && run.trim() && piece === " ") endRun();
  }
  endRun();
  return found;
}

/** An answer is near the start or the end. The bound also leaves a placeholder for every expression. */
function clipped(reply: string): string {
  const text = reply.replace(PLACEHOLDER, " ");
  if (text.length <= 8000) return text;
  const [start, end] = [text.slice(0, 1500), text.slice(-6500)];
  const paragraph = end.search(/\n\n(?=[\s\S]{2000})/);
  return `${start.slice(0, Math.max(0, start.lastIndexOf("\n")))}\n\n${end.slice(Math.max(0, paragraph))}`;
}

const IN_WORDS: Rewrites = [
  [/^[ \t]*(?:[-*•]|\d{1,2}[.)]) (?=\S)/gm, "• "],
  [/(?<![\w)])\*\*|\*\*(?![\d(])|`/g, ""],
  [/(?<![\w*)])\*([^\s*][^*\n]{0,200})\*(?![\w(])/g, "$1"],
  [/<(?:final_)?answer>|^#### (?=.*\s*$(?![\s\S]))|^A: (?=.*\s*$(?![\s\S]))/gim, " Answer: "],
  [/<\/[a-z_]{1,20}>/gi, "\n"],
  [/\b(?:the )?square root of /gi, "√"],
  [/\b(?:the )?cube root of /gi, "∛"],
  [/\bplus or minus\b/g, "±"],
  [/(?<=[\d)$π]|\b[a-z]|\bpi) (?:over|divided by) (?=[\d$√(π]|sqrt|pi\b)/g, "/"],
  [/(?<=[\d)$π]|\b[a-z]|\bpi) times (?=[\d$√(π]|sqrt|pi\b)/g, "*"],
  [/\bplus (?=[\d$√(π]|sqrt|pi\b)/g, "+"],
  [/\b(?:minus|negative) (?=[\d$√(π]|sqrt|pi\b)/g, "-"],
  [/ squared\b/g, "^2"],
  [/ cubed\b/g, "^3"],
];

const PIECE = new RegExp(
  [
    String.raw`\$\$(?<block>[^$]{1,2000})\$\$|\\\[(?<display>[\s\S]{1,2000}?)\\\]|\\\((?<inline>.{1,700}?)\\\)`,
    // "$5 and $6" are prices.
    String.raw`\$(?<dollars>(?:\\.|[^$\\\n]){1,700})\$(?!\d)`,
    String.raw`(?<environment>\\begin\{(?<name>\w+\*?)\}[\s\S]{1,2000}?\\end\{\k<name>\})`,
    String.raw`(?<box>\\(?:boxed|fbox) ?\{)|\\(?:text|mathrm)\{[^{}]{0,40}\}|\\[a-zA-Z]+|\\.`,
    String.raw`\d+(?:[.,]\d+)*|\p{Script=Latin}+(?:'\p{L}+)?|[\s\S]`,
  ].join("|"),
  "gu",
);

const OPERATOR = "-−+*/^=<>≤≥≠≈±×·⋅÷∪∈_";
const SIGN = new RegExp(String.raw`^(?:[${OPERATOR} \d()[\]{}√∛∞°%|′'⌊⌋⌈⌉⟨⟩∅ℝ¼-¾⁰¹²³⁴-⁹⁻₀-₉α-ω０-９]|\\.)`, "u");
const JOINS_BEFORE = new RegExp(String.raw`(?:[${OPERATOR}√] ?|[\d([{)}|π²³]|, ?)$`, "u");
const JOINS_AFTER = new RegExp(String.raw`^(?: ?(?!-\p{L}{2})[${OPERATOR}]|[()\]}|²³√₀-₉\\])`, "u");

function continuesRun(piece: string, before: string, after: string, depth: number): boolean {
  if (piece === "," || piece === ";") return depth > 0;
  // Any other is the end of an exclamation.
  if (piece === "!") return /[\d)n]$/.test(before) && /^(?:[.,)/]| ?[=*]| [a-z])/.test(after);
  if (piece === ".") return /^\d/.test(after) && /(?:^|[ (=-])$/.test(before);
  if (!/^\p{Script=Latin}/u.test(piece)) return SIGN.test(piece);
  if (isMathsWord(piece) || /^(?:deg|degrees?|percent|[mb]illion|thousand|(?:sqrt|pi)[a-z])$/.test(piece)) return true;
  if (!/^[a-z]{1,3}'?$/i.test(piece)) return false;
  if (piece.length > 1)
    return !/^(?:st|nd|rd|th|or|and)$/.test(piece) && (/[\d+*^]$/.test(before) || /^[+*^²³]/.test(after));
  if (piece === "U") return /^ ?[([]/.test(after);
  const isJoined = JOINS_BEFORE.test(before) && (depth > 0 || !/, ?$/.test(before));
  return (
    isJoined ||
    JOINS_AFTER.test(after) ||
    (/^[xi]$/.test(piece) && !/^[ -]\p{L}/u.test(after)) ||
    /(?:sin|cos|tan|ln|og) $/.test(before)
  );
}

/** The part of a run that is left without the signs and brackets that belong to the sentence around it. */
function trimmedSpan(run: string): [start: number, end: number] {
  let [start, end] = [0, run.length];
  let unclosed = (run.match(/[([]/g)?.length ?? 0) - (run.match(/[)\]]/g)?.length ?? 0);
  while (start < end) {
    const [first, last] = [run.charAt(start), run.charAt(end - 1)];
    const atEnd = /[-\s*/=≈_',.;(]/.test(last) || (unclosed < 0 && last === ")" && !/[\s)]/.test(first));
    if (atEnd) end--;
    else if (/[\s*/=≈_'>)]/.test(first) || (unclosed > 0 && first === "(")) start++;
    else break;
    unclosed += Number((atEnd ? last : first) === ")") - Number((atEnd ? last : first) === "(");
  }
  const inside = run.slice(start, end);
  const isWord = /^(?!pi|inf)[a-z]{2,}$/.test(inside) && (isMathsWord(inside) || inside.length > 3);
  return /[\p{L}\p{N}∞∅]/u.test(inside) && !isWord ? [start, end] : [0, 0];
}

/** The outermost boxes that close. */
function boxesIn(text: string): { before: string; inside: string }[] {
  const boxes: { before: string; inside: string }[] = [];
  let [depth, start, previous] = [0, 0, 0];
  let before = "";
  for (const { 0: piece, index } of text.matchAll(/\\(?:boxed|fbox) ?\{|\\.|[{}]/g)) {
    if (piece.length > 2 && depth === 0)
      [before, start, depth] = [text.slice(previous, index), index + piece.length, 1];
    else if (depth > 0 && (piece === "{" || piece.length > 2)) depth++;
    else if (depth > 0 && piece === "}" && --depth === 0) {
      boxes.push({ before, inside: text.slice(start, index) });
      previous = index + 1;
    }
  }
  return boxes;
}

/** Where a derivation that is set out in lines, or joined by arrows, ends. */
function lastStep(typeset: string): string {
  const layout = /\\(?:begin|end)\{(?:align|equation|gather|split|eqnarray)\w*\*?\}/g;
  const bare = typeset.replace(layout, "").replace(/\s+/g, " ");
  const lines = /matrix/.test(bare) ? bare : bare.replaceAll("&", "").replace(/\\\\ ?(?==|\\approx|$)/g, "");
  const steps = lines.split(
    /matrix/.test(bare) ? /\\implies/ : /\\\\|\\(?:implies|(?:Long)?[rR]ightarrow|iff|therefore)\b/,
  );
  return (steps.at(-1) ?? "").trim();
}
