import { userMessage } from "../../core/attachment.js";
import { CaseError, UsageError } from "../../core/errors.js";
import { askJudge, findingIn, materialOf } from "../../core/judge/ask-judge.js";
import { askWhichIsBetter } from "../../core/judge/pairwise.js";
import { readPassOrScore, readScore, shareOf } from "../../core/judge/read-score.js";
import { asText, fieldsOf, jsonIn } from "../../core/loose-json.js";
import { type Grader, reaches, type ScoreContext } from "../../core/scorer.js";
import { answerRelevance, refuses } from "../../core/scorers/judged.js";
import { contextPrecision, faithfulness } from "../../core/scorers/retrieval.js";
import { rubric } from "../../core/scorers/rubric.js";
import { similar } from "../../core/scorers/similar.js";
import { callsIn } from "../../core/scorers/tool-calls.js";
import type { Case } from "../../core/suite.js";
import { hasAttachment, textOf, toChat } from "../../core/transcript.js";
import { quote } from "../../core/wording.js";
import { RAW_PROMPT } from "./app-providers.js";
import {
  type Assertion,
  type AssertionType,
  type Judge,
  type Judgement,
  judgeWith,
  type Subject,
  textIn,
} from "./assertion-types.js";
import { withoutBase64 } from "./chat-parts.js";
import { messagesIn, renderPrompt } from "./templates.js";

/** The assertions that ask a model. All use our own judge, with promptfoo's rule for passing. */
export const GRADED_ASSERTIONS: Record<string, AssertionType> = {
  "llm-rubric": byRubric,
  "model-graded-closedqa": closedQuestion,
  factuality,
  "model-graded-factuality": factuality,
  "g-eval": gEval,
  "answer-relevance": ({ threshold = 0.5 }) => {
    const judge = judgeWith(answerRelevance({ threshold }));
    return (subject) => judge({ ...subject, testCase: queryOf(subject) });
  },
  "context-faithfulness": (assertion) => onContext(assertion, faithfulness),
  "context-relevance": (assertion) => onContext(assertion, contextPrecision, sentencesOf),
  "context-recall": contextRecall,
  "is-refusal": () => {
    const judge = judgeWith(refuses());
    return (subject) => (subject.text.trim() ? judge(subject) : { pass: true, reason: "The output is empty" });
  },
  "select-best": selectBest,
  "trajectory:goal-success": goalSuccess,
  similar: (assertion) => judgeWith(similar({ text: textsIn(assertion), threshold: assertion.threshold })),
};

export const graderRole = (type: string): Grader["role"] | undefined =>
  type === "similar" ? "embedder" : Object.hasOwn(GRADED_ASSERTIONS, type) ? "judge" : undefined;

function byRubric(assertion: Assertion): Judge {
  const { value, threshold, grader } = assertion;
  const rubricPrompt = assertion.rubricPrompt ?? (grader && grader.kind !== "model" ? FOR_SCRIPTS : undefined);
  if (rubricPrompt !== undefined) return byOwnPrompt(rubricPrompt, assertion);
  return judgeWith(rubric(typeof value === "object" ? asText(value) : textIn(assertion), { threshold }));
}

/** A script that was written for promptfoo looks for these two tags in the last message. */
const FOR_SCRIPTS = JSON.stringify([
  {
    role: "system",
    content:
      'Decide whether the output meets the rubric. Reply with JSON: { "reason": text, "pass": true or false, "score": 0 to 1 }.',
  },
  { role: "user", content: "<Output>\n{{output}}\n</Output>\n<Rubric>\n{{rubric}}\n</Rubric>" },
]);

function goalSuccess(assertion: Assertion): Judge {
  const goal = textIn({ value: fieldsOf(assertion.value).goal ?? assertion.value });
  return (subject) => {
    const { context, render, about } = subject;
    // The judge reads steps, and calls that were only reported are none yet.
    const tool_calls = callsIn(context.reply);
    const steps = context.reply.steps ?? [{ role: "assistant", content: "", tool_calls }];
    const stated = typeof assertion.value === "string" ? goal : render(goal, about.vars);
    const requirement = `The assistant achieved this goal, as its actions and its response show: ${stated}`;
    return judgeWith(rubric(requirement, { threshold: assertion.threshold }))(withReply(subject, { steps }));
  };
}

function factuality(assertion: Assertion): Judge {
  const reference = textIn(assertion);
  return ({ testCase, text, context }) =>
    askJudge(context, {
      instructions:
        "Compare the facts in a response with the expected answer. The response may say less or more, or say it in other words. It fails only if the two contradict each other.",
      material: materialOf({ ...testCase, expected: reference }, text),
      fields: {
        reason: { type: "string", description: "one or two sentences, written before you decide" },
        pass: { type: "boolean", description: "whether the response is free of contradictions" },
      },
      read: (json) => readPassOrScore(json) as Judgement | undefined,
    });
}

/** Yes or no, and so 1 or 0: a threshold changes nothing. */
function closedQuestion(assertion: Assertion): Judge {
  const judge = judgeWith(rubric(textIn(assertion)));
  return async (subject) => {
    const { pass, reason } = await judge({ ...subject, testCase: wholePrompt(subject) });
    return { pass, reason };
  };
}

/** The mean of a grade for each criterion. */
function gEval(assertion: Assertion): Judge {
  const { threshold = 0.7 } = assertion;
  const criteria = textsIn(assertion);
  const grade = (criterion: string, subject: Subject) =>
    askJudge(subject.context, {
      instructions: `You grade how well one response meets a criterion. Judge by the criterion alone.\n\nCriterion:\n${criterion}`,
      material: materialOf(wholePrompt(subject), subject.text),
      fields: {
        reason: { type: "string", description: "what you checked and what you found, written before you decide" },
        score: { type: "number", description: "from 0, not at all, to 10, fully" },
      },
      read(json) {
        const read = readScore(json);
        const score = read && shareOf(read.number, read.scale ?? [0, 10]);
        return score === undefined ? undefined : { score, reason: asText(json.reason) };
      },
    });
  return async (subject) => {
    const parts = await Promise.all(criteria.map((criterion) => grade(criterion, subject)));
    const score = parts.reduce((sum, part) => sum + part.score, 0) / parts.length;
    return { pass: reaches(score, threshold), score, reason: parts.map(({ reason }) => reason).join("\n") };
  };
}

/** The question that a retrieval was made for, which the prompt may bury under its documents. */
function queryOf(subject: Subject): Case {
  const { query } = subject.about.vars;
  return typeof query === "string" ? { ...subject.testCase, input: query, history: undefined } : wholePrompt(subject);
}

/** One of our retrieval scorers, on the documents that promptfoo would take. `split` divides those that are one text. */
function onContext(assertion: Assertion, scorer: typeof faithfulness, split = (text: string) => [text]): Judge {
  const judge = judgeWith(scorer({ threshold: assertion.threshold ?? 0.5 }));
  return async (subject) => {
    // The prompt holds the documents too, and could not stand for the question.
    if (typeof subject.about.vars.query !== "string") throw new Error(`${assertion.type} needs a variable "query".`);
    const found = await contextOf(assertion, subject);
    return judge(retrieved(subject, Array.isArray(found) ? found : split(found)));
  };
}

/** How much of the `value` the documents support, which is faithfulness with the value in the reply's place. */
function contextRecall(assertion: Assertion): Judge {
  const [text, threshold] = [textIn(assertion), assertion.threshold ?? 0.5];
  const judge = judgeWith(faithfulness({ threshold }));
  return async (subject) => {
    const documents = [await contextOf(assertion, subject, subject.about.prompt)].flat();
    const { reason, ...found } = await judge(retrieved({ ...subject, text }, documents));
    return { ...found, reason: reason?.replace(/^Faithfulness/, "Recall") };
  };
}

async function contextOf({ type, contextTransform }: Assertion, subject: Subject, fallback?: string) {
  const { context, about, providerOutput } = subject;
  // The transform gets the provider's output, before the test or the assertion has picked the answer out of it.
  const found = contextTransform
    ? await context.runScript(contextTransform, [providerOutput, about])
    : about.vars.context || fallback;
  const texts = [found].flat();
  if (texts.length > 0 && texts.every((text) => typeof text === "string" && text)) return found as string | string[];
  throw new Error(`${type} needs text or a list of texts, from a variable "context" or from a contextTransform.`);
}

/** The subject as if its system had answered the query from these documents. */
function retrieved(subject: Subject, documents: string[]): Subject {
  return withReply({ ...subject, testCase: queryOf(subject) }, { context: documents.map((text) => ({ text })) });
}

function withReply(subject: Subject, changes: Partial<ScoreContext["reply"]>): Subject {
  return { ...subject, context: { ...subject.context, reply: { ...subject.context.reply, ...changes } } };
}

function sentencesOf(text: string): string[] {
  const lines = text.split("\n").filter((line) => line.trim());
  return (lines.length > 1 ? lines : text.split(/(?<=[.!?])\s+/)).filter((part) => !/^\s*(\d+[.)])?\s*$/.test(part));
}

/** Passes unless a judge prefers another column's output in both orders. The score is its share of the contests. */
function selectBest(assertion: Assertion): Judge {
  const question = textIn(assertion);
  return async ({ text, about, context, columns }) => {
    const rivals = (await context.rivals?.(text)) ?? [];
    if (rivals.length + 1 < Math.max(columns, 2)) {
      throw new Error(
        "select-best compares two or more outputs, so run this test on all of its prompts and providers.",
      );
    }
    const answered = rivals.flatMap(({ name, output }) => (output === undefined ? [] : { name, output }));
    if (answered.length === 0) throw new Error("select-best has no other output to compare with.");
    // Each column has a prompt of its own. Without it, both sides of a contest ask the same and pay once.
    const asked = { VARIABLES: Object.keys(about.vars).length > 0 ? withoutBase64(asText(about.vars)) : undefined };
    const contests = answered.map(async ({ name, output }) => {
      if (output === text) return { name, share: 0.5, reason: "" };
      const ask = (...order: [string, string]) => askWhichIsBetter(context, question, asked, order);
      const [asA, asB] = await Promise.all([ask(text, output), ask(output, text)]);
      return { name, share: asA.share === 1 - asB.share ? asA.share : 0.5, reason: asB.reason };
    });
    const results = await Promise.all(contests);
    const [lost, tied] = [0, 0.5].map((wanted) => results.find(({ share }) => share === wanted));
    const score = results.reduce((sum, { share }) => sum + share, 0) / results.length;
    const reason = lost ? `The judge prefers ${lost.name}, as A: ${lost.reason}` : tied && `Tied with ${tied.name}`;
    return { pass: !lost, score, reason };
  };
}

/** For the judges to whom promptfoo shows all of a chat, its system message included. */
const wholePrompt = ({ testCase, about }: Subject) => ({
  ...testCase,
  input: withoutBase64(about.prompt),
  history: undefined,
});

function textsIn(assertion: Assertion): string[] {
  const texts = [assertion.value].flat().map((value) => textIn({ value }));
  if (texts.length === 0) throw new UsageError('The "value" is empty.');
  return texts;
}

/** A `rubricPrompt` is sent as its author wrote it, with the test's images unless it places its own. */
function byOwnPrompt(template: string, { value, threshold }: Assertion): Judge {
  return async ({ text, about, context, render, testCase: { attachments } }) => {
    const prompt = renderPrompt(template, { ...about.vars, output: text, rubric: asText(value ?? "") }, render);
    const messages = await messagesIn(prompt);
    const last = messages.at(-1);
    if (attachments && last?.role === "user" && !messages.some(hasAttachment)) {
      messages.splice(-1, 1, userMessage(textOf(last), attachments));
    }
    const { output } = await context.ask({ role: "judge" }, { messages });
    const asked = `${template}\n${asText(value ?? "")}`;
    const verdict = findingIn(output, { read: (json) => readPassOrScore(json, threshold, asked) });
    if (!verdict) throw new CaseError("scorer", `The judge gave no verdict. It said ${quote(output)}.`);
    return verdict as Judgement;
  };
}

/** Sends an assertion's questions to the grader that the config names. A script gets them as promptfoo would give them. */
export function askingOwnGrader({ grader: spec, value }: Assertion, { context, about, text }: Subject): ScoreContext {
  if (!spec) return context;
  const ask: ScoreContext["ask"] = ({ role }, request) => {
    const grader = { role, model: spec.name, spec };
    if (spec.kind === "model") return context.ask(grader, request);
    const { messages } = request;
    const prompt = messages.length > 1 ? JSON.stringify(messages.map(toChat)) : textOf(messages[0]);
    const vars = { ...about.vars, output: jsonIn(text) ?? text, rubric: value, [RAW_PROMPT]: prompt };
    return context.ask(grader, { messages, vars });
  };
  return { ...context, ask };
}
