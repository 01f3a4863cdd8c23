import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Bench, Figure } from "./figure.js";
import { evallens, mmluWorkspace } from "./mmlu-workspace.js";
import { serveModel } from "./model-server.js";

/** MMLU, and MMLU ten times over with every copy of a question made different. */
export async function measureScale(bench: Bench): Promise<Figure[]> {
  const { url } = await serveModel();
  const run = async (copies: number) => {
    const cwd = mmluWorkspace();
    for (const name of readdirSync(join(cwd, "mmlu/data"))) {
      const path = join(cwd, "mmlu/data", name);
      const text = `${readFileSync(path, "utf8").trim()}\n`;
      const copy = (_: unknown, at: number) => text.replaceAll("### Question: ", `### Question: (${at}) `);
      writeFileSync(path, Array.from({ length: copies }, copy).join(""));
    }
    const usage = await evallens(bench, "run --benchmark mmlu --concurrency 64 --json", url, { cwd });
    return { ...usage, cases: (JSON.parse(usage.stdout).summary.total as number).toLocaleString("en-US") };
  };
  const [small, large] = [await run(1), await run(10)];
  return [
    ...[small, large].flatMap(({ cases, seconds, peakMb }) => [
      { name: `${cases} cases: time`, value: seconds, unit: "s" },
      { name: `${cases} cases: peak memory`, value: peakMb, unit: "MB" },
    ]),
    { name: "Growth in time", value: large.seconds / small.seconds, unit: "×", target: 12 },
    { name: "Growth in memory", value: large.peakMb / small.peakMb, unit: "×", target: 2 },
  ];
}
