import { CaseError } from "../../core/errors.js";
import type { Reply, Request } from "../../core/target.js";
import { formatCount } from "../../core/wording.js";

/**
 * Ollama and LM Studio answer a prompt that overflows the context after dropping part of it, and say nothing. That
 * answer is to another question, so it must not be scored. The count of tokens read gives it away.
 */
export function refuseCutPrompt({ messages }: Request, reply: Reply): void {
  const read = reply.tokens?.input ?? 0;
  if (read < SMALLEST_CONTEXT / 2) return;
  const text = messages.map(({ content }) => content).join(" ");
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
