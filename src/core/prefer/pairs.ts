import type { AttachmentRecord, FoundAttachment } from "../attachment.js";
import { hashOf } from "../hash.js";
import { materialOf } from "../judge/ask-judge.js";
import { callLine, conversationIn, indented } from "../judge/conversation.js";
import { askWhichIsBetter, preferenceOfPanel } from "../judge/pairwise.js";
import { isTransportError, type Result } from "../result.js";
import type { Check } from "../scorer.js";
import type { Case } from "../suite.js";
import { underIdsOf } from "../twins.js";

/** One case's replies in two runs. Each two-tuple is the baseline's and then the candidate's. */
export interface Pair {
  id: string;
  rows: [Result, Result];
  /** Nothing, for a side that crashed or was cut off. */
  replies: [string | undefined, string | undefined];
}

/** One pair for each case, since a case's repeats are not independent evidence. `leftOut` counts the other cases. */
export function pairUp(earlier: Result[], candidate: Result[]): { pairs: Pair[]; leftOut: number } {
  const baseline = underIdsOf(earlier, candidate);
  const [before, after] = [firstAnswers(baseline), firstAnswers(candidate)];
  const pairs: Pair[] = [];
  for (const [id, row] of after) {
    const old = before.get(id);
    // A reworded prompt is what is being compared. A case that now asks something else is not the same case.
    if (!old || (old.question !== row.question && old.case_hash !== row.case_hash)) continue;
    // A baseline file keeps no steps, and the side that has them must not be shown more of.
    const withSteps = Boolean((old.steps && row.steps) || (old.turns && row.turns));
    // The last reply of a conversation does not answer its first message.
    if (!withSteps && [old, row].every(hasReply) && [old, row].some(({ turns = [] }) => turns.length > 1)) continue;
    const replies: Pair["replies"] = [replyIn(old, withSteps), replyIn(row, withSteps)];
    if (replies.some((reply) => reply !== undefined)) pairs.push({ id, rows: [old, row], replies });
  }
  const ids = new Set([...baseline, ...candidate].map(({ question_id }) => question_id));
  return { pairs: pairs.sort((a, b) => (a.id < b.id ? -1 : 1)), leftOut: ids.size - pairs.length };
}

/** Names what is judged, so that a stored verdict is shown for these very replies alone. */
export function hashPairs(pairs: Pair[]): string {
  return hashOf(pairs.map(({ id, rows, replies }) => hashOf([id, rows.map(({ question }) => question), replies])));
}

/** A check for each order, so that a verdict in one is kept when the other fails. Each scores the candidate's share. */
export const ORDERS = ["candidate as A", "candidate as B"] as const;

export function caseOf(pair: Pair, question: string, find: (record: AttachmentRecord) => FoundAttachment): Case {
  const { id, rows, replies } = pair;
  const [old, row] = rows;
  const found = (row.attachments ?? old.attachments ?? []).map(find);
  const attachments = found.filter((each) => typeof each !== "string");
  const history = row.history ?? old.history;
  const testCase = { id, name: row.name, input: row.question, history, attachments, subject: row.subject ?? undefined };
  const [theirs, ours] = replies;
  if (theirs === undefined || ours === undefined || theirs.trim() === ours.trim()) {
    let verdict = { score: 0.5, reason: "The replies are the same." };
    if (theirs === undefined) verdict = { score: 1, reason: "The baseline gave no reply." };
    else if (ours === undefined) verdict = { score: 0, reason: "The candidate gave no reply." };
    return { ...testCase, checks: ORDERS.map((name) => ({ name, scorer: () => verdict })) };
  }
  const expected = row.expected_answer === old.expected_answer ? (row.expected_answer ?? undefined) : undefined;
  const checks = ORDERS.map((name, swapped): Check => {
    const inOrder = <Side>(before: Side, after: Side): [Side, Side] => (swapped ? [before, after] : [after, before]);
    return {
      name,
      definition: question,
      graders: [{ role: "judge" }],
      decide: preferenceOfPanel,
      async scorer(_case, _output, context) {
        const { EARLIER_TURNS, PROMPT, ATTACHMENTS, EXPECTED_ANSWER } = materialOf({ ...testCase, expected }, "");
        const [PROMPT_OF_A, PROMPT_OF_B] = inOrder(old.question, row.question);
        const prompts = PROMPT_OF_A === PROMPT_OF_B ? { PROMPT } : { PROMPT_OF_A, PROMPT_OF_B };
        const asked = { EARLIER_TURNS, ...prompts, ATTACHMENTS, EXPECTED_ANSWER };
        const { share, reason } = await askWhichIsBetter(context, question, asked, inOrder(theirs, ours));
        return { score: swapped ? 1 - share : share, reason: reason || "The judge gave no reason." };
      },
    };
  });
  const invalid = attachments.length < found.length ? "An attachment has changed or gone since the run." : undefined;
  return { ...testCase, checks, invalid };
}

/** Each case's first repeat that says something of its target: a lost connection or a broken case does not. */
function firstAnswers(rows: Result[]): Map<string, Result> {
  const first = new Map<string, Result>();
  for (const row of rows) {
    const { error, question_id: id, repeat } = row;
    if (error && !error.scorer && (isTransportError(error) || error.kind === "invalid_case")) continue;
    if (repeat < (first.get(id)?.repeat ?? Number.POSITIVE_INFINITY)) first.set(id, row);
  }
  return first;
}

const hasReply = ({ error }: Result) => !error || error.scorer !== undefined;

function replyIn(row: Result, withSteps: boolean): string | undefined {
  if (!hasReply(row)) return undefined;
  const before = withSteps && conversationIn(row);
  // With no name of its own, the reply would read as more of the user's message or the tool's result.
  if (before) return `${before}\nassistant: ${indented(row.model_answer)}`;
  const calls = row.tool_calls?.map(callLine) ?? [];
  return [...calls, row.model_answer].filter(Boolean).join("\n");
}
