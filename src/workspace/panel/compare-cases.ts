import { once } from "node:events";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import type { Grouping } from "../../core/browse/filter-cases.js";
import { gate } from "../../core/gate/gate.js";
import type { GateOptions, GateResult, GateRule } from "../../core/gate/gate-result.js";
import type { Run, RunHeader } from "../../core/run.js";
import { shouldYield, yieldToEventLoop } from "../../core/time-slice.js";
import type { GateSummary } from "../../report/viewer-messages.js";
import { asResult, type HeldCases } from "./held-cases.js";

export interface Comparison {
  verdict: GateSummary;
  grouping: Grouping;
}

/** The gate's verdict on the first column's run and the second's. `before` is an earlier one on the same rows. */
export async function compareCases(
  { table, headers }: HeldCases,
  rule: GateRule,
  before?: Comparison,
): Promise<Comparison> {
  if (before && Object.entries(rule).every(([name, value]) => before.verdict[name as keyof GateRule] === value))
    return before;
  const side = (column: number): Run => ({
    ...(headers[column] as RunHeader),
    results: table.lines().flatMap(({ cells }) => cells[column]?.map(asResult) ?? []),
  });
  await yieldToEventLoop();
  const result = await gateAside(side(0), side(1), rule);
  const { verdict, reasons, notes, scorers, difference, broken, fixed, flaky, passRate, cost, latency } = result;
  const lists = {
    Broken: broken.map(({ id }) => id),
    "Must pass, and failed": result.mustPassFailed.map(({ id }) => id),
    Fixed: fixed.map(({ id }) => id),
    Edited: result.edited,
    Added: result.added,
    Removed: result.removed,
    "Not answered": result.unanswered,
    Flaky: flaky,
  };
  // A case on several lists goes under the first.
  const groups = new Map(
    Object.entries(lists)
      .reverse()
      .flatMap(([group, ids]) => ids.map((id) => [id, group] as const)),
  );
  return {
    verdict: {
      ...{ ...rule, verdict, reasons, notes, scorers, difference, worstTags: result.worstTags.slice(0, 5) },
      ...{ broken: broken.length, fixed: fixed.length, flaky: flaky.length, passRate, cost, latency },
    },
    grouping: {
      of: ({ id, cells }) =>
        groups.get(id) ?? (cells[1]?.every(({ status }) => status === "passed") ? "Still passing" : "Still failing"),
      order: [...Object.keys(lists), "Still failing", "Still passing"],
    },
  };
}

/** The gate cannot pause, so large runs go to another thread, where the library's own copy of it judges them. */
async function gateAside(baseline: Run, candidate: Run, rule: GateOptions): Promise<GateResult> {
  const runs = [baseline, candidate];
  if (baseline.results.length + candidate.results.length <= BATCH * 4) return gate(baseline, candidate, rule);
  const workerData = { library: join(DIST_DIR, "index.js"), rule, runs: runs.map((run) => ({ ...run, results: [] })) };
  const worker = new Worker(WORKER_SOURCE, { eval: true, execArgv: [], workerData });
  const send = async () => {
    for (const [side, { results }] of runs.entries()) {
      for (let start = 0; start < results.length; start += BATCH) {
        if (shouldYield()) await yieldToEventLoop();
        worker.postMessage({ side, rows: results.slice(start, start + BATCH) });
      }
    }
    worker.postMessage(null);
  };
  try {
    const [[result]] = await Promise.all([once(worker, "message"), send()]);
    return result;
  } finally {
    void worker.terminate();
  }
}

const BATCH = 500;

const WORKER_SOURCE = `
const { parentPort, workerData: { library, rule, runs } } = require("node:worker_threads");
const { gate } = require(library);
parentPort.on("message", (batch) => {
  if (batch) runs[batch.side].results.push(...batch.rows);
  else parentPort.postMessage(gate(...runs, rule));
});`;
