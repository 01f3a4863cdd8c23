import { existsSync } from "node:fs";
import { type Attachment, formatBytes, withoutBytes } from "../../core/attachment.js";
import { likelyTokensOf } from "../../core/attachment-tokens.js";
import type { Estimate } from "../../core/estimate.js";
import { hashRequest, hashSideRequest } from "../../core/hash.js";
import { forEachRater, membersOf } from "../../core/judge/panel.js";
import { resultKey } from "../../core/result.js";
import { joinTurns, play, recall, type Speakers, userOf } from "../../core/run/conversation.js";
import { checksFor, type Job, requestFor } from "../../core/run/job.js";
import { runsAlone } from "../../core/run.js";
import type { Check, ScoreContext } from "../../core/scorer.js";
import type { Case } from "../../core/suite.js";
import { meanKnown, type Summary } from "../../core/summary.js";
import { type FlatReply, flatten, type Request } from "../../core/target.js";
import { shouldYield, yieldToEventLoop } from "../../core/time-slice.js";
import { textOf } from "../../core/transcript.js";
import { subjectOf } from "../../core/turns.js";
import { besideSuite } from "../../store/names.js";
import { listRuns } from "../../store/run-headers.js";
import { readStoredWork } from "../history/stored-work.js";
import type { OpenTarget } from "../targets/open-targets.js";
import type { Plan, PlannedJob } from "./plan-run.js";

export async function estimatePlan(plan: Plan): Promise<Estimate> {
  const zero = { calls: 0, judge_calls: 0, stored: 0, input_tokens: 0, output_tokens: 0, priced_usd: 0 };
  const estimate: Estimate = { ...zero, cost_usd: 0, judge_cost_usd: 0, unpriced: [], guessed_reply_tokens: null };
  const guessed = { calls: 0, tokens: 0 };
  for (const planned of plan.jobs) {
    const runs = await listRuns(plan.workspace.resultsDir, planned.run.suite);
    const before = runs.filter(({ model }) => model === planned.run.model).map(({ summary }) => summary);
    // How long this model's replies to this suite were last time, thinking included.
    const usualReply = before.map(({ output_tokens }) => meanKnown(output_tokens)).find((mean) => mean !== null);
    const lastTraced = before.find(({ traced }) => traced)?.traced;
    const { loads, stored } = await loadsOf(plan, planned, usualReply);
    estimate.stored += stored;
    if (plan.request.replay) continue;
    const extra = await recheckLoads(plan, planned, loads.length > 0, usualReply);
    for (const load of [...loads, ...extra]) {
      const { target, grades, calls, asUser, input, output } = load;
      const isTraced = lastTraced && target.keepCallsIn && !grades;
      const made = isTraced ? addTraced(estimate, plan, planned, lastTraced, calls) : calls;
      estimate.calls += made;
      if (extra.includes(load)) estimate.recheck_calls = (estimate.recheck_calls ?? 0) + made;
      if (asUser > 0) estimate.user_calls = (estimate.user_calls ?? 0) + asUser;
      estimate.judge_calls += grades ? calls : 0;
      if (target.kind === "system") continue;
      estimate.input_tokens += Math.round(input);
      estimate.output_tokens += Math.round(output);
      if (!grades && usualReply === undefined) {
        guessed.calls += calls;
        guessed.tokens += output;
        estimate.guessed_reply_tokens = Math.ceil(guessed.tokens / guessed.calls);
      }
      // The mean call is priced, since some models charge more per token for a longer prompt.
      const each = await target.price?.({ input: Math.ceil(input / calls), output: Math.ceil(output / calls) });
      if (each == null && !estimate.unpriced.includes(target.name)) estimate.unpriced.push(target.name);
      estimate.priced_usd += (each ?? 0) * calls;
      for (const field of grades ? (["cost_usd", "judge_cost_usd"] as const) : (["cost_usd"] as const)) {
        const sum = estimate[field];
        estimate[field] = sum === null || each == null ? null : sum + each * calls;
      }
    }
  }
  return estimate;
}

/** A system makes as many model calls as it did last time, which this gives. Which are stored shows only as it runs. */
function addTraced(estimate: Estimate, { request }: Plan, { run, earlier }: PlannedJob, last: Traced, times: number) {
  const share = times / last.asked;
  estimate.input_tokens += Math.round(last.input * share);
  estimate.output_tokens += Math.round(last.output * share);
  estimate.priced_usd += last.cost.sum * share;
  const isPriced = last.cost.unknown === 0;
  estimate.cost_usd = isPriced && estimate.cost_usd !== null ? estimate.cost_usd + last.cost.sum * share : null;
  if (!isPriced && !estimate.unpriced.includes(run.model)) estimate.unpriced.push(run.model);
  if (request.reuse || request.only === "changed" || earlier) estimate.less_stored = true;
  return Math.round(last.calls * share);
}

type Traced = NonNullable<Summary["traced"]>;

const CHARACTERS_PER_TOKEN = 4;
const REPLY_TOKENS = 300;
const JUDGE_INSTRUCTION_TOKENS = 250;
const VERDICT_TOKENS = 150;
const USER_TOKENS = 60;

interface Load {
  target: OpenTarget;
  grades: boolean;
  calls: number;
  /** Those of the calls in which it plays a user. */
  asUser: number;
  input: number;
  output: number;
}

/** The most that asking again could take, as so many of the average case. */
async function recheckLoads(plan: Plan, planned: PlannedJob, buys: boolean, usualReply?: number): Promise<Load[]> {
  if (!existsSync(besideSuite(plan.workspace, planned.run.suite, "baseline"))) return [];
  const { tries, cases } = await (await import("./plan-recheck.js")).mostTries(plan, planned, buys);
  const job = { ...planned.job, suite: { ...planned.job.suite, cases }, repeat: 1, repeatsOf: undefined };
  const { loads } = await loadsOf({ ...plan, request: {} }, { ...planned, job, earlier: undefined }, usualReply);
  const times = (amount: number) => Math.ceil((amount * tries) / cases.length);
  return loads.map((load) => ({
    ...load,
    calls: times(load.calls),
    asUser: times(load.asUser),
    input: times(load.input),
    output: times(load.output),
  }));
}

async function loadsOf(plan: Plan, planned: PlannedJob, usualReply?: number) {
  const { job } = planned;
  const { replies, progress } = await readStoredWork(plan, planned);
  const loads = new Map<OpenTarget, Load>();
  const add = (target: OpenTarget, grades: boolean, calls: number, input: number, output: number) => {
    const load = loads.get(target) ?? { target, grades, calls: 0, asUser: 0, input: 0, output: 0 };
    loads.set(target, load);
    return Object.assign(load, { calls: load.calls + calls, input: load.input + input, output: load.output + output });
  };
  let stored = 0;
  for (const testCase of job.suite.cases) {
    if (shouldYield()) await yieldToEventLoop();
    if (testCase.invalid !== undefined) continue;
    const request = requestFor(testCase, job.target);
    const answerer: OpenTarget = testCase.answerer ?? job.target;
    const attached = (to: OpenTarget) =>
      testCase.attachments && to.kind === "model"
        ? likelyTokensOf(testCase.attachments, String(to.settings?.model))
        : 0;
    const words = withoutBytes(request, () => "").messages;
    const input =
      tokensIn([words, request.tools]) + (request.schema ? tokensIn(request.schema) : 0) + attached(answerer);
    const cap = testCase.params?.max_tokens ?? answerer.settings?.max_tokens;
    const checks = checksFor(testCase, job.suite);
    const likely = usualReply ?? guessReplyTokens(checks);
    const output = typeof cap === "number" ? Math.min(likely, cap) : likely;
    for (let repeat = 0; repeat < (job.repeatsOf?.(testCase) ?? job.repeat); repeat++) {
      const done = progress?.done.has(resultKey({ question_id: testCase.id, repeat }));
      const withStored = { ...job, stored: replies };
      const past =
        testCase.turns && !done && !answerer.recorded ? await recall(withStored, { testCase, repeat }) : undefined;
      const reply = past?.isWhole
        ? flatten(joinTurns(past.played))
        : done || testCase.turns
          ? undefined
          : (answerer.replyTo?.(testCase.id) ??
            replies?.find(hashRequest(job.target, request, repeat), answerer.reusable, testCase.id));
      // A simulated user may end sooner, so this is the most.
      const turns = past ? (testCase.user?.maxTurns ?? testCase.turns?.length ?? 1) : 1;
      const perTurn =
        output +
        (past ? tokensIn(testCase.turns?.map((turn) => turn.input)) / turns : 0) +
        (testCase.user ? USER_TOKENS : 0);
      const steps = answerer.kind === "model" && testCase.tools?.some((tool) => tool.replies?.length) ? 2 : 1;
      if (done || reply) stored += answerer.replyTo ? 0 : 1;
      else {
        const kept = answerer.kind === "model" ? (past?.played.turns.length ?? 0) : 0;
        for (let at = kept; at < turns; at++) add(answerer, false, steps, (input + at * perTurn) * steps, output);
        const actor = past && testCase.user && (await userOf(job, testCase));
        // It is asked after the last turn too, and once more if it then ends the conversation.
        const first = (testCase.turns?.length ?? 0) + (answerer.kind === "model" ? (past?.userCalls.length ?? 0) : 0);
        for (let at = first; actor && at <= turns + 1; at++) {
          add(actor, true, 1, JUDGE_INSTRUCTION_TOKENS + tokensIn(testCase.user) + at * perTurn, USER_TOKENS).asUser++;
        }
      }
      for (const check of done ? [] : checks) {
        if (!check.graders) continue;
        const graded = reply ? await gradedBy(withStored, testCase, check, reply, repeat) : [];
        if (graded === "all") continue;
        const conversation = reply?.steps ?? planned.recorded?.(testCase.id, repeat);
        const said =
          (reply ? tokensIn(reply.output) : output) +
          (conversation ? tokensIn(conversation) : ((check.turn ?? turns) - 1) * perTurn);
        const material = tokensIn([testCase.expected, check.definition]) + said;
        for (const grader of check.graders) {
          // A rater that only some replies need may be one that cannot be asked.
          const named = await job.grader(grader).catch(() => undefined);
          for (const asked of named ? membersOf(named).filter((one) => !graded.includes(one.name)) : []) {
            const question = JUDGE_INSTRUCTION_TOKENS + tokensIn(testCase.input) + attached(asked);
            if (grader.role === "embedder") add(asked, true, 1, material, 0);
            else add(asked, true, 1, question + material, VERDICT_TOKENS);
          }
        }
      }
    }
  }
  replies?.close();
  return { loads: [...loads.values()], stored };
}

const tokensIn = (data: unknown) => JSON.stringify(data).length / CHARACTERS_PER_TOKEN;

/** A case that only a short reply can pass will have asked for one. */
function guessReplyTokens(checks: Check[]): number {
  const bounds = checks.flatMap(({ longestReply }) => longestReply ?? []);
  return Math.min(REPLY_TOKENS, Math.floor(Math.min(...bounds) / CHARACTERS_PER_TOKEN) + 1);
}

/**
 * Whether stored verdicts are enough to score the reply, or else the members of a panel whose verdicts are stored. Only
 * the scorer knows what it would ask, so it is run.
 */
async function gradedBy(job: Job, testCase: Case, check: Check, reply: FlatReply, repeat: number) {
  if (check.runsCode) return [];
  const { members = [], outcomes } = await forEachRater(async (seat) => {
    const ask: ScoreContext["ask"] = async (grader, request) => {
      const target = seat(await job.grader(grader));
      const hash = hashSideRequest(grader.role, target, request, repeat);
      return job.stored?.find(hash, target.reusable, testCase.id) ?? Promise.reject();
    };
    try {
      const seen = subjectOf(check, testCase, reply);
      await check.scorer(seen.testCase, seen.output, { reply: seen.reply, ask, runScript: job.runScript });
      return true;
    } catch {
      return false;
    }
  });
  return outcomes.every(Boolean) ? "all" : members.flatMap(({ name }, at) => (outcomes[at] ? name : []));
}

/** Exactly what the plan would send for each case, without secrets. */
export async function previewRequests({ jobs, workspace, request: asked }: Plan) {
  const previews = jobs.flatMap(({ job, run }) =>
    Array.from(job.suite.cases, async (testCase) => {
      const shown = (await requestsOf(job, testCase)).map(async ({ to, request: whole, note }) => {
        const request = withoutBytes(whole, ({ name, bytes }: Attachment) => `[${formatBytes(bytes)} of ${name}]`);
        const { turn, ...given } = request;
        const session = turn ? "[the same in every turn]" : undefined;
        // The user's own system has no address, and its `body` is what it is called with.
        const called = { url: undefined, body: { input: textOf(request.messages.at(-1)), ...given, session } };
        const sent = (await to.preview?.(request, note !== AS_USER && (testCase.stream || runsAlone(asked)))) ?? called;
        return workspace.secrets.redact({ case: testCase.id, model: to.name, variant: run.template, note, ...sent });
      });
      return Promise.all(shown);
    }),
  );
  return (await Promise.all(previews)).flat();
}

const AS_USER = "the simulated user";

/** For a conversation: its written turns and its simulated user's first, with a note in the place of each reply. */
async function requestsOf(job: PlannedJob["job"], testCase: Case) {
  const to: OpenTarget = testCase.answerer ?? job.target;
  const requests: { to: OpenTarget; request: Request; note?: string }[] = [];
  if (!testCase.turns) return [{ to, request: requestFor(testCase, job.target), note: undefined }];
  const shownEnough = new Error();
  const unknown = { tokens: null, cost_usd: null, latency_ms: null };
  const speakers: Speakers = {
    async answer(request) {
      requests.push({ to, request, note: `turn ${request.turn}` });
      return {
        reply: { ...unknown, messages: [{ role: "assistant", content: `[the reply to turn ${request.turn}]` }] },
      };
    },
    async user(request) {
      if (requests.some(({ note }) => note === AS_USER)) throw shownEnough;
      requests.push({ to: await userOf(job, testCase), request, note: AS_USER });
      return { ...unknown, output: JSON.stringify({ status: "continue", message: `[what ${AS_USER} writes]` }) };
    },
  };
  await play(testCase, job.target, speakers, { turns: [] }).catch(
    (thrown) => thrown === shownEnough || Promise.reject(thrown),
  );
  return requests;
}
