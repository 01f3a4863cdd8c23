import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Result } from "../../src/core/result.js";
import { CLI, DATA } from "../support/paths.js";
import { writeFiles } from "../support/write-files.js";
import type { Bench, Figure } from "./figure.js";
import { measureProcess, scratch } from "./measure-process.js";
import { jsonLines, type PeerRow, PYTHON_PEERS, promptfoo, pythonPeer } from "./peer-tools.js";

/**
 * How often each tool's verdict on a recorded reply agrees with its published label. No tool has a judge. A peer is
 * tried with each of its own scorers that suits the job, and all are shown.
 */
export async function measureAccuracy(bench: Bench): Promise<Figure[]> {
  const short = rowsOf("short-answers.jsonl").filter(isHeldOut);
  const sets: [string, Kind, Labelled[]][] = [
    ["GSM8K", "number", rowsOf("gsm8k.jsonl")],
    ["TriviaQA", "text", short.filter(({ set }) => set === "triviaqa")],
    ["Natural Questions", "text", short.filter(({ set }) => set === "natural-questions")],
  ];
  const figures: Figure[] = [];
  for (const [set, kind, all] of sets) {
    const labelled = all.slice(0, Number(bench.limit ?? all.length));
    const rows = labelled.map(({ question, expected, reply }) => ({ question, expected, reply }));
    const tools: Record<string, Verdicts> = { EvalLens: await byEvalLens(bench, rows) };
    if (bench.promptfoo) tools.promptfoo = await byPromptfoo(bench, rows, kind);
    for (const tool of bench.python ? PYTHON_PEERS : []) {
      const cwd = scratch();
      await pythonPeer(bench, [tool, "score", kind], rows, cwd);
      tools[tool] = JSON.parse(readFileSync(join(cwd, "verdicts.json"), "utf8"));
    }

    figures.push({ name: `${set}: replies`, value: rows.length, unit: "" });
    for (const [tool, verdicts] of Object.entries(tools)) {
      for (const [scorer, passes] of Object.entries(verdicts)) {
        if (passes.length !== rows.length)
          throw new Error(`${tool} scored ${passes.length} of ${rows.length} replies.`);
        const wrong = passes.filter((passed, at) => passed !== labelled[at]?.correct);
        const add = (measure: string, count: number) =>
          figures.push({
            name: `${set}: ${tool}, ${scorer}: ${measure}`,
            value: (100 * count) / rows.length,
            unit: "%",
          });
        add("agrees", rows.length - wrong.length);
        add("false passes", wrong.filter(Boolean).length);
      }
    }
  }
  return figures;
}

type Kind = "number" | "text";
type Row = PeerRow & { reply: string };
type Labelled = Row & { set?: string; correct: boolean };
/** Whether each row passed, by scorer. */
type Verdicts = Record<string, boolean[]>;

function rowsOf(file: string): Labelled[] {
  const lines = readFileSync(join(DATA, "replies", file), "utf8").trim();
  return lines.split("\n").map((line) => JSON.parse(line));
}

/** The short answers that the rules of `expected` were not written from. */
const isHeldOut = ({ question }: Row) => hash("sha256", question, "buffer").readUInt8() % 5 < 2;

/** A reply that would need a rater has not passed. */
async function byEvalLens({ node }: Bench, rows: Row[]): Promise<Verdicts> {
  const cwd = scratch();
  writeFiles(cwd, {
    "a.eval.jsonl": jsonLines(rows.map(({ question, expected }, at) => ({ id: `r${at}`, prompt: question, expected }))),
    "outputs.jsonl": jsonLines(rows.map(({ reply }, at) => ({ id: `r${at}`, output: reply }))),
  });
  const args = [CLI, "score", "a.eval.jsonl", "outputs.jsonl", "-o", "out.json"];
  await measureProcess(node, args, { cwd, codes: [0, 1, 3] });
  const results: Result[] = JSON.parse(readFileSync(join(cwd, "out.json"), "utf8")).runs[0].results;
  return { expected: results.sort((a, b) => a.index - b.index).map(({ status }) => status === "passed") };
}

/** It has no check for a number, so it also gets the pattern that a user would write: the reply's last number is the key. */
const ASSERTIONS: Record<Kind, Record<string, (keys: string[]) => object>> = {
  number: {
    contains: ([key]) => ({ type: "contains", value: key }),
    "regex for the last number": ([key = ""]) => {
      const digits = [...key.replaceAll(",", "")].join(",?").replace(".", "\\.");
      return { type: "regex", value: `(?<![\\d.,-])${digits}(\\.0+)?\\D*$` };
    },
  },
  text: { "icontains-any": (keys) => ({ type: "icontains-any", value: keys }) },
};

async function byPromptfoo(bench: Bench, rows: Row[], kind: Kind): Promise<Verdicts> {
  const [cwd, scorers] = [scratch(), Object.entries(ASSERTIONS[kind])];
  const tests = rows.map(({ question, expected, reply }) => ({
    vars: { question },
    providerOutput: reply,
    assert: scorers.map(([metric, assertion]) => ({ ...assertion([expected].flat()), metric })),
  }));
  await promptfoo(bench, { prompts: ["{{question}}"], providers: ["echo"] }, tests, ["-o", "out.json"], cwd);
  const results: { testIdx: number; namedScores: Record<string, number> }[] = JSON.parse(
    readFileSync(join(cwd, "out.json"), "utf8"),
  ).results.results;
  results.sort((a, b) => a.testIdx - b.testIdx);
  return Object.fromEntries(scorers.map(([name]) => [name, results.map(({ namedScores }) => namedScores[name] === 1)]));
}
