import { search } from "./search.js";

/** A shoe shop's support bot. It answers with the FAQ's best article, and reports what it retrieved. */
export function answer(question: string) {
  const context = search(question);
  const output = context[0]?.text ?? "I don't know that one. Please write to help@example.com.";
  return { output, context };
}
