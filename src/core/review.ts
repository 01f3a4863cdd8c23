import { groupBy } from "./group-by.js";
import { shuffled } from "./select-cases.js";
import { type Share, shareOf } from "./statistics/weighted-share.js";

/** One score that a judge gave. */
export interface JudgedScore {
  case: string;
  scorer: string;
  model: string;
  template: string;
  rater: string | null;
  /** The hash of the rubric and the rater. */
  judged: string;
  /** The hash of the prompt, the reply and the steps that led to it. */
  reply: string;
  /** Without the steps, as version 0.1 hashed it. */
  bare_reply?: string;
  judge_passed: boolean;
}

/** Whether a reply should pass. It holds for any verdict on that reply; the rest says how it came to be asked. */
export interface Label extends JudgedScore, Partial<Draw> {
  should_pass: boolean;
  /** The rubric's words at the time. */
  wording?: string;
  /** The user has said that the rubric now means something else. */
  set_aside?: boolean;
}

/** How Review came to show a reply. The labels of version 0.1 do not say. */
export interface Draw {
  /** Names the verdicts that it was drawn from. */
  draw: string;
  /** The share of those replies that the judges passed, and whether this was one. */
  draw_rate: number;
  drawn_as: boolean;
}

/** The labels of a suite that count. */
export class Labels {
  /** The last for each reply and rubric. */
  readonly list: Label[];
  readonly cases: Set<string>;
  private readonly byKey: Map<string, Label[]>;

  constructor(all: Label[]) {
    const groups = groupBy(
      all.filter(({ set_aside }) => !set_aside),
      labelKey,
    );
    this.byKey = new Map(groups.map((group) => [labelKey(group[0]), group]));
    this.list = groups.map((group) => group.at(-1) as Label);
    this.cases = new Set(this.list.map((label) => label.case));
  }

  /** Version 0.1 kept a label for each rubric and rater, so a reply may have several. */
  allOn(score: Pick<JudgedScore, "case" | "scorer" | "reply" | "bare_reply">): Label[] {
    if (!this.cases.has(score.case)) return [];
    const bare = () => score.bare_reply && this.byKey.get(labelKey({ ...score, reply: score.bare_reply }));
    return this.byKey.get(labelKey(score)) ?? (bare() || []).filter(({ draw }) => !draw);
  }

  on(score: JudgedScore): Label | undefined {
    const all = this.allOn(score);
    return all.findLast(({ judged }) => judged === score.judged) ?? all.at(-1);
  }

  /**
   * How much of the replies each label stands for; 1 in a plain random sample. Review shows a rare verdict as often as a
   * common one, and this undoes that. It goes by the verdict that the reply was drawn for, whoever judges it now.
   * `passRate` stands in where a label does not say what it was drawn from.
   */
  weights(passRate: number): (label: Label) => number {
    const sizes = new Map<string, [fails: number, passes: number]>();
    for (const draw of groupBy(this.list, drawOf)) {
      const passes = draw.filter(drawnAs).length;
      sizes.set(drawOf(draw[0]), [draw.length - passes, passes]);
    }
    return (label) => {
      const [fails, passes] = sizes.get(drawOf(label)) ?? [0, 0];
      const { draw_rate = passRate } = label;
      const [share, drawn] = drawnAs(label) ? [draw_rate, passes] : [1 - draw_rate, fails];
      return drawn === 0 || share === 0 ? 1 : (share * (fails + passes)) / drawn;
    };
  }
}

export const labelKey = (score: Pick<JudgedScore, "case" | "scorer" | "reply">) => `${slotKey(score)}\n${score.reply}`;

/** The same from run to run, whatever the reply and the rubric's words. */
export const slotKey = (score: Pick<JudgedScore, "case" | "scorer">) => `${score.case}\n${score.scorer}`;

export const replyKey = (score: JudgedScore) => `${score.case}\n${score.reply}`;

export const drawOf = ({ draw, rater }: Label) => draw ?? `by ${rater}`;

const drawnAs = ({ drawn_as, judge_passed }: Label) => drawn_as ?? judge_passed;

/**
 * The replies that the judges failed and passed by turns, each in a seeded random order. Nobody looks at passes unasked,
 * and a judge that passes too much is found only there. A reply's verdicts come together, since only all of them say
 * whether its case should pass. One that several repeats or models share is asked about once.
 */
export function reviewQueue<Score extends JudgedScore>(scores: Score[], seed = 1) {
  const replies = groupBy(new Map(scores.map((score) => [labelKey(score), score])).values(), replyKey);
  const judged = (passed: boolean) => replies.filter((own) => own.every((one) => one.judge_passed) === passed);
  const [fails, passes] = [shuffled(judged(false), seed), shuffled(judged(true), seed)];
  const queue: { score: Score; drawn_as: boolean }[] = [];
  for (let at = 0; at < Math.max(fails.length, passes.length); at++) {
    for (const score of fails[at] ?? []) queue.push({ score, drawn_as: false });
    for (const score of passes[at] ?? []) queue.push({ score, drawn_as: true });
  }
  return { queue, passRate: passes.length / replies.length || 0 };
}

/** A verdict beside the label on the same reply. */
export interface Pair {
  judge: boolean;
  label: boolean;
  weight: number;
}

/** How a judge's verdicts compare with a person's labels on the same replies. */
export interface Agreement extends Share {
  labelled: number;
  /** A plain count. `rate` and `kappa` are weighted, so they speak for all the replies. */
  agreed: number;
  /** Cohen's kappa. Null with no labels, or when judge and labels only ever give the same one verdict. */
  kappa: number | null;
  /** Labelled verdicts that the judge passed, and how many of those the label fails. */
  passes: number;
  falsePasses: number;
  fails: number;
  falseFails: number;
}

export function agreementOf(pairs: Pair[]): Agreement {
  const cell = (judge: boolean, label: boolean) => {
    const within = pairs.filter((pair) => pair.judge === judge && pair.label === label);
    return { count: within.length, weight: within.reduce((sum, { weight }) => sum + weight, 0) };
  };
  const pass = cell(true, true);
  const falsePass = cell(true, false);
  const fail = cell(false, false);
  const falseFail = cell(false, true);
  // Kappa for a two-by-two table, in a form whose undefined case is exactly 0.
  const spread =
    (pass.weight + falsePass.weight) * (falsePass.weight + fail.weight) +
    (fail.weight + falseFail.weight) * (falseFail.weight + pass.weight);
  const { rate, interval } = shareOf(pairs.map(({ judge, label, weight }) => ({ yes: judge === label, weight })));
  return {
    ...{ labelled: pairs.length, agreed: pass.count + fail.count, rate, interval },
    kappa: spread === 0 ? null : (2 * (pass.weight * fail.weight - falsePass.weight * falseFail.weight)) / spread,
    ...{ passes: pass.count + falsePass.count, falsePasses: falsePass.count },
    ...{ fails: fail.count + falseFail.count, falseFails: falseFail.count },
  };
}
