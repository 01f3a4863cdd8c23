import { asText, jsonIn } from "../../core/loose-json.js";
import type { Reply } from "../../core/target.js";

/**
 * A promptfoo provider may answer with data, and a script then reads `output.field`; a reply of ours is text. So data
 * is stored as JSON that ends in this white space, which tells it from a text that happens to be JSON.
 */
export const DATA_MARK = " \t";

/** The output as promptfoo's assertions would get it. `structured` says that the model was held to a JSON Schema. */
export function outputOf({ output, tool_calls }: Reply, structured: boolean): unknown {
  if (output === "" && tool_calls?.length) {
    return tool_calls.map(({ id, name, arguments: given }) => ({
      id,
      type: "function",
      function: { name, arguments: asText(given) },
    }));
  }
  return structured || output.endsWith(DATA_MARK) ? (jsonIn(output) ?? output) : output;
}
