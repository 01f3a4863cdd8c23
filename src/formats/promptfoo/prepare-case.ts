import { messageOf } from "../../core/errors.js";
import { hashCase } from "../../core/hash.js";
import { asText, fieldsOf, isRecord } from "../../core/loose-json.js";
import type { Check, ScoreContext } from "../../core/scorer.js";
import type { Case } from "../../core/suite.js";
import type { Reply } from "../../core/target.js";
import { plainName } from "../native/key-names.js";
import type { PrepareHost } from "../suite-file.js";
import { RAW_PROMPT } from "./app-providers.js";
import { judgeFor } from "./assertions.js";
import { messagesIn, renderPrompt, renderText } from "./chat.js";
import { type Config, notSupported } from "./config.js";
import type { Subject } from "./judgement.js";
import { outputOf } from "./outputs.js";
import type { Prompt } from "./prompts.js";
import type { Provider } from "./providers.js";
import { isTemplate, type Render } from "./templates.js";
import type { Test } from "./tests.js";
import type { Value } from "./variables.js";

/** A test with one value for each variable. */
export interface Instance {
  test: Test;
  values: [string, Value][];
}

export interface Stage {
  prompt: Prompt;
  providers: Provider[];
  config: Config;
  host: PrepareHost;
  render: Render;
}

/** A listed case as it is sent and scored. This is where templates and prompt functions run. */
export async function prepareCase(listed: Case, instance: Instance, stage: Stage): Promise<Case> {
  const kept = { ...listed, hashes: hashCase(listed) };
  if (listed.invalid !== undefined) return kept;
  try {
    const vars = await variablesOf(instance, stage);
    const prompt = await promptFor(instance.test, vars, stage);
    const messages = await messagesIn(prompt);
    const last = messages.pop();
    if (last?.role !== "user") throw new Error(notSupported("A chat that does not end with the user's message"));
    const system = messages[0]?.role === "system" ? messages.shift()?.content : undefined;
    const checks = checksFor(listed, instance.test, { prompt, vars }, stage);
    const history = messages.length > 0 ? messages : undefined;

    return { ...kept, input: last.content, system, history, vars: { ...vars, [RAW_PROMPT]: prompt }, checks };
  } catch (thrown) {
    return { ...kept, invalid: messageOf(thrown) };
  }
}

type Vars = Record<string, unknown>;

const NAMED = /\{\{\s*([A-Za-z_]\w*)/g;

async function variablesOf({ test, values }: Instance, { prompt, host, render }: Stage): Promise<Vars> {
  const vars: Vars = Object.fromEntries(values.map(([name, { value }]) => [name, value]));
  for (const [name, { script }] of values) {
    if (script) {
      const { output, error } = fieldsOf(await host.runScript(script, [name, prompt.raw, vars]));
      if (error || typeof output !== "string")
        throw new Error(`The script for ${name} gave ${error ?? "no { output }"}.`);
      vars[name] = output;
    }
    if (typeof vars[name] === "string") vars[name] = vars[name].replace(/\n$/, "");
  }
  // A sheet's "Question" column is meant by {{question}}, which would otherwise be paid for as an empty prompt.
  const templates = prompt.raw + JSON.stringify(test.assertions.map(({ assertion }) => assertion.definition));
  for (const [, named = ""] of templates.matchAll(NAMED)) {
    const column =
      named in vars || named === "env"
        ? undefined
        : Object.keys(vars).find((key) => plainName(key) === plainName(named));
    if (column !== undefined) vars[named] = vars[column];
  }
  // In promptfoo a variable is a template too, unless it names something that is no variable.
  const isKnown = (text: string) => [...text.matchAll(NAMED)].every(([, name = ""]) => name === "env" || name in vars);
  for (let round = 0, changed = true; round < 5 && changed; round++) {
    changed = false;
    for (const [name, text] of Object.entries(vars)) {
      if (typeof text !== "string" || !isTemplate(text) || !isKnown(text) || text.length > 2 ** 20) continue;
      vars[name] = renderText(text, vars, render);
      changed ||= /\{\{\s*\w+\s*\}\}/.test(String(vars[name])) && vars[name] !== text && !text.includes("{%");
    }
  }
  return vars;
}

async function promptFor({ prefix, suffix }: Test, vars: Vars, { prompt, providers, host, render }: Stage) {
  const { script, raw, settings } = prompt;
  if (!script) return renderPrompt(prefix + raw + suffix, vars, render);
  const made = new Set<string>();
  for (const { id, label } of providers.length > 0 ? providers : [{ id: "", label: undefined }]) {
    const returned = await host.runScript(script, [{ vars, provider: { id, label }, config: settings }]);
    if (returned === undefined || returned === null) throw new Error("The prompt function returned nothing.");
    const wrapped = isRecord(returned) && "prompt" in returned ? returned : { prompt: returned };
    if ("config" in wrapped) throw new Error(notSupported("A config that a prompt function returns"));
    made.add(asText(wrapped.prompt));
  }
  const [text = "", other] = made;
  if (other !== undefined) throw new Error(notSupported("A prompt function that differs by provider"));
  return renderPrompt(text, vars, render);
}

function checksFor(listed: Case, test: Test, known: { prompt: string; vars: Vars }, stage: Stage): Check[] {
  const { render, config, providers } = stage;
  const { description, metadata, threshold, transform } = test;
  const formats = providers.map(({ target }) => (target.kind === "model" ? target.params : undefined));
  const structured = [listed.params, ...formats].some(
    (params) => fieldsOf(params?.extra_body?.response_format).type === "json_schema",
  );

  const subjects = new WeakMap<Reply, Promise<Pick<Subject, "output" | "about">>>();
  const transformed = async ({ reply, runScript }: ScoreContext) => {
    const given = outputOf(reply, structured);
    const providerResponse = { output: given, cost: reply.cost_usd ?? undefined, latencyMs: reply.latency_ms };
    const about = { ...known, test: { description, vars: known.vars, metadata, threshold }, providerResponse };
    return { output: transform ? await runScript(transform, [given, about]) : given, about };
  };
  return test.assertions.map(({ assertion }, at) => {
    const judge = judgeFor(assertion, (template) => render(template, known.vars), config);
    return {
      ...(listed.checks?.[at] as Check),
      async scorer(testCase, _output, context) {
        if (!subjects.has(context.reply)) subjects.set(context.reply, transformed(context));
        const { output, about } = await (subjects.get(context.reply) as ReturnType<typeof transformed>);
        const {
          pass,
          score = Number(pass),
          reason,
        } = await judge({ output, text: asText(output), about, testCase, context, render });
        // A script may return any number. Only a threshold needs it whole; elsewhere it would distort the means.
        return { pass, score: threshold === undefined ? Math.min(Math.max(score, 0), 1) : score, reason };
      },
    };
  });
}
