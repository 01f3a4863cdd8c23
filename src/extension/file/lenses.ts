import { setTimeout } from "node:timers/promises";
import { describeEstimate, describePrice } from "../../core/estimate.js";
import { groupBy } from "../../core/group-by.js";
import { ratersIn } from "../../core/judge/panel.js";
import { describePick, formatCount, plural } from "../../core/wording.js";
import { isBinaryFile } from "../../engine/editor-engine.js";
import type { FileCase } from "../../formats/suite-file.js";
import type { Listing } from "../../workspace/catalog/listing.js";
import type { Subject } from "../commands/subject.js";
import { describeMapping, describeModels, describeStanding, describeState } from "../describe-state.js";
import type { TestFile } from "../projects/projects.js";
import { lookOf } from "../views/rows.js";

/** Its words are worked out only if it is scrolled into view. */
export interface Lens<About = Subject> {
  /** Counts from 0. */
  line: number;
  describe(): Action<About> | Promise<Action<About>>;
  /** Whether its words are about to change, as when its case is running. */
  awaitsNews?(): boolean;
}

export interface Action<About = Subject> {
  icon?: string;
  title: string;
  /** Without `evallens.` before it. */
  command: string;
  subject: About;
  tooltip?: string;
  /** There will be more to say when it is asked for again. */
  isPartial?: boolean;
}

export const MANY_CASES = 300;

/** Those that one test file puts at the top of a file: of itself, or of its cases, a prompt or a script. */
export async function topLenses(file: TestFile, listing: Listing, path: string): Promise<Lens[]> {
  const here = listing.cases.filter(({ writtenIn }) => writtenIn === path);
  const actions =
    file.entry.path === path
      ? await fileActions(file, listing)
      : usingActions(file, listing, here.length > 0 ? here : listing.casesUsing(path), here.length > 0);
  const awaitsNews = () => file.entry.pending.size > 0 || file.project.isChoosing;
  return actions.flatMap((describe) => (describe ? { line: 0, describe, awaitsNews } : []));
}

/** Lenses over every row would double the height of a table, or of any file with one case a line. */
export function hasCasePerLine(cases: FileCase[], path: string): boolean {
  if (/\.(csv|tsv|jsonl|ndjson)$/i.test(path)) return true;
  const lines = [...new Set(cases.slice(0, 50).map(({ span }) => span.line))];
  return lines.filter((line, at) => lines[at + 1] === line + 1).length > (lines.length - 1) / 2;
}

export function caseLenses(file: TestFile, listing: Listing, here: FileCase[]): Lens[] {
  // Cases that are expanded from one entry share its line, and so its lenses.
  return groupBy(here, ({ span }) => String(span.line)).flatMap((together) => {
    const line = together[0].span.line - 1;
    const cases = together.map(({ id }) => id);
    const subject = { ...file, cases, place: listing.placeOf(cases[0] ?? "") };
    const title = together.length > 1 ? `Run ${plural(together.length, "case")}` : "Run";
    const awaitsNews = () => cases.some((id) => file.entry.pending.has(id));
    const running = awaitsNews();
    const actions: Offered[] = [
      () => (running ? cancel(subject) : { icon: "play", title, command: "runCase", subject }),
      cases.some((id) => listing.rowsOf(id).length > 0) && (() => outcomeOf(subject, listing, together)),
      () => ({ title: "Preview Request", command: "previewRequest", subject }),
    ];
    return actions.flatMap((describe) => (describe ? { line, describe, awaitsNews } : []));
  });
}

type Offered = Lens["describe"] | false;

const cancel = (subject: Subject): Action => ({ icon: "debug-stop", title: "Cancel", command: "cancel", subject });

async function fileActions(subject: TestFile, listing: Listing): Promise<Offered[]> {
  if (listing.hasUnclearColumns) return [columnAction(subject, listing)];
  if (listing.cases.length === 0) return [];
  const running = subject.entry.pending.size > 0;
  const failing = running ? 0 : listing.failing().length;
  const hasResults = listing.results.newest !== undefined;
  // Counting them hashes every case, so a long file has the lens whatever the count, and learns that later.
  const mayHaveChanged = hasResults && listing.standIn === undefined && !running;
  const offersChanged = mayHaveChanged && (listing.cases.length > MANY_CASES || (await listing.changed()).length > 0);
  const { rater } = subject.project.choices;
  const isJudged = ({ checks }: FileCase) =>
    checks?.some(({ graders }) => graders?.some(({ role }) => role === "judge"));
  const on = listing.standIn === undefined ? "" : `On ${describeModels([listing.standIn])}: `;
  return [
    () => (running ? cancel(subject) : { icon: "run-all", title: "Run All", command: "run", subject }),
    failing > 0 && (() => ({ title: `Run Failed (${formatCount(failing)})`, command: "runFailed", subject })),
    offersChanged && (() => runChanged(subject, listing)),
    hasResults &&
      (async () => ({ title: on + describeStanding(await listing.standing()), command: "showFailures", subject })),
    () => modelAction(subject, listing),
    rater !== undefined &&
      listing.cases.some(isJudged) &&
      (() => ({ title: `Rater: ${describeModels(ratersIn(rater))} (picked)`, command: "selectRater", subject })),
    columnAction(subject, listing),
  ];
}

async function modelAction(subject: TestFile, { models, pick }: Listing): Promise<Action> {
  // A model that has just been picked is named at once. If its price takes time, that comes with the next lenses.
  const isNew = (lastNamed.get(subject.entry) ?? String(models)) !== String(models);
  lastNamed.set(subject.entry, String(models));
  const estimate = await Promise.race([subject.entry.price(), ...(isNew ? [setTimeout(PRICE_MS, undefined)] : [])]);
  const price = estimate && describePrice(estimate);
  const rater = estimate?.picks.find(({ role }) => role === "rater");
  const model = describeModels(models) + (subject.project.choices.models ? " (picked)" : pick ? " (default)" : "");
  const title = [model, rater && `rater ${rater.name} (default)`, price].filter(Boolean).join(" · ");
  const why = [pick, rater].flatMap((each) => (each ? describePick(each) : []));
  const cost = estimate ? [`Run All makes ${describeEstimate(estimate)}.`] : [];
  const tooltip = [...why, ...cost, "Click to select another model."].join(" ");
  return { title, command: "selectModel", subject, tooltip, isPartial: isNew && !estimate };
}

const lastNamed = new WeakMap<TestFile["entry"], string>();
const PRICE_MS = 30;

function columnAction(subject: TestFile, { file: { mapping }, cases, hasUnclearColumns }: Listing): Offered {
  const action = { icon: "table", command: "useAsTestCases", subject };
  if (hasUnclearColumns) return () => ({ ...action, title: "Choose the Columns…" });
  if (!mapping || !(mapping.description || isBinaryFile(cases[0]?.writtenIn ?? ""))) return false;
  const tooltip = `${mapping.description ?? ""} Click to see the cases or change a role.`.trim();
  return () => ({ ...action, title: describeMapping(mapping), tooltip });
}

async function runChanged(subject: TestFile, listing: Listing): Promise<Action> {
  const ids = await listing.changed();
  const free = ids.length > 0 && listing.areAskedAlike(ids) && (await subject.entry.price("changed"))?.calls === 0;
  const tooltip = free
    ? "Scores the stored replies again, and makes no call."
    : "Runs the cases that are new, or that have changed since their last result.";
  const title = `Run Changed (${formatCount(ids.length)})${free ? " · free" : ""}`;
  return { title, command: "runChanged", subject, tooltip };
}

function usingActions(file: TestFile, listing: Listing, using: FileCase[], holdsThem: boolean): Offered[] {
  if (using.length === 0) return [];
  const columns = holdsThem && columnAction(file, listing);
  if (holdsThem && listing.hasUnclearColumns) return [columns];
  const subject = using.length === listing.cases.length ? file : { ...file, cases: using.map(({ id }) => id) };
  const name = file.entry.suite.name.replace(/^.*\//, "");
  const title = `Run ${plural(using.length, "case")} ${holdsThem ? "with" : "in"} ${name}`;
  return [
    () => (file.entry.pending.size > 0 ? cancel(file) : { icon: "play", title, command: "runInPlace", subject }),
    using.some(({ id }) => listing.rowsOf(id).length > 0) &&
      (async () => ({
        title: describeStanding(await listing.standing(using)),
        command: "showFailures",
        subject: file,
      })),
    columns,
  ];
}

async function outcomeOf(subject: Subject, listing: Listing, together: FileCase[]): Promise<Action> {
  const state = together.length === 1 ? listing.stateOf(together[0]?.id ?? "") : undefined;
  const title = state ? describeState(state) : describeStanding(await listing.standing(together));
  const tooltip = "Show the reply and every check";
  return { icon: state && lookOf(state).icon, title, command: "showFailures", subject, tooltip };
}
