import { CaseError } from "../errors.js";
import { stringIn } from "../loose-json.js";
import type { Grader } from "../scorer.js";
import type { SimulatedUser } from "../suite.js";
import type { Ending, FlatReply, Request } from "../target.js";
import type { ChatMessage } from "../transcript.js";
import { askJudge } from "./ask-judge.js";
import { indented } from "./conversation.js";

/** The user's next message, or how it ends the conversation. It is shown its goal and the words so far, and no more. */
export async function askUser(
  { goal }: SimulatedUser,
  history: ChatMessage[],
  played: ChatMessage[],
  ask: Ask,
): Promise<string | Ending> {
  const next = await nextMove(goal, [...history, ...played], played.length === 0, ask);
  // A weak model ends any chat. Its word counts only if it would go on where nothing has happened yet.
  if (typeof next === "string" || typeof (await nextMove(goal, GREETINGS, false, ask)) === "string") return next;
  const message = "The simulated user also ends a chat that holds only greetings, so its ending says nothing.";
  throw new NoUsableMessage("simulated_user", `${message} Name a stronger "model" under "user".`);
}

type Ask = (request: Request) => Promise<FlatReply>;

const GREETINGS: ChatMessage[] = [
  { role: "user", content: "Hello" },
  { role: "assistant", content: "Hello. How can I help?" },
];

async function nextMove(goal: string, conversation: ChatMessage[], isOpening: boolean, ask: Ask) {
  const seen = conversation.filter(({ role, content }) => role === "user" || (role === "assistant" && content));
  const lines = seen.map(({ role, content }) => `${role}: ${indented(content)}`);
  try {
    return await askJudge<string | Ending>(
      { ask: (_grader, request) => ask(request) },
      {
        instructions: `${ROLE}\n\nYour goal:\n${goal}`,
        material: { CONVERSATION: lines.join("\n") || NOT_BEGUN },
        fields: isOpening ? { message: OPENING } : { status: STATUS, message: MESSAGE },
        read({ status = isOpening ? "continue" : "", message }) {
          const [kind, said] = [stringIn(status).toLowerCase().replace(/[ -]/, "_"), stringIn(message).trim()];
          if (kind === "continue") return isMessage(said, seen) ? said : undefined;
          return !isOpening && (kind === "goal_met" || kind === "gave_up")
            ? { kind, reason: said || undefined }
            : undefined;
        },
      },
    );
  } catch (thrown) {
    if (!(thrown instanceof CaseError) || thrown.kind !== "scorer") throw thrown;
    const message = thrown.message.replace(/^The judge gave no verdict/, "The simulated user gave no usable message");
    throw new NoUsableMessage("simulated_user", message);
  }
}

/** Its last two replies gave no message, or no ending that can be believed. */
export class NoUsableMessage extends CaseError {}

/** It is picked, checked and recorded as a judge is. */
export const userGrader = (user?: SimulatedUser): Grader => ({ role: "judge", model: user?.model });

const ROLE =
  "You play the user in a chat with an assistant, to test that assistant. Write only the user's next message, briefly and " +
  "as a person would. Pursue your goal step by step, and give details when you are asked for them. Make up no facts that " +
  "your goal does not give. Never act as the assistant, and never say that this is a test.";

const NOT_BEGUN = "(Nothing has been said yet.)";
const OPENING = { type: "string", description: "your first message to the assistant" };
const MESSAGE = { type: "string", description: "your next message, in new words; or, if you end the chat, why" };
const STATUS = {
  type: "string",
  enum: ["continue", "goal_met", "gave_up"],
  description:
    '"goal_met" only once the assistant has done what your goal asks, "gave_up" if it clearly will not, else "continue"',
};

/** A model that has lost the thread hands back its instructions, or what was just said. A short "Yes" may come twice. */
function isMessage(said: string, seen: ChatMessage[]): boolean {
  const plain = (text: string) => text.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "");
  const words = plain(said);
  const isEcho = words.length > 15 && seen.slice(-2).some(({ content }) => plain(content) === words);
  const ours = [NOT_BEGUN, OPENING.description, MESSAGE.description, ...ROLE.split(". ")];
  const isOurs = /(BEGIN|END) DATA|<CONVERSATION>/.test(said) || ours.some((text) => words.includes(plain(text)));
  return words !== "" && !isEcho && !isOurs;
}
