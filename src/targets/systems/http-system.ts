import { CaseError, messageOf, UsageError } from "../../core/errors.js";
import { jsonIn } from "../../core/loose-json.js";
import { maskData, maskText } from "../../core/mask-secrets.js";
import { MASK } from "../../core/secrets.js";
import type { Request } from "../../core/target.js";
import type { HttpSpec } from "../../core/target-spec.js";
import { clip } from "../../core/wording.js";
import type { Environment } from "../environment.js";
import { checkHeader, type Destination, fillHeaders, fillVariables, VARIABLE } from "../network/destination.js";
import { type HttpResponse, httpFetch } from "../network/http-fetch.js";
import type { ChildEnvironment } from "../scripts/child-process.js";
import { openScripts } from "../scripts/open-scripts.js";
import { findAnswer } from "./find-answer.js";
import { fillBody, fillText, PLACEHOLDER } from "./http-template.js";
import { readReply } from "./read-reply.js";
import { inputOf, type System } from "./system.js";

/** One request per case. It is never sent twice, since the app may have acted on it. */
export function httpSystem(spec: HttpSpec, environment: Environment & ChildEnvironment): System {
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
  return {
    settings: { url: url.replace(/\/\/[^/]*@/, "//").replace(/\?.*/, ""), method },
    definition: [url, origin, method, headers, body, output, transform],
    files: transform && transform.source === undefined ? [transform.path] : [],
    authorize: async () => void prepare(),
    async call(request, { signal, halt }) {
      let response: HttpResponse;
      try {
        const { url, ...sent } = await requestTo(spec, method, request, prepare());
        halt.throwIfAborted();
        response = await httpFetch(url, { ...sent, method, signal, timeoutMs: environment.timeoutMs });
      } catch (thrown) {
        if (thrown instanceof UsageError && !prepared) throw new CaseError("setup", thrown.message);
        const failedHere = thrown instanceof CaseError && (thrown.kind === "timeout" || thrown.kind === "network");
        throw failedHere ? new CaseError("crash", messageOf(thrown)) : thrown;
      }
      const { status, text, latencyMs } = response;
      if (status < 200 || status >= 300) {
        // Being turned away says nothing about the app's answers.
        const kind = status === 401 && !answered ? "auth" : status === 429 ? "server" : "crash";
        throw new CaseError(kind, `${origin} answered HTTP ${status}. ${clip(text.trim(), 1000)}`.trim());
      }
      answered = true;
      if (!transform) return readReply(findAnswer(response, output), latencyMs);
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

async function requestTo(spec: HttpSpec, method: string, request: Request, prepared: Prepared) {
  const { origin, fillSecrets } = prepared;
  const rendered = await spec.render?.(request);
  const written = rendered?.url ?? fillText(spec.url, request, fillSecrets, encodeURIComponent);
  // No escape keeps ".." from meaning the parent folder.
  if (DOT_SEGMENT.test(written) && !DOT_SEGMENT.test(spec.url)) {
    throw new CaseError("invalid_case", 'A value of "." or ".." cannot be part of a URL\'s path.');
  }
  const url = new URL(written);
  if (url.origin !== origin) throw new CaseError("invalid_case", `This case's URL is not at ${origin}.`);
  const headers = { ...prepared.headers };
  for (const [name, value] of Object.entries(rendered?.headers ?? {})) {
    headers[name.toLowerCase()] = checkHeader(name, value);
  }

  const [input, context] = inputOf(request);
  const type = headers["content-type"] ?? "";
  let body: unknown;
  if (rendered && "body" in rendered) body = rendered.body;
  else if (spec.body !== undefined) body = ownBody(spec.body, type, request, fillSecrets);
  else if (method !== "GET") body = { input, ...context };
  else if (!rendered && !PLACEHOLDER.test(spec.url)) url.searchParams.set("input", input);
  if (body === undefined) return { url: url.href, headers };

  headers["content-type"] ??= typeof body === "string" ? "text/plain; charset=utf-8" : "application/json";
  const encode = FORM.test(type) ? (fields: unknown) => String(new URLSearchParams(Object(fields))) : JSON.stringify;
  return { url: url.href, headers, body: typeof body === "string" ? body : encode(body) };
}

const DOT_SEGMENT = /^[^?]*\/\.\.?([/?]|$)/;
const FORM = /x-www-form-urlencoded/i;

function ownBody(body: unknown, type: string, request: Request, fillSecrets: Prepared["fillSecrets"]): unknown {
  if (typeof body !== "string") return fillBody(body, request, fillSecrets);
  // JSON written as one string is still JSON, in which a case's quotes must not end a value.
  const json = jsonIn(body);
  if (typeof json === "object") return fillBody(json, request, fillSecrets);
  if (/json/i.test(type) || /^\s*\{\s*"/.test(body)) {
    throw new CaseError("setup", 'The body is not valid JSON. Put each placeholder in quotes, as in "{{input}}".');
  }
  return fillText(body, request, fillSecrets, FORM.test(type) ? encodeURIComponent : undefined);
}
