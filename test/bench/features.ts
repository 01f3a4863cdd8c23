import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import type { Answer, Method, Params } from "../../src/report/viewer-messages.js";
import { answer, type PanelActions } from "../../src/workspace/panel/answer-page.js";
import { OpenLists } from "../../src/workspace/panel/open-lists.js";
import { openWorkspace } from "../../src/workspace/workspace.js";
import { padded, RECEIPT } from "../support/attachment-files.js";
import { type MockHandler, startMockServer } from "../support/mock-server.js";
import { beginStream, chunk, STREAM_END, sse } from "../support/mock-stream.js";
import { CLI, PROJECT } from "../support/paths.js";
import { times } from "../support/random.js";
import { writeFiles } from "../support/write-files.js";
import type { Bench, Figure } from "./figure.js";
import { measureProcess, scratch } from "./measure-process.js";
import { evallens } from "./mmlu-workspace.js";

/** Small, usual, and ten times that. */
const SIZES = [50, 500, 5000];

/** Conversations, structured replies, the judge's tools, the writer, imports and the MCP server, at each size. */
export async function measureFeatures(bench: Bench): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const count of bench.limit ? [Number(bench.limit)] : SIZES) {
    let calls = 0;
    const server = await startMockServer((request, response) => {
      server.requests.length = 0;
      return models(calls++)(request, response);
    });
    const cwd = workspaceOf(count);
    const env = {
      OPENAI_BASE_URL: server.url,
      OPENAI_API_KEY: "benchmark",
      LLM_MODEL: "wordy",
      DEFAULT_RATER_MODEL: "judge",
    };
    const add = (name: string, value: number) => figures.push({ name: `${name}, ${count} cases`, value, unit: "s" });
    const time = async (name: string, args: string, codes = [0, 1]) => {
      const before = calls;
      const { seconds, peakMb } = await evallens(bench, args, server.url, { cwd, codes, env });
      add(`${name} (${calls - before} calls, ${Math.round(peakMb)} MB)`, seconds);
    };

    await time("run, streamed in 100 pieces", "streamed.eval.json");
    await time("run, three turns", "turns.eval.json");
    await time("run, a simulated user for three turns", "user.eval.json");
    await time("run, an image of 100 KB", "images.eval.json");
    await time("run, a schema with 12 fields", "fields.eval.json");
    await time("run, 40 classes", "classes.eval.json");
    await time("run, two models, judged", "judged.eval.json --model wordy --model terse");
    await time("run, a panel of three", "judged.eval.json --reuse -r judge -r judge2 -r judge3");
    await label(cwd, Math.min(count, 100), add);
    await time("judge, up to 100 labels", "judge judged.eval.json -r judge4 -r judge5");
    await time("prefer", "prefer judged.eval.json judged.eval.json --model wordy --model terse");
    await time("generate, a fifth as many more", `generate turns.eval.json --count ${count / 5} --writer cases`);
    await time("optimize", "optimize prompt.eval.json --writer prompts");
    await time("import, ten lines for each", `import log.jsonl --limit ${count} -o imported.eval.yaml`);
    await timeAgent(bench, cwd, env, add);
    const script = [join(PROJECT, "test/bench/library-features.mjs"), String(count)];
    const { stdout } = await measureProcess(bench.node, script, { cwd, env });
    for (const [call, value] of Object.entries<number>(JSON.parse(stdout))) add(`library: ${call}`, value);
    await time("prune", "prune --yes");
    await server.close();
  }
  return figures;
}

type Add = (name: string, seconds: number) => void;

/** As Review does it. */
async function label(root: string, count: number, add: Add): Promise<void> {
  const lists = new OpenLists(() => openWorkspace({ root, env: {} }));
  const ask = <Name extends Method>(method: Name, params: Params<Name>) =>
    answer(lists, { trusted: () => true } as PanelActions, method, params) as Promise<Answer<Name>>;
  const source = { kind: "latest", suite: { kind: "file", name: "judged.eval.json" } } as const;
  const started = performance.now();
  for (let done = 0; done < count; done++) {
    const { item } = await ask("review", { source, at: 0, seek: true });
    if (!item) throw new Error(`Review had only ${done} verdicts.`);
    await ask("label", { source, verdict: item.verdict, agree: done % 7 > 0 });
  }
  add("Review: a label and the next verdict, without the page", (performance.now() - started) / count / 1000);
}

async function timeAgent({ node }: Bench, cwd: string, env: Record<string, string>, add: Add): Promise<void> {
  const client = new Client({ name: "benchmark", version: "1" });
  await client.connect(new StdioClientTransport({ command: node, args: [CLI, "mcp"], cwd, env }));
  const file = "classes.eval.json";
  const added = { prompt: "One more ticket", expected: "class_1" };
  for (const [name, given] of Object.entries({
    list_tests: {},
    read_failures: { file },
    add_case: { file, case: added },
    run_tests: { file },
  })) {
    const started = performance.now();
    const { content, isError } = await client.callTool({ name, arguments: given });
    if (isError) throw new Error(`${name}: ${JSON.stringify(content)}`);
    add(`mcp: ${name}`, (performance.now() - started) / 1000);
  }
  await client.close();
}

const wordsOf = (seed: number, count: number) =>
  times(count, (at) => `word${(seed * 31 + at * 7919 + seed * at) % 5003}`).join(" ");
const invoice = (at: number) =>
  Object.fromEntries(times(12, (field) => [`field_${field}`, field % 2 ? at + field : `Text ${field}`]));

/** Each part is played by a model of that name. */
const models =
  (call: number): MockHandler =>
  ({ body: { model = "", stream }, prompt, text }, response) => {
    const number = Number(/\d+/.exec(JSON.stringify(prompt))?.[0]);
    if (stream) {
      beginStream(response).end(sse(...times(100, (at) => chunk(`word${at} `)), ...STREAM_END));
      return undefined;
    }
    if (model === "cases")
      return JSON.stringify(
        times(20, (at) => ({ prompt: wordsOf(call * 20 + at, 12), criteria: { contains: "depot" } })),
      );
    if (model === "prompts") return `Answer.\nAgree.\nRule ${call}.`;
    if (model === "fields") return JSON.stringify(invoice(number - Number(number % 10 === 0)));
    if (model === "classes") return `That is class_${(number + Number(number % 7 === 0)) % 40}.`;
    if (model === "agreeable") return text.includes("Agree.") ? "yes" : "no";
    if (!model.startsWith("judge")) return wordsOf(number, model === "terse" ? 20 : 200);
    const verdict = { reason: "So it reads.", pass: call % 5 > 0, winner: "A" };
    return JSON.stringify({ ...verdict, status: "continue", message: `And order ${call}?` });
  };

function workspaceOf(count: number): string {
  const cases = (make: (prompt: string, at: number) => object) =>
    times(count, (at) => make(`What of order ${at}?`, at));
  const criteria = { contains: "word" };
  const properties = Object.entries(invoice(0)).map(([name, value]) => [name, { type: typeof value }]);
  const logged = (at: number) => ({
    messages: [
      { role: "user", content: `Order ${at}: ${wordsOf(at, 30)}` },
      { role: "assistant", content: wordsOf(at + 1, 100) },
    ],
  });
  const root = scratch();
  writeFiles(root, {
    "streamed.eval.json": { stream: true, test_cases: cases((prompt) => ({ prompt, criteria })) },
    "turns.eval.json": {
      test_cases: cases((prompt) => ({
        turns: [prompt, "And then?", "Thanks."].map((said) => ({ prompt: said, criteria })),
      })),
    },
    "user.eval.json": { test_cases: cases((goal) => ({ user: { goal, max_turns: 3 }, criteria })) },
    ...Object.fromEntries(times(50, (at) => [`images/${at}.png`, padded(RECEIPT, 100_000 + at)])),
    "images.eval.json": {
      test_cases: cases((prompt, at) => ({ prompt, attachments: [`file://images/${at % 50}.png`], criteria })),
    },
    "fields.eval.json": {
      models: ["fields"],
      defaults: { output_schema: { type: "object", properties: Object.fromEntries(properties) } },
      test_cases: cases((prompt, at) => ({ prompt, expected: invoice(at) })),
    },
    "classes.eval.json": {
      models: ["classes"],
      defaults: { criteria: { classify: true } },
      test_cases: cases((prompt, at) => ({ prompt, expected: `class_${at % 40}` })),
    },
    "judged.eval.json": { test_cases: cases((prompt) => ({ prompt, criteria: { rubric: "Says where it is" } })) },
    "prompt.txt": "Answer.\n",
    "prompt.eval.json": {
      models: ["agreeable"],
      defaults: { system_prompt: "file://prompt.txt" },
      test_cases: cases((prompt) => ({ prompt, criteria: { contains: "yes" } })),
    },
    "log.jsonl": times(count * 10, (at) => JSON.stringify(logged(at))).join("\n"),
  });
  return root;
}
