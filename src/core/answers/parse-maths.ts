import { FUNCTIONS, toTokens } from "./maths-tokens.js";

/** An expression as a tree. What cannot be parsed, such as an integral, is kept as text, and equals only itself. */
export type Maths =
  | { kind: "number" | "symbol" | "unparsed"; text: string }
  | { kind: "operation"; name: string; parts: Maths[] }
  | { kind: "measure"; unit: string; parts: [Maths] }
  | { kind: "group"; shape: Shape; parts: Maths[] }
  | { kind: "relation"; signs: string[]; parts: Maths[] };

/** A `list` has no order, and is a set too. Brackets make a tuple or an interval. */
type Shape = "list" | "union" | "matrix" | "()" | "[]" | "(]" | "[)";

/** No answer is longer, and the bound keeps parsing and evaluation quick. */
export const LONGEST_EXPRESSION = 600;

export function parseMaths(written: string): Maths {
  if (written.length > LONGEST_EXPRESSION) return { kind: "unparsed", text: written };
  const items = split(toTokens(written), [","]).pieces.filter((tokens) => tokens.length > 0);
  return oneOr("list", items.map(parseRelation));
}

/** Every node of a tree. */
export function nodesOf(maths: Maths): Maths[] {
  return "parts" in maths ? [maths, ...maths.parts.flatMap(nodesOf)] : [maths];
}

export function isIdentical(one: Maths, other: Maths): boolean {
  return JSON.stringify(one) === JSON.stringify(other);
}

function parseRelation(tokens: string[]): Maths {
  const { pieces, signs } = split(tokens, [..."=<>≤≥≠∈"]);
  const parts = pieces.map((piece) => oneOr("union", split(piece, ["∪"]).pieces.map(parseWhole)));
  return signs.length === 0 && parts[0] ? parts[0] : { kind: "relation", signs, parts };
}

function oneOr(shape: Shape, parts: Maths[]): Maths {
  return parts.length === 1 && parts[0] ? parts[0] : { kind: "group", shape, parts };
}

/** Cuts at the signs that are outside all brackets. */
function split(tokens: string[], at: string[]): { pieces: string[][]; signs: string[] } {
  const pieces: string[][] = [[]];
  const signs: string[] = [];
  let depth = 0;
  for (const token of tokens) {
    if (/^(?:[([{]|\\\{|\\begin)/.test(token)) depth++;
    if (/^(?:[)\]}]|\\\}|\\end)/.test(token)) depth--;
    if (depth === 0 && at.includes(token)) {
      signs.push(token);
      pieces.push([]);
    } else pieces.at(-1)?.push(token);
  }
  return { pieces, signs };
}

const operation = (name: string, ...parts: Maths[]): Maths => ({ kind: "operation", name, parts });
const number = (text: string): Maths => ({ kind: "number", text });
const isWhole = (maths?: Maths) => maths?.kind === "number" && /^\d+$/.test(maths.text);
const isFunction = (token: string) => token.startsWith("\\") && FUNCTIONS.includes(token.slice(1));
const SIGNS = ["+", "-", "±", "∓"];
const ROUNDINGS: Record<string, [name: string, close: string]> = { "⌊": ["floor", "⌋"], "⌈": ["ceil", "⌉"] };

function parseWhole(tokens: string[]): Maths {
  let at = 0;
  let openBars = 0;
  let failed = false;
  const peek = () => tokens[at] ?? "";
  const take = (...wanted: string[]) => (wanted.includes(peek()) ? tokens[at++] : undefined);
  const fail = (): Maths => {
    [failed, at] = [true, tokens.length];
    return number("0");
  };
  const closed = (inside: Maths, close: string) => (take(close) ? inside : fail());

  function sum(): Maths {
    let left = marked(signed(product));
    for (let sign = take(...SIGNS); sign; sign = take(...SIGNS)) left = operation(sign, left, marked(signed(product)));
    while (peek().startsWith("@")) left = { kind: "measure", unit: tokens[at++]?.slice(1) ?? "", parts: [left] };
    return left;
  }

  function marked(amount: Maths): Maths {
    const unit = take("°", "%");
    return unit ? { kind: "measure", unit, parts: [amount] } : amount;
  }

  function signed(rest: () => Maths): Maths {
    const sign = take(...SIGNS);
    return sign ? operation(sign, number("0"), rest()) : rest();
  }

  function product(): Maths {
    let left = power();
    for (;;) {
      const sign = take("*", "/");
      if (sign) left = operation(sign, left, signed(power));
      else if (startsFactor()) {
        const isMixed = isWhole(left) && peek() === "\\frac";
        const right = power();
        const isFraction = right.kind === "operation" && right.name === "/" && right.parts.every(isWhole);
        left = operation(isMixed && isFraction ? "+" : "*", left, right);
      } else return left;
    }
  }

  function startsFactor(): boolean {
    if (peek() === "|") return openBars === 0;
    if (/^[\d.]/.test(peek())) return /^[)}!]$/.test(tokens[at - 1] ?? "");
    return /^(?:[\p{L}({⌊⌈]|\\(?!end)[a-z])/u.test(peek());
  }

  function power(): Maths {
    let base = primary();
    // Two marks are a double factorial, not the factorial of one.
    while (take("!")) base = operation(take("!") ? "!!" : "!", base);
    return take("^") ? operation("^", base, signed(power)) : base;
  }

  function primary(): Maths {
    const token = tokens[at++] ?? "";
    const rounding = token.length === 1 && ROUNDINGS[token];
    if (/^\.?\d/.test(token)) return peek() === "\\overline" ? repeating(token) : decimal(token);
    if (/^\p{L}$/u.test(token)) return { kind: "symbol", text: take("_") ? token + JSON.stringify(primary()) : token };
    if (token === "\\pi" || token === "∞") return { kind: "symbol", text: token };
    if (token === "\\frac") return operation("/", primary(), primary());
    if (token === "\\binom") return operation("binom", primary(), primary());
    if (token === "\\sqrt" || token === "\\cbrt") {
      const degree = take("[") ? closed(sum(), "]") : number(token === "\\sqrt" ? "2" : "3");
      return operation("root", primary(), degree);
    }
    if (isFunction(token)) return call(token.slice(1));
    if (rounding) return operation(rounding[0], closed(sum(), rounding[1]));
    if (token === "|") {
      openBars++;
      const inside = closed(sum(), "|");
      openBars--;
      return operation("abs", inside);
    }
    if (/^\\begin\{[pb]?matrix/.test(token)) return matrix(token.replace("begin", "end"));
    return ["(", "[", "{", "\\{"].includes(token) ? bracketed(token) : fail();
  }

  function decimal(digits: string): Maths {
    return peek() === "." && tokens[at + 1] === "\\overline" ? repeating(digits + take(".")) : number(digits);
  }

  /** 0.1\overline{6} is 0.1 + 6/90. */
  function repeating(start: string): Maths {
    at++;
    const period = primary();
    if (period.kind !== "number" || !start.includes(".")) return fail();
    const nines = "9".repeat(period.text.length) + "0".repeat(start.split(".")[1]?.length ?? 0);
    return operation("+", number(start), operation("/", period, number(nines)));
  }

  function call(name: string): Maths {
    const base = name === "log" && take("_") ? [primary()] : [];
    const exponent = take("^") && signed(primary);
    const isBracketed = peek() === "(";
    let argument = isBracketed ? primary() : signed(power);
    // In sin 2x cos x, an argument runs up to the next function.
    while (!isBracketed && startsFactor() && !isFunction(peek())) argument = operation("*", argument, power());
    if (!isBracketed) argument = marked(argument);
    if (!exponent) return operation(name, argument, ...base);
    if (exponent.kind === "number") return operation("^", operation(name, argument, ...base), exponent);
    const isInverse = isIdentical(exponent, operation("-", number("0"), number("1")));
    return isInverse ? operation(`arc${name}`, argument) : fail();
  }

  function series(separator: string): Maths[] {
    const parts = [sum()];
    while (take(separator)) parts.push(sum());
    return parts;
  }

  function bracketed(open: string): Maths {
    if (open === "\\{" && take("\\}")) return { kind: "group", shape: "list", parts: [] };
    const parts = series(",");
    if (open.endsWith("{")) return closed(oneOr("list", parts), open.replace("{", "}"));
    const close = take(")", "]");
    return close ? oneOr((open + close) as Shape, parts) : fail();
  }

  /** One row or one column is a vector, which is written as a tuple too. */
  function matrix(end: string): Maths {
    const rows = [series("&")];
    while (take("¶") && peek() !== end) rows.push(series("&"));
    const isVector = rows.length === 1 || rows.every((row) => row.length === 1);
    const asRow = (parts: Maths[]): Maths => ({ kind: "group", shape: "[]", parts });
    return closed({ kind: "group", shape: "matrix", parts: isVector ? rows.flat() : rows.map(asRow) }, end);
  }

  const tree = sum();
  return failed || at < tokens.length ? { kind: "unparsed", text: tokens.join(" ") } : tree;
}
