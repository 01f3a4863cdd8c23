import { casePages } from "../../core/browse/case-pages.js";
import { raceGrouping } from "../../core/browse/filter-cases.js";
import type { RunEvent, RunHeader, StreamedRun } from "../../core/run.js";
import type { Source } from "../../report/viewer-messages.js";
import { gateRule } from "../gate/gate-rule.js";
import { History } from "../history/history.js";
import type { Workspace } from "../workspace.js";
import { type Choice, chooseRuns, historyOf, type RunIndex } from "./choose-runs.js";
import { type Comparison, compareCases } from "./compare-cases.js";
import { HeldCases } from "./held-cases.js";
import { reviewJudge } from "./review-judge.js";

/** What the panel holds of one folder: its runs' headers, and the rows of the last lists that were looked at. */
export class OpenLists {
  private listed: Promise<RunIndex> | undefined;

  private readonly entries = new Map<string, Entry>();

  constructor(
    private readonly openWorkspace: () => Workspace | Promise<Workspace>,
    private readonly unstored: () => RunHeader[] = () => [],
  ) {}

  /** Something on disk has changed. Rows are read again only if their runs turn out to have. */
  refresh(): void {
    this.listed = undefined;
  }

  index(): Promise<RunIndex> {
    this.listed ??= this.list().catch((thrown) => {
      this.refresh();
      throw thrown;
    });
    return this.listed;
  }

  async open(source: Source): Promise<OpenList> {
    const key = JSON.stringify(source);
    const index = await this.index();
    const before = this.entries.get(key);
    const entry = before?.index === index ? before : this.renew(index, source, before);
    this.entries.delete(key);
    this.entries.set(key, entry);
    for (const old of [...this.entries.keys()].slice(0, -KEPT_LISTS)) this.entries.delete(old);
    try {
      return await entry.list;
    } catch (thrown) {
      // The next request tries again from the start.
      this.entries.delete(key);
      this.refresh();
      throw thrown;
    }
  }

  onRunEvent(event: RunEvent): void {
    if (event.type !== "result") this.refresh();
    for (const { source, held } of this.entries.values()) {
      // A verdict is on two runs as they were when it was given.
      if (event.type === "result" && source.kind !== "compare") {
        held?.addLive(event.header, event.result, source.kind === "latest");
      }
    }
  }

  private async list(): Promise<RunIndex> {
    const workspace = await this.openWorkspace();
    const problems: string[] = [];
    const began = performance.now();
    const histories = await History.all(workspace, (message) => problems.push(message));
    const headers = histories.flatMap(({ runs }) => runs);
    const unstored = this.unstored();
    const elsewhere = headers.filter(({ id, state }) => state === "running" && !unstored.some((own) => own.id === id));
    return { workspace, histories, headers, problems, unstored, elsewhere, listingMs: performance.now() - began };
  }

  private renew(index: RunIndex, source: Source, before: Entry | undefined): Entry {
    const { list: old, held: oldHeld } = before ?? {};
    const load = async () => {
      const choice = await chooseRuns(index, source);
      const unchanged = oldHeld && signatureOf(oldHeld.choice) === signatureOf(choice);
      // From here on the list takes live rows, and those before it are in the files that it is about to read.
      const held = unchanged ? oldHeld : new HeldCases(choice);
      entry.held = held;
      const ofFile = source.kind === "latest" && choice.parts.length > 1 ? historyOf(index, source.suite) : undefined;
      if (!unchanged) await held.load(ofFile?.freshness());
      return openList(index.workspace, source, held, unchanged ? (await old)?.compared : undefined);
    };
    const entry: Entry = { index, source, held: oldHeld, list: load() };
    return entry;
  }
}

const KEPT_LISTS = 2;

interface Entry {
  index: RunIndex;
  source: Source;
  held?: HeldCases;
  list: Promise<OpenList>;
}

type OpenList = Awaited<ReturnType<typeof openList>>;

async function openList(workspace: Workspace, source: Source, held: HeldCases, before?: Comparison) {
  const byJudge = source.kind === "compare" && source.byJudge;
  const sides = held.choice.parts.map(({ run }) => run) as [StreamedRun, StreamedRun];
  const preferred = byJudge
    ? await (await import("../running/prefer.js")).findPreference(workspace, ...sides)
    : undefined;
  const compared =
    source.kind === "compare" && !byJudge
      ? await compareCases(held, await gateRule(workspace, source.suite), before)
      : undefined;
  let last: { version: number; review: ReturnType<typeof reviewJudge> } | undefined;
  return {
    held,
    page: casePages(held.table, (preferred ?? compared)?.grouping ?? raceGrouping(held.headers)),
    compared,
    preferred,
    review() {
      const { version } = held.table;
      if (last?.version !== version) last = { version, review: reviewJudge(workspace, held) };
      return last.review;
    },
  };
}

function signatureOf({ parts, ...rest }: Choice): string {
  const runs = parts.map(({ run: { header } }) => [
    header.id,
    header.state,
    header.finished_at,
    header.summary.total,
    header.summary.score,
    header.summary.cases_hash,
    header.summary.latency,
    header.race,
  ]);
  return JSON.stringify([rest, runs]);
}
