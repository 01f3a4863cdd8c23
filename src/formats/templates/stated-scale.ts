import { dimensionName, type Scale } from "../../core/scorers/rating.js";

/**
 * The scales that a rater's instructions state for one dimension: those on a line of its own, else those for all
 * dimensions. More than one means that the instructions are ambiguous.
 */
export function statedScales(instructions: string, dimension: string, all: string[]): Scale[] {
  const lines = instructions.split(/\r?\n|(?<=[.!?])\s+(?=\p{Lu})|(?<=[,{])\s*(?="[\w ]+"\s*:)/u);
  const about = (name: string) => (line: string) =>
    dimensionName(line.split(/[:(]/)[0] ?? "").replace(/^\d+_/, "") === name;
  const own = scalesIn(lines.filter(about(dimension)).join("\n"));
  if (own.length > 0) return own;
  const general = lines
    .filter((line) => !all.some((name) => about(name)(line)))
    .map((line) => line.replace(DERIVED, ""));
  const aboutGrading = scalesIn(general.filter((line) => GRADING.test(line)).join("\n"), general.join("\n"));
  return aboutGrading.length > 0 ? aboutGrading : scalesIn(general.join("\n"));
}

/** What is said of the overall score is not the scale of its parts. */
const DERIVED = /\b(overall|average|normali[sz]|confidence|threshold).*/i;
const GRADING = /\b(scale|grad(e|ing)|rat(e|ing)|scor(e|ing)|points?|stars?)/i;

const NUMBER = String.raw`(?<![\w.])(\d+(?:\.\d+)?)(?!\.?\d)`;
const GLOSS = String.raw`(?:\s*\([^()\n]{0,60}\))?`;
const NOT_A_COUNT = String.raw`(?!\s*(?:%|\w{0,10}\s?(?:sentence|word|line|paragraph|example|item|bullet|step|year)s?\b))`;
const RANGE = new RegExp(
  String.raw`(?:${NUMBER}${GLOSS}\s*(?:[-–—]|\.\.|to|and|through)\s*|out of )${NUMBER}${NOT_A_COUNT}`,
  "gi",
);

function scalesIn(text: string, withBands = text): Scale[] {
  const bands = rangesIn(withBands);
  const ranges = rangesIn(text).filter(([worst]) => worst === 0 || worst === 1);
  const scales = ranges.map(([worst, end]): Scale => {
    // "0-3 poor, 4-7 fair, 8-10 good" is one scale.
    let best = end;
    for (const [from, to] of bands) if (from !== 1 && from >= best && from <= best + 1) best = to;
    return [worst, best];
  });
  return [...new Map(scales.map((scale) => [String(scale), scale])).values()];
}

function rangesIn(text: string): Scale[] {
  return [...text.matchAll(RANGE)]
    .map(([, from = "0", to]): Scale => [Number(from), Number(to)])
    .filter(([from, to]) => from < to)
    .sort(([a], [b]) => a - b);
}
