import { Document, isCollection, isMap, isScalar, isSeq, type Node, visit } from "yaml";
import { groupBy } from "../../core/group-by.js";
import { asText, fieldsOf, isRecord } from "../../core/loose-json.js";
import type { Tool } from "../../core/suite.js";
import type { ChatMessage, ToolCall } from "../../core/transcript.js";
import type { Conversation } from "./read-log.js";

/** The test file for these conversations, as data. What most of them share goes into its defaults. */
export function testFileOf(conversations: Conversation[]) {
  const seen = toolsSeenIn(conversations.filter(({ tools }) => !tools));
  const cases = conversations.map((each) => caseOf(each, each.tools ?? [...(seen.get(systemOf(each)) ?? [])]));
  const shared: Partial<Record<"system_prompt" | "tools", unknown>> = {};
  for (const [key, none] of [["system_prompt", ""] as const, ["tools", []] as const]) {
    const texts = cases.map((each) => asText(each[key] ?? ""));
    const [commonest] = groupBy(texts, (text) => text).sort((a, b) => b.length - a.length);
    const most = commonest?.[0];
    if (!most || commonest.length < Math.min(2, cases.length) || (key === "system_prompt" && isTemplate(most)))
      continue;
    shared[key] = cases[texts.indexOf(most)]?.[key];
    for (const [at, each] of cases.entries())
      Object.assign(each, { [key]: texts[at] === most ? undefined : (each[key] ?? none) });
  }
  for (const each of cases) {
    const texts = [each.system_prompt, each.prompt, ...(each.turns ?? []).map(({ prompt }) => prompt)];
    if ([...texts, ...(each.messages ?? []).map(({ content }) => content)].some(isTemplate)) each.as_written = true;
  }
  return { defaults: { criteria: { review: true }, ...shared }, test_cases: cases };
}

const isTemplate = (text = "") => text.includes("{{") || text.startsWith("file://");

const systemOf = ({ messages }: Conversation) =>
  messages.flatMap(({ role, content }) => (role === "system" ? content : [])).join("\n\n");

/**
 * The last request that was answered, after all that was said before it. To play the earlier turns again would put the
 * user's logged answers after questions that the model has not asked this time.
 */
function caseOf(conversation: Conversation, tools: Tool[]) {
  const exchanges = exchangesOf(conversation.messages);
  const at = exchanges.findLastIndex(isWorthAsking);
  const earlier = exchanges.slice(0, at);
  const { asked, steps } = exchanges.at(at) as Exchange;
  const replies = steps.filter(({ role }) => role === "assistant");
  const last = replies.at(-1);
  const expected = last?.tool_calls ? undefined : last?.content.trim() || undefined;
  const calls = last?.tool_calls?.map(({ name, arguments: given }) => ({ name, arguments: exactPart(given) }));
  const before = earlier.flatMap(({ asked, steps }): ChatMessage[] => [
    { role: "user", content: asked },
    ...answered(steps),
  ]);
  const turns = conversation.isSession && earlier.length > 0 ? earlier.map(turnOf) : undefined;
  const scripted = tools.map((tool) =>
    withReplies(tool, calls ? steps.slice(0, steps.lastIndexOf(last as ChatMessage)) : steps),
  );
  return {
    prompt: turns ? undefined : asked,
    turns: turns && [...turns, { prompt: asked }],
    expected,
    // With no text to compare, these must stay right when the defaults ask for a judge.
    criteria: expected ? undefined : { as_good_as: false, ...(calls ? { tool_calls: calls } : { review: true }) },
    as_written: undefined as true | undefined,
    system_prompt: systemOf(conversation) || undefined,
    messages: turns || before.length === 0 ? undefined : before,
    output_schema: calls ? undefined : conversation.schema,
    max_steps: replies.length > 3 ? replies.length + 2 : undefined,
    tools: scripted.length > 0 ? scripted : undefined,
  };
}

/** It was answered, and is more than the thanks that end a conversation. */
function isWorthAsking({ asked, steps: [reply, more] }: Exchange): boolean {
  const isThanks = /thank|thx|bye|cheers/i.test(asked) && !asked.includes("?");
  const isFarewell = isThanks && /^.{0,30}(welcome|pleasure|glad|no problem|bye)/i.test(reply?.content ?? "");
  return more !== undefined || (reply !== undefined && !isFarewell);
}

interface Exchange {
  asked: string;
  steps: ChatMessage[];
}

const turnOf = ({ asked, steps }: Exchange) => ({ prompt: asked, logged_reply: steps.at(-1)?.content });

/** Each of the user's messages with what followed it. A tool's result is tied to its call, as providers require. */
function exchangesOf(messages: ChatMessage[]): Exchange[] {
  const exchanges: Exchange[] = [];
  let open: ToolCall[] = [];
  for (const [at, { role, content, tool_calls, tool_call_id }] of messages.entries()) {
    const steps = exchanges.at(-1)?.steps;
    if (role === "user" && content.trim()) exchanges.push({ asked: content, steps: [] });
    if (role === "assistant" && (content || tool_calls)) {
      open = (tool_calls ?? []).map((call, index) => ({ ...call, id: call.id || `call_${at}_${index}` }));
      steps?.push({ role, content, ...(tool_calls && { tool_calls: [...open] }) });
    }
    if (role !== "tool") continue;
    const named = open.findIndex(({ id }) => id === tool_call_id);
    const [call] = open.splice(Math.max(0, named), 1);
    if (call) steps?.push({ role, content, tool_call_id: call.id });
  }
  return exchanges;
}

/** Providers refuse a history with a call that has no result, and many logs leave results out. */
function answered(steps: ChatMessage[]): ChatMessage[] {
  return steps.flatMap(({ tool_calls = [], ...step }) => {
    const calls = tool_calls.filter(({ id }) => steps.some(({ tool_call_id }) => tool_call_id === id));
    return calls.length > 0 ? { ...step, tool_calls: calls } : step.content || step.role === "tool" ? step : [];
  });
}

/** The tool answers as it did in the log. */
function withReplies(tool: Tool, steps: ChatMessage[]): Tool {
  const results = steps.flatMap(({ tool_calls = [] }, at) =>
    tool_calls.flatMap(({ id, name, arguments: given }) => {
      const reply = steps.slice(at).find(({ tool_call_id }) => tool_call_id === id)?.content;
      return name === tool.name && reply !== undefined ? { given, reply } : [];
    }),
  );
  const isTold = new Set(results.map(({ given }) => asText(exactPart(given)))).size === results.length;
  const replies = results.map(({ given, reply }) => ({ when: isTold ? exactPart(given) : fieldsOf(given), reply }));
  return replies.length > 0 ? { ...tool, replies } : tool;
}

/** The arguments that a right call must repeat, which a search query or a summary need not. */
function exactPart(given: unknown): Record<string, unknown> | undefined {
  const exact = Object.entries(fieldsOf(given)).filter(([, value]) => !/\S \S+ \S/.test(asText(value)));
  return exact.length > 0 ? Object.fromEntries(exact) : undefined;
}

/** For logs without the tools' definitions: what the calls show of them, by system prompt. */
function toolsSeenIn(conversations: Conversation[]): Map<string, Tool[]> {
  const bySystem = new Map<string, Tool[]>();
  for (const conversation of conversations) {
    const tools = bySystem.get(systemOf(conversation)) ?? [];
    bySystem.set(systemOf(conversation), tools);
    for (const { name, arguments: given } of conversation.messages.flatMap(({ tool_calls = [] }) => tool_calls)) {
      const tool = tools.find((each) => each.name === name) ?? { name };
      if (!tools.includes(tool)) tools.push(tool);
      tool.parameters = widened(tool.parameters, fieldsOf(given));
    }
  }
  return bySystem;
}

function widened(known: unknown, value: unknown): Record<string, unknown> {
  const schema = fieldsOf(known);
  if (Array.isArray(value)) return { type: "array", items: value.reduce(widened, schema.items ?? { type: "string" }) };
  if (!isRecord(value)) return value === null ? schema : { type: typeof value };
  const had = fieldsOf(schema.properties);
  const found = Object.entries(value).map(([key, inner]) => [key, widened(had[key], inner)]);
  return { type: "object", properties: { ...had, ...Object.fromEntries(found) } };
}

/** With the log's line above each case, and what only a program reads on one line. */
export function yamlOfCases(file: object, heading: string[], lines: number[]): string {
  const document = new Document(file, { aliasDuplicateObjects: false });
  document.commentBefore = heading.map((line) => line && ` ${line}`).join("\n");
  visit(document, {
    Pair(_, { key, value }) {
      if (isScalar(key) && ON_ONE_LINE.test(String(key.value)) && isCollection(value)) value.flow = true;
    },
    Scalar(_, node, path) {
      const isInline = path.some((outer) => isCollection(outer) && outer.flow);
      // A block of text does not keep blank ends or control characters through every later edit.
      const text = typeof node.value === "string" ? node.value : "";
      const isOdd = /^\s|[ \t]$|\s\n$|\n[ \t]+\n|[^\P{Cc}\n\t]|[\p{Cs}\u2028\u2029\uFEFF]/u.test(text);
      if (isOdd || (isInline && text.includes("\n"))) node.type = "QUOTE_DOUBLE";
    },
  });
  const cases = document.get("test_cases");
  for (const [at, item] of (isSeq(cases) ? (cases.items as Node[]) : []).entries()) {
    if (isMap(item)) Object.assign(item, { commentBefore: ` Line ${lines[at]}`, spaceBefore: at > 0 });
  }
  return document.toString({ lineWidth: 0, doubleQuotedAsJSON: true, blockQuote: "literal" });
}

const ON_ONE_LINE = /^(parameters|arguments|when|criteria|tool_calls|output_schema)$/;
