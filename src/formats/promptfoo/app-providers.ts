import { attachmentsIn, withBytes } from "../../core/attachment.js";
import { CaseError, UsageError } from "../../core/errors.js";
import { fieldsOf, isContainer, jsonIn } from "../../core/loose-json.js";
import { maskData, maskName } from "../../core/mask-secrets.js";
import type { Request } from "../../core/target.js";
import {
  type CommandSpec,
  type FunctionSpec,
  type HttpSpec,
  type RenderedHttp,
  type ScriptRef,
  splitCommand,
} from "../../core/target-spec.js";
import { textOf } from "../../core/transcript.js";
import { directoryOf, isFileLink } from "../syntax/document.js";
import { mapTexts, mapValues } from "../variables.js";
import { type Config, inlineModule, linkedScript, loadLinks, notSupported, unsupported } from "./config.js";
import type { Provider } from "./providers.js";
import { deferEnv, ENV_TAG, isTemplate, loadTemplates, type Render } from "./templates.js";

/** An app gets the whole rendered prompt, even one that is a chat, and it travels in this variable. */
export const RAW_PROMPT = "__prompt";

/** What a script's `context` holds of the test and the prompt travels in this one. */
export const CONTEXT = "__context";
/** And a test's `providerOutput` in this one. */
export const GIVEN_OUTPUT = "__output";

/**
 * A promptfoo provider may answer with data, and a script then reads `output.field`; a reply of ours is text. So data
 * is stored as JSON that ends in this white space, which tells it from a text that happens to be JSON.
 */
export const DATA_MARK = " \t";

function promptAndVars({ messages, vars: held = {} }: Request) {
  const { [RAW_PROMPT]: raw, [CONTEXT]: context, ...vars } = withBytes(held, attachmentsIn(messages));
  return { prompt: String(raw ?? textOf(messages.at(-1))), vars, context: fieldsOf(context) };
}

/** Warns of a setting that has no effect. */
export type Ignore = (key: string) => void;

export interface ProviderOptions {
  id: string;
  label?: string;
  config: Record<string, unknown>;
  env?: Record<string, unknown>;
}

export function echoProvider(config: Config): FunctionSpec {
  const script = inlineModule("export default (output) => ({ output, cost: 0 });", "js", config);
  return { kind: "function", name: "echo", script, args: (request) => [promptAndVars(request).prompt] };
}

/** Answers with a test's `providerOutput`. */
export function givenOutputProvider(config: Config): Provider {
  const args = ({ vars: { [GIVEN_OUTPUT]: output } = {} }: Request) => [
    typeof output === "string" ? output : JSON.stringify(output) + DATA_MARK,
  ];
  return { id: "providerOutput", config: {}, target: { ...echoProvider(config), name: "providerOutput", args } };
}

/** Stands in for a provider that we cannot run, so that its cases are errors and the other providers still run. */
export function refusedProvider(name: string, reason: string, config: Config): FunctionSpec {
  const args = () => {
    throw new CaseError("invalid_case", reason);
  };
  return { ...echoProvider(config), name, args };
}

/** A JavaScript class with `callApi`, or a Python `call_api`. */
export function scriptProvider(link: string, options: ProviderOptions, config: Config): FunctionSpec {
  const { path, export: name } = linkedScript(link, "call_api", config);
  const python = /\.py$/i.test(path);
  const script = inlineModule((python ? pythonAdapter : classAdapter)(path, name), python ? "py" : "js", config);
  if (python) script.export = "answer";
  const args = (request: Request) => argumentsFor(request, options, config);
  return { kind: "function", name: options.id, script, files: [path], ...definedBy(options), args };
}

export function commandProvider(options: ProviderOptions, config: Config): CommandSpec {
  if (JSON.stringify(options).search(ENV_TAG) >= 0) {
    throw new UsageError(`${notSupported("env in a command or its config")} The command can read the variable itself.`);
  }
  const args = (request: Request) => {
    const [prompt, ...rest] = argumentsFor(request, options, config);
    return [prompt, ...rest.map((data) => JSON.stringify(data))];
  };
  const argv = splitCommand(options.id.slice("exec:".length));
  return { kind: "command", name: options.id, argv, cwd: directoryOf(config.root), ...definedBy(options), args };
}

function definedBy(options: ProviderOptions): Pick<CommandSpec, "definition" | "secrets"> {
  const secrets: string[] = [];
  return { definition: maskData({ ...options, id: maskName(options.id) }, (secret) => secrets.push(secret)), secrets };
}

function argumentsFor(request: Request, options: ProviderOptions, config: Config): [string, object, object] {
  const { prompt, vars, context } = promptAndVars(request);
  const located = { ...options, config: { ...options.config, basePath: directoryOf(config.root) }, env: config.env };
  const test = { vars, metadata: context.metadata };
  return [prompt, located, { vars, prompt: { raw: prompt, label: prompt, config: context.config }, test }];
}

/** The function that makes a provider's response one of ours, for the adapters below. */
const TO_REPLY = `function toReply(response) {
  if (response?.error) throw new Error(String(response.error?.message ?? response.error));
  const { output, ...rest } = response ?? {};
  if (output === undefined || output === null) throw new Error("The provider returned no output.");
  const storable = Object.entries(rest).filter(([, value]) => { try { return JSON.stringify(value); } catch {} });
  const text = typeof output === "string" ? output : JSON.stringify(output) + ${JSON.stringify(DATA_MARK)};
  return { output: text, tokenUsage: rest.tokenUsage, cost: rest.cost, provider_response: storable.length ? Object.fromEntries(storable) : undefined };
}`;

// `{{env.X}}` in the settings is filled in the script's own process, so that no secret passes through a request.
const classAdapter = (path: string, name?: string) => `import * as loaded from ${JSON.stringify(path)};
${TO_REPLY}
const exported = ${name ? `loaded[${JSON.stringify(name)}]` : "loaded.default ?? loaded"};
const withEnv = (options) => JSON.parse(JSON.stringify(options), (_key, value) => typeof value !== "string" ? value
  : value.replace(${ENV_TAG}, (_tag, a, b) => options.env[a ?? b] ?? process.env[a ?? b] ?? ""));
let provider;
export default async (prompt, options, context) => {
  const isClass = typeof exported === "function" && /^class\\b|\\bthis\\./.test(String(exported));
  provider ??= isClass || exported.prototype?.callApi ? new exported(withEnv(options)) : exported;
  return toReply(await (provider.callApi ? provider.callApi(prompt, context, {}) : provider(prompt, context, {})));
};`;

const pythonAdapter = (path: string, name?: string) => `import importlib.util, inspect, json, os, re, sys
path = ${JSON.stringify(path)}
sys.path.insert(0, os.path.dirname(path))
spec = importlib.util.spec_from_file_location(os.path.splitext(os.path.basename(path))[0], path)
module = importlib.util.module_from_spec(spec)
sys.modules.setdefault(spec.name, module)
spec.loader.exec_module(module)
call_api = getattr(module, ${JSON.stringify(name)})

def with_env(value, env):
    if isinstance(value, dict):
        return {key: with_env(item, env) for key, item in value.items()}
    if isinstance(value, list):
        return [with_env(item, env) for item in value]
    if not isinstance(value, str):
        return value
    return re.sub(${JSON.stringify(ENV_TAG.source)}, lambda tag: str(env.get(tag[1] or tag[2], "")), value)

def storable(value):
    try:
        return bool(json.dumps(value, default=str))
    except (TypeError, ValueError):
        return False

def to_reply(response):
    if not isinstance(response, dict) or response.get("error") or response.get("output") is None:
        raise RuntimeError(isinstance(response, dict) and response.get("error") or "The provider returned no output.")
    output = response["output"]
    text = output if isinstance(output, str) else json.dumps(output, ensure_ascii=False) + ${JSON.stringify(DATA_MARK)}
    rest = {key: value for key, value in response.items() if key != "output" and storable(value)}
    return {"output": text, "tokenUsage": rest.get("tokenUsage"), "cost": rest.get("cost"), "provider_response": json.loads(json.dumps(rest, default=str)) or None}

async def awaited(response):
    return to_reply(await response)

def answer(prompt, options, context):
    response = call_api(prompt, with_env(options, {**os.environ, **options["env"]}), context)
    return awaited(response) if inspect.isawaitable(response) else to_reply(response)
`;

const HTTP_KEYS = [
  "url",
  "method",
  "headers",
  "body",
  "queryParams",
  "transformResponse",
  "responseParser",
  "maxRetries",
];
/** promptfoo sends another request for these. */
const UNSUPPORTED = [
  "request",
  "multipart",
  "transformRequest",
  "session",
  "auth",
  "signatureAuth",
  "tls",
  "tools",
  "tool_choice",
];

/**
 * Parts that name a variable of the environment are left to the target, which asks for consent before it sends one.
 * The other parts are rendered here.
 */
export async function httpProvider(options: ProviderOptions, ignore: Ignore, config: Config): Promise<HttpSpec> {
  const { id, config: written } = options;
  const beyond = UNSUPPORTED.find((key) => key in written);
  if (beyond) throw unsupported(`The setting "${beyond}" of an HTTP provider`);
  for (const key of Object.keys(written)) if (!HTTP_KEYS.includes(key)) ignore(key);
  const defer = (text: string) => deferEnv(text, config.env);
  const base = defer(String(written.url ?? id));
  if (!/^(https?:\/\/[^/{]|\$\{)/.test(base)) throw new UsageError('This needs a "url" whose host is written out.');
  const deferred = (texts: unknown) => Object.entries(mapValues(fieldsOf(texts), (value) => defer(String(value))));
  const query = deferred(written.queryParams);
  const body = mapTexts(isFileLink(written.body) ? await loadLinks(written.body, config) : written.body, defer);
  const method = String(written.method ?? "GET").toUpperCase();

  const given = deferred(written.headers).map(([name, value]) => [name.toLowerCase(), value] as const);
  const headers = Object.fromEntries(given.filter(([, value]) => !isTemplate(value)));
  const templated = given.filter(([, value]) => isTemplate(value));
  if (body !== undefined) headers["content-type"] ??= typeof body === "string" ? FORM : "application/json";
  const isJson = /json/i.test(headers["content-type"] ?? "");

  const plainQuery = query.map(([name, value]) => `${encodeURIComponent(name)}=${value}`).join("&");
  const url = plainQuery ? `${base}${base.includes("?") ? "&" : "?"}${plainQuery}` : base;
  const [ownUrl, ownBody] = [url, body].map((part) => hasVariable(part));
  const leftToTarget = JSON.stringify([ownUrl && url, ownBody && body]).replace(/\{\{\s*[\w.]+\s*\}\}/g, "");
  const keepsEnv = /\{\{[^}]*\benv\b/.test(JSON.stringify([url, body, given]));
  if (isTemplate(leftToTarget) || hasVariable(templated) || keepsEnv) {
    throw unsupported("env with a filter or tag, or beside a variable in one header,");
  }

  let loading: Promise<Render> | undefined;
  const render = async (request: Request): Promise<RenderedHttp> => {
    loading ??= loadTemplates(() => undefined);
    const template = await loading;
    const { prompt, vars } = promptAndVars(request);
    const scope = { ...vars, prompt };
    const fill = (text: string) => template(text, scope);
    const rendered: RenderedHttp = {
      headers: Object.fromEntries(templated.map(([name, value]) => [name, fill(value)])),
    };
    if (!ownUrl) {
      const address = new URL(fill(base));
      for (const [name, value] of query) address.searchParams.append(name, fill(value));
      rendered.url = address.href;
    }
    if (!ownBody)
      rendered.body = method === "GET" ? undefined : isJson ? jsonBody(body, scope, template) : mapTexts(body, fill);
    return rendered;
  };
  const parser = written.transformResponse ?? written.responseParser;
  const transform = responseTransform(parser === undefined ? undefined : String(parser), config);
  const name = /^https?$/.test(id) ? base.replace(/\?.*/, "") : id;
  const sent = { url: namingRawPrompt(url), method, headers, body: mapTexts(body, namingRawPrompt) };
  return { kind: "http", name, ...sent, render, ...transform };
}

const namingRawPrompt = (text: string) => text.replace(/\{\{\s*prompt\s*\}\}/g, `{{${RAW_PROMPT}}}`);
const FORM = "application/x-www-form-urlencoded";
const hasVariable = (data: unknown) => /\$\{\w+\}/.test(JSON.stringify(data) ?? "");

/** As in promptfoo, a value that renders to a JSON list or object is sent as one. */
function jsonBody(body: unknown, scope: Record<string, unknown>, render: Render): unknown {
  const template = typeof body === "string" ? (jsonIn(body) ?? body) : body;
  if (typeof template === "string") return render(template, scope);
  return mapTexts(template, (text) => {
    const rendered = render(text, scope);
    const data = jsonIn(rendered);
    return isContainer(data) ? data : rendered;
  });
}

function responseTransform(parser: string | undefined, config: Config): { transform: ScriptRef; files?: string[] } {
  const linked = isFileLink(parser) ? linkedScript(parser, undefined, config) : undefined;
  const expression = `return (${(parser ?? "json ?? text").trim().replace(/;+$/, "")}\n)`;
  const definition = linked
    ? `import * as loaded from ${JSON.stringify(linked.path)};\nconst parse = loaded[${JSON.stringify(linked.export ?? "default")}];`
    : `const parse = new Function("json", "text", "context", ${JSON.stringify(expression)});`;
  const source = `${definition}
${TO_REPLY}
export default async (json, text, response) => {
  const call = [json, text, { response: { ...response, data: json ?? text } }];
  let value = await parse(...call);
  if (typeof value === "function") value = await value(...call);
  const whole = ${parser !== undefined} && typeof value === "object" && value !== null && ("output" in value || "error" in value);
  const headers = Object.fromEntries(Object.entries(response.headers).filter(([name]) => !/cookie|auth|token|key|secret/.test(name)));
  const given = whole ? value : { output: value };
  return toReply({ ...given, metadata: { http: { status: response.status, headers }, ...given.metadata } });
};`;
  return { transform: inlineModule(source, "js", config), files: linked && [linked.path] };
}
