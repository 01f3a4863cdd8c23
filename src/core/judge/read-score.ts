import { fieldsOf, isRecord } from "../loose-json.js";

/** A number that a judge wrote, with or without quotes. */
export function readNumber(value: unknown): number | undefined {
  const number = typeof value === "string" && value.trim() !== "" ? Number(value) : value;
  return typeof number === "number" && Number.isFinite(number) ? number : undefined;
}

export type Scale = readonly [worst: number, best: number];

/** The `score` of a judge's reply, with the scale that the reply gives it: `"2/10"`, `"20%"`, or a field such as `max`. */
export function readScore(json: Record<string, unknown>): { number: number; scale?: Scale } | undefined {
  const fields = isRecord(json.score) ? { score: json.score.value, ...json.score } : json;
  const [, part, whole, percent] =
    /^\s*([\d.]+)\s*(?:(?:\/|out of|of)\s*([\d.]+)|(%))\s*$/i.exec(String(fields.score)) ?? [];
  const number = readNumber(part ?? fields.score);
  if (number === undefined) return undefined;
  if (part !== undefined) return { number, scale: [0, percent ? 100 : Number(whole)] };
  const stated = Object.entries(fields).find(([key]) => SCALE_KEY.test(key))?.[1];
  const ends =
    JSON.stringify(fieldsOf(stated).max ?? stated ?? "")
      .match(/\d+(?:\.\d+)?/g)
      ?.map(Number) ?? [];
  const [best, worst = 0] = ends.slice(0, 2).reverse();
  return { number, scale: best === undefined ? undefined : [worst, best] };
}

const SCALE_KEY = /^(?:score_?)?(?:scale|range|out_?of|max(?:imum)?(?:_?(?:score|possible|points))?|total)$/i;

/** The scale that a text speaks of, as in "rate it from 1 to 5" or "a score of 1 out of 5". */
export function scaleIn(text: string): Scale | undefined {
  for (const pattern of SCALES) {
    const { worst = 0, best } = pattern.exec(text)?.groups ?? {};
    if (best !== undefined) return [Number(worst), Number(best)];
  }
  return undefined;
}

const GRADING = String.raw`\b(?:scale|scor(?:e[ds]?|ing)|rat(?:e[ds]?|ing)|grade[ds]?|give it)\b[^.\n]{0,50}?`;
const RANGE = String.raw`(?<![\d.])(?<worst>[01])(?:\.0)?(?: \([^)]*\))? ?(?:to|and|-|–) ?(?<best>\d+)`;
const SCALES = [
  GRADING + RANGE,
  `${RANGE} (?:scale|stars)`,
  String.raw`${GRADING}(?:out of |\d ?/ ?)(?<best>\d+)`,
  String.raw`(?:scale of |^\W*[01] ?(?:/|out of) ?)(?<best>\d+)`,
  String.raw`(?<!\d)(?<best>\d+)[- ]point scale`,
].map((source) => new RegExp(source, "i"));

/** From 0 to 1. Nothing, for a number that is off the scale. */
export function shareOf(number: number, [worst, best]: Scale): number | undefined {
  return number >= worst && number <= best && best > worst ? (number - worst) / (best - worst) : undefined;
}
