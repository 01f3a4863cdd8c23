import { CaseError, type ErrorKind } from "../../core/errors.js";
import { asText, fieldsOf, jsonIn, stringIn } from "../../core/loose-json.js";
import { clip } from "../../core/wording.js";
import type { ApiResponse, Body } from "./adapters/adapter.js";

/** The body of a successful response. Any other becomes a `CaseError` that says what to do. */
export function readBody(response: ApiResponse, asked: Asked): Body {
  const { status, headers } = response;
  const json = jsonIn(response.text) ?? response.text;
  if (status >= 300 && status < 400) {
    const to = String(headers.location).replace(/\?.*/, "");
    throw new CaseError(
      "setup",
      `${asked.host} redirects to ${to}. Keys follow no redirect: use that address as the base URL.`,
    );
  }
  if (status < 300 && typeof json !== "object") {
    throw new CaseError(
      "server",
      `${asked.host} sent a reply that is not JSON: ${excerpt(response.text)}. Check the base URL.`,
    );
  }
  // Gemini wraps an error in an array, and OpenRouter sends one with status 200, at times inside the choice.
  const body = fieldsOf(Array.isArray(json) ? json[0] : json);
  const error = body.error || (Array.isArray(body.choices) && fieldsOf(body.choices[0]).error);
  if (status < 300 && !error) return body;
  const detail = fieldsOf(error || body);
  const code = status >= 300 ? status : statusMeantBy(detail);
  const said = [detail.message, error, body.detail, json].find((part) => typeof part === "string" && part);
  const text = typeof said === "string" ? said + upstreamError(detail) : JSON.stringify(json);
  const kind =
    code === 429 && allowsNothing(text, headers)
      ? "quota"
      : kindOf(code, [detail.type, detail.code, detail.status, text].map(asText).join(" "));
  const param = typeof detail.param === "string" && !text.includes(detail.param) ? ` (${detail.param})` : "";
  const message = `${asked.host} answered ${status}: ${excerpt(text)}${param}.`;
  if (kind === "forbidden") throw new Forbidden(message, asked.keyAdvice);
  throw new CaseError(kind, `${message} ${adviceFor(kind, text + param, asked)}`.trimEnd());
}

/** For a body that came another way, such as in a stream, so that it is read as any other is. */
export const responseWith = (body: Body): ApiResponse => ({ status: 200, headers: {}, text: JSON.stringify(body) });

/** A refusal is free. After a gateway's time-out, the model behind it may have finished and been billed. */
export const isUnbilled = (status: number) => status >= 300 && ![502, 504, 524].includes(status);

/** For an error that came with status 200, as one within a stream does. */
function statusMeantBy({ code, status_code, type }: Body): number {
  const given = [code, status_code]
    .map(asText)
    .map(Number)
    .find((each) => each >= 400 && each < 600);
  const words = `${asText(type)} ${asText(code)}`;
  if (given) return given;
  if (/rate_limit|insufficient_quota/.test(words)) return 429;
  return /invalid_(request|prompt)|context_length/.test(words) ? 400 : 500;
}

/** OpenRouter's own message is only "Provider returned error". */
function upstreamError({ metadata }: Body): string {
  const raw = asText(fieldsOf(metadata).raw ?? "");
  const body = fieldsOf(jsonIn(raw));
  return raw && `: ${stringIn(fieldsOf(body.error ?? body).message) || raw}`;
}

/** Gemini and Mistral throttle a model that the plan does not include, with a limit of 0 that no wait clears. */
function allowsNothing(text: string, headers: ApiResponse["headers"]): boolean {
  return /\blimit: 0(?![.,]?\d)/.test(text) || headers["x-ratelimit-limit-req-minute"] === "0";
}

/** What arrived may read like a whole answer, so it is dropped and the call is made again. */
export function brokenOff({ host }: Asked): CaseError {
  return new CaseError("network", `The stream from ${host} ended before the reply did.`);
}

/** A 403 that does not say whether it is the prompt or the key that is refused. */
export class Forbidden extends CaseError {
  readonly ofKey: CaseError;

  constructor(message: string, keyAdvice: string) {
    super("filtered", message);
    this.ofKey = new CaseError("auth", `${message} ${keyAdvice}`);
  }

  /** Rethrows the error of a request that is no single case's. */
  static blameKey(thrown: unknown): never {
    throw thrown instanceof Forbidden ? thrown.ofKey : thrown;
  }
}

/**
 * Tells a 403 for one prompt, as a gateway or firewall gives, from a 403 for the key. Counting refusals cannot: a
 * resumed run begins with all the prompts that were refused before.
 */
export class KeyCheck {
  private trustedFor = 0;
  private checking: Promise<boolean> | undefined;

  /** The key works, so the next few refusals are put down to their prompts without asking. */
  accepted(): void {
    this.trustedFor = 5;
  }

  /** The error that the refusal amounts to. `askWithNoPrompt` makes a request that no model can answer or bill. */
  async explain(refusal: Forbidden, askWithNoPrompt: () => Promise<unknown>): Promise<CaseError> {
    if (this.trustedFor-- > 0) return refusal;
    this.checking ??= this.isRefused(askWithNoPrompt).finally(() => (this.checking = undefined));
    return (await this.checking) ? refusal.ofKey : refusal;
  }

  private async isRefused(ask: () => Promise<unknown>): Promise<boolean> {
    try {
      await ask();
    } catch (thrown) {
      if (!(thrown instanceof CaseError)) throw thrown;
      if (thrown.kind === "auth") return true;
    }
    this.accepted();
    return false;
  }
}

export interface Asked {
  host: string;
  model: string;
  /** What to do about a refused key. */
  keyAdvice: string;
  /** As the call that was sent has it. */
  structured?: boolean;
  /** The reply is a turn of a conversation, and is sent back with the next. */
  goesOn?: boolean;
}

const OUT_OF_CREDIT =
  /insufficient_quota|credit.balance|spend.?limit|usage.limits?|insufficient (balance|credits?|funds)|billing_(hard|not)/i;
const TOO_LONG =
  /context.(length|size|window)|(prompt|input) is too long|maximum (prompt length|number of tokens)|string_above_max/i;
const NO_SUCH_MODEL =
  /model_not_found|DeploymentNotFound|(unknown|invalid|no such|not a valid).model\b|\bmodel\b.{0,100}(not found|not exist|decommissioned|has been (retired|shut down)|identifier is invalid|on-demand throughput)/i;
const FILTERED = /content.(filter|policy|management)|moderation|flagged|invalid_prompt/i;

/** Some servers say this with a status that would be retried, or taken for an unknown model. */
const NO_ATTACHMENTS =
  /(image(_url)?|vision|pdf|file)( inputs?| content)? (is |are )?(not|only) supported|(not|n't|that) support (the )?(image|vision|pdf|document|multimodal|file)|not a multimodal|unsupported content\[\]\.type|unknown variant .(image_url|file)|missing data required for image/i;

function kindOf(status: number, text: string): ErrorKind | "forbidden" {
  if (NO_ATTACHMENTS.test(text)) return "bad_request";
  // Some hosts add a link to their spending limits to an ordinary throttle.
  if (status === 402 || (status < 500 && OUT_OF_CREDIT.test(text) && !/rate_limit_exceeded|slow_down/.test(text)))
    return "quota";
  // A call larger than the whole token limit would wait for ever.
  if (status === 429) return /request too large/i.test(text) ? "context_length" : "rate_limit";
  if (status === 413 || TOO_LONG.test(text)) return "context_length";
  if (status === 401) return "auth";
  if (/model_not_found/.test(text)) return "unknown_model";
  if (status >= 500 || status === 408 || status === 409) return /invalid_api_key/.test(text) ? "auth" : "server";
  if (FILTERED.test(text)) return "filtered";
  if ([404, 405, 410].includes(status) || NO_SUCH_MODEL.test(text)) return "unknown_model";
  if (status === 407 || /(valid|incorrect).api.key|api.key.(not.|in)valid/i.test(text)) return "auth";
  return status === 403 ? "forbidden" : "bad_request";
}

function adviceFor(kind: ErrorKind, text: string, { model, keyAdvice }: Asked): string {
  if (kind === "auth") return keyAdvice;
  if (NO_ATTACHMENTS.test(text)) return `${model} cannot take this case's attachments. Use a model that reads them.`;
  if (kind === "unknown_model")
    return `Check the model name "${model}" and the base URL, which most often ends in /v1.`;
  if (kind === "quota") return "Add credit or raise the account's limit, then resume the run.";
  if (kind === "context_length") return "Shorten the prompt, lower max_tokens, or use a model with more room.";
  if (kind === "bad_request" && /temperature/.test(text)) return "Remove the temperature setting for this model.";
  if (kind === "bad_request" && /reasoning.effort|effort level/i.test(text))
    return "Change or remove reasoning_effort for this model.";
  return "";
}

/** Cut between words, since half of an echoed key would not be recognised and taken out. */
function excerpt(text: string): string {
  const line = text.slice(0, 4000).replace(/\s+/g, " ").trim().replace(/\.$/, "");
  return clip(line, 500).replace(/[\w+/=.-]*…$/, "…") || "(no message)";
}
