import type { HttpResponse } from "../../network/http-fetch.js";
import type { Endpoint } from "../route.js";
import type { ApiCall, ApiResponse, Body, Transport } from "./adapter.js";

/** One provider's way to buy calls in bulk. Gathering, waiting, resuming and the budget are the queue's. */
export interface BatchFormat {
  /** A run keeps the ids of its model's batches and its judge's in one list. */
  owns(id: string): boolean;
  /** One call, as a line of JSON. */
  line(hash: string, call: ApiCall): string;
  open(link: BatchLink): BatchApi;
}

export interface BatchLink {
  endpoint: Endpoint;
  transport: Transport;
  /** Starting a batch ignores even a cancel: without the id, it would be paid for and never collected. */
  uncancelled: Transport;
  /** Each of these sends in its turn, with retries, and throws a `CaseError` for a response that is an error. */
  json(send: () => Promise<HttpResponse>): Promise<Body>;
  jsonLines(send: () => Promise<HttpResponse>): Promise<Body[]>;
}

export interface BatchApi {
  /** Starts a batch of calls to one path. Gives its id or, if the reply was lost, every id that may be its. */
  submit(path: string, lines: string[]): Promise<string[]>;
  check(id: string): Promise<BatchState>;
}

export interface BatchState {
  status: string;
  done: unknown;
  total: unknown;
  /** Why the batch as a whole failed. */
  problem?: string;
  /** Present once it has ended. An expired or cancelled one still has the rows that it finished. */
  rows?(): Promise<BatchRow[]>;
}

export interface BatchRow {
  hash: string;
  /** What the call would have got alone. */
  response?: ApiResponse;
  /** Why it has none. */
  why?: string;
}
