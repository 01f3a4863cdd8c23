import { apiError, completion, type MockHandler } from "./mock-server.js";

export interface MockBatch {
  id: string;
  input_file_id: string;
  rows: { custom_id: string; body: { messages: { content: string }[] } }[];
}

/**
 * A Batch API that echoes each prompt, in reverse order. The prompts "fail" and "expire" get those rows.
 * Batches stay in progress while `held` is set; one of more than `mostQueued` rows fails on the token limit.
 */
export function batchApi() {
  const files: MockBatch["rows"][] = [];
  const state = {
    batches: [] as MockBatch[],
    held: false,
    mostQueued: Infinity,
    loseCreateReply: false,
    filesDown: false,
  };
  const promptOf = (row: MockBatch["rows"][number]) => row.body.messages.at(-1)?.content;
  const rowFor = (row: MockBatch["rows"][number]) => {
    const { custom_id } = row;
    if (promptOf(row) === "expire")
      return { custom_id, response: null, error: { code: "batch_expired", message: "Too late." } };
    if (promptOf(row) === "fail")
      return { custom_id, response: { status_code: 500, body: { error: { message: "Oops" } } } };
    return { custom_id, response: { status_code: 200, body: completion({ content: promptOf(row) }) } };
  };
  const handler: MockHandler = ({ method, path, text, body }, response) => {
    if (path === "/v1/files") {
      const lines = text.split(/\r?\n/).filter((line) => line.startsWith("{"));
      return { json: { id: String(files.push(lines.map((line) => JSON.parse(line))) - 1) } };
    }
    if (path === "/v1/batches" && method === "GET") return { json: { data: state.batches } };
    if (path === "/v1/batches") {
      const input_file_id = String(body.input_file_id);
      const batch = { id: `batch${state.batches.length}`, input_file_id, rows: files[Number(input_file_id)] ?? [] };
      state.batches.push(batch);
      return state.loseCreateReply ? void response.destroy() : { json: { id: batch.id } };
    }
    const [, id, file] = /(batch\d+)(?:-(\w+))?/.exec(path) ?? [];
    const batch = state.batches.find((each) => each.id === id);
    if (!batch) return apiError(404, { message: "No such batch" });
    if (file && state.filesDown) return apiError(500, { message: "Storage is down" });
    if (file) {
      const rows = batch.rows.map(rowFor).filter((row) => (row.response?.status_code === 200) === (file === "output"));
      return void response.end(
        rows
          .reverse()
          .map((row) => `${JSON.stringify(row)}\n`)
          .join(""),
      );
    }
    if (batch.rows.length > state.mostQueued) {
      return {
        json: { id, status: "failed", errors: { data: [{ code: "token_limit_exceeded", message: "Queue full." }] } },
      };
    }
    const ended = { status: "completed", output_file_id: `${id}-output`, error_file_id: `${id}-errors` };
    return { json: { id, ...(state.held ? { status: "in_progress" } : ended) } };
  };
  return { state, handler };
}
