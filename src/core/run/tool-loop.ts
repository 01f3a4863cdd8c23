import { CaseError } from "../errors.js";
import { subsetMismatch } from "../json-subset.js";
import type { Case, Message, Tool, ToolCall } from "../suite.js";
import type { Reply, Request } from "../target.js";
import { plural } from "../wording.js";
import { sumKnown } from "./to-row.js";

const DEFAULT_MAX_STEPS = 5;

/** Lets a model call the case's tools, answering from their scripts, until it replies in words. */
export async function runToolLoop(
  request: Request,
  { tools = [], maxSteps = DEFAULT_MAX_STEPS }: Case,
  call: (request: Request) => Promise<Reply>,
): Promise<Reply> {
  const replies: Reply[] = [];
  const steps: Message[] = [];
  for (;;) {
    const reply = await call({ ...request, messages: [...request.messages, ...steps] });
    replies.push(reply);
    const calls = (reply.tool_calls ?? []).map((made, at) => ({
      ...made,
      id: made.id ?? `call_${steps.length}_${at}`,
    }));
    const answers = calls.map((made) => answer(made, tools));
    if (calls.length === 0 || answers.includes(undefined)) return joinSteps(replies, steps);
    if (replies.length >= maxSteps) {
      const message = `The model was still calling tools after ${plural(maxSteps, "step")}; raise max_steps if it needs more.`;
      throw new CaseError("step_limit", message, joinSteps(replies, steps));
    }
    steps.push({ role: "assistant", content: reply.output, tool_calls: calls });
    steps.push(...calls.map(({ id }, at): Message => ({ role: "tool", content: answers[at] ?? "", tool_call_id: id })));
  }
}

/** Whether a stored loop would have ended within the case's limit as it is now. */
export function fitsStepLimit({ steps = [] }: Reply, { maxSteps = DEFAULT_MAX_STEPS }: Case): boolean {
  return steps.filter(({ role }) => role === "assistant").length < maxSteps;
}

/** Nothing, for a tool with no script: the test is about the call itself. */
function answer(call: ToolCall, tools: Tool[]): string | undefined {
  const tool = tools.find(({ name }) => name === call.name);
  if (!tool) return JSON.stringify({ error: `There is no tool named ${call.name}.` });
  if (!tool.replies?.length) return undefined;
  const scripted = tool.replies.find(({ when }) => !when || subsetMismatch(when, call.arguments) === undefined);
  if (!scripted) return JSON.stringify({ error: "No result for these arguments." });
  return typeof scripted.reply === "string" ? scripted.reply : JSON.stringify(scripted.reply);
}

function joinSteps(replies: Reply[], steps: Message[]): Reply {
  const last = replies.at(-1) as Reply;
  const input = sumKnown(replies.map(({ tokens }) => tokens?.input ?? null));
  const output = sumKnown(replies.map(({ tokens }) => tokens?.output ?? null));
  return {
    ...last,
    thinking: replies.flatMap(({ thinking }) => thinking ?? []).join("\n\n") || undefined,
    tool_calls: replies.flatMap(({ tool_calls }) => tool_calls ?? []),
    steps: steps.length > 0 ? steps : undefined,
    tokens: input === null || output === null ? null : { input, output },
    cost_usd: sumKnown(replies.map(({ cost_usd }) => cost_usd)),
    latency_ms: sumKnown(replies.map(({ latency_ms }) => latency_ms)),
    reused: replies.every(({ reused }) => reused) || undefined,
  };
}
