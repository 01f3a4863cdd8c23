import { hash } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { downloadBenchmark } from "../../../src/workspace/benchmarks/download-benchmark.js";
import { workspaceWith } from "../../support/benchmark-files.js";
import { type MockHandler, startMockServer } from "../../support/mock-server.js";

// The real files are not ours to keep, so here MMLU is three subjects, each a file that holds its own name.
vi.mock("../../../src/formats/benchmarks/mmlu-checksums.js", () => ({
  MMLU_CHECKSUMS: Object.fromEntries(["a", "b", "c"].map((subject) => [subject, hash("sha256", subject)])),
}));

const subjectOf = (path: string) => /mmlu_(\w)/.exec(path)?.[1];
const faithful: MockHandler = ({ path }, response) => void response.end(subjectOf(path));

async function mirrored(handler: MockHandler, files = {}) {
  const server = await startMockServer(handler);
  onTestFinished(server.close);
  const workspace = workspaceWith(files, { mirror: `${server.origin}/`, maxRetries: 1 });
  return { server, workspace, data: join(workspace.root, "mmlu/data") };
}

describe("download", () => {
  it("fetches only what is missing, with progress and the licence, and never overwrites", async () => {
    const { workspace, data } = await mirrored(faithful, { "mmlu/data/mmlu_a.jsonl": "mine" });
    const steps: string[] = [];
    const result = await downloadBenchmark(workspace, "mmlu", {
      onProgress: ({ done, total }) => steps.push(`${done}/${total}`),
    });
    expect(result).toMatchObject({ downloaded: ["b", "c"], present: ["a"], licence: expect.stringContaining("MIT") });
    expect(steps).toEqual(["0/2", "1/2", "2/2"]);
    expect(readdirSync(data).map((file) => readFileSync(join(data, file), "utf8"))).toEqual(["mine", "b", "c"]);
  });

  it("keeps nothing of a subject that is altered or absent, and says so", async () => {
    const { workspace, data } = await mirrored(({ path }, response) =>
      subjectOf(path) === "c" ? { status: 404, json: {} } : void response.end("a"),
    );
    const { failed } = await downloadBenchmark(workspace, "mmlu");
    expect(failed.map(({ subject, message }) => `${subject}: ${message}`).join()).toMatch(
      /^b: .*checksum.*c: .*does not have it/,
    );
    expect(readdirSync(data)).toEqual(["mmlu_a.jsonl"]);
  });

  it("tries again after a broken connection", async () => {
    let calls = 0;
    const { workspace } = await mirrored((request, response) =>
      ++calls === 1 ? void response.destroy() : faithful(request, response),
    );
    expect(await downloadBenchmark(workspace, "mmlu", { subjects: ["B"] })).toMatchObject({
      downloaded: ["b"],
      failed: [],
    });
  });

  it("leaves no part of a file when it is cancelled", async () => {
    const cancel = new AbortController();
    const { workspace, data } = await mirrored((_, response) => void response.write("a", () => cancel.abort()));
    await expect(downloadBenchmark(workspace, "mmlu", { signal: cancel.signal })).rejects.toThrow("aborted");
    expect(existsSync(data)).toBe(false);
  });
});
