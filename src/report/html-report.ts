import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { toShownRow } from "../core/browse/shown-row.js";
import type { Leaderboard } from "../core/leaderboard/leaderboard.js";
import type { StreamedRun } from "../core/run.js";
import { shouldYield, yieldToEventLoop } from "../core/time-slice.js";
import { describeTotals, formatPercent, plural } from "../core/wording.js";
import { Budget, OverBudget, WHOLE } from "./html-budget.js";
import { type FindAttachment, ReportImages } from "./html-images.js";
import { inertJson, writePage } from "./html-page.js";
import type { ReportRow } from "./viewer-messages.js";

/** One self-contained page for one run, or for several side by side. A large one reads its rows more than once. */
export async function writeHtmlReport(
  path: string,
  runs: StreamedRun[],
  find: FindAttachment = () => "gone",
): Promise<void> {
  const headers = runs.map(({ header }) => ({ ...header, settings: {}, summary: { ...header.summary, subjects: {} } }));
  const title = `${[...new Set(headers.map(({ suite }) => suite.name))].join(", ")} · EvalLens report`;
  const plain = headers.map(
    ({ model, summary, state }) => `${model}: ${describeTotals(summary)}${state === "complete" ? "" : ` (${state})`}`,
  );
  const totalRows = headers.reduce((sum, { summary }) => sum + summary.total, 0);
  for (let limits = WHOLE; ; ) {
    try {
      const blocks = rowBlocks(runs, new Budget(totalRows, limits), new ReportImages(find));
      return await writePage(path, { title, plain, data: { kind: "runs", runs: headers }, blocks });
    } catch (thrown) {
      if (!(thrown instanceof OverBudget)) throw thrown;
      limits = thrown.limits;
    }
  }
}

export function writeLeaderboardHtml(path: string, leaderboard: Leaderboard): Promise<void> {
  const plain = leaderboard.groups.flatMap(({ label, cheapest, rows }) => [
    label,
    ...(cheapest ? [cheapest.headline, ...cheapest.details] : []),
    ...rows.map((row) => `${row.label}: ${formatPercent(row.average)} over ${plural(row.count, "case")}`),
  ]);
  const title = `${leaderboard.title} · EvalLens`;
  return writePage(path, { title, plain, data: { kind: "leaderboard", leaderboard } });
}

/** The rows as script elements: plain JSON while the report is small, so that the file can be searched, else gzip. */
async function* rowBlocks(runs: StreamedRun[], budget: Budget, images: ReportImages): AsyncGenerator<string> {
  let waiting: Chunk[] = [];
  let length = 0;
  for await (const chunk of jsonChunks(runs, budget, images)) {
    waiting.push(chunk);
    length += chunk.bytes.length;
    if (length <= PLAIN_BYTES) continue;
    for (const { rows, bytes } of waiting) {
      const packed = (await compress(bytes, { level: 4, chunkSize: 256 * 1024 })).toString("base64");
      budget.spend(rows, bytes.length, packed.length);
      yield `<script type="application/gzip" class="rows">${packed}</script>\n`;
    }
    waiting = [];
  }
  for (const { bytes } of waiting) yield `<script type="application/json" class="rows">${bytes}</script>\n`;
  yield* images.blocks(budget.room - (waiting.length > 0 ? length : 0));
}

const PLAIN_BYTES = 4_000_000;
const CHUNK_LENGTH = 500_000;
const compress = promisify(gzip);

interface Chunk {
  rows: number;
  bytes: Buffer;
}

async function* jsonChunks(runs: StreamedRun[], budget: Budget, images: ReportImages): AsyncGenerator<Chunk> {
  const asksAgain = runs.length > 1 || runs.some(({ header }) => header.repeat > 1);
  const asked = asksAgain ? new Map<string, string>() : undefined;
  let lines: string[] = [];
  let length = 0;
  const take = (): Chunk => {
    const chunk = { rows: lines.length, bytes: Buffer.from(inertJson(`[\n${lines.join(",\n")}\n]`)) };
    lines = [];
    length = 0;
    return chunk;
  };
  for (const [run, source] of runs.entries()) {
    for await (const row of source.rows()) {
      images.note(row);
      const kind = row.status === "passed" ? "passed" : "failing";
      const key = asked ? `${source.header.suite.name}\n${row.question_id}` : "";
      const same = Boolean(row.prompt_hash) && asked?.get(key) === row.prompt_hash;
      const noteText = (length: number) => budget.lengths[kind].add(length);
      const shown = toShownRow(same ? { ...row, question: "" } : row, budget.limits[kind], noteText);
      // Only a case's first row can lend its question, and only if that is whole.
      if (asked && !asked.has(key)) asked.set(key, shown.question === row.question ? row.prompt_hash : "");
      const line = JSON.stringify(
        Object.assign(shown, { run, question: same ? undefined : shown.question }) satisfies ReportRow,
      );
      lines.push(line);
      length += line.length;
      if (length >= CHUNK_LENGTH) yield take();
      if (shouldYield()) await yieldToEventLoop();
    }
  }
  if (lines.length > 0) yield take();
}
