import { AsyncResource } from "node:async_hooks";
import {
  type ClientRequest,
  createServer,
  type IncomingMessage,
  type RequestOptions,
  type ServerResponse,
} from "node:http";
import type { ClientHttp2Stream, OutgoingHttpHeaders } from "node:http2";
import { Duplex, PassThrough } from "node:stream";
import { urlToHttpOptions } from "node:url";
import type { Line } from "./protocol.js";
import { isModelPath, tap, toHeaders } from "./tap.js";

/** Passes one request on to `url`, and its response back as it comes. `open` starts the request that really leaves. */
export async function relay(
  line: Line,
  url: string,
  [incoming, outgoing]: [IncomingMessage, ServerResponse],
  open: (headers: Record<string, string>) => ClientRequest,
  fail: (error: Error) => void,
): Promise<void> {
  const headers = toHeaders(incoming.headers);
  const call = await tap(line, url, headers, isModelPath(incoming.method, url) ? incoming : undefined);
  outgoing.sendDate = false;
  if (call.response) {
    const { status, headers, body } = call.response;
    return void outgoing.writeHead(status, headers).end(body, "base64");
  }
  if (outgoing.destroyed) return call.end();
  // These belong to the connection, and the request has a new one.
  delete headers.connection;
  if (call.changed && headers["content-length"]) headers["content-length"] = String(call.body?.length);
  const broken = (error: Error) => {
    call.end();
    fail(error);
  };
  try {
    const request = open(headers).on("error", broken).on("finish", call.sending);
    outgoing.on("close", () => outgoing.writableFinished || request.destroy());
    request.on("response", (response) => {
      const { statusCode = 0, statusMessage, rawHeaders } = response;
      call.head(statusCode, toHeaders(rawHeaders));
      outgoing.writeHead(statusCode, statusMessage, rawHeaders).flushHeaders();
      response.on("data", call.data).on("end", call.end).on("error", broken).pipe(outgoing);
    });
    if (call.body) request.end(call.body);
    else incoming.pipe(request);
  } catch (error) {
    broken(error as Error);
  }
}

type Request = (options: RequestOptions, callback?: () => void) => ClientRequest;

/**
 * `http.request` must give its request at once, so that goes to a server in memory, which listens nowhere. The real
 * request then leaves with all of the app's own options, such as its agent and certificates.
 */
export function relayInMemory(
  line: Line,
  scheme: string,
  options: RequestOptions,
  callback: (() => void) | undefined,
  request: Request,
): ClientRequest {
  const [near, far] = [new MemorySocket(), new MemorySocket()];
  [near.other, far.other] = [far, near];
  // The app's callbacks may make its next call, so they run in its own context.
  near.push = AsyncResource.bind(near.push.bind(near));
  near.destroy = AsyncResource.bind(near.destroy.bind(near));
  const server = createServer((incoming, outgoing) => {
    // A request to a proxy has the whole address as its path.
    const url = incoming.url?.startsWith("/") ? `${scheme}://${incoming.headers.host}${incoming.url}` : incoming.url;
    const open = (headers: Record<string, string>) =>
      request({ ...options, headers, timeout: near.timeout ?? options.timeout }).on("timeout", () =>
        near.emit("timeout"),
      );
    const fail = (error: Error) => near.destroy(error);
    relay(line, url ?? "", [incoming, outgoing], open, fail).catch(fail);
  });
  server.emit("connection", far);
  const defaultPort = options.defaultPort ?? (scheme === "https" ? 443 : 80);
  return request({ ...options, defaultPort, agent: undefined, createConnection: () => near }, callback);
}

/** The same for HTTP/2: a stream that stands for the one that `open` starts, once the call may leave. */
export function relayStream(
  line: Line,
  url: string,
  headers: OutgoingHttpHeaders,
  open: (headers: OutgoingHttpHeaders) => ClientHttp2Stream,
): ClientHttp2Stream {
  const [body, reply] = [new PassThrough(), new PassThrough()];
  let real: ClientHttp2Stream | undefined;
  let timeout = 0;
  const stream = Object.assign(Duplex.from({ writable: body, readable: reply }), {
    close() {
      real?.close();
      if (!reply.writableEnded) reply.end();
    },
    setTimeout(ms: number, then = () => {}) {
      timeout = ms;
      stream.once("timeout", then);
    },
  });
  const send = async () => {
    const call = await tap(line, url, toHeaders(headers), body);
    if (call.response) {
      stream.emit("response", { ":status": call.response.status, ...call.response.headers });
      return void reply.end(call.response.body, "base64");
    }
    if (stream.destroyed || reply.writableEnded) return call.end();
    real = open(call.changed ? { ...headers, "content-length": call.body?.length } : headers);
    call.sending();
    real.setTimeout(timeout, () => stream.emit("timeout"));
    real.on("response", (given) => {
      call.head(Number(given[":status"]), toHeaders(Object.entries(given).filter(([name]) => name[0] !== ":")));
      stream.emit("response", given);
    });
    real.on("data", call.data).on("end", call.end).on("close", call.end);
    real.on("error", (error) => stream.destroy(error)).pipe(reply);
    stream.on("close", () => real?.destroy());
    if (call.body) real.end(call.body);
    else body.pipe(real);
  };
  send().catch((error) => stream.destroy(error));
  return stream as unknown as ClientHttp2Stream;
}

/** Of the arguments of `http.request`. */
export function requestOptions([first, second]: unknown[]): RequestOptions {
  if (typeof first !== "string" && !(first instanceof URL)) return Object(first);
  return { ...urlToHttpOptions(new URL(first)), ...(typeof second === "object" && second) };
}

class MemorySocket extends Duplex {
  other: MemorySocket | undefined;
  timeout: number | undefined;
  readonly connecting = false;

  override _read() {}

  override _write(chunk: Buffer, _: unknown, done: () => void) {
    process.nextTick(() => {
      this.other?.push(chunk);
      done();
    });
  }

  override _final(done: () => void) {
    this.other?.push(null);
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void) {
    if (!this.writableFinished) this.other?.destroy();
    done(error);
  }

  setTimeout(ms: number) {
    this.timeout = ms;
    return this;
  }

  setNoDelay = () => this;
  setKeepAlive = () => this;
  ref = () => this;
  unref = () => this;
}
