import { CaseError } from "../../core/errors.js";
import type { Reply } from "../../core/target.js";
import { quote } from "../../core/wording.js";

export type Ending = keyof typeof ENDINGS | "unknown";

/** What a server's word for the end of a reply means. Servers pass on their model's own word, in any letter case. */
export function endingOf(word: string): Ending {
  const plain = word.trim().toLowerCase().replace(/[- ]/g, "_");
  return (Object.keys(ENDINGS) as (keyof typeof ENDINGS)[]).find((key) => ENDINGS[key].test(plain)) ?? "unknown";
}

const ENDINGS = {
  whole:
    /^(|stop(_sequence|_word)?|eos(_token)?|end(_turn)?|completed?|finish(ed)?|normal|tool_(calls?|use)|function_call)$/,
  cut: /^(length|model_length|max_(output_|new_)?tokens|token_limit|model_context_window_exceeded)$/,
  filtered: /filter|safety|sensitive|prohibited|recitation|blocklist|spii|guardrail|moderation|refusal|toxic/,
  failed: /error|^(failed|abort(ed)?|cancell?ed|timeout|insufficient_system_resource)$/,
};

/** Throws unless the reply is an answer to score. `said` is false where the server sent no text, not even an empty one. */
export function refuseNonAnswer(reply: Reply, word: string, said: boolean): void {
  const ending = endingOf(word);
  const empty = !reply.output.trim() && !reply.tool_calls;
  // A call that is known to have been billed keeps its bill, and so is not bought again unasked.
  const failure = (message: string) => new CaseError("server", message, reply.cost_usd ? reply : undefined);
  if (ending === "failed") throw failure(`The model stopped before it finished its reply (${word}).`);
  if (ending === "unknown") {
    throw new CaseError(
      "server",
      `The server's reply is marked ${quote(word)}, which is no known ending of a whole answer.`,
      reply,
    );
  }
  if (ending === "filtered") {
    throw new CaseError("filtered", `The provider's content filter stopped the reply (${word}).`, reply);
  }
  if (ending === "cut" && empty) {
    const spent = reply.tokens ? ` (${reply.tokens.output} tokens)` : "";
    const advice = "Raise the token cap (max_tokens): a reasoning model may need 25,000.";
    throw new CaseError(
      "truncated",
      `The reply reached its token cap${spent} before the answer began. ${advice}`,
      reply,
    );
  }
  if (empty && !reply.thinking && !(said && word)) throw failure("The server's reply has no content.");
}
