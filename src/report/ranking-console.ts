import {
  describeCost,
  describeRanking,
  describeWording,
  type RaterRanking,
  STANDINGS,
} from "../core/labels/rank-raters.js";
import { formatPercent, formatRange, plural, terminalText } from "../core/wording.js";
import { terminalTable } from "./terminal-table.js";

/** The raters as a table, with what to make of it. */
export function rankingText(ranking: RaterRanking): string {
  const { raters, labels } = ranking;
  const worded = raters.some(({ wording }) => wording);
  const head = ["Rater", ...(worded ? ["Wording"] : []), "Standing"];
  const figures = ["Agreement", "95% interval", "Kappa", "False passes", "False fails", "Per 1,000"];
  const rows = raters.map((one) => {
    const { rate, interval, kappa, falsePasses, passes, falseFails, fails } = one.agreement;
    const silent = one.no_verdict > 0 ? `, no verdict on ${one.no_verdict}` : "";
    return [
      ...[one.rater, ...(worded ? [describeWording(one)] : []), STANDINGS[one.standing] + silent].map(terminalText),
      ...[formatPercent(rate), formatRange(interval, formatPercent), kappa?.toFixed(2) ?? "–"],
      ...[`${falsePasses} of ${passes}`, `${falseFails} of ${fails}`, describeCost(one)],
    ];
  });
  const table = terminalTable([[...head, ...figures], ...rows], (column) => column >= head.length);
  const pick = raters.find(({ recommended }) => recommended);
  const also = pick?.wording ? ", and put that wording in the test file" : "";
  const advice = !pick
    ? "To compare, name raters with --rater."
    : pick.in_use
      ? `Keep ${pick.rater}, which is the rater in use.`
      : `To use ${pick.rater}, run with --reuse --rater ${JSON.stringify(pick.rater)}${also}.`;
  const title = `Against ${plural(labels, "label")}, weighted to stand for all the replies:`;
  return [...(raters.length > 0 ? [title, "", ...table, ""] : []), ...describeRanking(ranking), advice].join("\n");
}
