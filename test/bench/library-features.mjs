// Times the library's calls in the workspace of `features.ts`, and prints the seconds of each.
import { generate, importLog, optimize, prefer, rankRaters, runFile } from "../../dist/index.mjs";
import { seconds, time } from "./time-calls.mjs";

const count = Number(process.argv[2]);
await time("runFile, three turns", () => runFile("turns.eval.json"));
await time("rankRaters", () => rankRaters("judged.eval.json", { raters: ["judge6", "judge7"] }));
const [wordy, terse] = await Promise.all(["wordy", "terse"].map((model) => runFile("judged.eval.json", { model })));
await time("prefer", () => prefer(wordy, terse));
await time("generate", () => generate("turns.eval.json", { count: count / 5, writer: "cases" }));
await time("optimize", () => optimize("prompt.eval.json", { writer: "prompts" }));
await time("importLog", () => importLog("log.jsonl", { limit: count, output: "library.eval.yaml" }));
console.log(JSON.stringify(seconds));
