import { isWaiting } from "../browse/causes.js";
import { titleOf } from "../case-title.js";
import { isTransportError } from "../result.js";
import type { Run } from "../run.js";
import { formatCount, formatP, formatPercent, formatScore, listSome, plural } from "../wording.js";
import type { ScorerComparison } from "./compare-scorers.js";
import type { GateResult, ScorerChange } from "./gate-result.js";
import { type CaseMean, isFinished, type Pairing, scorersIn } from "./pairing.js";

interface Findings extends Pick<GateResult, "mustPassFailed" | "broken" | "collapsed" | "maxDrop"> {
  baseline: Run;
  candidate: Run;
  pairing: Pairing;
  comparisons: ScorerComparison[];
  /** In the pass rate. */
  fall?: { baseline: number; candidate: number };
}

/** Why nothing can be measured against this run: its gaps would let any candidate look good. */
export function baselineFaults(baseline: Run, subject = "The baseline"): string[] {
  if (!isFinished(baseline)) return [`${subject} is unfinished (${progressOf(baseline)}). Resume it to finish.`];
  const lost = baseline.results.filter((row) => isTransportError(row.error)).length;
  return lost > 0 ? [`${subject} has ${plural(lost, "transport error")}. ${RETRY}`] : [];
}

/**
 * Why the runs cannot be set against each other at all: a bare `expected` meant `equals` in version 0.1, so one run has
 * that scorer where the other reads the answer.
 */
export function changedMeaning({ compared }: Pairing): string[] {
  const became = (from: CaseMean, to: CaseMean) =>
    from.scorers.has("equals") &&
    !to.scorers.has("equals") &&
    ["expected", "choice"].some((name) => to.scorers.has(name) && !from.scorers.has(name));
  const explain = (old: string, count: number, advice: string) =>
    `The ${old} compared ${plural(count, "case")} by "equals", and "expected" now reads the answer, so the scores cannot be compared. ${advice}, or write "equals: true" under criteria to compare as before.`;
  const forward = compared.filter(({ before, after }) => became(before, after)).length;
  if (forward > 0) return [explain("baseline", forward, "Save the baseline again")];
  const back = compared.filter(({ before, after }) => became(after, before)).length;
  return back > 0 ? [explain("candidate", back, "Run it again or save the baseline again")] : [];
}

export function failuresOf({ comparisons, mustPassFailed, collapsed, fall, maxDrop }: Findings): string[] {
  const failures = comparisons.flatMap(({ change, confirmed }) => {
    if (change.status === "missing") return `${change.scorer} is missing from the candidate.`;
    if (confirmed) {
      return `${change.scorer} got worse on ${plural(confirmed.length, "case")}, and not by chance: ${listSome(confirmed)}. That is a drop of more than ${maxDrop}.`;
    }
    return change.status === "regressed" ? `${describeDrop(change, maxDrop)}; the limit is ${maxDrop}.` : [];
  });
  if (fall) {
    const [from, to] = [fall.baseline, fall.candidate].map((rate) => formatPercent(rate));
    failures.push(`The pass rate fell from ${from} to ${to}, which chance does not explain.`);
  }
  const names = mustPassFailed.map(({ name }) => name);
  if (names.length > 0) failures.push(`${plural(names.length, "must-pass case")} failed: ${listSome(names)}.`);
  for (const { kind, name, cases, baseline, candidate } of collapsed.slice(0, MOST_NAMED)) {
    const change = `from ${formatScore(baseline)} to ${formatScore(candidate)} over ${plural(cases, "case")}`;
    failures.push(`The ${kind} "${name}" collapsed: its ${MEASURES[kind]} fell ${change}.`);
  }
  const more = collapsed.slice(MOST_NAMED).map(({ name }) => name);
  return more.length > 0 ? [...failures, `Also collapsed: ${listSome(more, 10)}.`] : failures;
}

const MOST_NAMED = 3;
const MEASURES = { tag: "score", class: "recall", field: "accuracy" };

/** What keeps the gate from passing, short of a failure. */
export function doubtsAbout(findings: Findings): string[] {
  const { baseline, candidate, pairing } = findings;
  const { pairs, compared, candidates, partial } = pairing;
  if (!isFinished(candidate)) {
    return [`The candidate is unfinished (${progressOf(candidate)}). Resume it to finish.`];
  }
  const waiting = [...new Set(candidate.results.filter(isWaiting).map(titleOf))];
  if (waiting.length > 0)
    return [`Waiting for review: ${listSome(waiting)}. Accept or reject each reply in the editor.`];
  if (candidates.length > 0 && candidates.every(({ answered }) => answered === 0)) {
    return [`Every case of the candidate met a transport error. ${RETRY}`];
  }
  if (compared.length === 0) {
    const [was, is] = [baseline.suite.name, candidate.suite.name];
    return [`The runs share no case${was === is ? "" : `: the baseline ran ${was} and the candidate ${is}`}.`];
  }
  const ids = new Set(candidates.map(({ id }) => id));
  const absent = pairs.filter(({ before }) => !ids.has(before.id)).length;
  if (partial && absent > 0) {
    const advice = candidate.scope.kind === "shard" ? "Merge the shards first." : "Run them all.";
    return [
      `The candidate left out ${formatCount(absent)} of the baseline's ${plural(pairs.length, "case")}. ${advice}`,
    ];
  }
  if (findings.comparisons.every(({ change }) => change.status === "informational")) {
    return ["The baseline has no scorer that counts, so nothing was checked."];
  }
  if (hasUnmarkedRaters(baseline, candidate)) {
    return [`The rater changed (${baseline.rater}, then ${candidate.rater}). ${NEW_BASELINE}`];
  }
  return [...mustPassDoubts(pairing), ...scorerDoubts(findings)];
}

export function notesOn({ baseline, candidate, pairing, comparisons, broken }: Findings): string[] {
  const notes = comparisons
    .filter(({ change }) => change.status === "flaky")
    .map(({ change }) => `${describeDrop(change, 0)}, but the loss that extra tries confirm is within the limit.`);
  const unsure = broken.filter(({ confirmed }) => confirmed === false).map(({ name }) => name);
  if (unsure.length > 0) notes.push(`Not asked often enough to tell broken from flaky: ${listSome(unsure)}.`);
  if (baseline.suite.name !== candidate.suite.name && pairing.compared.length > 0) {
    notes.push(`The baseline ran ${baseline.suite.name} and the candidate ${candidate.suite.name}.`);
  }
  if (baseline.id === candidate.id && baseline.started_at === candidate.started_at && baseline.id) {
    notes.push("The baseline and the candidate are the same run.");
  }
  const lost = candidate.results.filter((row) => isTransportError(row.error)).length;
  if (lost > 0) notes.push(`The candidate has ${plural(lost, "transport error")}, left out of the means.`);
  const known = new Set(comparisons.map(({ change }) => change.scorer));
  const fresh = [...scorersIn(pairing.candidates)].filter((name) => !known.has(name));
  if (fresh.length > 0) notes.push(`Not in the baseline, so not gated: ${listSome(fresh)}.`);
  const failing = pairing.added
    .filter(({ passRate, answered }) => answered > 0 && passRate < 1)
    .map(({ name }) => name);
  if (failing.length > 0) notes.push(`${plural(failing.length, "added case")} did not pass: ${listSome(failing)}.`);
  return notes;
}

const RETRY = "Resume the run to try again.";
const NEW_BASELINE = "If the change is intended, set a new baseline.";

function mustPassDoubts({ pairs, candidates }: Pairing): string[] {
  const changed = pairs
    .filter(({ fate, before }) => before.mustPass && (fate === "removed" || fate === "edited"))
    .map(({ before }) => before.name);
  const marked = new Set(pairs.filter(({ before }) => before.mustPass).map(({ before }) => before.id));
  const lost = candidates.filter(({ id, mustPass, answered }) => answered < 1 && (mustPass || marked.has(id)));
  const doubts: string[] = [];
  if (changed.length > 0) doubts.push(`Must-pass cases were removed or edited: ${listSome(changed)}. ${NEW_BASELINE}`);
  if (lost.length > 0) {
    doubts.push(`Must-pass cases met transport errors: ${listSome(lost.map(({ name }) => name))}. ${RETRY}`);
  }
  return doubts;
}

function scorerDoubts({ baseline, candidate, comparisons, maxDrop }: Findings): string[] {
  const raters = baseline.rater === candidate.rater ? "" : ` (${baseline.rater}, then ${candidate.rater})`;
  const sentences = {
    "other-judge": (names: string) =>
      `The rater or rubric of ${names} changed${raters}, so the scores cannot be compared. ${NEW_BASELINE}`,
    "changed-cases": (names: string) => `Removed or edited cases could hide a regression in ${names}. ${NEW_BASELINE}`,
    unanswered: (names: string) => `Transport errors could hide a regression in ${names}. ${RETRY}`,
    unchecked: (names: string) =>
      `Some cases that got worse on ${names} may be flaky, and have not been asked again. Resume the run, with this baseline beside its test file.`,
    "drop-possible": (names: string) =>
      `There are too few cases to rule out a drop of more than ${maxDrop} in ${names}.`,
  };
  const doubts = Object.entries(sentences).flatMap(([kind, sentence]) => {
    const names = comparisons.filter(({ doubt }) => doubt === kind).map(({ change }) => change.scorer);
    return names.length > 0 ? sentence(listSome(names)) : [];
  });
  const unproven = comparisons.flatMap(({ change, doubt }) => {
    if (doubt !== "drop-unproven" || !change.difference) return [];
    const { p } = change.difference;
    const among = p < 0.05 ? ", among several scorers" : "";
    return `${describeDrop(change, maxDrop)}, which chance could explain (${formatP(p)}${among}).`;
  });
  return [...unproven, ...doubts];
}

/** Imported runs name their rater, and not which of their scores it gave. */
function hasUnmarkedRaters(baseline: Run, candidate: Run): boolean {
  const marked = ({ results }: Run) => results.some(({ scores }) => Object.values(scores).some(({ judged }) => judged));
  if (!baseline.rater || !candidate.rater || baseline.rater === candidate.rater) return false;
  return !marked(baseline) || !marked(candidate);
}

function describeDrop({ scorer, baseline, candidate, drop }: ScorerChange, maxDrop: number): string {
  return `${scorer} dropped by ${formatScore(drop, maxDrop)}, from ${formatScore(baseline)} to ${formatScore(candidate)}`;
}

function progressOf({ results, planned }: Run): string {
  return `${formatCount(results.length)} of ${plural(planned, "result")}`;
}
