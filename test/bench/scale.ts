import { appendFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "csv-stringify/sync";
import type { Bench, Figure } from "./figure.js";
import { evallens, mmluWorkspace } from "./mmlu-workspace.js";
import { serveModel } from "./model-server.js";

/** MMLU, and MMLU ten times over with every copy of a question made different: as a benchmark and as one test file. */
export async function measureScale(bench: Bench): Promise<Figure[]> {
  const { url } = await serveModel();
  const run = async (copies: number, file?: TestFile) => {
    const cwd = mmluWorkspace();
    if (file) writeFileSync(join(cwd, file.name), file.header);
    for (const name of readdirSync(join(cwd, "mmlu/data"))) {
      const path = join(cwd, "mmlu/data", name);
      const text = `${readFileSync(path, "utf8").trim()}\n`;
      const copy = (_: unknown, at: number) => text.replaceAll("### Question: ", `### Question: (${at}) `);
      const rows = Array.from({ length: copies }, copy).join("");
      if (file)
        appendFileSync(
          join(cwd, file.name),
          rows.replace(/.+/g, (line) => file.row(asCase(line))),
        );
      else writeFileSync(path, rows);
    }
    const what = file?.name ?? "--benchmark mmlu";
    const usage = await evallens(bench, `run ${what} --concurrency 64`, url, { cwd, codes: [0, 1] });
    return { ...usage, cases: /Total ([\d,]+)/.exec(usage.stdout)?.[1] };
  };
  const figures: Figure[] = [];
  for (const [kind, file] of Object.entries(KINDS)) {
    const [small, large] = [await run(1, file), await run(10, file)];
    for (const { cases, seconds, peakMb } of [small, large]) {
      figures.push({ name: `${kind}, ${cases} cases: time`, value: seconds, unit: "s" });
      figures.push({ name: `${kind}, ${cases} cases: peak memory`, value: peakMb, unit: "MB" });
    }
    figures.push({ name: `${kind}: growth in time`, value: large.seconds / small.seconds, unit: "×", target: 12 });
    figures.push({ name: `${kind}: growth in memory`, value: large.peakMb / small.peakMb, unit: "×", target: 2 });
  }
  return figures;
}

interface TestFile {
  name: string;
  header: string;
  row(testCase: ReturnType<typeof asCase>): string;
}

const KINDS: Record<string, TestFile | undefined> = {
  Benchmark: undefined,
  "JSONL test file": { name: "a.eval.jsonl", header: "", row: JSON.stringify },
  "CSV test file": { name: "a.eval.csv", header: "prompt,expected\n", row: (row) => stringify([row], { eof: false }) },
};

function asCase(line: string) {
  const { question, answer } = JSON.parse(line);
  return { prompt: question as string, expected: "ABCD"[answer] };
}
