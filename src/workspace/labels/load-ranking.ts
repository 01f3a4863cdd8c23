import { groupBy } from "../../core/group-by.js";
import { type Candidate, type RaterRanking, rankRaters } from "../../core/labels/rank-raters.js";
import type { Result } from "../../core/result.js";
import { type Label, Labels, labelKey, slotKey } from "../../core/review.js";
import type { RunHeader } from "../../core/run.js";
import { sumKnown } from "../../core/transcript.js";
import { History } from "../history/history.js";
import type { Workspace } from "../workspace.js";
import { labelledRows } from "./labelled-replies.js";
import { judgingRows, labelledFile, raterUnder, readLabels, readRubrics, verdictsIn } from "./suite-labels.js";

/** Ranks every rater and wording that has judged the labelled replies, in a run or for `judge`. It makes no call. */
export async function loadRanking(workspace: Workspace, of: RunHeader["suite"] | string): Promise<RaterRanking> {
  const suite = typeof of === "string" ? labelledFile(workspace, of) : of;
  const labels = new Labels(readLabels(workspace, suite));
  const { runs } = await History.open(workspace, suite);
  const rubrics = await readRubrics(workspace, suite);
  const usable = (label: Label) => suite.kind !== "file" || rubrics.of(label)?.alone === true;
  const words = new Map(labels.list.map(({ judged, wording }) => [judged, wording]));
  const withReply = new Set<Label>();

  const byKey = new Map(labels.list.filter(usable).map((label) => [labelKey(label), label]));
  const heard: Heard[] = [];
  for await (const row of judgingRows(workspace, suite)) {
    const label = byKey.get(row.question_id);
    const entry = label && row.scores[label.scorer];
    if (label) withReply.add(label);
    // A call that did not get through says nothing of the rater.
    if (!label || !entry || !row.rater_model || (row.error && row.error.kind !== "scorer")) continue;
    if (entry.judged) words.set(entry.judged, row.name);
    const passed = row.error ? null : entry.passed;
    const other = row.name === rubrics.of(label)?.words ? undefined : { key: row.name ?? "", text: row.name };
    heard.push({
      label,
      rater: row.rater_model,
      other,
      passed,
      cost: costOf(row),
      at: row.attempt ?? 0,
      from: row.template,
    });
  }
  heard.sort((a, b) => b.at - a.at);

  const newest = new Map<string, string>();
  for await (const { run, row, label } of labelledRows(workspace, runs, labels)) {
    if (!usable(label)) continue;
    withReply.add(label);
    const verdict = verdictsIn(row, { ...run, rater: row.rater_model ?? run.rater }, label).find(
      ({ scorer }) => scorer === label.scorer,
    );
    if (!verdict?.rater) continue;
    const rubric = rubrics.of(verdict);
    const text = words.get(verdict.judged);
    const slot = `${slotKey(label)}\n${verdict.rater}`;
    if (!newest.has(slot)) newest.set(slot, verdict.judged);
    // A template's rubric is not as it was sent, so there the newest is taken for today's unless its words are known.
    const under = rubric && raterUnder(rubric, verdict);
    const isNow = rubric?.final
      ? under
      : text === undefined
        ? newest.get(slot) === verdict.judged
        : text === rubric?.words;
    const other = isNow ? undefined : { key: text && text !== rubric?.words ? text : verdict.judged, text };
    heard.push({
      label,
      rater: under ?? verdict.rater,
      other,
      passed: verdict.judge_passed,
      cost: costOf(row),
      at: row.attempt ?? 0,
      from: run.id,
    });
  }

  const { passed = 0, total = 0 } = runs.find(({ scope }) => scope.kind === "full")?.summary ?? {};
  const candidates = candidatesIn(heard, (label) => rubrics.of(label)?.words);
  const raters = rankRaters(candidates, withReply.size, labels.weights(passed / total || 0));
  const { settings, sourceOf } = workspace;
  const named = sourceOf("rater") === "flag" ? settings.rater : (rubrics.rater ?? settings.rater);
  for (const one of raters) one.in_use = !one.wording && one.rater === (named ?? runs[0]?.rater);
  return { labels: withReply.size, without_reply: labels.list.length - withReply.size, raters };
}

/** A verdict on a labelled reply. */
interface Heard {
  label: Label;
  rater: string;
  /** The wording, where it is not today's. */
  other?: { key: string; text?: string };
  passed: boolean | null;
  cost: number | null;
  /** The attempt and the run that it is from. */
  at: number;
  from: string;
}

/** Cases may each have their own rubric, so a wording is all that one run had otherwise than today. The first verdict wins. */
function candidatesIn(heard: Heard[], wordsNow: (label: Label) => string | undefined): Candidate[] {
  const candidates = new Map<string, Candidate>();
  const add = (key: string, { rater, label, passed, cost }: Heard, wording?: Candidate["wording"]) => {
    const candidate = candidates.get(key) ?? { rater, wording, verdicts: new Map() };
    candidates.set(key, candidate);
    if (!candidate.verdicts.has(label)) candidate.verdicts.set(label, { passed, cost });
  };
  for (const together of groupBy(heard, ({ rater, from, at }) => `${rater}\n${from}\n${at}`)) {
    const others = together.filter(({ other }) => other);
    const keys = [...new Set(others.map(({ other }) => other?.key))].sort();
    const [replaces, ...more] = new Set(others.map(({ label }) => wordsNow(label)));
    const text = others[0]?.other?.text;
    const wording =
      keys.length === 1 && text !== replaces ? { text, replaces: more.length > 0 ? undefined : replaces } : {};
    for (const one of together) {
      if (!one.other) add(one.rater, one);
      if (keys.length > 0) add(JSON.stringify([one.rater, keys]), one, wording);
    }
  }
  return [...candidates.values()];
}

/** What a verdict cost when it was bought. A row does not say which of its rubrics a call was for, so they share. */
function costOf({ side_calls = [], scores, judge_cost_usd = null }: Result): number | null {
  const calls = side_calls.filter(({ role }) => role === "judge");
  const all = calls.length > 0 ? sumKnown(calls.map(({ cost_usd }) => cost_usd)) : judge_cost_usd;
  return all === null ? null : all / Math.max(1, Object.values(scores).filter(({ judged }) => judged).length);
}
