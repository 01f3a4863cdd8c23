import { CaseError, messageOf, UsageError } from "../../core/errors.js";
import { asText, jsonIn, valueAt } from "../../core/loose-json.js";
import { maskData, maskText } from "../../core/mask-secrets.js";
import { MASK } from "../../core/secrets.js";
import type { Request } from "../../core/target.js";
import type { HttpSpec } from "../../core/target-spec.js";
import { clip } from "../../core/wording.js";
import type { Environment } from "../environment.js";
import { readBody } from "../models/api-errors.js";
import { checkHeader, type Destination, fillHeaders, fillVariables, VARIABLE } from "../network/destination.js";
import { type HttpResponse, httpFetch } from "../network/http-fetch.js";
import { HostQueue } from "../network/pacer.js";
import { sendWithRetries } from "../network/send-with-retries.js";
import { openScripts } from "../scripts/open-scripts.js";
import { MAX_OUTPUT_MB } from "../scripts/protocol.js";
import { HttpSession } from "./http-session.js";
import { readHttpBody } from "./read-returned.js";
import { inputOf, readReply, type System, type SystemContext } from "./system.js";

/** One request per case. Only one that got a 429 is sent again, since the app may have acted on any other. */
export function httpSystem(spec: HttpSpec, environment: Environment): System {
  const { output, transform } = spec;
  const [url, headers, body] = maskData([spec.url, spec.headers, spec.body] as const, environment.noteSecret);
  const method = spec.method?.toUpperCase() ?? "POST";
  const scripts = openScripts(environment);
  // Where a variable gives the host, another value is another system.
  const expanded = spec.url.replace(VARIABLE, (written, name) => environment.variable(name)?.value ?? written);
  const origin = URL.canParse(expanded) ? new URL(expanded).origin : undefined;
  let prepared: Prepared | undefined;
  const prepare = () => (prepared ??= prepareRequests(spec, origin, environment));
  let answered = false;
  const sessions = new WeakMap<object, HttpSession>();
  const { timeoutMs, concurrency, prices, log } = environment;
  // An app that stops listening has most likely crashed, so it is not taken to be restarting.
  const pacer = { ...new HostQueue({ local: false, concurrency, timeoutMs }).pacerFor(""), heardAt: () => undefined };
  const read = (response: HttpResponse) => {
    // This throws, and tells a limit that will pass from credit that has run out.
    if (response.status === 429) readBody(response, { host: String(origin), model: spec.name, keyAdvice: "" });
    return response;
  };
  return {
    settings: { url: url.replace(/\/\/[^/]*@/, "//").replace(/\?.*/, ""), method },
    definition: [url, origin, method, headers, body, output, transform, ...(spec.session ? [spec.session] : [])],
    files: transform && transform.source === undefined ? [transform.path] : [],
    authorize: async () => void prepare(),
    async call(request, options) {
      const session =
        (request.session && sessions.get(request.session)) ?? new HttpSession(request.session?.id, spec.session);
      if (request.session && request.turn) sessions.set(request.session, session);
      let response: HttpResponse;
      try {
        const { url, ...sent } = await requestTo(spec, method, request, session, prepare());
        const send = () =>
          httpFetch(url, { ...sent, method, signal: options.signal, timeoutMs, mostMb: MAX_OUTPUT_MB });
        response = await sendWithRetries({ send, read }, pacer, { maxRetries: 0, log }, options);
      } catch (thrown) {
        if (thrown instanceof UsageError && !prepared) throw new CaseError("setup", thrown.message);
        const failedHere = thrown instanceof CaseError && (thrown.kind === "timeout" || thrown.kind === "network");
        throw failedHere ? new CaseError("crash", messageOf(thrown)) : thrown;
      }
      const { status, text, latencyMs } = response;
      if (status < 200 || status >= 300) {
        // Being turned away says nothing about the app's answers.
        const kind = status === 401 && !answered ? "auth" : "crash";
        throw new CaseError(kind, `${origin} answered HTTP ${status}. ${clip(text.trim(), 1000)}`.trim());
      }
      answered = true;
      session.remember(response, request);
      const type = response.headers["content-type"] ?? "";
      if (!transform) return readHttpBody({ text, type }, { request, ms: latencyMs, prices }, output);
      const args = [jsonIn(text) ?? null, text, { status, headers: response.headers }];
      return readReply(await scripts.run(transform, args), latencyMs);
    },
    close: scripts.close,
  };
}

interface Prepared {
  origin: string;
  headers: Record<string, string>;
  fillSecrets(text: string): string;
}

function prepareRequests(spec: HttpSpec, origin: string | undefined, environment: Environment): Prepared {
  if (!origin?.startsWith("http") || /[{}]/.test(origin)) {
    throw new UsageError(`${spec.name} needs an http(s) URL whose host is the same for every case and is set.`);
  }
  // A stored run's name is all that the editor has to start it again from.
  if (spec.url.includes(MASK) || /[:=]\*{3}([@&]|$)/.test(spec.url)) {
    throw new UsageError(`The key in ${spec.name} was not stored. Run it again with the URL as you first wrote it.`);
  }
  const destination: Destination = { url: origin, namedBy: spec.named ? "flag" : "file" };
  const fillSecrets = (text: string) => fillVariables(text, destination, environment);
  // Tried now, so that a missing variable or consent is reported before anything is sent.
  maskText(fillSecrets(JSON.stringify([spec.url, spec.body])), environment.noteSecret);
  return { origin, fillSecrets, headers: fillHeaders(spec.headers ?? {}, destination, environment) };
}

async function requestTo(spec: HttpSpec, method: string, request: Request, session: HttpSession, prepared: Prepared) {
  const { origin, fillSecrets } = prepared;
  const rendered = await spec.render?.(request);
  const [input, context] = inputOf(request);
  const scope: Scope = { values: valuesOf(input, context), session, fillSecrets };
  const written = rendered?.url ?? fillText(spec.url, scope, encodeURIComponent);
  // No escape keeps ".." from meaning the parent folder.
  if (DOT_SEGMENT.test(written) && !DOT_SEGMENT.test(spec.url)) {
    throw new CaseError("invalid_case", 'A value of "." or ".." cannot be part of a URL\'s path.');
  }
  const url = new URL(written);
  if (url.origin !== origin) throw new CaseError("invalid_case", `This case's URL is not at ${origin}.`);
  const headers: Record<string, string> = {};
  for (const [name, written] of Object.entries(prepared.headers)) {
    const value = session.inHeader(written);
    if (value !== undefined) headers[name] = checkHeader(name, value);
  }
  for (const [name, value] of Object.entries(rendered?.headers ?? {})) {
    headers[name.toLowerCase()] = checkHeader(name, value);
  }
  const cookie = session.cookie(headers.cookie);
  if (cookie) headers.cookie = cookie;

  // A promptfoo config, which renders its own request, has its images in the prompt and the variables.
  const isOwnRequest = spec.body !== undefined || method === "GET";
  if (
    context.attachments &&
    !rendered &&
    isOwnRequest &&
    !/\{\{\s*attachments\b/.test(JSON.stringify([spec.url, spec.body]))
  ) {
    const advice = 'Put "{{attachments}}" or "{{attachments.0.base64}}" in its body.';
    throw new CaseError(
      "invalid_case",
      `This case has attachments, and the endpoint's request leaves them out. ${advice}`,
    );
  }
  const type = headers["content-type"] ?? "";
  let body: unknown;
  if (rendered && "body" in rendered) body = rendered.body;
  else if (spec.body !== undefined) body = ownBody(spec.body, type, scope);
  else if (method !== "GET") body = { input, ...context, session: request.turn && session.value };
  else if (!rendered && !PLACEHOLDER.test(spec.url)) url.searchParams.set("input", input);
  if (body === undefined) return { url: url.href, headers };

  headers["content-type"] ??= typeof body === "string" ? "text/plain; charset=utf-8" : "application/json";
  const encode = FORM.test(type)
    ? (fields: unknown) => String(new URLSearchParams(JSON.parse(JSON.stringify(fields))))
    : JSON.stringify;
  return { url: url.href, headers, body: typeof body === "string" ? body : encode(body) };
}

const DOT_SEGMENT = /^[^?]*\/\.\.?([/?]|$)/;
const FORM = /x-www-form-urlencoded/i;

/** What one request's `{{name}}` and `${NAME}` are filled from. */
interface Scope extends Pick<Prepared, "fillSecrets"> {
  values: Record<string, unknown>;
  session: HttpSession;
}

function valuesOf(input: string, context: SystemContext): Scope["values"] {
  const { messages, system = "", vars, tools = [], attachments = [], output_schema = null } = context;
  return { prompt: input, messages, system, tools, attachments, output_schema, vars, ...vars, input };
}

function ownBody(body: unknown, type: string, scope: Scope): unknown {
  if (typeof body !== "string") return fillBody(body, scope);
  // JSON written as one string is still JSON, in which a case's quotes must not end a value.
  const json = jsonIn(body);
  if (typeof json === "object") return fillBody(json, scope);
  if (/json/i.test(type) || /^\s*\{\s*"/.test(body)) {
    throw new CaseError("setup", 'The body is not valid JSON. Put each placeholder in quotes, as in "{{input}}".');
  }
  return fillText(body, scope, FORM.test(type) ? encodeURIComponent : undefined);
}

/** A string that is one `{{name}}` becomes that value, of whatever type; elsewhere a value is inserted as text. */
function fillBody(body: unknown, scope: Scope): unknown {
  if (Array.isArray(body)) return body.map((item) => fillBody(item, scope));
  if (typeof body === "string") {
    const [before, name, after, more] = body.split(PLACEHOLDER);
    const whole = name !== undefined && before === "" && after === "" && more === undefined;
    return whole ? lookUp(name, scope) : fillText(body, scope);
  }
  if (typeof body !== "object" || body === null) return body;
  return Object.fromEntries(Object.entries(body).map(([key, value]) => [key, fillBody(value, scope)]));
}

/** `fillSecrets` sees only the template's own text, so a case that holds `${KEY}` gets no key. */
function fillText(template: string, scope: Scope, encode = (text: string) => text): string {
  const parts = template.split(PLACEHOLDER);
  return parts
    .map((part, at) => (at % 2 === 0 ? scope.fillSecrets(part) : encode(asText(lookUp(part, scope)))))
    .join("");
}

const PLACEHOLDER = /\{\{\s*([^{}\s]+)\s*\}\}/;

/** Nothing, for a session that the endpoint has yet to name: its key is then left out of the body. */
function lookUp(name: string, { values, session }: Scope): unknown {
  const value = valueAt(values, name);
  if (value !== undefined) return value;
  if (name === "session") return session.value;
  throw new CaseError("invalid_case", `The endpoint's request uses {{${name}}}, and this case has no such variable.`);
}
