import { asText, jsonIn } from "../../core/loose-json.js";
import type { Reply } from "../../core/target.js";

/**
 * A promptfoo provider may answer with data, and a script then reads `output.field`; a reply of ours is text. So data
 * is stored as JSON that ends in this white space, which tells it from a text that happens to be JSON.
 */
export const DATA_MARK = " \t";

/** The output as promptfoo's assertions would get it from a model that was asked in this way. */
export function outputOf({ output, tool_calls = [] }: Reply, { structured, responses }: Asked): unknown {
  const calls = tool_calls.map(({ id, name, arguments: given }) => ({
    id,
    called: { name, arguments: asText(given) },
  }));
  if (calls.length === 0) return structured || output.endsWith(DATA_MARK) ? (jsonIn(output) ?? output) : output;
  if (responses) return calls.map(({ id, called }) => asText({ type: "function_call", call_id: id, ...called })).at(-1);
  const listed = calls.map(({ id, called }) => ({ id, type: "function", function: called }));
  return output === "" ? listed : { role: "assistant", content: output, tool_calls: listed };
}

export interface Asked {
  /** The model was held to a JSON Schema. */
  structured: boolean;
  /** Through the Responses API. */
  responses: boolean;
}
