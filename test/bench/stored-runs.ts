import { linkSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { RunHeader } from "../../src/core/run.js";
import { pathsOf, runId } from "../../src/store/names.js";
import { listRuns } from "../../src/store/run-headers.js";
import { writeFiles } from "../support/write-files.js";
import type { Bench, Figure } from "./figure.js";
import { medianOf, scratch } from "./measure-process.js";
import { evallens } from "./mmlu-workspace.js";
import { serveModel } from "./model-server.js";

const [RUNS, MODELS] = [20_000, 20];

/** The worst case of a long history: every run is of one suite. They are copies of one real run, a minute apart. */
export async function measureStoredRuns(bench: Bench): Promise<Figure[]> {
  const { url, counts } = await serveModel();
  const cwd = scratch();
  const rows = [1, 2, 3, 4, 5].map((at) => ({ question: `Question ${at}`, choices: ["a", "b"], answer: "B" }));
  writeFiles(cwd, {
    "quiz/benchmark.json": {},
    "quiz/data/general.jsonl": rows.map((row) => JSON.stringify(row)).join("\n"),
  });
  const run = (args: string) => evallens(bench, args, url, { cwd });
  await run("run --benchmark quiz");

  const results = join(cwd, "results");
  const [real] = (await listRuns(results)) as [RunHeader];
  const made = pathsOf(results, real.id);
  for (let at = 1; at < RUNS; at++) {
    const time = new Date(Date.parse(real.started_at) - (RUNS - at) * 60_000);
    const model = at % MODELS === 0 ? real.model : `model-${at % MODELS}`;
    const settings = model === real.model ? real.settings : { ...real.settings, target: model };
    const times = { started_at: time.toISOString(), finished_at: time.toISOString() };
    const header = { ...real, ...times, model, settings, attempts: [at], id: runId({ ...real, model }, time) };
    const copy = pathsOf(results, header.id);
    writeFileSync(copy.header, JSON.stringify(header));
    for (const file of ["rows", "report"] as const) linkSync(made[file], copy[file]);
  }
  writeFileSync(made.header, JSON.stringify({ ...JSON.parse(readFileSync(made.header, "utf8")), attempts: [RUNS] }));

  const figures: Figure[] = [];
  const before = counts.answered;
  for (const command of ["run --benchmark quiz --reuse", "leaderboard --all"]) {
    const { seconds } = await medianOf(3, "seconds", () => run(command));
    figures.push({ name: `20,000 stored runs: ${command}`, value: seconds, unit: "s", target: 1 });
  }
  return [...figures, { name: "20,000 stored runs: calls", value: counts.answered - before, unit: "", target: 0 }];
}
