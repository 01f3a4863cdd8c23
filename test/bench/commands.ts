import { readFileSync } from "node:fs";
import { join } from "node:path";
import { startMockServer } from "../support/mock-server.js";
import { DATA, PROJECT } from "../support/paths.js";
import { writeFiles } from "../support/write-files.js";
import type { Bench, Figure } from "./figure.js";
import { measureProcess, scratch } from "./measure-process.js";
import { evallens } from "./mmlu-workspace.js";
import { serveModel } from "./model-server.js";

const SIZES = {
  small: { cases: 6, replyWords: 20, files: 2, runs: 2 },
  large: { cases: 5000, replyWords: 800, files: 200, runs: 100 },
};

/** Every command and library call, whole process, on a small workspace and a large one. */
export async function measureCommands(bench: Bench): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const [size, { cases, replyWords, files, runs }] of Object.entries(SIZES)) {
    const reply = `${Array.from({ length: replyWords }, (_, at) => `word${(at * 7919) % 1013}`).join(" ")}. The total is 42.`;
    const { url } = await serveModel({ reply });
    const cwd = workspaceOf(cases, files, reply);
    const time = async (name: string, args: string) => {
      const { seconds } = await evallens(bench, args, url, {
        cwd,
        codes: [0, 1, 3],
        env: { DEFAULT_RATER_MODEL: "gpt-4o" },
      });
      figures.push({ name: `${name}, ${size}`, value: seconds, unit: "s" });
    };
    const manyModels = Array.from({ length: runs }, (_, at) => `--model m${at}`).join(" ");

    await time("run", "a.eval.json -o a.json");
    await time("run --reuse", "a.eval.json --reuse");
    await time("run --resume", "a.eval.json --resume");
    await time("run --dry-run", "a.eval.json --dry-run");
    await time("run --case", "a.eval.json --case c3");
    await time("run, judged", "judged.eval.yaml");
    await time("run, a CSV against a function", "a.eval.csv --model ./bot.ts");
    await time("run, many files", Array.from({ length: files }, (_, at) => `many/${at}.eval.json`).join(" "));
    await time("run, many models", `many/0.eval.json ${manyModels}`);
    await time("run, a promptfoo config", "promptfooconfig.json");
    await time("score", "score a.eval.json outputs.jsonl");
    await time("baseline", "baseline a.json -o base.json");
    await time("gate", "gate base.json a.json --significant");
    await time("race", "race a.eval.json --model one --model two");
    await time("leaderboard", "leaderboard many/0.eval.json");
    await time("report", "report results -o all.html");
    for (const part of [1, 2])
      await evallens(bench, `a.eval.json --replay --shard ${part}/2`, url, { cwd, codes: [0, 1] });
    await time("merge", "merge results");
    for (const command of ["list", "config", "init"]) await time(command, command);
    const mirror = await startMockServer(
      ({ path }, response) => void response.end(readFileSync(join(DATA, "pulze-evals", path))),
    );
    await time(
      "download",
      `download mmlu --mirror ${new URL(mirror.url).origin}${size === "small" ? " -s virology" : ""}`,
    );
    await mirror.close();

    const env = { OPENAI_BASE_URL: url, OPENAI_API_KEY: "benchmark" };
    const { stdout } = await measureProcess(bench.node, [join(PROJECT, "test/bench/library.mjs"), String(cases)], {
      cwd,
      env,
    });
    for (const [call, value] of Object.entries<number>(JSON.parse(stdout)))
      figures.push({ name: `library: ${call}, ${size}`, value, unit: "s" });
  }
  return figures;
}

function workspaceOf(count: number, files: number, reply: string): string {
  const criteria = { contains: "total", regex: "\\d+\\.$", numeric_close: 42, max_length: 20_000 };
  const cases = Array.from({ length: count }, (_, at) => ({
    id: `c${at}`,
    prompt: `What is the total of order ${at}?`,
    criteria,
  }));
  const root = scratch();
  writeFiles(root, {
    "a.eval.json": { test_cases: cases },
    "judged.eval.yaml": `defaults:\n  criteria: { rubric: States a total }\ntest_cases:\n${cases.map(({ prompt }) => `  - prompt: ${prompt}\n`).join("")}`,
    "a.eval.csv": `prompt,contains\n${cases.map(({ prompt }) => `${prompt},total\n`).join("")}`,
    "bot.ts": `export default (input: string): string => input + ${JSON.stringify(reply)};`,
    "outputs.jsonl": cases.map(({ id }) => JSON.stringify({ id, output: reply })).join("\n"),
    "promptfooconfig.json": {
      prompts: ["Answer: {{question}}"],
      providers: ["openai:gpt-4o-mini"],
      defaultTest: {
        assert: [
          { type: "icontains", value: "total" },
          { type: "javascript", value: "output.length > 3" },
        ],
      },
      tests: cases.map(({ prompt }) => ({ vars: { question: prompt } })),
    },
    ...Object.fromEntries(
      Array.from({ length: files }, (_, at) => [`many/${at}.eval.json`, { test_cases: cases.slice(0, 6) }]),
    ),
  });
  return root;
}
