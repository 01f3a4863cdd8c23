import { answeredTries, type Result } from "../result.js";
import type { Summary } from "../summary.js";
import { formatCount, formatDuration, formatPercent, formatReplyCost, plural } from "../wording.js";
import type { CaseChange, GateOptions, GateResult, Rise } from "./gate-result.js";

/** Each limit that is set, beside its figure, so that a pass shows what it was checked against. */
export function describeLimits(result: GateOptions & Pick<GateResult, "passRate" | "cost" | "latency">): string[] {
  const { minPass, passRate } = result;
  const usage = (title: string, limit: number | undefined, rise: Rise | null, format: (value: number) => string) => {
    const figures = rise ? `${format(rise.baseline)}, then ${format(rise.candidate)}` : "unknown";
    return limit === undefined ? [] : [`${title} of a reply: ${figures}; it may rise by ${formatPercent(limit)}`];
  };
  return [
    ...(minPass === undefined ? [] : [`Pass rate: ${formatPercent(passRate)}; the floor is ${formatPercent(minPass)}`]),
    ...usage("Cost", result.maxCostRise, result.cost, formatReplyCost),
    ...usage("Latency", result.maxLatencyRise, result.latency, formatDuration),
  ];
}

export function describeTries({ tries, confirmed }: CaseChange): string {
  if (!tries) return confirmed ? "failed every repeat" : "no";
  return `failed ${plural(tries, "more time")}${confirmed ? "" : ", too few to tell"}`;
}

/** "Flaky: passed on try 2". Nothing for a row that passed, or that had no extra try. */
export function describeRecheck({ status, recheck }: Pick<Result, "status" | "recheck">): string | undefined {
  const { length } = answeredTries(recheck);
  if (status === "passed" || length === 0) return undefined;
  if (recheck?.outcome === "flaky") return `Flaky: recovered on try ${length + 1}`;
  return `${recheck?.outcome === "broken" ? "Broken" : "Broken or flaky"}: failed ${length + 1} times of ${length + 1}`;
}

/** "2 broken, 3 flaky" */
export function describeRechecks({ rechecks }: Summary): string | undefined {
  if (!rechecks?.tries) return undefined;
  const { broken, flaky, unsettled, open } = rechecks;
  const counts = Object.entries({ broken, flaky, "not settled": unsettled + open });
  return counts.flatMap(([name, count]) => (count > 0 ? `${formatCount(count)} ${name}` : [])).join(", ");
}
