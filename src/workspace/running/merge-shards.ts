import { UsageError } from "../../core/errors.js";
import { type Group, groupBy } from "../../core/group-by.js";
import { type RunHeader, type Scope, storageStop } from "../../core/run.js";
import { pathsOf } from "../../store/names.js";
import { storedRun } from "../../store/read-rows.js";
import { nextAttempt } from "../../store/run-headers.js";
import { createRun } from "../../store/run-writer.js";
import { copyCalls } from "../../store/stored-calls.js";
import { keyOf } from "../history/resume.js";
import type { FinishedRun } from "../planning/run-request.js";
import { type FoundRun, openRuns } from "../results/find-run.js";
import type { Workspace } from "../workspace.js";
import { writeReportOf } from "./execute-plan.js";

/** Joins shards into whole runs, one for each suite, prompt and model among them. Nothing is written unless all fit. */
export async function mergeShards(workspace: Workspace, names: string[]): Promise<FinishedRun[]> {
  const runs = await openRuns(workspace, names, { wanted: ({ scope }) => scope.kind === "shard" });
  const shards = runs.map((run): Shard => {
    const { id, scope } = run.header;
    if (!scope.shard) throw new UsageError(`${id} is not a shard.`);
    return { ...run, ...scope.shard };
  });
  const groups = groupBy(shards, ({ header }) => JSON.stringify([header.suite, header.model, header.template]));
  for (const group of groups) await refuseMisfits(group);
  const merged: FinishedRun[] = [];
  const now = new Date();
  for (const group of groups) merged.push(await join(workspace, group, now));
  return merged;
}

type Shard = FoundRun & NonNullable<Scope["shard"]>;

const MUST_AGREE: Record<string, (header: RunHeader) => unknown> = {
  "is split another way": ({ scope }) => scope.shard?.count,
  "ran other cases, or another version of them": ({ scope }) => [
    scope.shard?.of,
    scope.subjects,
    scope.tags,
    scope.limit,
  ],
  "asked another endpoint, or with other parameters": ({ settings }) => settings.target,
  "has another rater": ({ rater }) => rater,
  "has another number of repeats": ({ repeat }) => repeat,
};

async function refuseMisfits(shards: Group<Shard>): Promise<void> {
  const [first] = shards;
  const seen = new Set<number>();
  for (const { header, index, count, rows } of shards) {
    for (const [fault, aspect] of Object.entries(MUST_AGREE)) {
      if (JSON.stringify(aspect(header)) === JSON.stringify(aspect(first.header))) continue;
      throw new UsageError(`${header.id} does not belong with ${first.header.id}: it ${fault}.`);
    }
    if (seen.has(index))
      throw new UsageError(`Shard ${index}/${count} of ${header.model} is given twice. Name only one.`);
    if (header.state !== "complete")
      throw new UsageError(`Shard ${index}/${count} (${header.id}) is unfinished. Resume it.`);
    seen.add(index);
    // Reading a shard through is what finds a damaged one.
    for await (const _row of rows());
  }
  const missing = Array.from({ length: first.count }, (_, at) => at + 1).filter((index) => !seen.has(index));
  if (missing.length > 0) {
    const names = missing.map((index) => `${index}/${first.count}`).join(", ");
    throw new UsageError(`Missing shard ${names} of ${first.header.suite.name} on ${first.header.model}.`);
  }
}

async function join(workspace: Workspace, shards: Group<Shard>, now: Date): Promise<FinishedRun> {
  const { resultsDir } = workspace;
  const { suite, model, template, rater, repeat, settings, given, scope: part } = shards[0].header;
  const scope: Scope = { ...part, kind: part.limit || part.tags ? "sample" : "full", shard: undefined };
  const planned = shards.reduce((sum, { header }) => sum + header.planned, 0);
  const whole = { suite, model, template, rater, scope, planned, repeat, settings };
  const attempt = await nextAttempt(resultsDir, suite);
  const writer = createRun(resultsDir, { ...whole, key: keyOf(whole), given, attempts: [attempt] }, now);
  const { rows, report, calls } = pathsOf(resultsDir, writer.header.id);
  try {
    for (const { rows, index, count, base } of shards) {
      await copyCalls(`${base}.calls`, calls, attempt);
      for await (const row of rows()) writer.append({ ...row, attempt, index: row.index * count + index - 1 });
    }
  } catch (thrown) {
    // Lets go of the run, which would otherwise look as if it were still going.
    await writer.finish(storageStop(thrown));
    throw thrown;
  }
  const run = storedRun(resultsDir, await writer.finish());
  await writeReportOf(workspace, run);
  return { ...run, paths: { rows, report } };
}
