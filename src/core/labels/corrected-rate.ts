import { groupBy } from "../group-by.js";
import type { Result, ScoreEntry } from "../result.js";
import { drawOf, type JudgedScore, type Label, type Labels, replyKey } from "../review.js";
import { reaches } from "../scorer.js";
import type { Interval } from "../statistics/intervals.js";
import { shareInterval, shareOf, type Weighted } from "../statistics/weighted-share.js";
import { meanOver } from "../summary.js";

/** The pass rate that a run would have if a person gave every verdict. */
export interface CorrectedRate {
  rate: number;
  /** At 95%, for the labels that were drawn and the cases that were chosen. */
  interval: Interval;
  /** The labelled replies that it rests on. */
  labels: number;
  /** With those of other runs, it assumes that the judge errs on these replies as it did on those. */
  labels_from: "this run" | "other runs";
}

/** A row, as far as its judges matter. */
export interface JudgedRow extends Pick<Result, "question_id" | "status" | "scores"> {
  verdicts: JudgedScore[];
  /** The case's, where it passes by its mean score. */
  threshold?: number;
}

/** A label, with what today's judge says of its reply. */
export interface CheckedLabel {
  label: Label;
  passed: boolean;
}

/**
 * Of one model's rows. A row that another check decides, or that is an error, stays as it is. Nothing, with too few
 * labels to say more than the judge does.
 */
export function correctedRate(rows: JudgedRow[], labels: Labels, checked: CheckedLabel[]): CorrectedRate | undefined {
  const cases = groupBy(rows, ({ question_id }) => question_id);
  const open: OpenRow[] = [];
  let settled = 0;
  for (const repeats of cases) {
    const share = 1 / repeats.length / cases.length;
    for (const row of repeats) {
      const passed = row.status === "passed";
      if (row.status === "error" || passesIf(row, () => true) === passesIf(row, () => false)) {
        settled += passed ? share : 0;
        continue;
      }
      const deciding = row.verdicts.filter(({ scorer }) => row.scores[scorer]?.weight !== 0);
      const own = deciding.flatMap((verdict) => labels.on(verdict) ?? []);
      // A reply with only some of its labels is left out even if one fails it, or fails would be counted sooner.
      const says = (name: string) => own.find(({ scorer }) => scorer === name)?.should_pass;
      const truth = own.length < deciding.length ? undefined : passesIf(row, says);
      open.push({ share, passed, truth, label: own[0], scorers: deciding.length });
    }
  }
  if (open.length === 0) return undefined;
  const verdicts = rows.flatMap((row) => row.verdicts);
  const weightOf = labels.weights(meanOver(verdicts, ({ judge_passed }) => Number(judge_passed)));
  const run = { open, settled, cases: cases.length, weightOf };

  const own = fromOwnLabels(run, drawsFrom(verdicts, labels));
  if (open.every(({ truth }) => truth !== undefined)) return own;
  const carried = fromErrorRates(run, checked);
  const width = ({ interval: [low, high] }: CorrectedRate) => high - low;
  // A few labels on this run assume nothing, but may say less than many on an earlier one.
  const best = carried.labels >= 2 * own.labels && (own.labels < FEWEST_LABELS || width(carried) < width(own));
  const chosen = best ? carried : own;
  return chosen.labels >= FEWEST_LABELS ? chosen : undefined;
}

const FEWEST_LABELS = 10;

/** A row whose outcome hangs on a judge. */
interface OpenRow {
  /** Of the run's pass rate. */
  share: number;
  passed: boolean;
  /** What its labels say. */
  truth?: boolean;
  label?: Label;
  scorers: number;
}

interface OpenRun {
  open: OpenRow[];
  /** The part of the pass rate that no judge has a say in. */
  settled: number;
  cases: number;
  weightOf(label: Label): number;
}

/** Whether the row would pass with these verdicts in place of its judges'. */
function passesIf({ scores, verdicts, threshold }: JudgedRow, says: (scorer: string) => boolean | undefined): boolean {
  let [sum, weights, all] = [0, 0, true];
  for (const name in scores) {
    const { passed, value, weight = 1 } = scores[name] as ScoreEntry;
    const said = verdicts.some(({ scorer }) => scorer === name) ? (says(name) ?? passed) : passed;
    sum += (said === passed ? value : Number(said)) * weight;
    weights += weight;
    all &&= said || weight === 0;
  }
  return threshold === undefined ? all : reaches(sum / weights, threshold);
}

/**
 * The draws that are samples of these replies. A new run repeats some of an earlier one's replies, but those are the easy
 * ones, so their labels say nothing of the rest.
 */
function drawsFrom(verdicts: JudgedScore[], labels: Labels): Set<string> {
  const found = new Set(verdicts.flatMap((verdict) => labels.allOn(verdict)));
  const { model, template } = verdicts[0] as JudgedScore;
  const isSample = (draw: Label[]) => {
    const its = draw.filter((label) => label.model === model && label.template === template);
    const among = its.length > 0 ? its : draw;
    return among.filter((label) => found.has(label)).length >= 0.95 * among.length;
  };
  return new Set(groupBy(labels.list, drawOf).flatMap((draw) => (isSample(draw) ? drawOf(draw[0]) : [])));
}

/**
 * Labelled rows count as labelled. The judge's other passes count by how many of its labelled passes were right, and so
 * do its fails: a stratified estimate, which is unbiased however many labels each verdict got. The interval joins each
 * stratum's own with that of the choice of cases (Zou's MOVER), so it is the raw rate's once every reply has a label.
 */
function fromOwnLabels({ open, settled, cases, weightOf }: OpenRun, draws: Set<string>): CorrectedRate {
  let [rate, labels] = [settled, 0];
  const margins: Interval[] = [];
  const unseen: Interval = [0, 0];
  // A label stands for so many rows besides its own. That matters where the replies were drawn by another rater's verdicts.
  const labelled = meanOver(open, ({ truth }) => Number(truth !== undefined));
  const others = (label: Label) => Math.max(weightOf(label) / labelled - 1, 0.01);
  for (const stratum of groupBy(open, ({ passed }) => String(passed))) {
    const known = stratum.filter(({ truth }) => truth !== undefined);
    const [whole, rest] = [sizeOf(stratum), sizeOf(stratum.filter(({ truth }) => truth === undefined))];
    const sample = known.filter(({ label }) => rest === 0 || draws.has(drawOf(label as Label)));
    // Repeats that gave the same reply have one label, and are one observation.
    const seen = groupBy(sample, ({ label }) => replyKey(label as Label)).map((same) => ({
      yes: same[0].truth === true,
      weight: others(same[0].label as Label) * sizeOf(same),
    }));
    const { rate: right, interval } = shareOf(seen);
    const [{ passed }] = stratum;
    labels += seen.length;
    rate += sizeOf(known.filter(({ truth }) => truth)) + rest * (right ?? Number(passed));
    // With no label the judge's word stands, and all of it may be wrong.
    if (right === null) unseen[passed ? 0 : 1] += rest;
    else margins.push([right - interval[0], interval[1] - right].map((by) => by * Math.sqrt(whole * rest)) as Interval);
  }
  rate = within(rate);
  const [low, high] = shareInterval(rate, cases);
  margins.push([rate - low, high - rate]);
  const margin = (side: 0 | 1) => Math.hypot(...margins.map((each) => each[side])) + unseen[side];
  return { rate, interval: [within(rate - margin(0)), within(rate + margin(1))], labels, labels_from: "this run" };
}

/**
 * How many of a judge's passes are right depends on how good the replies are, so it does not carry over to other replies.
 * How often it passes a right reply, and a wrong one, may. This is Rogan and Gladen's estimate from those two, and the
 * interval is every rate that they could have turned into the judge's.
 */
function fromErrorRates({ open, settled, cases, weightOf }: OpenRun, checked: CheckedLabel[]): CorrectedRate {
  const fewest = open.reduce((least, { scorers }) => Math.min(least, scorers), Number.POSITIVE_INFINITY);
  const replies = groupBy(checked, ({ label }) => replyKey(label)).filter(({ length }) => length >= fewest);
  const passesOf = (truth: boolean): Weighted[] =>
    replies
      .filter((own) => own.every(({ label }) => label.should_pass) === truth)
      .map((own) => ({ yes: own.every(({ passed }) => passed), weight: weightOf(own[0].label) }));
  const [right, wrong] = [shareOf(passesOf(true)), shareOf(passesOf(false))];
  const [ofRight, ofWrong] = [right.rate ?? 1, wrong.rate ?? 0];
  const size = sizeOf(open);
  const raw = sizeOf(open.filter(({ passed }) => passed)) / size;
  const judged = shareInterval(raw, size * cases);
  const fits = (share: number) => {
    const gap = raw - share * ofRight - (1 - share) * ofWrong;
    const [up, down] = gap > 0 ? ([1, 0] as const) : ([0, 1] as const);
    const errs = [share * (right.interval[up] - ofRight), (1 - share) * (wrong.interval[up] - ofWrong)];
    return Math.abs(gap) <= Math.hypot(raw - judged[down], ...errs);
  };
  const possible = Array.from({ length: 1001 }, (_, at) => at / 1000).filter(fits);
  // A judge that does no better than chance tells nothing, and one that fits no rate errs in another way here.
  const tells = ofRight > ofWrong && possible.length > 0;
  const share = tells ? within((raw - ofWrong) / (ofRight - ofWrong)) : raw;
  const [low, high] = tells ? [Math.min(share, ...possible), Math.max(share, ...possible)] : [0, 1];
  const rate = within(settled + size * share);
  // The rows that other checks decide are a choice of cases too.
  const [least, most] = shareInterval(rate, cases).map((end) => Math.sqrt(within(1 - size)) * (end - rate)) as Interval;
  const [below, above] = [Math.hypot(size * (share - low), least), Math.hypot(size * (high - share), most)];
  const interval: Interval = [within(rate - below), within(rate + above)];
  return { rate, interval, labels: replies.length, labels_from: "other runs" };
}

const sizeOf = (rows: OpenRow[]) => rows.reduce((sum, { share }) => sum + share, 0);

const within = (share: number) => Math.min(1, Math.max(0, share));
