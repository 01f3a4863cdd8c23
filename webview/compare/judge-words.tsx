import type { Source } from "../../src/report/viewer-messages.js";
import { Reason } from "../cases/votes.js";
import { useAnswer } from "../hosts/host.js";
import { Block } from "../parts/layout.js";

/** What the judge said of one case's two replies, in each order. */
export function JudgeWords({ source, caseId }: { source: Source; caseId: string }) {
  const { value, current } = useAnswer("preference", { source, caseId });
  const pair = current && value?.pair;
  if (!pair) return null;
  const side = ({ value: share }: { value: number }) => ["Baseline", "Tie", "Candidate"][2 * share] as string;
  return (
    <Block label="The judge's choice">
      <ul class="scores">
        {Object.entries(pair.scores).map(([order, entry]) => (
          <li key={order}>
            <div class="outcome">
              <strong>{pair.error && !entry.judged ? "No verdict" : side(entry)}</strong>
              <span class="muted">with the {order}</span>
            </div>
            <Reason entry={{ reason: pair.error?.message, ...entry }} wordFor={side} />
          </li>
        ))}
      </ul>
    </Block>
  );
}
