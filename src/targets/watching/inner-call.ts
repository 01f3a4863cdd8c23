import { CaseError, messageOf } from "../../core/errors.js";
import { hashOf } from "../../core/hash.js";
import { isSecretVariable, namesSecret, Secrets } from "../../core/secrets.js";
import type { CallOptions, StoredCall, StoredCalls } from "../../core/target.js";
import type { Part, Usage } from "../../core/transcript.js";
import { clip, FETCH_PRICES } from "../../core/wording.js";
import { capIn } from "../models/adapters/openai.js";
import { isUnbilled } from "../models/api-errors.js";
import type { Settle } from "../models/budget.js";
import { findPricing, type Pricing } from "../models/prices.js";
import { PROVIDERS, secretVariables } from "../models/providers.js";
import { endingNamed } from "../models/to-reply.js";
import type { EndTurn } from "../network/pacer.js";
import { endingOf } from "../network/send-with-retries.js";
import type { Head, HookEvent, Sent, Verdict } from "./protocol.js";
import type { CallPath, Trace, Watcher } from "./watcher.js";
import {
  decompressed,
  hashOfRequest,
  type ModelRequest,
  readRequest,
  readResponse,
  resultsIn,
  withinCap,
} from "./wire.js";

/** One of an app's own model calls on the one call path: stored reply, pacer, budget, adapter and price. */
export class InnerCall {
  readonly verdict: Promise<Verdict>;
  /** Resolves once the call is over and read. */
  readonly over: Promise<void>;
  ended = false;
  /** By `performance.now()`. */
  readonly times: { asked: number; sent?: number; ended?: number } = { asked: performance.now() };
  /** Absent for a call that was refused, which is free. */
  step?: Step;
  /** The tools' results that it brought the model. */
  readonly results;
  /** Where it stood in for a call, or can. */
  stored?: StoredCall;
  private readonly hash: string;
  private readonly store: StoredCalls | undefined;
  private pricing: Pricing | undefined;
  private endTurn: EndTurn | undefined;
  private settle: Settle | undefined;
  private capped = false;
  private resolve = () => {};

  /** Nothing, for a request that is no model call. `context` is the case whose signals and stored calls apply. */
  static of(sent: Sent, watcher: Watcher, findOwner: (texts: () => string) => Trace | undefined, context?: Trace) {
    const request = readRequest(sent);
    if (!request) return undefined;
    // Python escapes what JavaScript does not.
    let texts: string | undefined;
    const owner = findOwner(() => (texts ??= JSON.stringify(request.json)));
    return new InnerCall(request, watcher, owner?.open ? owner : undefined, owner ?? context);
  }

  private constructor(
    private readonly request: ModelRequest,
    private readonly watcher: Watcher,
    private readonly owner: Trace | undefined,
    private readonly context: Trace | undefined,
  ) {
    this.store = context ? context.options.calls : watcher.stored;
    this.results = owner?.calls.length ? resultsIn(request) : [];
    // Each repeat, each turn and each time that one case asks the same gets a reply of its own.
    const turn = owner?.request.messages.filter(({ role }) => role === "user").length;
    const asked = [hashOfRequest(request, owner?.request.session?.id), owner?.options.repeat, turn];
    const isTaken = (hash: string) => owner?.calls.some((call) => call.hash === hash && (!call.ended || call.isWhole));
    let nth = 0;
    do this.hash = hashOf([...asked, nth++], 32);
    while (isTaken(this.hash));
    owner?.calls.push(this);
    this.over = new Promise((resolve) => (this.resolve = resolve));
    this.verdict = this.admit().catch((reason) => this.refuse(reason));
  }

  /** A budget's token cap cut it short, so the case's reply must not stand in for another run's. */
  get cutByBudget(): boolean {
    return this.capped && this.step?.cut === true;
  }

  private get isWhole(): boolean {
    return this.stored !== undefined && !this.stored.failed;
  }

  private async admit(): Promise<Verdict> {
    const { request, store, owner, context } = this;
    const { budget, pacerFor } = this.watcher.path;
    const { route, json, body } = request;
    const options = context?.options ?? UNSTOPPED;
    options.onModelCall?.(0);
    if (context?.refusal) throw context.refusal;
    noteKeys(request, this.watcher.path, store);

    const paid = owner?.earlier.find((call) => call.hash === this.hash && call.isWhole)?.stored;
    const stored = paid ?? (await store?.find(this.hash, owner?.row));
    if (stored) return this.answerWith(stored);
    if (store?.replay || options.replay) {
      const what = `the app's call ${owner ? `${owner.calls.indexOf(this) + 1} ` : ""}to ${route.model}`;
      const why = "The request has changed, or holds something that changes each time, such as the date.";
      throw new CaseError(
        "missing_reply",
        `No reply to ${what} is stored. ${why} It ends: ${clip(body.slice(-160), 160)}`,
      );
    }

    this.pricing = await pricingFor(request, this.watcher.path);
    const { atMost } = this.pricing;
    if (budget && !atMost) {
      const advice = `Set its price, ${FETCH_PRICES}, or run with no budget.`;
      throw new CaseError(
        "budget",
        `The app calls ${route.model}, and with no price for it a budget cannot be kept. ${advice}`,
      );
    }
    const isUnderWay = options.urgent === true || owner?.calls[0] !== this;
    this.endTurn = await pacerFor(route).turn(options, isUnderWay, body.length / 4 + (capIn(json) ?? 0));
    const limited = budget && withinCap(request, budget.maxTokens);
    const usd = limited ? (atMost?.(limited.most) ?? 0) : 0;
    if (usd > 0) this.settle = await budget?.reserve(usd, options);
    options.halt.throwIfAborted();
    const capped = usd > 0 ? limited?.body : undefined;
    this.capped = capped !== undefined;
    this.times.sent = performance.now();
    return { send: capped ?? true };
  }

  private async answerWith(stored: StoredCall): Promise<Verdict> {
    const { status, headers, body, cost_usd, latency_ms, reused } = stored;
    const { step } = await this.read(stored, Buffer.from(body, "base64"));
    this.step = step && { ...step, usage: { ...step.usage, cost_usd, latency_ms, reused } };
    // It is in the case's cost, and this run's budget does not pay for it.
    this.context?.options.onModelCall?.(cost_usd);
    this.finish(stored);
    return { response: { status, headers, body } };
  }

  /** The status is one that no SDK tries again. */
  private refuse(reason: unknown): Verdict {
    this.endTurn?.("failed");
    this.settle?.(0);
    this.finish();
    this.context?.refuse(reason);
    const error = { type: "evallens", message: `EvalLens did not send this call. ${messageOf(reason)}` };
    const headers = { "content-type": "application/json", "x-should-retry": "false" };
    return { response: { status: 402, headers, body: Buffer.from(JSON.stringify({ error })).toString("base64") } };
  }

  /** The app may make another call before it reads this stream, so the turn does not last until the stream's end. */
  head({ status, headers }: Head): void {
    if (status >= 300) return;
    this.endTurn?.("answered", { status, headers, text: "", latencyMs: performance.now() - (this.times.sent ?? 0) });
    this.endTurn = undefined;
  }

  async end({ status = 0, headers = {}, body, sent }: Omit<Extract<HookEvent, { event: "end" }>, "event" | "call">) {
    const endedAt = performance.now();
    await this.verdict;
    if (this.times.sent === undefined || this.times.ended !== undefined) return;
    const latencyMs = Math.max(0, endedAt - this.times.sent);
    const busyUntil = Math.max(...(this.owner?.calls ?? []).map(({ times }) => times.ended ?? 0), this.times.sent);
    this.times.ended = endedAt;
    const stored: StoredCall = {
      status,
      headers: {},
      body: "",
      cost_usd: null,
      latency_ms: Math.round(latencyMs),
      added_ms: Math.max(0, endedAt - busyUntil),
    };
    // A retry can come before this call is read, and takes its place.
    if (status >= 300 || status === 0) this.ended = true;
    else {
      this.head({ status, headers });
      // The app is waiting for the verdict on its next request, and not for this.
      await new Promise(setImmediate);
    }

    const bytes = await decompressed(Buffer.from(body, "base64"), headers["content-encoding"]).catch(() => Buffer.of());
    const { step, error, reported } = await this.read({ status, headers }, bytes);
    const response = status ? { status, headers, text: error ? bytes.toString() : "", latencyMs } : undefined;
    this.endTurn?.(error ? endingOf(error, response) : "answered", response);
    const isFree = status ? isUnbilled(status) : !sent;
    const cost_usd = isFree ? 0 : (this.pricing?.cost(step?.usage.tokens ?? null, reported) ?? null);
    this.settle?.(cost_usd);
    if (step && !isFree) {
      this.step = { ...step, usage: { ...step.usage, cost_usd, latency_ms: stored.latency_ms } };
      this.context?.options.onModelCall?.(cost_usd);
      if (!this.owner) this.store?.noteStray(cost_usd);
    }
    // What cannot be read may be whole all the same, but only a replay is given it again.
    const failed = error !== undefined || (this.capped && step?.cut) || undefined;
    const kept = Object.entries(headers).filter(([name]) => !NOT_KEPT.test(name));
    const { secrets } = knownOf(this.watcher.path);
    const isSafe = status > 0 && status !== 401 && status !== 403 && !secrets.occurIn(bytes.toString());
    this.finish(
      isSafe
        ? { ...stored, headers: Object.fromEntries(kept), body: bytes.toString("base64"), cost_usd, failed }
        : undefined,
    );
  }

  private async read(head: Head, bytes: Buffer): Promise<{ step?: Step; error?: unknown; reported?: number }> {
    const usage = { model: this.request.route.model, tokens: null, cost_usd: null, latency_ms: null };
    const mayCallTools = () => /tool_calls"?: ?\[\s*\{|tool_?use|function_?call"|tool-call/i.test(bytes.toString());
    try {
      const answer = await readResponse(this.request, head, bytes);
      const { parts, tokens, finish, unread } = answer;
      const step = {
        parts,
        usage: { ...usage, tokens },
        cut: endingNamed(finish) === "cut",
        hidesCalls: unread && mayCallTools(),
      };
      return { step, reported: "cost" in answer ? answer.cost : undefined };
    } catch (error) {
      return {
        error,
        step: head.status < 300 || head.status > 500 ? { parts: [], usage, hidesCalls: mayCallTools() } : undefined,
      };
    }
  }

  private finish(stored?: StoredCall): void {
    this.stored = stored;
    this.ended = true;
    if (stored) this.store?.keep(this.hash, this.owner?.row, stored);
    this.resolve();
  }
}

export interface Step {
  parts: Part[];
  usage: Usage;
  cut?: boolean;
  /** It could not be read, and seems to call a tool. */
  hidesCalls?: boolean;
}

const NEVER = new AbortController().signal;
const UNSTOPPED: Omit<CallOptions, "hash"> = { signal: NEVER, halt: NEVER };

const NOT_KEPT =
  /cookie|auth|key|organi[sz]ation|project|limit|^(connection|keep-alive|date|content-length|.*-encoding)$/;

/** What all the calls of one command have found out. */
interface Known {
  prices: Map<string, Promise<Pricing>>;
  secrets: Secrets;
  /** The credentials that each store has been told the variables of. */
  noted: WeakMap<object, Set<string>>;
}

const known = new WeakMap<CallPath, Known>();

function knownOf(path: CallPath): Known {
  const found = known.get(path) ?? { prices: new Map(), secrets: new Secrets(), noted: new WeakMap() };
  known.set(path, found);
  return found;
}

function pricingFor({ route }: ModelRequest, path: CallPath): Promise<Pricing> {
  const { prices } = knownOf(path);
  const key = `${route.url} ${route.model}`;
  const pricing =
    prices.get(key) ?? findPricing(route, [`${route.provider?.prefix}/${route.model}`], path.environment, false);
  prices.set(key, pricing);
  return pricing;
}

/** Keeps the app's key out of results, and notes the names of the variables that a replay must stand in for. */
function noteKeys({ headers, url }: Sent, path: CallPath, store: StoredCalls | undefined): void {
  const { secrets, noted } = knownOf(path);
  const given = [...Object.entries(headers), ...new URL(url).searchParams].filter(
    ([name]) => /auth|key$|token$/.test(name) && !/idempotency/.test(name),
  );
  const keys = given.map(([, value]) => value.replace(/^(Bearer|Basic|Token) +|^AWS4.*Credential=|\/\d{8}\/.*/gi, ""));
  const seen = noted.get(store ?? path) ?? new Set();
  if (seen.has(keys.join())) return;
  noted.set(store ?? path, seen.add(keys.join()));
  const variables = Object.entries(path.environment.variables());
  const ofSdks = new Set(PROVIDERS.flatMap(secretVariables).filter(namesSecret));
  store?.noteKeyVariables(
    variables
      .filter(
        ([name, value]) => value && (keys.includes(value) || ofSdks.has(name) || name === "AWS_SECRET_ACCESS_KEY"),
      )
      .map(([name]) => name),
  );
  const held = variables.filter(([name, value]) => isSecretVariable(name, value)).map(([, value]) => value);
  for (const key of [...held, ...keys.filter((key) => isSecretVariable("API_KEY", key))]) {
    secrets.add(key);
    path.environment.noteSecret(key);
  }
}
