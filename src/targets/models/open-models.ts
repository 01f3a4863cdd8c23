import { CaseError, UsageError } from "../../core/errors.js";
import { hashOf } from "../../core/hash.js";
import { maskData } from "../../core/mask-secrets.js";
import { suggestName } from "../../core/problem.js";
import type { ModelParams } from "../../core/suite.js";
import type { Request, Target, Tokens } from "../../core/target.js";
import type { ModelSpec } from "../../core/target-spec.js";
import { FETCH_PRICES } from "../../core/wording.js";
import type { Environment } from "../environment.js";
import { isLoopback, isWorkspaceFile } from "../network/destination.js";
import { HostQueue, type Pacer } from "../network/pacer.js";
import { capIn } from "./adapters/openai.js";
import { KeyCheck } from "./api-errors.js";
import { type BatchJournal, BatchQueue } from "./batches.js";
import { Budget } from "./budget.js";
import { type Connection, callModel } from "./call-model.js";
import { placedAt } from "./cloud-addresses.js";
import { findCredentials, modelHeaders } from "./credentials.js";
import { ADAPTERS, firstDialect, writeCall } from "./dialect.js";
import { findPricing } from "./prices.js";
import { promptCacheFor } from "./prompt-cache.js";
import { PROVIDERS } from "./providers.js";
import { asCompatible, type Route, routeModel } from "./route.js";

/** The models of one command. They share its budget and its queue for each host. */
export function openModels(environment: Environment, options: ModelsOptions = {}) {
  const { cap } = environment;
  const budget = options.budget ? new Budget(options.budget.usd, options.budget.maxTokens, cap) : cap;
  const shared = { environment, budget, hosts: environment.hosts ?? new Map<string, HostQueue>() };
  /** Only routes: it needs no key and makes no call. */
  const open = (spec: ModelSpec, opening: OpenOptions = {}) => openModel(spec, opening, shared);
  return { open, budget, pacerFor: (route: Route) => pacerFor(route, shared) };
}

export interface ModelsOptions {
  budget?: { usd: number; maxTokens: number };
}

export interface OpenOptions {
  role?: "model" | "judge" | "embedder";
  batch?: BatchJournal;
  /** The library's explicit key. */
  apiKey?: string;
}

export type { BatchJournal };

export interface ModelTarget extends Target {
  local: boolean;
  /** The endpoint and parameters, with no secret. */
  settings: Record<string, unknown>;
  /** Throws a `UsageError` for whatever would keep every call from being made. */
  authorize(): Promise<void>;
  price(tokens: Tokens): Promise<number | null>;
  preview(request: Request, stream?: boolean): Promise<{ url: string; body: unknown }>;
}

interface Shared {
  environment: Environment;
  budget?: Budget;
  hosts: Map<string, HostQueue>;
}

async function openModel(spec: ModelSpec, options: OpenOptions, shared: Shared): Promise<ModelTarget> {
  const { budget } = shared;
  const environment = placedAt(shared.environment, spec);
  const routed = await routeModel(spec, environment, options.apiKey);
  const route = options.role === "embedder" ? asCompatible(routed) : routed;
  const { headers: ownHeaders = {}, ...ownParams } = spec.params ?? {};
  const learned = { dialect: firstDialect(route, options.role === "embedder" ? "embeddings" : spec.api) };
  const noBatchApi = route.provider && !route.provider.batch;
  // A judge with no Batch API is called directly, so that the replies can still be bought at half price.
  const journal = noBatchApi && (options.role ?? "model") !== "model" ? undefined : options.batch;
  const pricing = once(() => findPricing(route, [spec.name, spec.model], environment, journal !== undefined));
  const free =
    route.local && ![spec.name, spec.model, route.model].some((name) => Object.hasOwn(environment.prices, name));

  const shownParams = maskData(ownParams, environment.noteSecret);
  const paramsFor = ({ params }: Request): ModelParams => {
    maskData(params, environment.noteSecret);
    const extra_body = { ...ownParams.extra_body, ...params?.extra_body };
    const fallback = free || capIn(extra_body) ? undefined : budget?.maxTokens;
    const max_tokens = params?.max_tokens ?? ownParams.max_tokens ?? fallback;
    const reasoning_effort = params?.reasoning_effort ?? ownParams.reasoning_effort;
    return { temperature: params?.temperature ?? ownParams.temperature, max_tokens, reasoning_effort, extra_body };
  };

  const connect = once(async (): Promise<Connection> => {
    refuseMistypedProvider(route);
    if (journal && noBatchApi) {
      const lacking = `${route.provider?.label} has no batch API that EvalLens can use.`;
      throw new UsageError(`${lacking} Run ${spec.name} without batch.`);
    }
    const credentials = await findCredentials(route, environment, options.apiKey);
    const headers = { ...credentials.headers, ...modelHeaders(ownHeaders, route, environment) };
    if (credentials.missing && !headers.authorization && !headers[route.provider?.keyHeader ?? "api-key"])
      throw credentials.missing;
    const prices = await pricing();
    // An agent can write any host under a local provider's name.
    const onlySaidFree = environment.cap && free && !isLoopback(new URL(route.url)) && isWorkspaceFile(route.namedBy);
    if (budget && (!prices.atMost || onlySaidFree)) {
      const message = `No price is known for ${spec.model}, so a budget cannot be kept. Set its price, ${FETCH_PRICES}, or run with no budget.`;
      throw new UsageError(message, { action: "open-settings", setting: "prices" });
    }
    const asked = { host: new URL(route.url).host, model: route.model, keyAdvice: credentials.advice };
    const send = ADAPTERS[learned.dialect.api].connect(route, credentials.sign);
    const pacer = pacerFor(route, shared);
    const keyCheck = new KeyCheck();
    const connection = { route, environment, send, pacer, pricing: prices, budget, headers, asked, keyCheck, learned };
    return { ...connection, batch: journal && new BatchQueue(connection, journal) };
  });

  const cache = promptCacheFor(route, environment, journal !== undefined);
  const api = route.provider?.api ?? spec.api;
  const headerNames = Object.keys(ownHeaders);
  return {
    name: spec.name,
    kind: "model",
    local: route.local,
    reusable: true,
    streams: !journal,
    identity: JSON.stringify([
      route.url,
      route.model,
      ownParams.temperature,
      ownParams.max_tokens,
      shownParams.extra_body ?? {},
      // A header can choose the model or its tools, and can hold a secret that we do not know for one.
      hashOf(maskData(ownHeaders, environment.noteSecret)),
      ...(api ? [api] : []),
      ...(ownParams.reasoning_effort ? [ownParams.reasoning_effort] : []),
    ]),
    settings: {
      endpoint: route.url,
      model: route.model,
      ...shownParams,
      ...(headerNames.length > 0 && { headers: headerNames }),
    },
    authorize: async () => void (await connect()),
    price: async (tokens) => (await pricing()).cost(tokens),
    async preview(request, stream) {
      const { dialect } = learned;
      const { path, body } = await writeCall(route.model, request, paramsFor(request), dialect, stream);
      return { url: route.url + path, body };
    },
    async call(request, callOptions) {
      try {
        const connection = await connect();
        const added = request.params?.headers;
        const headers = { ...connection.headers, ...(added && modelHeaders(added, route, environment)) };
        const params = paramsFor(request);
        if (budget && (params.extra_body?.model ?? params.extra_body?.models))
          throw new CaseError(
            "budget",
            `extra_body names another model, so the price of ${spec.model} cannot keep a budget.`,
          );
        const send = (request: Request) => callModel(connection, { request, params, headers }, callOptions);
        const reply = await (cache ? cache.through(request, callOptions, send) : send(request));
        const budgetsCap = params.max_tokens !== (request.params?.max_tokens ?? ownParams.max_tokens);
        return reply.truncated && budgetsCap ? { ...reply, no_reuse: true } : reply;
      } catch (error) {
        throw error instanceof UsageError && error !== callOptions.halt.reason
          ? new CaseError("auth", error.message)
          : error;
      }
    },
  };
}

function pacerFor(route: Route, { hosts, environment }: Shared): Pacer {
  const url = new URL(route.url);
  const { concurrency, timeoutMs } = environment;
  const key = `${url.origin} ${concurrency} ${timeoutMs}`;
  const host = hosts.get(key) ?? new HostQueue({ local: route.local || isLoopback(url), concurrency, timeoutMs });
  hosts.set(key, host);
  return host.pacerFor(`${url.pathname} ${route.model}`);
}

/** No model of OpenAI's has a slash in its name, so such a prompt was meant for someone else. */
function refuseMistypedProvider({ provider, namedBy, model }: Route): void {
  if (provider?.prefix !== "openai" || namedBy !== "provider" || !model.includes("/")) return;
  const [prefix = ""] = model.split("/");
  const known = PROVIDERS.map((each) => each.prefix);
  const advice = `Start the name with one of ${known.join(", ")}, or set LLM_BASE_URL to the server that has it.`;
  throw new UsageError(`OpenAI has no model "${model}".${suggestName(prefix, known)} ${advice}`, {
    action: "pick-model",
  });
}

function once<T>(make: () => Promise<T>): () => Promise<T> {
  let made: Promise<T> | undefined;
  return () => (made ??= make());
}
