/**
 * What a hook in the app says of one request. The hook asks before the request leaves, and the app then sends it itself,
 * so its key, proxy and certificates stay its own. `hook.py` says the same. Bodies of responses are in base64.
 */
export type HookEvent = { call: number } & (
  | ({ event: "ask" } & Sent)
  /** A stream has begun. */
  | ({ event: "head" } & Head)
  /** `sent` is false where the request surely never left. */
  | ({ event: "end"; body: string; sent: boolean } & Partial<Head>)
  /** A request left by a way that has no hook. */
  | { event: "unseen"; url: string }
);

export interface Sent {
  url: string;
  headers: Headers;
  body: string;
}

export interface Head {
  status: number;
  headers: Headers;
}

/** Names are in lower case. */
export type Headers = Record<string, string>;

/** The answer to `ask`. With neither field, the request is no model call, and the hook says no more of it. */
export interface Verdict {
  /** Send it, with this body if that is text. */
  send?: true | string;
  /** Do not send it: the app gets this. */
  response?: Head & { body: string };
}

/** A hook's way to the engine, for one case. Only `ask` has an answer. */
export type Line = (event: HookEvent) => Promise<Verdict> | undefined;

/** The ends of the paths that may be a model's. Only a POST of JSON to one is asked about. */
export const MODEL_PATH =
  /(\/(completions|responses|messages|embeddings|embed|rerank|converse(-stream)?|invoke(-with-response-stream)?|api\/(chat|generate)|v[12]\/chat|images\/generations|audio\/speech|language-model|embedding-model)|:(\w*[gG]enerateContent|\w*[eE]mbedContents?|\w*[pP]redict))\/?(\?|$)/;
