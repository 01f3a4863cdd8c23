import MarkdownIt from "markdown-it";
import type { Span } from "../../src/core/answers/context.js";
import { isContainer, jsonIn } from "../../src/core/loose-json.js";

/**
 * A text as Markdown or JSON. All its words are spans of the text itself, so nothing can be reworded, renumbered or
 * rounded, and a mark finds its place. Nothing, where anything but markup would be lost.
 */
export function layOut(text: string): Piece[] | undefined {
  if (text.length > LONGEST_LAID_OUT) return undefined;
  const json = layOutJson(text, { start: 0, end: text.length });
  return json ? [{ tag: "pre", pieces: json }] : layOutMarkdown(text);
}

/** A string is spacing that was added. */
export type Piece = Span | string | Box;

interface Box {
  tag: string;
  kind?: string;
  pieces: Piece[];
}

/** Any other text stays as it is. */
export function indentJson(text: string): string {
  const pieces = text.length <= LONGEST_LAID_OUT * 10 && layOutJson(text, { start: 0, end: text.length });
  return pieces
    ? leavesOf(pieces)
        .map((leaf) => (typeof leaf === "string" ? leaf : text.slice(leaf.start, leaf.end)))
        .join("")
    : text;
}

/** A reply's words without its markup, for a preview that has only a few lines. */
export function withoutLayout(text: string): string {
  const wordsOf = (piece: Piece): string => {
    if (typeof piece === "string") return piece;
    if (!("tag" in piece)) return text.slice(piece.start, piece.end);
    const isInline = /^(?:strong|em|code|span)$/.test(piece.tag) && piece.kind !== "marker";
    return piece.pieces.map(wordsOf).join("") + (isInline ? "" : " ");
  };
  return layOut(text)?.map(wordsOf).join("").trim() || text;
}

export const leavesOf = (pieces: Piece[]): (Span | string)[] =>
  pieces.flatMap((piece) => (typeof piece === "object" && "tag" in piece ? leavesOf(piece.pieces) : piece));

/** Drawing more would stall the page. */
const LONGEST_LAID_OUT = 50_000;

/** Only space is changed: parsing would round a long id, turn 1.10 into 1.1, and drop a repeated key. */
function layOutJson(text: string, { start, end }: Span): Piece[] | undefined {
  const source = text.slice(start, end);
  if (!isContainer(jsonIn(source))) return undefined;
  const tokens = [...source.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"|[[\]{},:]|[^\s[\]{},:]+/g)];
  const pieces: Piece[] = [];
  let depth = 0;
  let isFlat = false;
  const newLine = () => pieces.push(`\n${"  ".repeat(Math.min(depth, 20))}`);
  for (const [at, { 0: token, index }] of tokens.entries()) {
    const span = { start: start + index, end: start + index + token.length };
    if (token === "]" || token === "}") {
      depth--;
      if (!isFlat) newLine();
      isFlat = false;
    }
    pieces.push(tokens[at + 1]?.[0] === ":" ? { tag: "span", kind: "json-key", pieces: [span] } : span);
    if (token === "[" || token === "{") {
      depth++;
      isFlat = /^(?:\[[^[\]{}\n"]{0,60}\]|\[\s*\]|\{\s*\})/.test(source.slice(index, index + 62));
      if (!isFlat) newLine();
    } else if (token === ":" || (token === "," && isFlat)) pieces.push(" ");
    else if (token === ",") newLine();
  }
  return pieces;
}

// HTML, images, links, entities and escapes stay as they are written, and so LaTeX does. "> 5" is no quotation.
const parser = new MarkdownIt("zero").enable("heading list fence table hr backticks emphasis newline".split(" "));
type Token = ReturnType<typeof parser.parse>[number];

function layOutMarkdown(text: string): Piece[] | undefined {
  const root: Box = { tag: "", pieces: [] };
  const open = [root];
  const add = (...pieces: Piece[]) => open.at(-1)?.pieces.push(...pieces);
  const begin = (tag: string, kind?: string) => {
    const box = { tag, kind, pieces: [] };
    add(box);
    open.push(box);
  };
  let cursor = 0;
  let isWhole = true;
  /** The parser gives no positions, but its tokens come in order, with only a table's frame or space between them. */
  const take = (words: string): Span => {
    const start = isWhole ? text.indexOf(words, cursor) : -1;
    isWhole = start >= 0 && isFrame(text.slice(cursor, start));
    cursor = start + words.length;
    return { start, end: cursor };
  };
  const takeNext = (pattern: RegExp) => take(pattern.exec(text.slice(cursor, cursor + 2000))?.[0] ?? "");
  const indentation = () =>
    /(?:^|\n)([ \t]*)$/.exec(/^\s*/.exec(text.slice(cursor, cursor + 200))?.[0] ?? "")?.[1] ?? "";
  const isInTable = () => open.some(({ tag }) => tag === "table");
  const isFrame = (skipped: string) => (isInTable() ? /^[\s|]*$/ : /^\s*$/).test(skipped);

  const addInline = (tokens: Token[]) => {
    const margin = open.length > 2 ? text.slice(text.lastIndexOf("\n", cursor) + 1, cursor).length + 1 : 0;
    const stressed: Span[] = [];
    for (const { type, content, markup, nesting, tag } of tokens) {
      if (type === "text") add(...(content ? [take(content)] : []));
      else if (type.endsWith("break")) add(`\n${indentation().slice(margin)}`);
      else if (type === "code_inline") {
        const start = take(markup).end;
        for (const line of content.split(" ")) take(line);
        add({ tag, pieces: [{ start, end: take(markup).start }] });
      } else if (nesting === 1) {
        stressed.push(take(markup));
        begin(tag);
      } else {
        const [opening, closing, box] = [stressed.pop() as Span, take(markup), open.pop() as Box];
        if (!isEmphasis(text, opening, closing))
          Object.assign(box, { tag: "span", pieces: [opening, ...box.pieces, closing] });
      }
    }
  };

  for (const token of parser.parse(text, {})) {
    const { type, tag, markup, info, nesting } = token;
    if (!isWhole) return undefined;
    if (type === "inline") {
      if (open.length === 2) add(indentation().replace(/^ $/, ""));
      addInline(token.children ?? []);
    } else if (type === "fence") {
      take(markup);
      if (info.trim()) add({ tag: "div", kind: "note", pieces: [take(info.trim())] });
      const lines = token.content.replace(/\n$/, "").split("\n").map(take);
      const json = layOutJson(text, { start: lines[0]?.start ?? 0, end: cursor });
      add({ tag: "pre", pieces: json ?? lines.flatMap((line, at) => (at > 0 ? ["\n", line] : line)) });
      takeNext(new RegExp(`^\\s*${markup}+(?=[ \\t]*(?:\\r|\\n|$))`));
    } else if (type === "hr") {
      takeNext(/[-*_][-*_ \t]*/);
      add({ tag, pieces: [] });
    } else if (type === "list_item_open") {
      // The marker is the reply's own: a number may be an option's label, and a dash may be a minus.
      begin("li");
      add({ tag: "span", kind: "marker", pieces: [take(info + markup)] });
      begin("div");
    } else if (type === "heading_open") {
      const hashes = take(markup);
      // "# of apples" and "#### 18" are no headings.
      const isHeading = /^ +(?!\p{Ll}).*\p{L}/u.test(text.slice(cursor, cursor + 200));
      begin("p", isHeading ? "text-heading" : undefined);
      if (!isHeading) add(hashes, " ");
    } else if (nesting === 1) begin(tag === "ol" ? "ul" : tag);
    else {
      if (type === "thead_close") takeNext(/^[ \t|]*\r?\n[-:| \t]+/);
      if (type === "table_close") takeNext(/^[ \t|]*/);
      open.length -= type === "list_item_close" ? 2 : 1;
    }
  }
  return isWhole && isFrame(text.slice(cursor)) ? root.pieces : undefined;
}

/** The signs of 2*3*4, a^*b^*, 2**3**4 and __init__ are part of what is said. */
function isEmphasis(text: string, opening: Span, closing: Span): boolean {
  const inside = text.slice(opening.end, closing.start);
  return (
    text[opening.start] === "*" &&
    !/[\w)\]}^/.\\]/.test(text.charAt(opening.start - 1)) &&
    !/[\w(/]/.test(text.charAt(closing.end)) &&
    !/[\^\\]$/.test(inside) &&
    (opening.end - opening.start > 1 || /\p{L}/u.test(inside))
  );
}
