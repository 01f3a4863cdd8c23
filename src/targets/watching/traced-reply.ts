import { isDeepStrictEqual } from "node:util";
import { CaseError, messageOf } from "../../core/errors.js";
import { addTokens } from "../../core/run/tool-loop.js";
import type { Reply } from "../../core/target.js";
import {
  type Part,
  partsOf,
  sumKnown,
  type ToolCall,
  type Transcript,
  textOf,
  toolCallsIn,
} from "../../core/transcript.js";
import { type Deadline, deadline } from "../waits.js";
import type { InnerCall, Step } from "./inner-call.js";
import type { Trace } from "./watcher.js";
import type { ToolResult } from "./wire.js";

/** How a call to the system ended, with the model calls that were seen. An error keeps them too: they are paid for. */
export async function tracedReply(trace: Trace, ended: { reply: Reply } | { thrown: unknown }): Promise<Reply> {
  await waitForCalls(trace);
  const thrown = trace.refusal ?? ("thrown" in ended ? ended.thrown : undefined);
  const own = "reply" in ended ? ended.reply : thrown instanceof CaseError ? thrown.reply : undefined;
  const reply = withSteps(trace, own ?? NOTHING) ?? own;
  if (thrown === undefined && reply) return reply;
  // An outage at the provider says no more of an app than it does of a model.
  const { status = 0 } = trace.calls.at(-1)?.stored ?? {};
  const crash = status === 429 || status >= 500 ? "server" : "crash";
  if (thrown instanceof CaseError)
    throw new CaseError(thrown.kind === "crash" ? crash : thrown.kind, thrown.message, reply);
  if (!reply && crash === "crash") throw thrown;
  const stopped = trace.options.halt.aborted;
  throw new CaseError(
    stopped ? "unscored" : crash,
    stopped ? "The run ended before this case did." : messageOf(thrown),
    reply,
  );
}

const NOTHING: Reply = {
  messages: [{ role: "assistant", content: "" }],
  tokens: null,
  cost_usd: null,
  latency_ms: null,
};

/** A stream that the app has left open may never end. A call that is being paid for when the run stops will. */
async function waitForCalls({ calls, refusal, options }: Trace): Promise<void> {
  if (calls.every(({ stored }) => stored)) return;
  let timer: Deadline | undefined;
  const late = new Promise<void>((resolve) => {
    timer = deadline(refusal && !options.signal.aborted ? 30_000 : 1000, resolve);
  });
  await Promise.race([Promise.all(calls.map(({ over }) => over)), late]);
  timer?.cancel();
  await Promise.all(calls.map((call) => call.end({ sent: true, body: "" }).then(() => call.over)));
}

/** Nothing, where no call was seen or the calls may not be this case's. What the system says of itself then stands. */
function withSteps(trace: Trace, own: Reply): Reply | undefined {
  const { calls, options } = trace;
  const steps = calls.flatMap(({ step }) => step ?? []);
  if (trace.doubt || steps.some(({ hidesCalls }) => hidesCalls)) {
    for (const { usage } of steps) if (!usage.reused) options.calls?.noteStray(usage.cost_usd);
    // Whatever it says that it cost may be on the budget already.
    options.onModelCall?.(null);
    return undefined;
  }
  if (steps.length === 0) return undefined;
  const usages = steps.map(({ usage }) => usage);
  const tokens = usages.map(({ tokens }) => tokens).reduce(addTokens);
  const seen = sumKnown(usages.map(({ cost_usd }) => cost_usd));
  // An SDK's result speaks of its own call. A figure for the whole may know of a price or a paid tool that we do not.
  const isOfAll = !own.tokens || (tokens ? own.tokens.input >= tokens.input : steps.length === 1);
  const said = isOfAll ? own.cost_usd : null;
  return {
    ...own,
    messages: transcriptOf(calls, own.messages),
    calls_seen: true,
    model_calls: usages.length,
    tokens: tokens ?? (isOfAll ? own.tokens : null),
    cost_usd:
      seen === null ? said : own.tokens && own.tokens.input === tokens?.input ? seen : Math.max(seen, said ?? 0),
    latency_ms: own.latency_ms === null ? null : Math.max(0, Math.round(own.latency_ms + timeOwed(calls))),
    reused: usages.every(({ reused }) => reused) || undefined,
    no_reuse: own.no_reuse || calls.some(({ cutByBudget }) => cutByBudget) || undefined,
  };
}

/** Latency is the app's own: a stored call counts as long as it first took, and a wait for our pacer not at all. */
function timeOwed(calls: InnerCall[]): number {
  const spans = (from: "asked" | "sent") =>
    calls.flatMap(({ times }) => (times.ended === undefined ? [] : [[times[from] ?? 0, times.ended] as const]));
  const stored = calls.map(({ times, stored }) => (times.sent === undefined ? (stored?.added_ms ?? 0) : 0));
  return stored.reduce((sum, ms) => sum + ms, 0) - (lengthOf(spans("asked")) - lengthOf(spans("sent")));
}

function lengthOf(spans: (readonly [number, number])[]): number {
  let [length, until] = [0, 0];
  for (const [from, to] of spans.sort(([a], [b]) => a - b)) {
    length += Math.max(0, to - Math.max(from, until));
    until = Math.max(until, to);
  }
  return length;
}

/** Each call and then its tools' results; then any tool that only the app reports; and last the app's answer. */
function transcriptOf(calls: InnerCall[], own: Transcript): Transcript {
  const reported = own.flatMap(partsOf).filter(isResult);
  const results = new Map<ToolCall, ToolResult>();
  const made: ToolCall[] = [];
  let latest: ToolCall[] = [];
  for (const { results: brought, step } of calls) {
    // Gemini's calls have no ids, and its results come in their order.
    for (const [at, result] of brought.entries()) {
      const byOrder = brought.length === latest.length && !result.id ? latest[at] : undefined;
      const call = made.findLast(({ id }) => id === result.id) ?? byOrder;
      if (call && !results.has(call)) results.set(call, result);
    }
    const asked = step ? callsOf(step) : [];
    made.push(...asked);
    if (asked.length > 0) latest = asked;
  }

  const unmatched = [...made];
  const isNew = (call: ToolCall) => {
    const tests = [
      (seen: ToolCall) => call.id !== undefined && seen.id === call.id,
      (seen: ToolCall) => seen.name === call.name && isDeepStrictEqual(seen.arguments, call.arguments),
      (seen: ToolCall) => seen.name === call.name,
    ];
    const at = tests.map((test) => unmatched.findIndex(test)).find((at) => at >= 0);
    if (at !== undefined) unmatched.splice(at, 1);
    return at === undefined;
  };
  const withResults = (content: Part[], usage?: Step["usage"]): Transcript => {
    const answers = callsOf({ parts: content }).flatMap((call) => {
      const result =
        results.get(call) ?? [...content.filter(isResult), ...reported].find(({ id }) => id && id === call.id);
      return result ? { role: "tool" as const, content: [{ ...result, id: call.id }] } : [];
    });
    return [{ role: "assistant", content: content.filter((part) => !isResult(part)), usage }, ...answers];
  };
  const messages = calls.flatMap(({ step }) => (step ? withResults(step.parts, step.usage) : []));
  const more = toolCallsIn(own).filter(isNew);
  if (more.length > 0) messages.push(...withResults(more.map((call) => ({ type: "tool_call", call }))));

  const [last, answer] = [messages.at(-1), textOf(own.at(-1))];
  if (last?.role === "assistant" && textOf(last) === answer) return messages;
  return [...messages, { role: "assistant", content: answer }];
}

const isResult = (part: Part): part is ToolResult => part.type === "tool_result";
const callsOf = ({ parts }: Pick<Step, "parts">) => toolCallsIn([{ role: "assistant", content: parts }]);
