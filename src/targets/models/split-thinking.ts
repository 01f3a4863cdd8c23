/**
 * Takes a model's thinking out of its text. The opening tag is absent when the chat template wrote it, and the closing
 * one when the reply was cut short. An answer that merely mentions a tag is left alone.
 */
export function splitThinking(text: string): { answer: string; thinking: string } {
  if (!text.includes("think")) return { answer: text, thinking: "" };
  const thoughts: string[] = [];
  const answers: string[] = [];
  let rest = text;
  const unopened = CLOSE.exec(rest);
  if (unopened && !ANY_OPEN.test(rest.slice(0, unopened.index))) {
    thoughts.push(rest.slice(0, unopened.index));
    rest = rest.slice(unopened.index + unopened[0].length);
  }
  for (let open = OPEN.exec(rest); open; open = OPEN.exec(rest)) {
    const before = rest.slice(0, open.index);
    // Inside a code fence, a tag is part of what the model was asked to write.
    if (before.split("```").length % 2 === 0) break;
    answers.push(before);
    const inside = rest.slice(open.index + open[0].length);
    const close = CLOSE.exec(inside);
    thoughts.push(close ? inside.slice(0, close.index) : inside);
    rest = close ? inside.slice(close.index + close[0].length) : "";
  }
  if (thoughts.length === 0) return { answer: text, thinking: "" };
  const thinking = thoughts.map((thought) => thought.trim()).join("\n\n");
  return { answer: (answers.join("") + rest).trim(), thinking: thinking.trim() };
}

const TAG = "(?:think|thinking|budget:thinking)";
const OPEN = new RegExp(`^[ \\t]*<${TAG}>`, "m");
const ANY_OPEN = new RegExp(`<${TAG}>`);
const CLOSE = new RegExp(`(?<![\`"'])</${TAG}>|</${TAG}>(?![\`"'])`);
