import { answer as answerInFull } from "./bot.js";

/** A well-meant change: replies are cut to their first sentence, to fit a chat bubble. Some lose the fact asked for. */
export function answer(question: string) {
  const { output, context } = answerInFull(question);
  return { output: output.split(/(?<=\.) /)[0], context };
}
