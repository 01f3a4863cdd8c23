import { sameEntrant, type TargetName } from "../../core/browse/columns.js";
import { UsageError } from "../../core/errors.js";
import type { Case } from "../../core/suite.js";
import { shouldYield, yieldToEventLoop } from "../../core/time-slice.js";
import type { Chosen } from "../planning/choose-cases.js";
import type { RunRequest, SuiteSource } from "../planning/run-request.js";
import type { Workspace } from "../workspace.js";
import { hasFailed } from "./current-results.js";
import { Freshness } from "./freshness.js";
import { History } from "./history.js";

/** One target's part of a suite. */
export interface Share {
  target: TargetName;
  chosen: Chosen;
  /** Cases that it has passed, and has only because another target's reply is to be compared with its own. */
  bystanders?: Set<string>;
}

/** Narrows each target's cases as `only` asks, and drops those that have none left. */
export async function casesLeft<One extends Share>(
  workspace: Workspace,
  source: SuiteSource,
  only: NonNullable<RunRequest["only"]>,
  shares: One[],
): Promise<One[]> {
  const history = await History.open(workspace, source.suite);
  const file = source.file && (await Freshness.of(workspace, source.file));
  const results = (await history.results()).following(file);
  const freshness = only === "changed" && file;
  if (freshness) await freshness.check(results.samples);

  const isLeft = (target: TargetName, id: string) => {
    const result = results.on(target, id);
    return freshness ? !freshness.isUpToDate(result) : !result || hasFailed(result);
  };
  // A check that compares the targets needs the case on all of them, or on none.
  const contested = new Set<string>();
  for (const { target, chosen } of source.file?.variants[0]?.prepare ? shares : []) {
    for (const { id, checks } of chosen.cases)
      if (checks?.some(({ needsRivals }) => needsRivals) && isLeft(target, id)) contested.add(id);
  }

  const left: One[] = [];
  for (const share of shares) {
    const { target, chosen } = share;
    const going = history.runs.find(
      (run) => run.state === "running" && run.scope.kind === "full" && sameEntrant(run, target),
    );
    const cases: Case[] = [];
    for (const testCase of chosen.cases) {
      if (shouldYield()) await yieldToEventLoop();
      if (contested.has(testCase.id) || isLeft(target, testCase.id)) cases.push(testCase);
    }
    if (cases.length === 0) continue;
    if (freshness && going && cases.some(({ id }) => results.on(target, id)?.run.id !== going.id)) {
      throw new UsageError(`${going.id} is still running these cases. Wait for it to end, or stop it.`);
    }
    const bystanders = new Set([...contested].filter((id) => !isLeft(target, id)));
    // When that is every case it is a whole run, which can be compared and be a baseline.
    const isWhole = cases.length === chosen.cases.length;
    left.push({ ...share, bystanders, chosen: isWhole ? chosen : { ...chosen, cases, scope: { kind: "cases" } } });
  }
  return left;
}
