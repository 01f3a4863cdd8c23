import { messageOf } from "../errors.js";
import { isRecord, jsonIn, MOST_NESTED } from "../loose-json.js";

/**
 * The JSON that a reply is, or holds in fenced blocks, or else why it has none. Of blocks with the same keys the last
 * counts, as it corrects the others; blocks with other keys are other things.
 */
export function readJson(reply: string): { values: unknown[]; fault?: string } {
  const whole = jsonIn(reply.trim());
  if (whole !== undefined) return { values: [whole] };
  const blocks = blocksIn(reply);
  const marked = blocks.filter(({ language }) => /^json[c5]?$/.test(language));
  const texts = (marked.length > 0 ? marked : blocks.filter(({ language }) => !language)).map(({ text }) => text);
  const values = texts.map(jsonIn).filter((json) => json !== undefined);
  const last = texts.at(-1) ?? reply.trim();
  // An earlier block must not stand in for an answer that is broken.
  if (values.length === 0 || (marked.length > 0 && jsonIn(last) === undefined)) {
    return { values: [], fault: whyUnreadable(last) };
  }
  const shapeOf = (json: unknown) => (isRecord(json) ? JSON.stringify(Object.keys(json).sort()) : typeof json);
  return { values: [...new Map(values.map((json) => [shapeOf(json), json])).values()] };
}

function whyUnreadable(text: string): string {
  try {
    JSON.parse(text);
    return `The JSON is nested more than ${MOST_NESTED} deep`;
  } catch (thrown) {
    return `Not valid JSON: ${messageOf(thrown)}`;
  }
}

/** A fence closes at the first like it that is not inside a JSON string, which may itself hold three backticks. */
function blocksIn(reply: string): { language: string; text: string }[] {
  const blocks = [];
  const opening = /(`{3,9}|^~{3,9})[ \t]*(json(?=[\d"])(?!5\s)|[a-z][\w+#-]*)?(?: +[\w-]+=[^\n]*)?/gim;
  for (let open = opening.exec(reply); open; open = opening.exec(reply)) {
    const [, fence = "", language = ""] = open;
    const start = opening.lastIndex;
    const closing = new RegExp(String.raw`"(?:[^"\\\n]|\\.){0,100000}"?|(${fence}+)`, "g");
    closing.lastIndex = start;
    let close = closing.exec(reply);
    while (close && !close[1]) close = closing.exec(reply);
    if (!close) break;
    blocks.push({ language: language.toLowerCase(), text: reply.slice(start, close.index) });
    opening.lastIndex = closing.lastIndex;
  }
  return blocks;
}
