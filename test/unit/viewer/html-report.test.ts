import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { toShownRow } from "../../../src/core/browse/shown-row.js";
import { type StreamedRun, streamed } from "../../../src/core/run.js";
import { writeHtmlReport } from "../../../src/report/html-report.js";
import type { ReportRow } from "../../../src/report/viewer-messages.js";
import { tempFolder } from "../../support/temp-folder.js";
import { withLongReplies } from "./large-runs.js";
import { failed, makeRun, row } from "./made-runs.js";

async function write(...runs: StreamedRun[]) {
  const path = join(tempFolder(), "report.html");
  await writeHtmlReport(path, runs);
  const html = readFileSync(path, "utf8");
  const blocks = [...html.matchAll(/<script type="application\/(json|gzip)" class="rows">([^<]*)<\/script>/g)];
  const rows: ReportRow[] = blocks.flatMap(([, type, text = ""]) =>
    JSON.parse(type === "json" ? text : gunzipSync(Buffer.from(text, "base64")).toString()),
  );
  return { html, rows };
}

const numbered = (count: number, failEvery: number) =>
  makeRun(Array.from({ length: count }, (_, at) => (at % failEvery === 0 ? failed(`q${at}`) : row(`q${at}`))));

describe("the HTML report's file", () => {
  it("holds a small run as plain text, with a policy that allows no request", async () => {
    const { html } = await write(streamed(makeRun([failed("a", "Missing “größe”")])));
    for (const part of ["Question a", "Answer a", "Missing “größe”", "tiny: 0 of 1 passed"])
      expect(html).toContain(part);
    expect(html).toMatch(/content="default-src 'none'; script-src 'sha256-[^']+'; style-src 'sha256-[^']+';/);
  });

  it("keeps any text exactly, and lets none end its element", async () => {
    const piece = fc.oneof(
      fc.string({ unit: "binary" }),
      fc.constantFrom("</script>", "<!--", "<script>", "\ud800", "\0", "\r\n"),
    );
    const texts = fc.sample(
      fc.array(piece).map((pieces) => pieces.join("")),
      { seed: 1, numRuns: 200 },
    );
    const { rows } = await write(streamed(makeRun(texts.map((text, at) => row(`q${at}`, { model_answer: text })))));
    expect(rows.map(({ model_answer }) => model_answer)).toEqual(texts);
  });

  it("compresses before it clips", async () => {
    const { html, rows } = await write(withLongReplies(numbered(60, 10), 100_000));
    expect(html).toContain("application/gzip");
    expect(rows.filter(({ model_answer }) => model_answer.length > 100_000)).toHaveLength(60);
  });

  it("clips passes before failures, and keeps the end of each reply", async () => {
    const { html, rows } = await write(withLongReplies(numbered(400, 10), 60_000));
    expect(html.length).toBeLessThan(10_000_000);
    expect(html.length).toBeGreaterThan(6_000_000);
    expect(rows).toHaveLength(400);
    for (const { status, clipped, model_answer, question_id } of rows) {
      expect(clipped ?? false).toBe(status === "passed");
      expect(model_answer.endsWith(`Answer ${question_id}`)).toBe(true);
    }
  });

  it("clips text that compresses to nothing, since a browser must still unpack it", async () => {
    const run = makeRun(Array.from({ length: 800 }, (_, at) => row(`q${at}`, { model_answer: "x".repeat(100_000) })));
    const { rows } = await write(streamed(run));
    expect(JSON.stringify(rows).length).toBeLessThan(40_000_000);
  });

  it("writes a question once for several models, unless their prompts differ", async () => {
    const other = makeRun([row("a"), row("b", { question: "Reworded", prompt_hash: "new" })], { model: "large" });
    const { rows } = await write(streamed(makeRun([row("a"), row("b")])), streamed(other));
    expect(rows.map(({ question }) => question)).toEqual(["Question a", "Question b", undefined, "Reworded"]);
  });

  it("leaves the old report, and nothing else, when rows cannot be read", async () => {
    const root = tempFolder({ "report.html": "old" });
    const rows = () => {
      throw new Error("The disk is gone.");
    };
    await expect(writeHtmlReport(join(root, "report.html"), [{ header: makeRun([]), rows }])).rejects.toThrow(
      "disk is gone",
    );
    expect(readdirSync(root)).toEqual(["report.html"]);
    expect(readFileSync(join(root, "report.html"), "utf8")).toBe("old");
  });

  it("never clips through the middle of a character", () => {
    for (const limit of [100, 101, 105]) {
      const { model_answer } = toShownRow(row("a", { model_answer: "😀".repeat(500) }), limit);
      expect(model_answer).toMatch(/^(😀)+\n\[… \d+ characters clipped …\]\n(😀)+$/u);
    }
  });
});
