import { cpus, totalmem } from "node:os";
import { parseArgs } from "node:util";
import type { Bench, Figure } from "./figure.js";

/** `npm run bench -- [SECTION…] [--promptfoo PATH] [--python PATH] [--node PATH] [--limit N]` prints a Markdown table for each section. */
const SECTIONS: Record<string, (bench: Bench) => Promise<Figure[]>> = {
  peers: async (bench) => (await import("./peers.js")).measurePeers(bench),
  accuracy: async (bench) => (await import("./accuracy.js")).measureAccuracy(bench),
  scale: async (bench) => (await import("./scale.js")).measureScale(bench),
  commands: async (bench) => (await import("./commands.js")).measureCommands(bench),
  features: async (bench) => (await import("./features.js")).measureFeatures(bench),
  tracing: async (bench) => (await import("./tracing.js")).measureTracing(bench),
  import: async (bench) => (await import("./import.js")).measureImport(bench),
  parsers: async () => (await import("./slow-inputs.js")).measureSlowInputs(),
  waits: async () => (await import("./editor.js")).measureEditor(["click", "lenses", "opening"]),
  editor: async () => (await import("./editor.js")).measureEditor(["activation", "thousand", "actions", "mmlu"]),
  viewer: async () => (await import("./viewer.js")).measureViewer(),
  optimizers: async (bench) => (await import("./optimizers.js")).measureOptimizers(bench),
};

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    promptfoo: { type: "string" },
    python: { type: "string" },
    limit: { type: "string" },
    node: { type: "string", default: process.execPath },
  },
});
const unknown = positionals.find((name) => !(name in SECTIONS));
if (unknown) throw new Error(`There is no section "${unknown}". They are: ${Object.keys(SECTIONS).join(", ")}.`);

console.log(`${cpus().length} × ${cpus()[0]?.model}, ${Math.round(totalmem() / 2 ** 30)} GB`);
for (const name of positionals.length > 0 ? positionals : Object.keys(SECTIONS)) {
  const figures = (await SECTIONS[name]?.(values)) ?? [];
  console.log(`\n## ${name}\n\n| Measure | Value | Target |\n|---|---|---|`);
  for (const figure of figures) console.log(rowOf(figure));
}

function rowOf({ name, value, unit, target, atLeast }: Figure): string {
  const show = (amount: number) =>
    `${Number(amount.toPrecision(3)).toLocaleString("en-US")}${unit === "×" ? "" : " "}${unit}`;
  const met = target !== undefined && (atLeast ? value >= target : value <= target);
  const goal = target === undefined ? "" : `${atLeast ? "≥" : "≤"} ${show(target)}${met ? "" : ", **missed**"}`;
  return `| ${name} | ${show(value)} | ${goal} |`;
}
