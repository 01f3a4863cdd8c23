import { CaseError } from "../../core/errors.js";
import { resultKey } from "../../core/result.js";
import type { CallOptions, Reply, Request, StoredCalls, Target } from "../../core/target.js";
import { textOf } from "../../core/transcript.js";
import type { Environment } from "../environment.js";
import type { Budget } from "../models/budget.js";
import type { Route } from "../models/route.js";
import type { Pacer } from "../network/pacer.js";
import type { InnerCall } from "./inner-call.js";
import type { HookEvent, Line, Verdict } from "./protocol.js";

/** The budget and pacers of the command, which an app's own calls share with every other. */
export interface CallPath {
  environment: Environment;
  budget?: Budget;
  pacerFor(route: Route): Pacer;
}

/** Watches the model calls of one system. The code that reads a call is loaded with the first. */
export class Watcher {
  /** Where calls are kept that no case made, such as those at import. */
  stored: StoredCalls | undefined;

  /** For keys that a replay lacks, without which an SDK does not start. */
  readonly standIns: Record<string, string> = {};

  constructor(readonly path: CallPath) {}

  /** What makes a system's `call` that of a watched target, whose replies have the model calls made for them. */
  around(call: WatchedCall): Pick<Target, "call" | "keepCallsIn"> {
    return {
      call: (request, options) => this.follow(new Trace(request, options), call),
      keepCallsIn: (calls) => {
        this.stored = calls;
      },
    };
  }

  private async follow(trace: Trace, call: WatchedCall): Promise<Reply> {
    const { request, options } = trace;
    if (options.calls?.replay) {
      const unset = (await options.calls.keyVariables()).filter((name) => !this.path.environment.variable(name)?.value);
      for (const name of unset) this.standIns[name] = "not-needed-for-replay";
    }
    // An app may catch a refusal and try again for ever.
    const ended = await new Promise<{ reply: Reply } | { thrown: unknown }>((resolve) => {
      trace.onRefused = (thrown) => resolve({ thrown });
      call(request, options, trace).then(
        (reply) => resolve({ reply }),
        (thrown) => resolve({ thrown }),
      );
    });
    if (trace.asking > 0) await loadInnerCall();
    trace.open = false;
    if (trace.calls.length > 0 || trace.doubt) return (await import("./traced-reply.js")).tracedReply(trace, ended);
    if ("reply" in ended) return ended.reply;
    throw ended.thrown;
  }
}

type WatchedCall = (request: Request, options: CallOptions, trace?: Trace) => Promise<Reply>;

/** The model calls of one call to the system. */
export class Trace {
  calls: InnerCall[] = [];
  /** Those from before its process died of another case's fault. They are paid for, so they serve the next try. */
  earlier: InnerCall[] = [];
  open = true;
  /** Requests that are not read yet. */
  asking = 0;
  /** It may have made a call that is not in `calls`, or not have made one that is. */
  doubt = false;
  /** Why a call was not let through. It ends the case, whatever the app makes of it. */
  refusal: unknown;
  onRefused: (reason: unknown) => void = () => {};

  constructor(
    readonly request: Request,
    readonly options: CallOptions,
  ) {}

  get row(): string {
    return resultKey({ question_id: this.options.caseId ?? "", repeat: this.options.repeat ?? 0 });
  }

  refuse(reason: unknown): void {
    this.refusal ??= reason;
    this.onRefused(reason);
  }

  /** Whether a request has this case's input, or with `anyTurn` an earlier one, where that is long enough to tell. */
  isAskedIn(texts: string, anyTurn = false): boolean {
    const said = this.request.messages.filter(({ role }) => role === "user").slice(anyTurn ? 0 : -1);
    const inputs = said.map((message) => textOf(message).trim());
    return inputs.some((input) => input.length >= 12 && texts.includes(JSON.stringify(input).slice(1, -1)));
  }
}

/** One process of the app: the cases that run in it, and its requests. */
export class Link {
  private readonly traces = new Map<number, Trace>();
  private readonly flights = new Map<number, Promise<InnerCall | undefined>>();

  private lastId = 0;

  constructor(private readonly watcher: Watcher) {}

  add(id: number, trace: Trace): void {
    trace.earlier.push(...trace.calls.splice(0));
    this.traces.set(id, trace);
    // A case that has ended is known for a while, for the work that it left running.
    for (const [old, { open }] of this.traces) {
      if (this.traces.size <= REMEMBERED) break;
      if (!open) this.traces.delete(old);
    }
  }

  /** `id` is the case in whose context the hook ran, or null while the app is being imported. */
  receive(id: number | null, event: HookEvent): Promise<Verdict> | undefined {
    const named = this.traces.get(id ?? 0);
    if (event.event === "unseen") return void this.missed(named, event.url);
    if (event.event !== "ask") {
      void this.flights.get(event.call)?.then((call) => (event.event === "end" ? call?.end(event) : call?.head(event)));
      if (event.event === "end") this.flights.delete(event.call);
      return undefined;
    }
    if (named) named.asking++;
    const flight = loadInnerCall().then(({ InnerCall }) => {
      if (named) named.asking--;
      return InnerCall.of(
        event,
        this.watcher,
        (texts) => (id === null ? undefined : this.ownerOf(named, texts)),
        named,
      );
    });
    this.flights.set(event.call, flight);
    return flight.then(async (call) => {
      const verdict = (await call?.verdict) ?? {};
      if (!verdict.send) this.flights.delete(event.call);
      return verdict;
    });
  }

  /** For a hook in this process. */
  lineFor(trace: Trace): Line {
    const id = ++this.lastId;
    this.add(id, trace);
    return (event) => this.receive(id, event);
  }

  /** The process is gone, so what it had sent will not be heard of again. */
  close(): void {
    for (const call of [...this.flights.keys()]) this.receive(null, { event: "end", call, sent: true, body: "" });
  }

  /**
   * A queue or a worker of the app's own can run one case's call in another's context. That shows where the request
   * has the input of a case that is waiting, and not that of the context's. No case that may have made it is trusted.
   */
  private ownerOf(named: Trace | undefined, texts: () => string): Trace | undefined {
    // After a refusal nothing is sent, so an app that keeps trying casts no doubt on the other cases.
    if (named?.refusal || named?.isAskedIn(texts(), true)) return named;
    const open = [...this.traces.values()].filter((trace) => trace.open);
    const isWaiting = (trace: Trace) => trace !== named && trace.calls.every((call) => call.ended || call.times.ended);
    const asking = open.filter((trace) => isWaiting(trace) && trace.isAskedIn(texts()));
    if (named?.open && asking.length === 0) return named;
    if (open.length === 1 && asking.length === 1) return asking[0];
    for (const trace of named?.open ? [named, ...asking] : open) trace.doubt = true;
    return undefined;
  }

  private missed(named: Trace | undefined, url: string): void {
    // With no body to read, only a path that no other service has says that it was a model.
    if (!/completions|embeddings|generateContent|converse|\/v1\/(messages|responses)/i.test(url)) return;
    const { budget, environment } = this.watcher.path;
    const what = `The app called ${url.replace(/\?.*/, "")} in a way that EvalLens cannot watch`;
    environment.log(`${what}.`);
    for (const trace of named?.open ? [named] : this.traces.values()) {
      trace.doubt = true;
      const advice = 'With --no-trace or "trace: false", only the cost that it reports counts.';
      if (trace.options.replay) trace.refuse(new CaseError("setup", `${what}, so it cannot be replayed.`));
      else if (budget) trace.refuse(new CaseError("budget", `${what}, so a budget cannot be kept. ${advice}`));
    }
  }
}

const REMEMBERED = 300;

let innerCall: Promise<typeof import("./inner-call.js")> | undefined;
const loadInnerCall = () => (innerCall ??= import("./inner-call.js"));
