import { AsyncLocalStorage } from "node:async_hooks";
import { subscribe } from "node:diagnostics_channel";
import http from "node:http";
import type { ClientHttp2Session } from "node:http2";
import https from "node:https";
import { syncBuiltinESMExports } from "node:module";
import type { Line, Verdict } from "./protocol.js";
import { relayInMemory, relayStream, requestOptions } from "./relay.js";
import { isModelPath, type RequestBody, type Tap, tap, toHeaders } from "./tap.js";

/**
 * Runs an app's code so that its model calls, and those of all that it starts, are asked about on `line`. Code outside
 * any such call is left alone, unless there is a line for `strays`.
 */
export function watching<Value>(line: Line, work: () => Value): Value {
  if (!hooked) hookProcess();
  hookDispatcher();
  hookHttp2();
  return context.run(line, work);
}

/** For a process that runs nothing but the app. */
export function watchStrays(line: Line): void {
  strays = line;
  if (!hooked) hookProcess();
}

/** Null while a request that was asked about is on its way, which may pass another of the hooks. */
const context = new AsyncLocalStorage<Line | null>();
let strays: Line | undefined;
let hooked = false;

function currentLine(): Line | undefined {
  const line = context.getStore();
  return line === null ? undefined : (line ?? strays);
}

function hookProcess(): void {
  hooked = true;
  // A test runner's imitation of a browser has none.
  globalThis.fetch &&= new Proxy(fetch, {
    apply(real, self, args) {
      if (!currentLine()) return Reflect.apply(real, self, args);
      loadFetch();
      hookDispatcher();
      const own: Dispatcher | undefined = args[1]?.dispatcher;
      return Reflect.apply(real, self, own ? [args[0], { ...args[1], dispatcher: { dispatch: watched(own) } }] : args);
    },
  });

  for (const [scheme, module] of Object.entries({ http, https })) {
    module.request = new Proxy(module.request, {
      apply(real, self, args) {
        const line = currentLine();
        const options = line && requestOptions(args);
        if (!line || !options || !isModelPath(options.method, options.path)) return Reflect.apply(real, self, args);
        const callback = args.find((arg) => typeof arg === "function");
        return relayInMemory(line, scheme, options, callback, (given, then) =>
          context.run(null, () => real(given, then)),
        );
      },
    });
  }
  syncBuiltinESMExports();

  // The package undici, given a dispatcher of the app's own, passes no hook.
  subscribe("undici:request:create", (message) => {
    const { method, origin, path } = (message as { request: Dispatch }).request;
    if (isModelPath(method, path)) currentLine()?.({ event: "unseen", call: 0, url: origin + path });
  });
}

let modulesLoaded = 0;

/** AWS's SDK speaks HTTP/2 to Bedrock. The module is slow to load, so it is hooked only once the app has done that. */
function hookHttp2(): void {
  const loaded = (process as { moduleLoadList?: string[] }).moduleLoadList ?? [];
  const isNew = loaded.includes("NativeModule http2", modulesLoaded);
  modulesLoaded = loaded.length;
  if (!isNew) return;
  const http2 = process.getBuiltinModule("node:http2");
  http2.connect = new Proxy(http2.connect, {
    apply(connect, self, args) {
      const session: ClientHttp2Session = Reflect.apply(connect, self, args);
      const real = session.request.bind(session);
      session.request = (headers = {}, options) => {
        const [line, path] = [currentLine(), headers[":path"]];
        if (!line || !isModelPath(headers[":method"], path)) return real(headers, options);
        return relayStream(line, new URL(args[0]).origin + path, headers, (given) => real(given, options));
      };
      return session;
    },
  });
  syncBuiltinESMExports();
}

/** Node makes its dispatcher only then. A client that took `fetch` before it was hooked goes through that too. */
export const loadFetch = () => void Reflect.get(globalThis, "Response");

interface Dispatcher {
  dispatch(options: Dispatch, handler: Handler): boolean;
}

interface Dispatch {
  origin: string;
  path: string;
  method: string;
  headers?: unknown;
  body?: RequestBody;
}

// biome-ignore lint/suspicious/noExplicitAny: undici has two sets of callbacks, each with its own parameters.
type Handler = Record<string, ((...args: any[]) => unknown) | undefined>;

const DISPATCHERS = [1, 2].map((version) => Symbol.for(`undici.globalDispatcher.${version}`));
const known = new WeakSet<Dispatcher>();

/** The app may set another at any time. */
function hookDispatcher(): void {
  for (const key of DISPATCHERS) {
    const dispatcher = (globalThis as Record<symbol, Dispatcher | undefined>)[key];
    if (!dispatcher || known.has(dispatcher)) continue;
    known.add(dispatcher);
    dispatcher.dispatch = watched(dispatcher);
  }
}

/** Below `fetch`, so that the app gets the very `Response`, redirects, errors and aborts that it always did. */
function watched(dispatcher: Dispatcher): Dispatcher["dispatch"] {
  const real = dispatcher.dispatch.bind(dispatcher);
  const through = async (line: Line, options: Dispatch, handler: Handler) => {
    const headers = toHeaders(options.headers);
    const call = await tap(line, new URL(options.origin).origin + options.path, headers, options.body);
    if (call.response) return play(call.response, handler);
    const given = call.changed ? { ...headers, "content-length": String(call.body?.length) } : options.headers;
    const sent = { ...options, headers: given, body: call.body ?? options.body };
    context.run(null, real, sent, call.body ? tapped(handler, call, line) : handler);
  };
  return (options, handler) => {
    const line = currentLine();
    if (!line || !isModelPath(options.method, options.path)) return real(options, handler);
    through(line, options, handler).catch((error) =>
      handler.onError ? handler.onError(error) : handler.onResponseError?.({}, error),
    );
    return true;
  };
}

function tapped(handler: Handler, call: Tap, line: Line): Handler {
  const taps: Handler = {
    onHeaders: (status, headers) => call.head(status, toHeaders(headers)),
    onData: call.data,
    onComplete: call.end,
    onError: call.end,
    onResponseStart: (_, status, headers) => call.head(status, toHeaders(headers)),
    onResponseData: (_, chunk) => call.data(chunk),
    onResponseEnd: call.end,
    onResponseError: call.end,
  };
  return new Proxy(handler, {
    get(_, name: string) {
      const method = handler[name];
      if (typeof method !== "function") return method;
      return (...args: unknown[]) => {
        taps[name]?.(...args);
        // The connection's own context is that of whichever case opened it.
        const result = context.run(line, () => method.apply(handler, args));
        // A request that the app has given up ends within this callback, unsent.
        if (name === "onConnect" || name === "onRequestStart") call.sending();
        return result;
      };
    },
  });
}

function play({ status, headers, body }: NonNullable<Verdict["response"]>, handler: Handler): void {
  const [bytes, nothing] = [Buffer.from(body, "base64"), () => {}];
  const rawHeaders = Object.entries(headers).flatMap((pair) => pair.map((text) => Buffer.from(text, "latin1")));
  const text = status === 200 ? "OK" : "";
  if (handler.onRequestStart) {
    const controller = { abort: nothing, pause: nothing, resume: nothing, rawHeaders };
    handler.onRequestStart(controller, {});
    handler.onResponseStart?.(controller, status, headers, text);
    handler.onResponseData?.(controller, bytes);
    handler.onResponseEnd?.(controller, {});
  } else {
    handler.onConnect?.(nothing);
    handler.onHeaders?.(status, rawHeaders, nothing, text);
    handler.onData?.(bytes);
    handler.onComplete?.([]);
  }
}
