import { titleOf } from "../case-title.js";
import type { Result } from "../result.js";
import type { Stop } from "../run.js";
import { pairedDifference, spanOf } from "../statistics/paired-difference.js";
import { meanOver } from "../summary.js";
import { sumKnown } from "../transcript.js";
import { type Example, LEAST_HELD_OUT, type Split } from "./examples.js";
import type { FinalTest, Finding } from "./optimization.js";
import { BATCH, breaks, Search, type Trials } from "./search.js";

/** Searches on the open cases, and then tests the one prompt that it chose, once, on those held out. */
export async function optimizePrompt(
  original: string,
  { open, heldOut }: Split,
  trials: Trials,
  onStage: (stage: string) => void = () => {},
): Promise<Finding> {
  const search = new Search(original, open, [...open, ...heldOut.flat()], trials);
  const { proposals } = search;
  const noGain = { verdict: "no_gain", prompt: original, test: null, proposals } as const;
  try {
    onStage("Trying the current prompt");
    await search.begin();
    const tested = chooseTested(heldOut, trials.room([original]));
    const ended = await search.climb(2 * tested.flat().length, onStage).catch((thrown) => {
      // What was set aside for the final test is still there.
      if (thrown instanceof Stopped && thrown.stop.kind === "budget") return "limit" as const;
      throw thrown;
    });
    if (search.best === original) return { ...noGain, ended };

    onStage("Final test");
    const test = await finalTest([original, search.best], tested, trials);
    const isBetter = test.gain.mean > 0 && test.gain.p < 0.05 && test.gain.interval[0] > 0 && test.broke.length === 0;
    return { ...noGain, ...(isBetter && { verdict: "better", prompt: search.best }), ended, test };
  } catch (thrown) {
    if (thrown instanceof Stopped) return { ...noGain, ended: "stopped", stop: thrown.stop };
    throw thrown;
  }
}

/** Thrown by trials that cannot go on. */
export class Stopped extends Error {
  constructor(readonly stop: Stop) {
    super(stop.message);
  }
}

/** As many as two fifths of the room pay for, and every case that must pass. Duplicates would add little. */
function chooseTested(heldOut: Example[][], room: number): Example[][] {
  const size = Math.max(LEAST_HELD_OUT, Math.min(MOST_TESTED, Math.floor(room / 5)));
  return heldOut
    .map((alike, at) => alike.filter(({ mustPass }, copy) => mustPass || (copy === 0 && at < size)))
    .filter(({ length }) => length > 0);
}

const MOST_TESTED = 400;

/** The fewest cases that must be paid for to find failures, race one proposal and test it. */
export function leastRoom({ open, heldOut }: Split): number {
  const vital = open.filter(({ mustPass }) => mustPass).length;
  return 2 * (chooseTested(heldOut, 0).flat().length + vital + Math.min(open.length, 2 * BATCH));
}

async function finalTest(prompts: [string, string], tested: Example[][], trials: Trials): Promise<FinalTest> {
  const examples = tested.flat();
  const [before = [], after = []] = await trials.run(prompts, examples);
  const pairs = new Map<Example, Pair>();
  for (const [at, example] of examples.entries()) {
    const [old, proposed] = [before[at], after[at]];
    if (old && proposed) pairs.set(example, [old, proposed]);
  }
  // Duplicates are one piece of evidence between them.
  const questions = tested
    .map((alike) => alike.map((each) => pairs.get(each)).filter((pair) => pair !== undefined))
    .filter(({ length }) => length > 0);
  const skipped = examples.length - pairs.size;
  const scores = (side: 0 | 1) => questions.map((alike) => meanOver(alike, (pair) => pair[side].score));
  const [old, proposed] = [scores(0), scores(1)];
  const differences = proposed.map((score, at) => score - (old[at] ?? 0));
  const gain = pairedDifference(differences, spanOf([...old, ...proposed]));
  const isUnsure = examples.some((each) => each.mustPass && !pairs.has(each));
  if (!gain || isUnsure || skipped > examples.length * MOST_SKIPPED) {
    const which = isUnsure ? ", among them one that must pass" : "";
    const message = `${skipped} of the final test's ${examples.length} cases met transport errors${which}.`;
    throw new Stopped({ kind: "network", message });
  }
  const cost = (side: 0 | 1) => {
    const sum = sumKnown([...pairs.values()].map((pair) => pair[side].cost_usd));
    return sum === null ? null : sum / pairs.size;
  };
  return {
    gain,
    score: { before: meanOver(old, Number), after: meanOver(proposed, Number) },
    cost_per_case_usd: { before: cost(0), after: cost(1) },
    skipped,
    broke: [...pairs].flatMap(([{ mustPass }, pair]) => (mustPass && breaks(...pair) ? titleOf(pair[0]) : [])),
  };
}

type Pair = [before: Result, after: Result];

/** Errors may fall on one prompt's hard cases, as time-outs do, so a test that lost many is no test. */
const MOST_SKIPPED = 0.2;
