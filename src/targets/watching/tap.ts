import { type Head, type Headers, type Line, MODEL_PATH, type Verdict } from "./protocol.js";

/** One request as a hook in Node follows it. The methods do nothing for one that turned out to be no model call. */
export interface Tap extends Pick<Verdict, "response"> {
  /** What to send. Absent where the app's own body was not read. */
  body?: Buffer;
  changed?: boolean;
  sending(): void;
  head(status: number, headers: Headers): void;
  data(chunk: Uint8Array): void;
  /** However it ended. Only the first time counts. */
  end(): void;
}

/** Asks about a request to a path that may be a model's. */
export async function tap(line: Line, url: string, headers: Headers, given: RequestBody): Promise<Tap> {
  const call = ++calls;
  const body = given && /json/i.test(headers["content-type"] ?? "") ? await bytesOf(given) : undefined;
  const { send, response } = (body && (await line({ event: "ask", call, url, headers, body: body.toString() }))) ?? {};
  const chunks: Uint8Array[] = [];
  let head: Head | undefined;
  let [open, sent] = [send !== undefined, false];
  return {
    response,
    body: typeof send === "string" ? Buffer.from(send) : body,
    changed: typeof send === "string",
    sending() {
      sent = true;
    },
    head(status, headers) {
      head = { status, headers };
      if (open && /stream/.test(headers["content-type"] ?? "")) line({ event: "head", call, ...head });
    },
    data(chunk) {
      if (open) chunks.push(chunk);
    },
    end() {
      if (open) line({ event: "end", call, ...head, sent, body: Buffer.concat(chunks).toString("base64") });
      open = false;
    },
  };
}

export type RequestBody = string | Uint8Array | AsyncIterable<Uint8Array | string> | null | undefined;

let calls = 0;

export const isModelPath = (method: unknown, path: unknown) =>
  /^post$/i.test(`${method}`) && MODEL_PATH.test(`${path}`);

async function bytesOf(body: NonNullable<RequestBody>): Promise<Buffer> {
  if (typeof body === "string" || body instanceof Uint8Array) return Buffer.from(body);
  const chunks: Buffer[] = [];
  for await (const chunk of body) chunks.push(Buffer.from(chunk));
  return Buffer.concat(chunks);
}

/** From an object, pairs, or names and values in turn. */
export function toHeaders(given: unknown): Headers {
  const list = Symbol.iterator in Object(given) ? [...(given as unknown[])] : Object.entries(given ?? {});
  const flat = list.flat().map((each) => (Buffer.isBuffer(each) ? each.toString("latin1") : each));
  const headers: Headers = {};
  for (let at = 0; at < flat.length; at += 2) {
    if (flat[at + 1] !== undefined) headers[String(flat[at]).toLowerCase()] = String(flat[at + 1]);
  }
  return headers;
}
