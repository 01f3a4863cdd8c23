import { describe, expect, it } from "vitest";
import { apiError } from "../support/mock-server.js";
import { modelWorkspace, numberedCases } from "../support/model-workspace.js";
import { lastHeader, lastRows, resultFiles } from "../support/stored-results.js";

const FORBIDDEN = apiError(403, { message: "Forbidden" });
const suiteOf = (count: number) => ({ "a.eval.json": { test_cases: numberedCases(count) } });

describe("a 403", () => {
  it("for some prompts is their error, even when they come first, and again at a resume", async () => {
    const refused = (prompt: string) => Number(prompt.slice(1)) <= 12;
    const { cli, root, server } = await modelWorkspace(({ prompt }) => {
      if (!prompt) return apiError(400, { message: "messages must not be empty" });
      return refused(prompt) ? FORBIDDEN : "ok";
    }, suiteOf(20));
    for (const args of ["a.eval.json --concurrency 1", "a.eval.json --resume"]) {
      const { stderr } = await cli(args);
      expect(stderr).not.toContain("LLM_API_KEY");
      expect(lastHeader(root)).toMatchObject({ state: "complete", summary: { passed: 8, errors: 12 } });
      expect(lastRows(root).flatMap(({ error }) => error?.kind ?? [])).toEqual(Array(12).fill("filtered"));
    }
    expect(server.requests.filter(({ prompt }) => !refused(prompt))).toHaveLength(8);
  });

  it("for everything stops the run early, blames the key and stores nothing", async () => {
    const { cli, root, server } = await modelWorkspace(() => FORBIDDEN, suiteOf(100));
    const { code, stderr } = await cli("a.eval.json");
    expect([code, stderr, resultFiles(root, "**/*.jsonl")]).toEqual([2, expect.stringContaining("LLM_API_KEY"), []]);
    expect(server.requests.length).toBeLessThan(10);
  });

  it("for a key that is withdrawn midway stops the run, which resumes", async () => {
    let allowed = 10;
    const { cli, root } = await modelWorkspace(() => (allowed-- > 0 ? "ok" : FORBIDDEN), suiteOf(100));
    await cli("a.eval.json --concurrency 1");
    expect(lastHeader(root)).toMatchObject({ stop: { kind: "auth" }, summary: { passed: 10, errors: 5 } });
    allowed = 90;
    expect((await cli("a.eval.json --resume")).code).toBe(0);
  });
});
