import { asText, fieldsOf, jsonIn, recordsIn, stringIn } from "../../../core/loose-json.js";
import type { Body } from "./adapter.js";
import { ANTHROPIC_BATCH_ID } from "./anthropic-batch.js";
import type { BatchFormat, BatchRow } from "./batch-api.js";
import { connectSdk, outsideDeployment, type SdkRequest } from "./openai.js";

/** OpenAI's Batch API. */
export const openAiBatch: BatchFormat = {
  owns: (id) => !ANTHROPIC_BATCH_ID.test(id),
  line: (hash, { path, body }) => `${JSON.stringify({ custom_id: hash, method: "POST", url: `/v1${path}`, body })}\n`,
  open({ endpoint, transport, uncancelled, json, jsonLines }) {
    const sdk = connectSdk(outsideDeployment(endpoint));
    const ask = (request: SdkRequest) => json(() => sdk(request, transport));
    const download = (file: string) =>
      jsonLines(() => sdk({ path: `/files/${encodeURIComponent(file)}/content` }, transport));
    return {
      async submit(path, lines) {
        const form = new FormData();
        form.set("purpose", "batch");
        form.set("file", new File(lines, "evallens.jsonl"));
        const uploaded = await ask({ path: "/files", body: form });
        const body = { input_file_id: stringIn(uploaded.id), endpoint: `/v1${path}`, completion_window: "24h" };
        let tried = false;
        const batch = await json(async () => {
          // An attempt that seemed to fail may have started the batch, and a second one would be billed too.
          if (tried) {
            const listed = await sdk({ path: "/batches" }, transport);
            const batches = recordsIn(fieldsOf(jsonIn(listed.text)).data);
            const started = batches.find((each) => each.input_file_id === body.input_file_id);
            if (started) return { ...listed, text: JSON.stringify(started) };
          }
          tried = true;
          return sdk({ path: "/batches", body }, { ...uncancelled, timeoutMs: 60_000 });
        });
        return [stringIn(batch.id)];
      },
      async check(id) {
        const batch = await ask({ path: `/batches/${encodeURIComponent(id)}` });
        const status = stringIn(batch.status);
        const { completed: done = 0, total = "?" } = fieldsOf(batch.request_counts);
        const [error] = recordsIn(fieldsOf(batch.errors).data);
        const files = [batch.error_file_id, batch.output_file_id].map(stringIn).filter(Boolean);
        const rows = async () => (await Promise.all(files.map(download))).flat().map(readRow);
        const problem = error && `${stringIn(error.message)} (${error.code})`;
        return { status, done, total, problem, rows: ENDED.has(status) ? rows : undefined };
      },
    };
  },
};

const ENDED = new Set(["completed", "failed", "expired", "cancelled"]);

function readRow({ custom_id, response, error }: Body): BatchRow {
  const { status_code: status, body } = fieldsOf(response);
  return {
    hash: stringIn(custom_id),
    response: typeof status === "number" ? { status, text: asText(body), headers: {} } : undefined,
    why: stringIn(fieldsOf(error).message),
  };
}
