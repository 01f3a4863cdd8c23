import { amountIn, asText, fieldsOf, jsonIn, recordsIn, stringIn } from "../../../core/loose-json.js";
import { type Body, sendJson } from "./adapter.js";
import type { BatchFormat, BatchRow } from "./batch-api.js";

export const ANTHROPIC_BATCH_ID = /^msgbatch_/;

/** Anthropic's Message Batches. */
export const anthropicBatch: BatchFormat = {
  owns: (id) => ANTHROPIC_BATCH_ID.test(id),
  line: (hash, { body }) => JSON.stringify({ custom_id: hash, params: body }),
  open({ endpoint, transport, uncancelled, json, jsonLines }) {
    const get = (path: string) => sendJson(endpoint, `/messages/batches${path}`, undefined, transport);
    return {
      async submit(_, lines) {
        const since = Date.now() - CLOCK_SKEW_MS;
        let mayHaveStarted = false;
        const { id, data } = await json(async () => {
          // A second batch would be billed too. A batch has no label, so any of this size and age may be the first.
          if (mayHaveStarted) {
            const listed = await get("?limit=100");
            if (listed.status !== 200) return listed;
            const data = recordsIn(fieldsOf(jsonIn(listed.text)).data).filter(
              (batch) => Date.parse(stringIn(batch.created_at)) >= since && countsOf(batch).total === lines.length,
            );
            if (data.length > 0) return { ...listed, text: JSON.stringify({ data }) };
          }
          mayHaveStarted = true;
          const response = await sendJson(endpoint, "/messages/batches", `{"requests":[${lines}]}`, uncancelled);
          mayHaveStarted = response.status !== 429;
          return response;
        });
        return (id ? [id] : recordsIn(data).map((batch) => batch.id)).map(stringIn);
      },
      async check(id) {
        const path = `/${encodeURIComponent(id)}`;
        const batch = await json(() => get(path));
        const status = stringIn(batch.processing_status);
        // Not from `results_url`, which would take the key to a host of the server's choosing.
        const rows = async () => (await jsonLines(() => get(`${path}/results`))).map(readRow);
        return { status, ...countsOf(batch), rows: status === "ended" ? rows : undefined };
      },
    };
  },
};

const CLOCK_SKEW_MS = 5 * 60_000;

function countsOf({ request_counts }: Body) {
  const counts = fieldsOf(request_counts);
  const total = Object.values(counts).reduce((sum: number, count) => sum + (amountIn(count) ?? 0), 0);
  return { done: total - (amountIn(counts.processing) ?? 0), total };
}

function readRow({ custom_id, result }: Body): BatchRow {
  const hash = stringIn(custom_id);
  const { type, message, error } = fieldsOf(result);
  if (type === "succeeded") return { hash, response: { status: 200, text: asText(message), headers: {} } };
  if (type !== "errored") return { hash, why: `The request is marked ${type}.` };
  const status = STATUSES.get(fieldsOf(fieldsOf(error).error ?? error).type) ?? 500;
  return { hash, response: { status, text: asText(error), headers: {} } };
}

const STATUSES = new Map<unknown, number>([
  ["invalid_request_error", 400],
  ["authentication_error", 401],
  ["billing_error", 402],
  ["not_found_error", 404],
]);
