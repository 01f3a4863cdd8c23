import { fieldsOf, isRecord, stringIn } from "../loose-json.js";
import { reaches, type Verdict } from "../scorer.js";

/**
 * A judge's yes or no, its score, or both. Nothing, when it gave neither, or a yes that its own score belies. `asked`
 * is what the judge was told, where that may state a scale. A threshold above 1 is on the judge's own scale.
 */
export function readPassOrScore(json: Record<string, unknown>, threshold?: number, asked = ""): Verdict | undefined {
  const said = readYesOrNo(json.pass ?? json.passed ?? json.verdict);
  const reason = stringIn(json.reason ?? json.reasoning ?? json.explanation) || undefined;
  const asSaid = said === undefined ? undefined : { score: Number(said), pass: said, reason };
  const ownScale = threshold !== undefined && threshold > 1;
  if (json.score === undefined || json.score === null) return said && ownScale ? undefined : asSaid;

  const read = readScore(json);
  if (read && ownScale) return { score: read.number, pass: said !== false && reaches(read.number, threshold), reason };
  // A fraction is a share already, whatever scale is spoken of nearby.
  const isShare = read && read.number > 0 && read.number < 1;
  const scale = read?.scale ?? (isShare ? undefined : (scaleIn(reason ?? "") ?? scaleIn(asked)));
  const score = read && shareOf(read.number, scale ?? [0, 1]);
  if (score === undefined) {
    // A 6 may be out of 10 or of 100, and the judge's yes does not say whether it reaches a threshold.
    const yesDecides = threshold === undefined && read && read.number > 1 && !scale;
    return said === false || yesDecides ? asSaid : undefined;
  }
  const enough = reaches(score, threshold ?? 0.5);
  if (said && !enough && threshold === undefined) return undefined;
  return { score, pass: said !== false && enough, reason };
}

export function readYesOrNo(value: unknown): boolean | undefined {
  const word = String(value).toLowerCase();
  return /^(true|yes|pass(ed)?)$/.test(word) ? true : /^(false|no|fail(ed)?)$/.test(word) ? false : undefined;
}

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
