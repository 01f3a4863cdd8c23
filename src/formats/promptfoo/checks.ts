import { asText } from "../../core/loose-json.js";
import type { Check, ScoreContext } from "../../core/scorer.js";
import type { Case } from "../../core/suite.js";
import type { Reply } from "../../core/target.js";
import type { Judge, Subject } from "./judgement.js";
import { type Asked, outputOf } from "./outputs.js";
import type { Provider } from "./providers.js";
import type { Render } from "./templates.js";
import type { Test } from "./tests.js";

/** One test as one provider is sent it. */
export interface Sent extends Asked, Pick<Subject, "tools"> {
  prompt: string;
  vars: Record<string, unknown>;
  provider?: Provider;
  /** One for each assertion. */
  judges: Judge[];
}

/** A listed case's checks, ready to score. The transforms run once for a reply, whatever the number of checks. */
export function checksFor({ checks = [] }: Case, test: Test, sent: Sent, render: Render): Check[] {
  const subjects = new WeakMap<Reply, ReturnType<typeof transformed>>();
  return checks.map((check, at) => ({
    ...check,
    async scorer(testCase, _output, context) {
      const subject = subjects.get(context.reply) ?? transformed(context, test, sent);
      subjects.set(context.reply, subject);
      const { output, about } = await subject;
      const judge = sent.judges[at] as Judge;
      const given = { output, text: asText(output), about, tools: sent.tools, testCase, context, render };
      const { pass, score = Number(pass), reason } = await judge(given);
      // A script may return any number. Only a threshold needs it whole; elsewhere it would distort the means.
      return { pass, score: test.threshold === undefined ? Math.min(Math.max(score, 0), 1) : score, reason };
    },
  }));
}

async function transformed({ reply, runScript }: ScoreContext, test: Test, sent: Sent) {
  const { prompt, vars, provider } = sent;
  const { description, metadata, threshold } = test;
  const { tokens, cost_usd, latency_ms, provider_response } = reply;
  const tokenUsage = tokens
    ? { prompt: tokens.input, completion: tokens.output, total: tokens.input + tokens.output }
    : undefined;
  const response = { tokenUsage, cost: cost_usd ?? undefined, latencyMs: latency_ms, ...provider_response };
  const aboutOf = (output: unknown) => ({
    prompt,
    vars,
    test: { description, vars, metadata, threshold },
    provider: provider && { id: provider.id, label: provider.label },
    providerResponse: { ...response, output },
    metadata: provider_response?.metadata,
  });
  let output = outputOf(reply, sent);
  for (const transform of [provider?.transform, test.transform]) {
    if (transform) output = await runScript(transform.script, [output, aboutOf(output)]);
  }
  return { output, about: aboutOf(output) };
}
