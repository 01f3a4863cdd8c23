import { UsageError } from "../../core/errors.js";
import { fieldsOf, isRecord, jsonIn } from "../../core/loose-json.js";
import type { Request } from "../../core/target.js";
import type { HttpSpec, RenderedHttp, ScriptRef } from "../../core/target-spec.js";
import { isFileLink } from "../reading.js";
import { type ProviderOptions, promptAndVars, RAW_PROMPT, TO_REPLY } from "./app-providers.js";
import { type Config, loadLinks, notSupported } from "./config.js";
import { inlineModule, linkedScript } from "./inline-code.js";
import { deferEnv, isTemplate, loadTemplates, mapTexts, type Render } from "./templates.js";

const KEYS = ["url", "method", "headers", "body", "queryParams", "transformResponse", "responseParser", "maxRetries"];
/** promptfoo sends another request for these. */
const BEYOND_US = [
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
export async function httpProvider(
  { id, config: written }: ProviderOptions,
  ignore: (key: string) => void,
  config: Config,
): Promise<HttpSpec> {
  const beyond = BEYOND_US.find((key) => key in written);
  if (beyond) throw new UsageError(notSupported(`The setting "${beyond}" of an HTTP provider`));
  for (const key of Object.keys(written)) if (!KEYS.includes(key)) ignore(key);
  const defer = (text: string) => deferEnv(text, config.env);
  const base = defer(String(written.url ?? id));
  if (!/^(https?:\/\/[^/{]|\$\{)/.test(base)) throw new UsageError('This needs a "url" whose host is written out.');
  const query = Object.entries(fieldsOf(written.queryParams)).map(
    ([name, value]) => [name, defer(String(value))] as const,
  );
  const body = mapTexts(isFileLink(written.body) ? await loadLinks(written.body, config) : written.body, defer);
  const method = String(written.method ?? "GET").toUpperCase();

  const given = Object.entries(fieldsOf(written.headers)).map(
    ([name, value]) => [name.toLowerCase(), defer(String(value))] as const,
  );
  const headers = Object.fromEntries(given.filter(([, value]) => !isTemplate(value)));
  const templated = given.filter(([, value]) => isTemplate(value));
  if (body !== undefined) headers["content-type"] ??= typeof body === "string" ? FORM : "application/json";
  const isJson = /json/i.test(headers["content-type"] ?? "");

  const plainQuery = query.map(([name, value]) => `${encodeURIComponent(name)}=${value}`).join("&");
  const url = plainQuery ? `${base}${base.includes("?") ? "&" : "?"}${plainQuery}` : base;
  const [ownUrl, ownBody] = [url, body].map((part) => hasVariable(part));
  const leftToTarget = JSON.stringify([ownUrl && url, ownBody && body]).replace(/\{\{\s*[\w.]+\s*\}\}/g, "");
  if (
    isTemplate(leftToTarget) ||
    hasVariable(templated) ||
    /\{\{[^}]*\benv\b/.test(JSON.stringify([url, body, given]))
  ) {
    throw new UsageError(notSupported("env with a filter or tag, or beside a variable in one header,"));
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
  return {
    kind: "http",
    name: /^https?$/.test(id) ? base.replace(/\?.*/, "") : id,
    url: wholePrompt(url),
    method,
    headers,
    body: mapTexts(body, wholePrompt),
    render,
    ...transform,
  };
}

const wholePrompt = (text: string) => text.replace(/\{\{\s*prompt\s*\}\}/g, `{{${RAW_PROMPT}}}`);
const FORM = "application/x-www-form-urlencoded";
const hasVariable = (data: unknown) => /\$\{\w+\}/.test(JSON.stringify(data) ?? "");

/** As in promptfoo, a value that renders to a JSON list or object is sent as one. */
function jsonBody(body: unknown, scope: Record<string, unknown>, render: Render): unknown {
  const template = typeof body === "string" ? (jsonIn(body) ?? body) : body;
  if (typeof template === "string") return render(template, scope);
  return mapTexts(template, (text) => {
    const rendered = render(text, scope);
    const data = jsonIn(rendered);
    return isRecord(data) || Array.isArray(data) ? data : rendered;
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
