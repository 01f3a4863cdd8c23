import type { Breakdown } from "../core/breakdown.js";
import { classFigures, fieldFigures } from "../core/statistics/classes-and-fields.js";
import { describeApart, formatCount, formatPercent, formatRange, formatScore, plural } from "../core/wording.js";

export interface TextTable {
  head: string[];
  rows: string[][];
  /** Says what was left out. */
  rest?: string;
}

/** The `most` worst classes, pairs and fields, for the console and Markdown. `show` makes a name safe to print. */
export function breakdownTables(summary: Breakdown, most: number, show: (name: string) => string): TextTable[] {
  const { classes = [], confused = [] } = classFigures(summary) ?? {};
  const table = <Item>(head: string[], items: Item[], noun: string, cells: (item: Item) => string[], count = most) => ({
    head,
    rows: items.slice(0, count).map(cells),
    rest: items.length > count ? `…and ${formatCount(items.length - count)} more ${noun}` : undefined,
  });
  return [
    table(["Class", "Precision", "Recall", "F1", "Replies"], classes, "classes", (each) => [
      show(each.name),
      ...[each.precision, each.recall, each.f1].map((figure) => formatScore(figure)),
      formatCount(each.support),
    ]),
    table(
      ["Expected → given", "Replies"],
      confused,
      "pairs",
      ({ expected, given, count }) => [`${show(expected)} → ${show(given)}`, formatCount(count)],
      most / 2,
    ),
    table(["Field", "Accuracy", "95% interval", "Right"], fieldFigures(summary), "fields", (each) => [
      show(each.path),
      formatPercent(each.accuracy),
      formatRange(each.interval, formatPercent),
      `${formatCount(each.right)} of ${formatCount(each.count)}`,
    ]),
  ].filter(({ rows }) => rows.length > 0);
}

export function describeMacroF1(summary: Breakdown): string | undefined {
  const figures = classFigures(summary);
  if (!figures) return undefined;
  const interval = formatRange(figures.interval, formatScore);
  const facts = [plural(figures.classes.length, "class", "classes"), `95% interval ${interval}`];
  return `${formatScore(figures.macroF1)} (${[...facts, describeApart(figures.apart)].filter(Boolean).join("; ")})`;
}
