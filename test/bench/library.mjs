// Times the built library as a user's program would call it, and prints the seconds of each call.
import { seconds, time } from "./time-calls.mjs";

const { contains, exact, gate, run, runFile, toHtml } = await time("import", () => import("../../dist/index.mjs"));
const cases = Array.from({ length: Number(process.argv[2]) }, (_, at) => ({
  id: `${at}`,
  input: `${at}`,
  expected: `${at}`,
}));
const suite = { name: "numbers", cases, scorers: { exact, contains } };
const baseline = await time("run", () => run(suite, (input) => input));
const candidate = await run(suite, (input) => input.replace(/7$/, "7!"));
await time("gate", () => gate(baseline, candidate, { significant: true }));
const report = await time("runFile", () => runFile("a.eval.json", { model: "gpt-4o-mini" }));
await time("toHtml", () => toHtml(report, "library.html"));
console.log(JSON.stringify(seconds));
