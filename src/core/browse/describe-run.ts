import type { RunHeader } from "../run.js";
import { describeTotals } from "../wording.js";
import { entrantLabel, sameEntrant } from "./columns.js";

/** All that tells a run from the others of its suite. */
export function describeRun(run: RunHeader, among: RunHeader[], time: keyof typeof TIMES = "full"): string {
  const parts = [entrantLabel(run, among), describeTotals(run.summary), describeScope(run.scope)];
  return [...parts, run.state !== "complete" && "cut short", formatTime(run.started_at, time)]
    .filter(Boolean)
    .join(" · ");
}

/** Whether it was saved from this very run. A baseline keeps no id. */
export function isBaselineOf(baseline: Pick<RunHeader, "model" | "template" | "started_at">, run: RunHeader): boolean {
  return sameEntrant(baseline, run) && baseline.started_at === run.started_at;
}

/** What part of its suite a run covers; nothing, for all of it. */
export function describeScope({ kind, subjects, tags, limit, shard }: RunHeader["scope"]): string {
  if (kind === "cases") return "single cases";
  if (kind === "race") return "a race";
  const parts = [
    subjects && (subjects.length > 2 ? `${subjects.length} subjects` : subjects.join(", ")),
    tags && `tagged ${tags.join(", ")}`,
    limit !== undefined && `sample of ${limit}`,
    shard && `shard ${shard.index} of ${shard.count}`,
  ];
  return parts.filter(Boolean).join(", ");
}

export function formatTime(iso: string, style: keyof typeof TIMES = "full"): string {
  const time = new Date(iso);
  formats[style] ??= new Intl.DateTimeFormat(undefined, TIMES[style]);
  return Number.isNaN(time.getTime()) ? "" : formats[style].format(time);
}

const TIMES = {
  full: { dateStyle: "medium", timeStyle: "medium" },
  brief: { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" },
  /** For a dialog, which a remote machine words by its own clock. */
  zoned: { dateStyle: "medium", timeStyle: "long" },
} as const;

const formats: Partial<Record<keyof typeof TIMES, Intl.DateTimeFormat>> = {};
