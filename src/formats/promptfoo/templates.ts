import { createContext, Script } from "node:vm";
import type { Template } from "nunjucks";
import type { Attachment } from "../../core/attachment.js";
import { messageOf } from "../../core/errors.js";
import { fieldsOf, isRecord, jsonIn } from "../../core/loose-json.js";
import type { ChatMessage, Message, Transcript } from "../../core/transcript.js";
import { mapTexts } from "../variables.js";
import { partsIn } from "./chat-parts.js";
import { notSupported } from "./config.js";

/** Renders a Nunjucks template, which can run code: only ever for a run or a preview. */
export type Render = (template: string, vars: Record<string, unknown>) => string;

export async function loadTemplates(variable: (name: string) => unknown): Promise<Render> {
  const { default: nunjucks } = await import("nunjucks");
  // With no loader, `include` reads no file.
  const engine = new nunjucks.Environment([], { autoescape: false });
  engine.addFilter("load", JSON.parse);
  const get = (_: object, name: unknown) => (typeof name === "string" ? refuseSecret(name, variable(name)) : undefined);
  const env = new Proxy({}, { get });
  const context = createContext();
  const compiled = new Map<string, Template>();
  return (text, vars) => {
    if (!isTemplate(text)) return text;
    const template = compiled.get(text) ?? new nunjucks.Template(text, engine);
    compiled.set(text, template);
    const render = () => template.render({ env, ...vars });
    try {
      // Only a call or a loop can run for ever, and a time limit costs a thread.
      if (!/\{\{[^}]*\(|\{%/.test(text)) return render();
      return WITHIN_LIMIT.runInContext(Object.assign(context, { render }), { timeout: LIMIT_MS });
    } catch (thrown) {
      const reason = messageOf(thrown).replace(/\(unknown path\)|Error:/g, "");
      throw new Error(`The template could not be rendered: ${reason.replace(/\s+/g, " ").trim()}`);
    }
  };
}

const WITHIN_LIMIT = new Script("render()");
const LIMIT_MS = 5000;

/** A prompt is sent, stored and shown, with none of the consent that a header gets. */
function refuseSecret(name: string, value: unknown): unknown {
  const secret = /key|token|secret|passw|credential|auth(?!or(?!i))|cookie|private|(^|_)(pass|pat|pwd|dsn)($|_)/i;
  if (value === undefined || !(secret.test(name) || /:\/\/[^/\s]*:[^/\s]*@/.test(String(value)))) return value;
  throw new Error(`env.${name} looks like a secret, so it can be used only in a provider's settings.`);
}

export const isTemplate = (text: string) => /\{[{%#]/.test(text);

/** `{{ env.X }}`, the one form that a provider's settings may use. */
export const ENV_TAG = /\{\{\s*env(?:\.(\w+)|\[["'](\w+)["']\])\s*\}\}/g;

/** Puts in the config's own `env`, and leaves the rest as `${X}`, which is filled only for a host that may have it. */
export function deferEnv(text: string, own: Record<string, unknown>): string {
  return text.replace(ENV_TAG, (_, dotted?: string, quoted?: string) => {
    const name = (dotted ?? quoted) as string;
    return Object.hasOwn(own, name) ? deferEnv(String(own[name]), {}) : `\${${name}}`;
  });
}

/** A JSON prompt is rendered value by value, so that a quote in a variable cannot break it. */
export function renderPrompt(template: string, vars: Record<string, unknown>, render: Render): string {
  const json = jsonIn(template);
  if (typeof json !== "object") return renderText(template, vars, render);
  const rendered = mapTexts(json, (text) => render(text, vars));
  return JSON.stringify(rendered, null, 2);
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
export async function messagesIn(prompt: string, held: Attachment[] = []): Promise<Transcript> {
  const isYaml = prompt.trimStart().startsWith("- role:");
  const data = isYaml ? await yamlIn(prompt) : jsonIn(prompt);
  if (data === undefined && (isYaml || /^\s*\[\s*\{\s*"role"/.test(prompt))) {
    throw new Error(`The rendered prompt looks like a chat, and is not valid ${isYaml ? "YAML" : "JSON"}.`);
  }
  const isChat = Array.isArray(data) && data.length > 0 && data.every((item) => isRecord(item) && "role" in item);
  return (isChat ? data : [{ role: "user", content: prompt }]).map((message) => toMessage(message, held));
}

function toMessage(written: Record<string, unknown>, held: Attachment[]): Message {
  const { role, content = written.parts, tool_calls, tool_call_id } = written;
  const parts = [content ?? ""].flat().flatMap((item) => partsIn(item, held));
  const texts = parts.flatMap((part) => (part.type === "text" ? part.text : []));
  if (texts.length < parts.length) {
    if (role !== "user") throw new Error(notSupported("An image or a PDF in a message that is not the user's"));
    return { role, content: parts };
  }
  const speaker = role === "developer" ? "system" : role === "model" ? "assistant" : role;
  const message = { role: speaker, content: texts.join("\n") } as ChatMessage;
  if (typeof tool_call_id === "string") message.tool_call_id = tool_call_id;
  if (!Array.isArray(tool_calls)) return message;
  const calls = tool_calls.map(fieldsOf).map(({ id, function: called }) => {
    const { name, arguments: given } = fieldsOf(called);
    return { id: String(id), name: String(name), arguments: jsonIn(String(given)) ?? given };
  });
  return { ...message, tool_calls: calls };
}

/** Nothing, for text that is not YAML. */
export async function yamlIn(text: string): Promise<unknown> {
  const { readYaml } = await import("../syntax/yaml.js");
  return (await readYaml("", text)).data;
}
