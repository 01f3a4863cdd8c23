import type * as Yaml from "yaml";
import { LIMITS, TOO_DEEP } from "../limits.js";
import { type Document, errorAt, spansIn, unreadable } from "./document.js";
import type { Syntax } from "./syntaxes.js";
import { parseInParts } from "./yaml-in-parts.js";
import { type Anchors, toTree, YamlFlaw, type YamlNode } from "./yaml-tree.js";

export const syntax: Syntax = { read: readYaml };

/** YAML 1.2, with anchors and merge keys. */
export async function readYaml(file: string, saved: string): Promise<Document> {
  const text = saved.replace(/\r\n?/g, "\n");
  const yaml = await import("yaml");
  const span = spansIn(file, text);
  let root: YamlNode;
  try {
    if (text.length > LIMITS.yamlMegabytes * 2 ** 20) throw tooLarge(`${LIMITS.yamlMegabytes} MB for YAML`);
    const parsePart = (part: string, anchors: Anchors) => parse(yaml, part, anchors);
    root = (await parseInParts(file, text, parsePart)) ?? parsePart(text, { nodes: new Map(), repeated: 0 });
  } catch (thrown) {
    if (!(thrown instanceof YamlFlaw)) throw thrown;
    return unreadable(file, [errorAt(span(thrown.start, thrown.end), thrown.message)]);
  }
  const find = (path: readonly (string | number)[]) => {
    let node = root;
    let offset = 0;
    for (const step of path) {
      const child = node.children?.get(step);
      if (!child) break;
      node = child;
      offset += child.offset ?? 0;
    }
    return { node, offset };
  };
  return {
    file,
    data: root.data,
    problems: [],
    locate(path, part) {
      const { node, offset } = find(path);
      const at = (part && node.key) || node;
      const start = at.start + offset;
      let end = at.end + offset;
      while (end > start && /\s/.test(text[end - 1] as string)) end--;
      return span(start, end);
    },
    spelling: (path) => find(path).node.spelling,
  };
}

function parse(yaml: typeof Yaml, text: string, anchors: Anchors): YamlNode {
  if (text.length - (anchors.padding ?? 0) > LIMITS.wholeYamlMegabytes * 2 ** 20) {
    throw tooLarge(`${LIMITS.wholeYamlMegabytes} MB for YAML that is not a plain list of cases, one to a dash`);
  }
  // The library's own check for repeated keys takes quadratic time.
  const composed = new yaml.Composer({ uniqueKeys: false }).compose(tokens(yaml, text), true, text.length);
  const documents = [...composed];
  for (const { errors, warnings } of documents) {
    const error = errors[0] ?? warnings.find(({ code }) => code === "TAG_RESOLVE_FAILED");
    if (!error) continue;
    const advice = /[:-]\u00A0/.test(text.slice(...error.pos)) ? NO_BREAK_SPACE : ADVICE[error.code];
    throw new YamlFlaw(`Not valid YAML: ${advice ?? error.message}.`, ...error.pos);
  }
  const trees = documents.map(({ contents }) => toTree(yaml, contents, anchors));
  const [first, second] = trees.filter(({ data }) => data !== null);
  if (second)
    throw new YamlFlaw("A test file holds one YAML document. Remove the --- above.", second.start, second.end);
  return first ?? toTree(yaml, null, anchors);
}

/** Stops at the limit on nesting, before the rest of the text has cost anything. */
function* tokens(yaml: typeof Yaml, text: string): Generator<Yaml.CST.Token> {
  const parser = new yaml.Parser();
  for (const lexeme of new yaml.Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) {
      yield token;
      if (token.type === "error") return;
    }
    if (parser.stack.length > LIMITS.depth + 2) throw new YamlFlaw(TOO_DEEP, parser.offset - 1, parser.offset);
  }
  yield* parser.end();
}

const NO_BREAK_SPACE = "there is a no-break space here, as pasted from a web page; type a plain space in its place";

const ADVICE: Partial<Record<Yaml.ErrorCode, string>> = {
  BLOCK_AS_IMPLICIT_KEY: 'text that holds ": " needs quotes around it, and keys of one object must line up',
  TAB_AS_INDENT: "indent with spaces, not tabs",
  TAG_RESOLVE_FAILED: "text that starts with ! needs quotes around it",
  BAD_DQ_ESCAPE: "in double quotes a backslash is written twice; in single quotes, once",
};

function tooLarge(limit: string): YamlFlaw {
  return new YamlFlaw(
    `This is over the limit of ${limit}. Keep the cases in a JSONL or CSV file, and link to it.`,
    0,
    1,
  );
}
