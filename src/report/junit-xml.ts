export interface JunitCase {
  name: string;
  classname: string;
  ms?: number | null;
  problem?: { tag: "failure" | "error" | "skipped"; type: string; text: string };
  output?: string;
}

export interface JunitCounts {
  tests: number;
  failures: number;
  errors: number;
}

export const XML_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n';

export function testcaseXml({ name, classname, ms, problem, output }: JunitCase): string {
  const parts = [`    ${openTag("testcase", { name, classname, time: seconds(ms) })}`];
  if (problem) {
    const { tag, type, text } = problem;
    const attributes = { message: text.split("\n", 1)[0], type: tag === "skipped" ? undefined : type };
    parts.push(`${openTag(tag, attributes)}${escapeXml(text)}</${tag}>`);
  }
  if (output) parts.push(`<system-out>${escapeXml(output)}</system-out>`);
  return `${parts.join("")}</testcase>\n`;
}

export function openTag(tag: string, attributes: Record<string, string | number | undefined>): string {
  const pairs = Object.entries(attributes).filter(([, value]) => value !== undefined);
  const written = pairs.map(([key, value]) => ` ${key}="${escapeXml(String(value)).replace(/[\t\n]/g, reference)}"`);
  return `<${tag}${written.join("")}>`;
}

export function seconds(ms: number | null | undefined): string | undefined {
  return typeof ms === "number" ? (ms / 1000).toFixed(3) : undefined;
}

/** XML 1.0 cannot hold most control characters or half a surrogate pair, even escaped, so they are spelt out. */
function escapeXml(text: string): string {
  return text
    .replace(/[^\t\n\r\x20-\uD7FF\uE000-\uFFFD\u{10000}-\u{10FFFF}]/gu, spellOut)
    .replace(/[&<>"\r]/g, reference);
}

const spellOut = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
const NAMED: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };
const reference = (character: string) => NAMED[character] ?? `&#${character.charCodeAt(0)};`;
