import type { Scale } from "../../core/judge/read-score.js";
import { dimensionName } from "../../core/scorers/rating.js";

/**
 * The scales that a rater's instructions state for one of `all` the dimensions, from the most direct place that states
 * any. More than one means that the instructions are ambiguous.
 */
export function statedScales(instructions: string, dimension: string, all: string[]): Scale[] {
  const sentences = instructions.split(/\r?\n|(?<=[.!?])\s+(?=\p{Lu})|(?<=[,{])\s*(?="[\w ]+"\s*:)/u);
  const general = sentences.filter((sentence) => !all.includes(headingOf(sentence)));
  const ofParts = general.map((sentence) => sentence.replace(OF_THE_WHOLE, ""));
  const own = sentences.filter((sentence) => headingOf(sentence) === dimension);
  const places = [
    scalesIn(own, own),
    scalesIn(ofParts.filter(isAboutGrading), ofParts),
    scalesIn(ofParts, ofParts),
    scalesIn(general.filter(isAboutGrading), general),
  ];
  return places.find((scales) => scales.length > 0) ?? [];
}

/** `clarity`, for `2. **Clarity** (1-5): …` and for `"clarity": <1-5>`. */
const headingOf = (sentence: string) => dimensionName(sentence.split(/[:(]/)[0] ?? "").replace(/^\d+_/, "");

const isAboutGrading = (sentence: string) => /\b(scale|grad(e|ing)|rat(e|ing)|scor(e|ing)|point|star)/i.test(sentence);

/** The overall score may well have another scale than its parts. */
const OF_THE_WHOLE = /\b(overall|average|normali[sz]|confidence|threshold).*/i;

const NUMBER = String.raw`(?<![\w.])(\d+(?:\.\d+)?)(?!\.?\d)`;
const START = String.raw`${NUMBER}(?: ?\([^()]{0,60}\))? ?(?:[-–—]|\.\.|to|through|(?<=between .{1,70})and) ?`;
/** "1-2 short sentences" and "1 to 3 headings" count something else. */
const NOT_A_COUNT = String.raw`(?! ?(?:\w+ )?(?:sentence|word|line|paragraph)s?\b| (?!points|stars|marks|across|means)[a-z]{3,}s\b)`;
const RANGE = new RegExp(`(?:${START}|out of )${NUMBER}${NOT_A_COUNT}`, "gi");

function scalesIn(sentences: string[], withBands: string[]): Scale[] {
  const bands = withBands.flatMap(rangesIn).sort(([a], [b]) => a - b);
  const ranges = sentences.flatMap(rangesIn).filter(([worst]) => worst === 0 || worst === 1);
  const scales = ranges.map(([worst, end]): Scale => {
    // "0-3 poor, 4-7 fair, 8-10 good" is one scale.
    let best = end;
    for (const [from, to] of bands) if (from !== 1 && from >= best && from <= best + 1) best = to;
    return [worst, best];
  });
  const points = /\b(\d+)[- ](?:point|star) (?:\w+ )?(?:scale|rating)/i.exec(sentences.join("\n"))?.[1];
  if (scales.length === 0 && Number(points) > 1) return [[1, Number(points)]];
  return [...new Map(scales.map((scale) => [String(scale), scale])).values()];
}

function rangesIn(sentence: string): Scale[] {
  const ranges = [...sentence.matchAll(RANGE)].map(([, from = "0", to]): Scale => [Number(from), Number(to)]);
  return ranges.filter(([from, to]) => from < to);
}
