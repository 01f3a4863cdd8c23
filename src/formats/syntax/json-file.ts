import { MORE_AFTER_END, readJson } from "./json.js";
import { syntax as jsonLines } from "./json-lines.js";
import type { Syntax } from "./syntaxes.js";

/** One JSON value or, as pandas and Hugging Face write under the same ending, one object after another. */
export const syntax: Syntax = {
  read(file, text) {
    const whole = readJson(file, text);
    if (!whole.problems[0]?.message.includes(MORE_AFTER_END) || !OBJECT_AFTER_OBJECT.test(text)) return whole;
    return jsonLines.partReader(file)({ text, linesBefore: 0, rowsBefore: 0, isLast: true });
  },
};

const OBJECT_AFTER_OBJECT = /\},?[ \t\r]*\n\s*\{/;
