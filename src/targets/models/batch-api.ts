import { CaseError } from "../../core/errors.js";
import { fieldsOf, jsonIn, recordsIn, stringIn } from "../../core/loose-json.js";
import type { HttpResponse } from "../network/http-fetch.js";
import { type Stops, sleep } from "../network/on-abort.js";
import { sendWithRetries } from "../network/send-with-retries.js";
import { Forbidden, readBody } from "./api-errors.js";
import type { Connection } from "./call-model.js";
import type { SdkCall } from "./sdk-client.js";

type Fields = Record<string, unknown>;

/** Uploads JSON lines for one API path, starts a batch of them, and gives its id. */
export async function submitBatch(
  connection: Connection,
  path: string,
  lines: string[],
  stops: Stops,
): Promise<string> {
  const file = new File(lines, "evallens.jsonl");
  const uploaded = await ask(connection, stops, (sdk) =>
    sdk((client, options) => client.files.create({ file, purpose: "batch" }, options)),
  );
  const body = { input_file_id: stringIn(uploaded.id), endpoint: `/v1${path}`, completion_window: "24h" };
  let tried = false;
  const batch = await ask(connection, stops, async (sdk) => {
    // An attempt that seemed to fail may have started the batch, and a second one would be billed too.
    if (tried) {
      const listed = await sdk((client, options) => client.get("/batches", options));
      const started = recordsIn(fieldsOf(jsonIn(listed.text)).data).find(
        (each) => each.input_file_id === body.input_file_id,
      );
      if (started) return { ...listed, text: JSON.stringify(started) };
    }
    tried = true;
    // Even a cancel waits for this reply: without the id, the batch would be paid for and never collected.
    const transport = { headers: connection.headers, timeoutMs: 60_000 };
    return connection.sdk(transport, (client, options) => client.post("/batches", { ...options, body }));
  });
  if (!stringIn(batch.id)) throw new CaseError("server", `${connection.asked.host} gave the batch no id.`);
  return stringIn(batch.id);
}

/** Waits for a batch to end. An expired or cancelled one still has the rows that it finished. */
export async function collectBatch(connection: Connection, id: string, stops: Stops): Promise<BatchOutcome> {
  const batch = await waitForEnd(connection, id, stops);
  const rows = new Map<string, Fields>();
  for (const file of [batch.error_file_id, batch.output_file_id].map(stringIn).filter(Boolean)) {
    const download = (sdk: Sdk) => sdk((client, options) => client.files.content(file, options));
    const { text } = await exchange(connection, stops, download, (response) => {
      if (response.status !== 200) readBody(response, connection.asked);
      return response;
    });
    for (const row of text.split("\n").map(jsonIn).map(fieldsOf)) rows.set(stringIn(row.custom_id), row);
  }
  const problems = recordsIn(fieldsOf(batch.errors).data).map(({ code, message }) => `${stringIn(message)} (${code})`);
  return { status: stringIn(batch.status), rows, problem: problems[0] ?? "" };
}

export interface BatchOutcome {
  status: string;
  /** By `custom_id`. */
  rows: Map<string, Fields>;
  /** Why the batch as a whole failed. */
  problem: string;
}

const ENDED = new Set(["completed", "failed", "expired", "cancelled"]);
const MOST_FAILED_POLLS = 30;

async function waitForEnd(connection: Connection, id: string, stops: Stops): Promise<Fields> {
  let failures = 0;
  for (let wait = 100; ; wait = Math.min(wait * 1.5, 60_000)) {
    try {
      const batch = await ask(connection, stops, (sdk) =>
        sdk((client, options) => client.batches.retrieve(id, options)),
      );
      const { completed = 0, total = "?" } = fieldsOf(batch.request_counts);
      connection.environment.log(`Batch ${id} is ${batch.status}: ${completed} of ${total} done.`);
      if (ENDED.has(stringIn(batch.status))) return batch;
      failures = 0;
    } catch (error) {
      // A batch takes hours, in which a laptop sleeps and a network drops.
      const passing = error instanceof CaseError && ["network", "server", "timeout"].includes(error.kind);
      const offline =
        error instanceof CaseError && error.kind === "unreachable" && connection.pacer.heardAt() !== undefined;
      if (!(passing || offline) || ++failures > MOST_FAILED_POLLS) throw error;
    }
    await sleep(wait, stops);
  }
}

type Sdk = (request: Parameters<SdkCall>[1]) => Promise<HttpResponse>;
type Send = (sdk: Sdk) => Promise<HttpResponse>;

function ask(connection: Connection, stops: Stops, send: Send): Promise<Fields> {
  return exchange(connection, stops, send, (response) => readBody(response, connection.asked));
}

function exchange<T>(
  connection: Connection,
  stops: Stops,
  send: Send,
  read: (response: HttpResponse) => T,
): Promise<T> {
  const { sdk, headers, environment, pacer } = connection;
  // REQUEST_TIMEOUT is for a model's reply; these files run to 200 MB.
  const transport = { headers, timeoutMs: Math.max(environment.timeoutMs, 600_000), signal: stops.signal };
  const sending = { send: () => send((request) => sdk(transport, request)), read };
  return sendWithRetries(sending, pacer, environment, stops).catch(Forbidden.blameKey);
}
