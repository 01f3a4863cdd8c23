import { CaseError } from "../../core/errors.js";
import type { Reply, Request } from "../../core/target.js";
import { withThinkingApart } from "../../core/thinking.js";
import { textOf, thinkingIn, toolCallsIn } from "../../core/transcript.js";
import { clip, formatCount, quote } from "../../core/wording.js";
import type { Answer } from "./adapters/adapter.js";

/** The reply to score. Throws a `CaseError`, with what was paid for, when there is none. */
export function toReply(answer: Answer, cost_usd: number | null, latency_ms: number | null): Reply {
  if ("lacks" in answer) {
    const advice = "Check that the base URL is an OpenAI-compatible API.";
    throw new CaseError("server", `The server's reply has no ${answer.lacks}. ${advice}`);
  }
  const { message, finish: word, said, tokens, chosen, firstTokenMs } = answer;
  const ending = endingNamed(word);
  const given: Reply = { messages: [message], tokens, cost_usd, latency_ms };
  if (ending === "cut") given.truncated = true;
  if (chosen) given.answered_by = chosen;
  if (firstTokenMs !== undefined) given.first_token_ms = Math.round(firstTokenMs);
  refuseRunaway(given);
  const reply = withThinkingApart(given);
  const empty = !textOf(reply.messages[0]).trim() && toolCallsIn(reply.messages).length === 0;
  // A call that is known to have been billed keeps its bill, and so is not bought again unasked.
  const failure = (message: string) => new CaseError("server", message, reply.cost_usd ? reply : undefined);
  if (ending === "failed") throw failure(`The model stopped before it finished its reply (${word}).`);
  if (!ending) {
    const why = `The server's reply is marked ${quote(word)}, which is no known ending of a whole answer.`;
    throw new CaseError("server", why, reply);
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
  if (empty && !thinkingIn(reply.messages) && !(said && word)) throw failure("The server's reply has no content.");
  return reply;
}

/** Scoring takes time and memory by the megabyte, and only a server at fault sends so much. Its start is kept. */
function refuseRunaway({ messages, ...paid }: Reply): void {
  const text = textOf(messages[0]);
  const length = text.length + thinkingIn(messages).length + JSON.stringify(toolCallsIn(messages)).length;
  if (length <= MOST_CHARACTERS) return;
  throw new CaseError(
    "bad_request",
    `The reply is over the limit of ${formatCount(MOST_CHARACTERS)} characters, so it is not scored. Set max_tokens.`,
    { ...paid, truncated: true, messages: [{ role: "assistant", content: clip(text, 1000) }] },
  );
}

/** About a million tokens. */
const MOST_CHARACTERS = 4_000_000;

/** Servers pass on their model's own word, in any letter case. */
export function endingNamed(word: string) {
  const plain = word.trim().toLowerCase().replace(/[- ]/g, "_");
  return (Object.keys(ENDINGS) as (keyof typeof ENDINGS)[]).find((key) => ENDINGS[key].test(plain));
}

const ENDINGS = {
  whole:
    /^(|stop(_sequence|_word)?|eos(_token)?|end(_turn)?|completed?|finish(ed)?|normal|tool_(calls?|use)|function_call)$/,
  cut: /^(length|model_length|max_(output_|new_)?tokens|token_limit|model_context_window_exceeded)$/,
  filtered:
    /filter|safety|sensitive|prohibited|recitation|blocklist|spii|guardrail|moderation|refusal|toxic|model_armor/,
  failed: /error|^(failed|abort(ed)?|cancell?ed|timeout|insufficient_system_resource)$/,
};

/**
 * Ollama and LM Studio answer a prompt that overflows the context after dropping part of it, and say nothing. That
 * answer is to another question, so it must not be scored. The count of tokens read gives it away.
 */
export function refuseCutPrompt({ messages }: Request, reply: Reply): void {
  const read = reply.tokens?.input ?? 0;
  if (read < SMALLEST_CONTEXT / 2) return;
  const text = messages.map(textOf).join(" ");
  // Tokenizers split between words, so a prompt has more tokens than words.
  const tooFew = (text.match(/[\p{L}\p{N}]+/gu)?.length ?? 0) > read * 1.05;
  // A prompt cut to fit fills the context, whose size is a power of two, and leaves no room for the reply.
  const full =
    read >= 2048 && [read, read + 1].some((size) => Number.isInteger(Math.log2(size))) && text.length > read * 3;
  if (!tooFew && !full) return;
  const advice = "Raise the server's context length (OLLAMA_CONTEXT_LENGTH for Ollama), or shorten the prompt.";
  throw new CaseError(
    "context_length",
    `The server read only ${formatCount(read)} tokens of the prompt. ${advice}`,
    reply,
  );
}

const SMALLEST_CONTEXT = 512;
