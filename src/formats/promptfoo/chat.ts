import { fieldsOf, isRecord, jsonIn } from "../../core/loose-json.js";
import type { Message } from "../../core/suite.js";
import { notSupported } from "./config.js";
import { yamlIn } from "./prompts.js";
import { mapTexts, type Render } from "./templates.js";

/** A JSON prompt is rendered value by value, so that a quote in a variable cannot break it. */
export function renderPrompt(template: string, vars: Record<string, unknown>, render: Render): string {
  const json = jsonIn(template);
  if (typeof json !== "object") return renderText(template, vars, render);
  return JSON.stringify(
    mapTexts(json, (text) => render(text, vars)),
    null,
    2,
  );
}

export function renderText(text: string, vars: Record<string, unknown>, render: Render): string {
  return hasOpenTag(text) ? text : render(text, vars);
}

/** As in promptfoo, text with a tag that is still open at the end of its line is no template, unless it uses `raw`. */
export function hasOpenTag(text: string): boolean {
  const isOpen = (line: string) =>
    ["{{}", "{%%", "{##"].some(([first, second, closing = ""]) => {
      const at = line.lastIndexOf(`${first}${second}`);
      return at >= 0 && !line.includes(closing, at + 2);
    });
  return text.split(/[\r\n]/).some(isOpen) && !(/\{%\s*raw\s*%\}/.test(text) && /\{%\s*endraw\s*%\}/.test(text));
}

/** A JSON list of messages, or YAML that starts with `- role:`, is a chat. Other text is the user's one message. */
export async function messagesIn(prompt: string): Promise<Message[]> {
  const isYaml = prompt.trimStart().startsWith("- role:");
  const data = isYaml ? await yamlIn(prompt) : jsonIn(prompt);
  if (data === undefined && (isYaml || /^\s*\[\s*\{\s*"role"/.test(prompt))) {
    throw new Error(`The rendered prompt looks like a chat, and is not valid ${isYaml ? "YAML" : "JSON"}.`);
  }
  const isChat = Array.isArray(data) && data.length > 0 && data.every((item) => isRecord(item) && "role" in item);
  return isChat ? data.map(toMessage) : [{ role: "user", content: prompt }];
}

function toMessage({ role, content, tool_calls, tool_call_id }: Record<string, unknown>): Message {
  const parts = [content ?? ""].flat().map((part) => (isRecord(part) ? part.text : String(part)));
  if (parts.includes(undefined)) throw new Error(notSupported("A message that holds more than text"));
  const message = { role: role === "developer" ? "system" : role, content: parts.join("\n") } as Message;
  if (typeof tool_call_id === "string") message.tool_call_id = tool_call_id;
  if (!Array.isArray(tool_calls)) return message;
  const calls = tool_calls.map(fieldsOf).map(({ id, function: called }) => {
    const { name, arguments: given } = fieldsOf(called);
    return { id: String(id), name: String(name), arguments: jsonIn(String(given)) ?? given };
  });
  return { ...message, tool_calls: calls };
}
