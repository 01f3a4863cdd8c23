import { Value } from "@sinclair/typebox/value";
import { isImage, toDataUrl } from "../../core/attachment.js";
import { UsageError } from "../../core/errors.js";
import type { RankedRater } from "../../core/labels/rank-raters.js";
import type { Leaderboard } from "../../core/leaderboard/leaderboard.js";
import { collect, type Run, type RunHeader, type StreamedRun } from "../../core/run.js";
import {
  type Answer,
  type Method,
  type Params,
  REQUESTS,
  type Route,
  type Source,
} from "../../report/viewer-messages.js";
import { filesOf, folderOf } from "../../store/names.js";
import { findRecorded } from "../attachment-files.js";
import type { Reviewed } from "../editing/review-reply.js";
import { relativeName } from "../file-paths.js";
import { type MayReplace, saveBaseline } from "../gate/baseline.js";
import { isScoredOutputs, suiteKey } from "../history/history.js";
import { loadRanking } from "../labels/load-ranking.js";
import { setMeaningChanged } from "../labels/suite-labels.js";
import type { Rerun } from "../planning/run-request.js";
import { listForeignRuns } from "../results/foreign-runs.js";
import { loadLeaderboard } from "../results/leaderboard.js";
import type { Asking } from "../running/prefer.js";
import type { Workspace } from "../workspace.js";
import { asGated, describeBaseline, historyOf, listedRun, type RunIndex, rivalsOf } from "./choose-runs.js";
import { OpenLists } from "./open-lists.js";
import { rerunsOf } from "./reruns.js";
import { correcting } from "./review-judge.js";

export { OpenLists };

/** What only an editor can do. It is handed checked data, never the page's own words. */
export interface PanelActions {
  trusted(): boolean;
  run(rerun: Rerun | Asking): Promise<unknown>;
  show(route: Route): void;
  /** `rerun` asks for the reply's own case, model and prompt. */
  reviewReply(file: string, row: Reviewed, accept: boolean, rerun: Rerun): Promise<unknown>;
  /** `known` are those that have judged the test file, the one in use first. */
  tryRaters(file: string, known: string[]): Promise<void>;
  useRater(suite: RunHeader["suite"], choice: RankedRater): Promise<void>;
  revealCase(file: string, caseId: string): Promise<unknown>;
  /** An image or a PDF, by its absolute path. */
  openAttachment(path: string): Promise<unknown>;
  openReport(run: StreamedRun): Promise<void>;
  /** `others` are the runs that could stand beside it, one for each other model and prompt. */
  exportRun(run: StreamedRun, others: StreamedRun[]): Promise<void>;
  exportLeaderboard(workspace: Workspace, leaderboard: Leaderboard): Promise<void>;
  /** `among` are all the runs of its suite. */
  deleteRun(header: RunHeader, among: RunHeader[], files: string[]): Promise<void>;
  mayReplaceBaseline: MayReplace;
  /** A baseline was written to this path, from the workspace root. */
  onBaseline(path: string): void;
}

/** Answers one request from the page, which is trusted no more than the model output that it shows. */
export async function answer(lists: OpenLists, actions: PanelActions, method: unknown, params: unknown) {
  const schema = typeof method === "string" && Object.hasOwn(REQUESTS, method) && REQUESTS[method as Method];
  if (!schema || !Value.Check(schema, params)) throw new UsageError("The panel sent a request that is not understood.");
  return (handlersFor(lists, actions)[method as Method] as (params: unknown) => Promise<unknown>)(params);
}

type Handlers = { [Name in Method]: (params: Params<Name>) => Promise<Answer<Name>> };

function handlersFor(lists: OpenLists, actions: PanelActions): Handlers {
  const workspace = async () => (await lists.index()).workspace;
  const history = async (suite: RunHeader["suite"]) => historyOf(await lists.index(), suite);
  const runOf = async (id: string) => listedRun(await lists.index(), id);
  const leaderboardOf = async ({ suite, sort, quick }: Params<"leaderboard">) =>
    loadLeaderboard(await workspace(), { suite, sort, quick });
  const caseOf = async (source: Source, key: string) => {
    const { held } = await lists.open(source);
    const line = held.table.line(key);
    if (!line) throw new UsageError("This case is no longer among the results.");
    return { held, line };
  };
  const attachmentOf = async ({ source, hash, path }: Params<"attachment">) => {
    for (const { cells } of (await lists.open(source)).held.table.lines()) {
      const named = cells.flat().flatMap(({ attachments = [] }) => attachments);
      const record = named.find((each) => each.hash === hash && each.path === path);
      if (record) return findRecorded((await workspace()).root, record);
    }
    throw new UsageError("No result here names this file.");
  };
  const listed = async (suite: RunHeader["suite"]) => {
    const found = await history(suite);
    if (!found) throw new UsageError(`${suite.name} has no runs.`);
    return found.suite;
  };
  const rankingOf = async ({ suite }: Params<"raters">) => loadRanking(await workspace(), await listed(suite));
  const needTrust = (action: string) => {
    if (!actions.trusted()) throw new UsageError(`Trust this workspace to ${action}.`);
  };
  return {
    suites: async ({ foreign }) => listSuites(await lists.index(), foreign),
    leaderboard: leaderboardOf,
    async overview({ source }) {
      const { held } = await lists.open(source);
      const freshness = source.kind === "latest" ? await (await history(source.suite))?.freshness() : undefined;
      // With no file there is nothing to run again, and the results are shown for what they were.
      return held.overview(freshness?.isGone ? undefined : freshness, correcting(await workspace(), held));
    },
    page: async ({ source, ...request }) => (await lists.open(source)).page(request),
    detail: async ({ source, key }) => (await lists.open(source)).held.table.line(key) ?? null,
    review: async ({ source, ...place }) => (await (await lists.open(source)).review()).show(place),

    async attachment(params) {
      const found = await attachmentOf(params);
      if (typeof found === "string") return { state: found };
      return {
        state: "same",
        dataUrl: isImage(found.mediaType) ? toDataUrl(found.mediaType, found.base64()) : undefined,
      };
    },

    async openAttachment(params) {
      const found = await attachmentOf(params);
      if (typeof found === "string" || !found.path)
        throw new UsageError("The file has changed or gone since this run.");
      await actions.openAttachment(found.path);
    },

    async verdict({ source }) {
      const { compared, held } = await lists.open(source);
      const verdict = compared?.verdict;
      if (!verdict || source.kind !== "compare") throw new UsageError("Only a comparison has a verdict.");
      // A model's latest run is taken to speak for the file as it is now; an earlier one was chosen for what it was.
      const candidate = held.headers[1] as RunHeader;
      const stored = await history(source.suite);
      if (!stored?.isCurrent(candidate)) return verdict;
      const results = held.table.lines().flatMap(({ cells }) => cells[1] ?? []);
      // A suite that the library was given in code never had a file.
      const hasFile = results[0]?.setup || !(await stored.freshness())?.isGone;
      if (!hasFile || !(await stored.whyStale({ ...candidate, results }))) return verdict;
      const word = verdict.verdict === "pass" ? "inconclusive" : verdict.verdict;
      return { ...verdict, verdict: word, reasons: [OUTDATED, ...verdict.reasons] };
    },
    async preference({ source, caseId = "" }) {
      const { preferred } = await lists.open(source);
      return { preference: preferred?.preference, pair: preferred?.cases.get(caseId) };
    },
    async askJudge({ source, ...options }) {
      needTrust("ask a judge");
      if (source.kind !== "compare") throw new UsageError("A judge compares two runs.");
      const { parts } = (await lists.open(source)).held.choice;
      const sides = (await Promise.all(parts.map(({ run }) => collect(run)))) as [Run, Run];
      const { askPreference } = await import("../running/prefer.js");
      await actions.run(await askPreference(await workspace(), sides, options));
    },
    async history({ suite }) {
      const runs = (await history(suite))?.runs ?? [];
      return {
        runs: runs.map((run) => ({ ...run, summary: { ...run.summary, subjects: {} } })),
        baseline: await describeBaseline(await workspace(), runs),
      };
    },
    async label({ source, verdict, agree }) {
      needTrust("save labels");
      (await (await lists.open(source)).review()).label(verdict, agree);
    },
    async meaningChanged({ suite, scorer, changed }) {
      needTrust("save labels");
      await setMeaningChanged(await workspace(), await listed(suite), changed, scorer);
    },
    raters: rankingOf,
    async tryRaters({ suite }) {
      needTrust("ask raters");
      const known = (await rankingOf({ suite })).raters.sort((a, b) => Number(b.in_use) - Number(a.in_use));
      await actions.tryRaters(suite.name, [...new Set(known.map(({ rater }) => rater))]);
    },
    async useRater({ suite, rater, wording }) {
      needTrust("choose a rater");
      const choice = (await rankingOf({ suite })).raters.find(
        (one) => one.rater === rater && one.wording?.text === wording,
      );
      if (!choice) throw new UsageError("This rater is no longer among those that were tried.");
      await actions.useRater(suite, choice);
    },
    async goToCase({ source, key }) {
      const { line } = await caseOf(source, key);
      if (line.suite.kind === "file") await actions.revealCase(line.suite.name, line.id);
    },
    async runAgain({ source, key }) {
      needTrust("run cases");
      const { held, line } = await caseOf(source, key);
      // In a comparison it is the candidate that is being worked on.
      const rows = line.cells.slice(source.kind === "compare" ? 1 : 0).flat();
      // The name of a file of outputs is no model's, and must not be sent to an endpoint as one.
      const asked = rows.filter(({ part }) => !isScoredOutputs(held.headers[part] as RunHeader));
      if (asked.length === 0 && rows.length > 0)
        throw new UsageError("This reply was read from a file of outputs, so there is no model to ask again.");
      const reruns = rerunsOf(asked, held.headers);
      // A stored run does not change, so the new result appears only among the latest.
      if (source.kind !== "latest") actions.show({ view: "failures", suite: line.suite, caseId: line.id });
      await Promise.all(reruns.map((rerun) => actions.run(rerun)));
    },
    async reviewReply({ source, key, column, repeat, accept }) {
      needTrust("review replies");
      const { held, line } = await caseOf(source, key);
      const row = line.cells[column]?.find((attempt) => attempt.repeat === repeat);
      const [rerun] = row && line.suite.kind === "file" ? rerunsOf([row], held.headers) : [];
      if (!row || !rerun) throw new UsageError("Only a reply to a case of a test file can be reviewed.");
      // A baseline keeps only the start of a long reply.
      if (row.clipped) throw new UsageError("This reply is not stored whole here. Review it in its own run.");
      await actions.reviewReply(line.suite.name, row, accept, rerun);
      if (source.kind === "runs") actions.show({ view: "failures", suite: line.suite, caseId: line.id });
    },
    async setBaseline({ runId }) {
      needTrust("save a baseline");
      const { run } = await asGated(await lists.index(), await runOf(runId));
      const { path, saved } = await saveBaseline(await workspace(), [run], { mayReplace: actions.mayReplaceBaseline });
      if (saved.length > 0) actions.onBaseline(relativeName(await workspace(), path));
    },
    async deleteRun({ runId }) {
      lists.refresh();
      const { header } = await runOf(runId);
      if (header.state === "running") throw new UsageError("This run is still being written. Stop it first.");
      const among = (await history(header.suite))?.runs ?? [header];
      await actions.deleteRun(header, among, filesOf((await workspace()).resultsDir, header.id));
    },
    openReport: async ({ runId }) => actions.openReport(await runOf(runId)),
    async exportRun({ runId }) {
      const run = await runOf(runId);
      await actions.exportRun(run, rivalsOf(await lists.index(), run.header));
    },
    exportLeaderboard: async (board) => actions.exportLeaderboard(await workspace(), await leaderboardOf(board)),
  };
}

const OUTDATED =
  'The tests, their prompts or your code have changed since the candidate ran. Use "Run, Reusing Stored Replies", which buys only what is new.';

/** The suites that have results. Other tools' files must be read to be listed, so that is done only when asked. */
async function listSuites({ workspace, headers, problems }: RunIndex, foreign: boolean): Promise<Answer<"suites">> {
  // The leaderboard itself reports the files that cannot be read.
  const others = foreign ? await listForeignRuns(workspace, undefined, () => {}) : [];
  const suites = new Map([...headers, ...others].map(({ suite }) => [suiteKey(suite), suite]));
  return { suites: [...suites.values()].map((suite) => ({ ...suite, folder: folderOf(suite) })), problems };
}
