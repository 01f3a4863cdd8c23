import { hashOf } from "../../core/hash.js";
import type { CallOptions, Reply, Request } from "../../core/target.js";
import type { Environment } from "../environment.js";
import { type Stops, sleep, waitUnlessStopped } from "../waits.js";
import { declare } from "./adapters/openai.js";
import type { Route } from "./route.js";

/** Nothing for a model that caches unasked, or cannot. */
export function promptCacheFor({ provider, model }: Route, environment: Environment, batch: boolean) {
  const api = provider?.api;
  const mustAsk =
    api === "anthropic" || api === "vertex-claude" || (api === "bedrock" && CACHES_AT_BEDROCK.test(model));
  const off = /^(0|off|false|no)$/i.test(environment.variable("EVALLENS_PROMPT_CACHE")?.value ?? "");
  return mustAsk && !off ? new PromptCache(batch) : undefined;
}

const CACHES_AT_BEDROCK = /anthropic\.claude-([a-z]+-\d|3-7|3-5-haiku)/;

/**
 * Decides which of one model's calls ask the provider to cache how they begin. A write costs a quarter more than plain
 * input and a read a tenth of it, so it pays only when another case follows, and follows after the write.
 */
class PromptCache {
  /** By hash, with the most recently used last. */
  private readonly prefixes = new Map<string, Prefix>();

  constructor(private readonly batch: boolean) {}

  async through(request: Request, options: CallOptions, send: (request: Request) => Promise<Reply>): Promise<Reply> {
    const caseId = options.caseId ?? options.hash;
    const own = prefixesOf(request).map(({ shared, hash }) => ({ shared, prefix: this.use(hash, caseId) }));
    if (own.length === 0) return send(request);
    try {
      // A run opens its cases together, so a moment shows whether this one is alone.
      if (!own[0]?.prefix.written) await sleep(GATHER_MS, options);
      const chosen = own.find(({ prefix }) => prefix.written || prefix.open.size > 1 || prefix.seen.size >= A_SERIES);
      if (!chosen) return await send(request);
      const { shared, prefix } = chosen;
      const { written } = prefix;
      if (written && !this.batch) await unlessStopped(written, options);
      const reply = send({ ...request, shared });
      prefix.written ??= reply.then(nothing, nothing);
      return await reply;
    } finally {
      for (const { prefix } of own) prefix.open.delete(caseId);
    }
  }

  private use(hash: string, caseId: string): Prefix {
    const now = performance.now();
    for (const [old, { usedAt }] of this.prefixes) {
      if (now - usedAt < LIFETIME_MS) break;
      this.prefixes.delete(old);
    }
    const prefix = this.prefixes.get(hash) ?? { open: new Set(), seen: new Set(), usedAt: now };
    prefix.usedAt = now;
    prefix.open.add(caseId);
    if (prefix.seen.size < A_SERIES) prefix.seen.add(caseId);
    this.prefixes.delete(hash);
    this.prefixes.set(hash, prefix);
    return prefix;
  }
}

interface Prefix {
  /** The cases that have a call under way. */
  open: Set<string>;
  /** The first few cases that had it. */
  seen: Set<string>;
  usedAt: number;
  /** Resolves when the first call that asked for the cache has ended. */
  written?: Promise<void>;
}

/** The beginnings that are long enough for a provider to cache, longest first. */
function prefixesOf({ tools = [], schema, params, messages }: Request) {
  const system = messages.filter(({ role }) => role === "system");
  const question = messages.findLastIndex(({ role }) => role === "user");
  const history = messages.slice(0, Math.max(0, question)).filter(({ role }) => role !== "system");
  const found: { shared: Request["shared"]; hash: string }[] = [];
  let text = "";
  for (const [shared, part] of [
    ["tools", tools.map(declare)],
    ["system", system],
    ["history", history],
  ] as const) {
    if (part.length === 0) continue;
    text += JSON.stringify(part);
    // A provider keeps a cache apart for each schema and each way of thinking.
    const hash = text.length >= LEAST_CHARACTERS && hashOf([text, schema, params?.reasoning_effort], 32);
    if (hash) found.unshift({ shared, hash });
  }
  return found;
}

function unlessStopped(wait: Promise<void>, stops: Stops): Promise<void> {
  return waitUnlessStopped(stops, (resolve) => {
    void wait.then(resolve);
    return nothing;
  });
}

const nothing = () => {};

/** About 1,024 tokens. A mark on a prefix that is too short for the model is ignored, and costs nothing. */
const LEAST_CHARACTERS = 3500;
const LIFETIME_MS = 5 * 60_000;
const GATHER_MS = 50;
/** After so many cases one at a time, more are expected. */
const A_SERIES = 3;
