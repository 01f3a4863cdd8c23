import { breathe } from "../../core/breathe.js";
import type { Grouping } from "../../core/browse/filter-cases.js";
import type { Run, RunHeader } from "../../core/run.js";
import type { Verdict } from "../../report/viewer-messages.js";
import { gateAside } from "./gate-aside.js";
import { asResult, type HeldCases } from "./held-cases.js";

/** The gate's verdict on the first column's run and the second's, and each case's group in the list. */
export async function compareCases({ table, headers }: HeldCases): Promise<{ verdict: Verdict; grouping: Grouping }> {
  const side = (column: number): Run => ({
    ...(headers[column] as RunHeader),
    results: table.lines().flatMap(({ cells }) => cells[column]?.map(asResult) ?? []),
  });
  await breathe();
  const result = await gateAside(side(0), side(1));
  const { verdict, maxDrop, reasons, notes, scorers, difference, broken, fixed, flaky } = result;
  const lists = {
    Broken: broken.map(({ id }) => id),
    "Must pass, and failed": result.mustPassFailed.map(({ id }) => id),
    Fixed: fixed.map(({ id }) => id),
    Edited: result.edited,
    Added: result.added,
    Removed: result.removed,
    "Not answered": result.unanswered,
    Flaky: flaky,
  };
  // A case on several lists goes under the first.
  const groups = new Map(
    Object.entries(lists)
      .reverse()
      .flatMap(([group, ids]) => ids.map((id) => [id, group] as const)),
  );
  return {
    verdict: {
      ...{ verdict, maxDrop, reasons, notes, scorers, difference, worstTags: result.worstTags.slice(0, 5) },
      ...{ broken: broken.length, fixed: fixed.length, flaky: flaky.length },
    },
    grouping: {
      of: ({ id, cells }) =>
        groups.get(id) ?? (cells[1]?.every(({ status }) => status === "passed") ? "Still passing" : "Still failing"),
      order: [...Object.keys(lists), "Still failing", "Still passing"],
    },
  };
}
