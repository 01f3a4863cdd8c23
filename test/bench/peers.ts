import { type ChildProcess, execSync } from "node:child_process";
import { statSync } from "node:fs";
import { join } from "node:path";
import { formatCount } from "../../src/core/wording.js";
import { loadBenchmark } from "../../src/workspace/benchmarks/load-benchmark.js";
import { openWorkspace } from "../../src/workspace/workspace.js";
import { PROJECT } from "../support/paths.js";
import { writeFiles } from "../support/write-files.js";
import type { Bench, Figure } from "./figure.js";
import { medianOf, scratch, type Usage } from "./measure-process.js";
import { evallens, megabytesIn, mmluWorkspace } from "./mmlu-workspace.js";
import { serveModel } from "./model-server.js";
import { jsonLines, type PeerRow, PYTHON_PEERS, promptfoo, pythonPeer, sdkLoop } from "./peer-tools.js";
import { measureStoredRuns } from "./stored-runs.js";
import { measureTracing } from "./tracing.js";

/** EvalLens beside a bare SDK loop and the peers that are given: the same questions and the same server. */
export async function measurePeers(bench: Bench): Promise<Figure[]> {
  const { variants } = await loadBenchmark(openWorkspace({ root: mmluWorkspace(), env: {} }), "mmlu");
  const all = Array.from(variants[0]?.suite.cases ?? [], ({ input, expected }) => ({
    question: input,
    expected: String(expected),
  }));
  const rows = all.slice(0, Number(bench.limit ?? all.length));
  const figures: Figure[] = [];
  const add: Comparison["add"] = (name, value, unit, target, atLeast) => {
    figures.push({ name, value, unit, target, atLeast });
    // The whole takes long, and a peer that fails late must not cost what came before.
    console.error(`${name}: ${value.toPrecision(3)} ${unit}`);
  };
  const mmlu = `run --benchmark mmlu --concurrency 64${bench.limit ? ` --limit ${rows.length}` : ""}`;
  for (const measure of [coldStart, wholeBenchmark, defaultSettings, rateLimits, killAndResume, runawayReply]) {
    await measure({ bench, rows, mmlu, add });
  }
  figures.push(...(await measureStoredRuns(bench)), ...(await measureTracing(bench)));
  execSync("npm run package", { cwd: PROJECT, stdio: "ignore" });
  add("The VSIX", statSync(join(PROJECT, "evallens.vsix")).size / 1e6, "MB", 4);
  return figures;
}

interface Comparison {
  bench: Bench;
  rows: PeerRow[];
  /** Our command for all the rows. */
  mmlu: string;
  add(name: string, value: number, unit: string, target?: number, atLeast?: boolean): void;
}

async function coldStart({ bench, rows, add }: Comparison): Promise<void> {
  const { url } = await serveModel();
  const [one, home] = [rows.slice(0, 1), scratch()];
  const cwd = testFileOf(one);
  const median = async (runs: number, run: () => Promise<Usage>) => (await medianOf(runs, "seconds", run)).seconds;
  const compare = versus(
    add,
    "One case, cold start",
    await median(7, () => evallens(bench, FILE, url, { cwd, codes: [0, 1] })),
  );
  if (bench.promptfoo) compare("promptfoo", await median(3, () => ask(bench, one, url, ["--no-cache"], home)), 8);
  for (const tool of bench.python ? PYTHON_PEERS : []) {
    compare(tool, await median(3, () => pythonPeer(bench, [tool, "ask", url, "1"], one, home)));
  }
  compare("SDK loop", await median(7, () => sdkLoop(bench, one, url)));
}

async function wholeBenchmark({ bench, rows, mmlu, add }: Comparison): Promise<void> {
  const { url, counts } = await serveModel();
  const work = `${formatCount(rows.length)} cases`;
  /** A tool that lost or repeated calls did other work. */
  const whole = async (calls: number, run: Promise<Usage>) => {
    const before = counts.answered;
    const usage = await run;
    if (counts.answered - before !== calls)
      throw new Error(`${counts.answered - before} calls were made, not ${calls}.`);
    return usage;
  };
  let cwd = "";
  const ours = await medianOf(3, "cpuSeconds", () => {
    cwd = mmluWorkspace();
    return whole(rows.length, evallens(bench, mmlu, url, { cwd }));
  });
  const cpu = versus(add, `${work}, CPU`, ours.cpuSeconds);
  add(`${work}, peak memory: EvalLens`, ours.peakMb, "MB", 250);
  const compare = (tool: string, { cpuSeconds, peakMb }: Usage, times?: number) => {
    cpu(tool, cpuSeconds, times);
    add(`${work}, peak memory: ${tool}`, peakMb, "MB");
  };
  const home = scratch();
  // Its cache answers a question that MMLU has twice, so its calls are not counted.
  if (bench.promptfoo) compare("promptfoo", await ask(bench, rows, url, ["-j", "64"], home), 20);
  for (const tool of bench.python ? PYTHON_PEERS : []) {
    compare(tool, await whole(rows.length, pythonPeer(bench, [tool, "ask", url, "64"], rows)), 10);
  }
  compare("SDK loop", await medianOf(3, "cpuSeconds", () => whole(rows.length, sdkLoop(bench, rows, url))));
  add(`${work}, stored with the report`, megabytesIn(join(cwd, "results")), "MB", 30);
  add(`${work}, the HTML report`, megabytesIn(join(cwd, "results"), ".html"), "MB", 10);

  const again = await medianOf(3, "seconds", () => whole(0, evallens(bench, `${mmlu} --reuse`, url, { cwd })));
  const stored = versus(add, `${work} from stored replies`, again.seconds);
  if (bench.promptfoo) stored("promptfoo", (await ask(bench, rows, url, ["-j", "64"], home)).seconds, 50);
}

async function defaultSettings({ bench, rows, add }: Comparison): Promise<void> {
  const { url } = await serveModel({ latencyMs: 200 });
  const some = rows.slice(0, 1000);
  const work = `${formatCount(some.length)} cases at 200 ms, default settings`;
  const ours = await medianOf(3, "seconds", () => evallens(bench, FILE, url, { cwd: testFileOf(some), codes: [0, 1] }));
  const compare = versus(add, work, ours.seconds);
  if (bench.promptfoo) compare("promptfoo", (await ask(bench, some, url, ["--no-cache"])).seconds, 25);
  const cwd = mmluWorkspace();
  const drawn = await medianOf(3, "seconds", () =>
    evallens(bench, `run --benchmark mmlu --limit ${some.length}`, url, { cwd }),
  );
  add(`${work}: EvalLens, drawing them from all of MMLU`, drawn.seconds, "s");
}

async function rateLimits({ bench, rows, add }: Comparison): Promise<void> {
  const some = rows.slice(0, 1000);
  const [count, perSecond] = [some.length, 20];
  for (const silent of [false, true]) {
    const { url, counts } = await serveModel({ perSecond, silent });
    const work = `${formatCount(count)} cases at 20 a second, ${silent ? "without" : "with"} headers`;
    const options = { cwd: testFileOf(some), codes: [0, 1, 3] };
    const { seconds } = await evallens(bench, `${FILE} --concurrency 64`, url, options);
    add(`${work}: time ÷ the limit's own`, seconds / (count / perSecond), "×", silent ? 1.1 : 1.01);
    add(`${work}: 429s`, (100 * counts.throttled) / count, "% of cases", silent ? 5 : 0);
    add(`${work}: lost or paid twice`, Math.abs(count - counts.answered), "", 0);
  }
  const { url, counts } = await serveModel({ perSecond });
  await sdkLoop(bench, some, url);
  add(`${formatCount(count)} cases at 20 a second: lost by the SDK loop`, count - counts.answered, "");
}

async function killAndResume({ bench, rows, mmlu, add }: Comparison): Promise<void> {
  let child: ChildProcess | undefined;
  const half = Math.floor(rows.length / 2);
  const { url, counts } = await serveModel({ onAnswer: (answered) => answered === half && child?.kill("SIGKILL") });
  const cwd = mmluWorkspace();
  await evallens(bench, mmlu, url, { cwd, codes: [null], onStart: (started) => (child = started) });
  await evallens(bench, `${mmlu} --resume`, url, { cwd });
  add("kill -9 halfway, 64 at once: calls repeated", counts.answered - rows.length, "", 64);
}

async function runawayReply({ bench, rows, add }: Comparison): Promise<void> {
  const { url } = await serveModel({ reply: "It goes on and on, again.".repeat(2e6) });
  const { seconds, peakMb } = await evallens(bench, FILE, url, { cwd: testFileOf(rows.slice(0, 1)), codes: [1, 3] });
  add("One reply of 50 MB, which is refused", seconds, "s");
  add("One reply of 50 MB: peak memory", peakMb, "MB");
}

/** Adds our seconds, and returns the way to add a peer's with the ratio. */
function versus(add: Comparison["add"], work: string, ours: number) {
  add(`${work}: EvalLens`, ours, "s");
  return (tool: string, theirs: number, times?: number) => {
    add(`${work}: ${tool}`, theirs, "s");
    add(`${work}: ${tool} ÷ EvalLens`, theirs / ours, "×", times, true);
  };
}

const FILE = "rows.eval.jsonl";

/** A workspace with the very cases and check that promptfoo gets. */
function testFileOf(rows: PeerRow[]): string {
  const root = scratch();
  const cases = rows.map(({ question, expected }, at) => ({
    id: at,
    prompt: question,
    criteria: { equals: expected },
  }));
  writeFiles(root, { [FILE]: jsonLines(cases) });
  return root;
}

function ask(bench: Bench, rows: PeerRow[], url: string, flags: string[], home?: string) {
  const config = {
    prompts: ["{{question}}"],
    providers: [{ id: "openai:chat:gpt-4o-mini", config: { apiBaseUrl: url } }],
    defaultTest: { assert: [{ type: "equals", value: "{{expected}}" }] },
  };
  const tests = rows.map((vars) => ({ vars }));
  return promptfoo(bench, config, tests, flags, home);
}
