// Prints the figures of docs/measurements.md: `npx jiti test/bench/gate.ts [SEED] [TRIALS] [PART]`.
import { FIVE_BROKEN, FLAKINESS, type Scenario, simulateGate, TO_SEVENTY } from "../support/gate-simulation.js";
import { seeded } from "../support/random.js";

const seed = Number(process.argv[2] ?? 2027);
const trials = Number(process.argv[3] ?? 1000);
const percent = (share: number) => `${(share * 100).toFixed(1)}%`;

/** Each part starts from the seed, so that it can be run alone. */
const PARTS: Record<string, Record<string, Scenario>> = {
  unchanged: {
    "Unchanged, 20 cases": { cases: 20 },
    "Unchanged, 50 cases": { cases: 50 },
    "Unchanged, 200 cases": { cases: 200 },
    "Unchanged, 20 cases, three scorers": { cases: 20, scorers: 3 },
    "Unchanged, 50 cases, three scorers": { cases: 50, scorers: 3 },
  },
  broken: { "Five of 50 broken": FIVE_BROKEN },
  worse: { "200 cases, each chance times 7/9 (90% to 70%)": TO_SEVENTY },
  spread: { "The same, spread over 20 scorers": { ...TO_SEVENTY, scorers: 20, apart: true } },
};

const kinds = Object.keys(FLAKINESS);
console.log(`| | ${kinds.join(" | ")} |\n|---|${"---|".repeat(kinds.length)}`);
for (const [part, scenarios] of Object.entries(PARTS)) {
  if (part !== (process.argv[4] ?? part)) continue;
  const random = seeded(seed);
  for (const [name, scenario] of Object.entries(scenarios)) {
    const cells: string[] = [];
    for (const flakiness of Object.values(FLAKINESS)) {
      const { passes, fails, extra } = await simulateGate(random, flakiness, scenario, trials);
      cells.push(`${percent(scenario.change ? fails : passes)} (+${Math.round(extra * 100)}%)`);
    }
    console.log(`| ${name} | ${cells.join(" | ")} |`);
  }
}
