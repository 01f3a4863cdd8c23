import * as yaml from "yaml";
import { plural } from "../../core/wording.js";

/** One small change that may undo a slip. Lines and columns count from 0. */
export interface Repair {
  line: number;
  /** Where in the line the fault begins. */
  column: number;
  /** What is wrong and what to change. */
  advice: string;
  title: string;
  /** The new text of each line that it changes. */
  lines: Map<number, string>;
  /** Of two that leave the file as sound, the lower is the likelier. */
  rarity: number;
}

/** For a line that looks wrong in itself. Only a trial can tell, since `- openai:my-model` or a line of prose looks so too. */
export function repairsWithin(lines: string[], line: number): Repair[] {
  const text = lines[line] ?? "";
  const { column, rest, key, value } = partsOf(text);
  const repairs: Repair[] = [];
  const add = (at: number, mended: string, advice: string, title: string, rarity = 0) =>
    repairs.push({ line, column: at, advice, title, lines: new Map([[line, mended]]), rarity });
  const spaced = (at: number) => `${text.slice(0, at)} ${text.slice(at)}`;

  const odd = /^[\s-]*?(\t|\u00A0)/.exec(text) ?? /^[^:]*:(\u00A0)/.exec(text);
  for (const width of odd?.[1] === "\t" ? [2, 4, 8] : odd ? [1] : []) {
    const plain = (each: string) =>
      each.replace(/^[\s-]*(?:[^:]*:\u00A0)?/, (lead) =>
        lead.replace(/\u00A0/g, " ").replace(/\t/g, " ".repeat(width)),
      );
    const changed = lines.flatMap((each, at) => (plain(each) === each ? [] : [[at, plain(each)] as const]));
    const advice = width > 1 ? "indent with spaces, not tabs." : NO_BREAK_SPACE;
    const at = (odd?.[0].length ?? 1) - 1;
    repairs.push({ line, column: at, advice, title: "Use plain spaces", lines: new Map(changed), rarity: width / 10 });
  }
  if (/^-[^\s-]/.test(rest)) add(column, spaced(column + 1), "put a space after the dash.", "Add the space");
  const [tight] = /^(?:[\w$.-]+|"[^"]*"):(?!\/\/)(?=\S)/.exec(rest) ?? [];
  if (tight) add(column, spaced(column + tight.length), "put a space after the colon.", "Add the space");
  const [bare, name = ""] = /^([\w$][\w$.-]*|"[^"]*")(?: *[=;](?= |$)|(?= |$))/.exec(rest) ?? [];
  if (bare) {
    const mended = `${text.slice(0, column)}${name}:${rest.slice(bare.length)}`;
    add(column, mended, `put a colon after "${name.replaceAll('"', "")}".`, "Add the colon", 0.8);
  }

  // `- Note: this` is an object, but `- {{x}}: this` can only be text.
  const written = key !== undefined && !/^[{[*&@`%]/.test(key) ? value : /^\s*-/.test(text) ? rest : "";
  if (written === "" || readsAsWritten(written)) return repairs;
  if (written !== rest && /^\s*- +(?![a-z_$]\w*:)/.test(text)) {
    add(column, text.slice(0, column) + quoted(rest), 'text that holds ": " needs quotes around it.', QUOTE, 0.8);
  }
  const at = text.length - written.length;
  const [first = ""] = written;
  const [, body = "", comment = ""] = /^(.*?)(\s+#.*|\s*)$/.exec(written) ?? [];
  const put = (mended: string, advice: string, title: string, rarity?: number) =>
    add(at, text.slice(0, at) + mended, advice, title, rarity);
  const [, inner, after] = /^(["'])(.*)\1(\s+#.*|\s*)$/.exec(written)?.slice(1) ?? [];
  const closer = CLOSERS[first];
  if (inner !== undefined) {
    const advice = written.includes("\\") && first === '"' ? BACKSLASH : `a ${first} inside this text ends it early.`;
    put(quoted(inner) + after, `${advice} Use the other kind of quotes.`, "Change the quotes");
  }
  if (closer) {
    const advice = `this ${first} is never closed. Put ${closer} at its end.`;
    put(body + closer + comment, advice, `Add the closing ${closer}`, 0.2);
    if (comment.trim()) put(written.trimEnd() + closer, advice, `Add the closing ${closer}`, 0.3);
  }
  const start = /^(\{\{|[-?] |[[\]{},*&@`%!|>"'])/.exec(body)?.[0].trim();
  const why = start ? `starts with ${start}` : body.endsWith(":") ? "ends with a colon" : 'holds ": "';
  const isOpen = closer !== undefined && closer !== first && body.split(first).length > body.split(closer).length;
  put(quoted(body) + comment, `text that ${why} needs quotes around it.`, QUOTE, isOpen ? 4 : 0.5);
  return repairs;
}

/** Moves the line, alone or with all that is under it, to where the lines around it suggest; or gives it a dash. */
export function repairsOfIndent(lines: string[], line: number): Repair[] {
  const text = lines[line] ?? "";
  const own = partsOf(text);
  const next = contentLines(lines, line, 1).slice(0, 2);
  const around = [...linesAbove(lines, line), ...next].map((at) => partsOf(lines[at]));
  const near = around.flatMap(({ indent, column }) => [indent, column]);
  const isItem = own.column > own.indent;
  const columns = new Set([...near, ...[-2, -1, 1, 2].map((by) => own.indent + by), (near[1] ?? 0) + 2]);
  const under = linesUnder(lines, line);
  const repairs: Repair[] = [];
  for (const indent of columns) {
    const by = indent - own.indent;
    if (indent < 0 || (by === 0 && !/^\s*\t/.test(text))) continue;
    const moved = (at: number) => {
      const each = lines[at] ?? "";
      return [at, " ".repeat(Math.max(0, partsOf(each).indent + by)) + each.trimStart()] as const;
    };
    const like = around.find((other) => (isItem ? other.indent : other.column) === indent);
    const match = isItem ? like && like.column > like.indent && "the other dashes" : like?.key;
    const lineUp = match ? `, to line it up with ${isItem ? match : `"${match}"`}` : "";
    const spaces = plural(Math.abs(by), "space");
    const advice = /^\s*\t/.test(text)
      ? "indent with spaces, not tabs."
      : `this line is indented ${by > 0 ? `too little. Add ${spaces}` : `too far. Take away ${spaces}`}${lineUp}.`;
    const repair = { line, column: own.indent, advice, title: "Fix the indentation" };
    // Any line with no key can be pushed into the text above it.
    const isProse = own.key === undefined && !isItem;
    const rarity = (isProse ? 3 : 1) + (text.includes("\t") ? -0.5 : Math.abs(by) / 10);
    repairs.push({ ...repair, lines: new Map([moved(line)]), rarity });
    if (under.length > 0)
      repairs.push({ ...repair, lines: new Map([line, ...under].map(moved)), rarity: rarity + 0.5 });
  }
  for (const indent of own.key !== undefined && !isItem ? [own.indent - 2, own.indent] : []) {
    if (indent < 0) continue;
    const mended = new Map([[line, `${" ".repeat(indent)}- ${own.rest}`]]);
    const advice = "a new item of the list starts here. Put a dash before it.";
    repairs.push({ line, column: own.indent, advice, title: "Add the dash", lines: mended, rarity: 2 });
  }
  return repairs;
}

/** The line before, and from there up each that is indented no further than those below it: siblings and parents. */
export function linesAbove(lines: string[], line: number): number[] {
  let most = Number.POSITIVE_INFINITY;
  const seen = new Map<number, number>();
  return contentLines(lines, line, -1).filter((at) => {
    const { indent } = partsOf(lines[at]);
    if (indent > most) return false;
    most = indent;
    return (seen.set(indent, (seen.get(indent) ?? 0) + 1).get(indent) as number) <= 2;
  });
}

/** The lines after this one that are indented further, and so belong to it. */
export function linesUnder(lines: string[], line: number): number[] {
  const { indent } = partsOf(lines[line]);
  const below = contentLines(lines, line, 1);
  const ends = below.findIndex((at) => partsOf(lines[at]).indent <= indent);
  return ends === -1 ? below : below.slice(0, ends);
}

/** Those before or after this one, nearest first, that are neither blank nor a comment. */
export function contentLines(lines: string[], line: number, step: 1 | -1): number[] {
  const found: number[] = [];
  for (let at = line + step; at >= 0 && at < lines.length; at += step)
    if (!/^\s*(#|$)/.test(lines[at] ?? "")) found.push(at);
  return found;
}

/** `column` is where the line goes on after its dashes. */
export function partsOf(text = "") {
  const [lead = "", spaces = ""] = /^(\s*)(?:-(?: +|$))*/.exec(text) ?? [];
  const rest = text.slice(lead.length);
  const [, key, value = ""] = /^("[^"]*"|'[^']*'|[^\s"'#][^#]*?):(?:[ \t]+(.*))?$/.exec(rest) ?? [];
  return { indent: spaces.length, column: lead.length, rest, key, value };
}

function readsAsWritten(value: string): boolean {
  if (/^[\p{L}\p{N}][^:]*$|^#/u.test(value)) return true;
  const document = yaml.parseDocument(`a: ${value}`);
  const isWordy = /^(\{\{|\*\S+\s+[^\s#]|\*\S*\*)/.test(value);
  return document.errors.length + document.warnings.length === 0 && !isWordy;
}

/** In the kind of quotes that needs no escapes, where there is one. */
const quoted = (text: string) => (/["\\]/.test(text) ? `'${text.replaceAll("'", "''")}'` : `"${text}"`);

const CLOSERS: Record<string, string> = { '"': '"', "'": "'", "[": "]", "{": "}" };
const QUOTE = "Put the text in quotes";
const BACKSLASH = "in double quotes a backslash starts an escape.";
const NO_BREAK_SPACE = "there is a no-break space here, as pasted from a web page. Type a plain space in its place.";
