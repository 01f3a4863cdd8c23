import { type Attachment, attachmentsIn, standInFor, withBytes } from "../../core/attachment.js";
import { messageOf } from "../../core/errors.js";
import { hashCase } from "../../core/hash.js";
import { asText, fieldsOf, isRecord, jsonIn } from "../../core/loose-json.js";
import type { Check, ScoreContext } from "../../core/scorer.js";
import type { Case } from "../../core/suite.js";
import type { FlatReply } from "../../core/target.js";
import { type ModelSpec, mergeParams } from "../../core/target-spec.js";
import { toChat } from "../../core/transcript.js";
import { refuseTooMuch } from "../attachments/open-attachment.js";
import { isSameName } from "../columns/column-names.js";
import type { PrepareHost } from "../suite-file.js";
import { CONTEXT, DATA_MARK, GIVEN_OUTPUT, RAW_PROMPT } from "./app-providers.js";
import type { Judge, Subject } from "./assertion-types.js";
import { judgeFor } from "./assertions.js";
import { asVariable } from "./chat-parts.js";
import { type Config, notSupported } from "./config.js";
import { paramsIn } from "./model-providers.js";
import type { Prompt } from "./prompts.js";
import { type Provider, runsWith } from "./providers.js";
import { isTemplate, messagesIn, type Render, renderPrompt, renderText } from "./templates.js";
import type { Test, Value } from "./tests.js";
import type { Settings } from "./vendors.js";

/** A test with one value for each variable. */
export interface Instance {
  test: Test;
  values: [string, Value][];
}

/** What the tests of one prompt run with. */
export interface Setup {
  prompt: Prompt;
  /** All of the config. */
  prompts: Prompt[];
  providers: Provider[];
  config: Config;
}

interface Stage extends Setup {
  host: PrepareHost;
  render: Render;
}

/** A listed case as it is sent and scored. This is where templates and prompt functions run. */
export async function prepareCase(listed: Case, instance: Instance, stage: Stage): Promise<Case> {
  const kept = { ...listed, hashes: hashCase(listed) };
  const { test } = instance;
  if (listed.invalid !== undefined || !runsWith(test, stage.prompt, undefined)) return kept;
  try {
    const images = imagesOf(instance);
    const vars = await variablesOf(instance, stage);
    const judges = test.assertions.map(({ assertion }) =>
      judgeFor(assertion, (template) => stage.render(template, vars), stage.config),
    );
    const providers = stage.providers.filter((provider) => runsWith(test, stage.prompt, provider));
    const columns = columnsOf(test, stage);
    const made = new Map<Provider | undefined, ReturnType<typeof promptFor>>();
    const sentTo = async (provider?: Provider): Promise<Partial<Case>> => {
      // Only a function can write another prompt for each provider. Any other target is sent the first one's.
      const madeFor = stage.prompt.script && (provider ?? providers[0]);
      const making = made.get(madeFor) ?? promptFor(instance, vars, madeFor, stage);
      made.set(madeFor, making);
      const { prompt, settings } = await making;
      const sending = await sendingOf(test, test.provider ?? provider, settings, stage);
      const known = { prompt, vars, images, provider, judges, columns, ...sending };
      const checks = checksFor(listed, test, known, stage.render);
      const chat = await chatIn(prompt, images, (test.provider ?? provider)?.target.kind === "model");
      return { ...chat, params: sending.params, vars: varsFor(test, vars, prompt, settings), checks };
    };
    const orInvalid = (provider?: Provider) => sentTo(provider).catch((thrown) => ({ invalid: messageOf(thrown) }));
    const byName = new Map<string, Partial<Case>>();
    for (const provider of providers)
      byName.set(provider.target.name, { invalid: undefined, ...(await orInvalid(provider)) });
    const forTarget = (name: string) => {
      const asListed = listed.forTarget?.(name);
      return asListed && { ...byName.get(name), ...asListed };
    };
    return { ...kept, ...(await orInvalid()), forTarget };
  } catch (thrown) {
    return { ...kept, invalid: messageOf(thrown) };
  }
}

export function columnsOf(test: Test, { prompts, providers }: Setup): number {
  const each = providers.length > 0 ? providers : [undefined];
  return prompts.flatMap((prompt) => each.filter((provider) => runsWith(test, prompt, provider))).length;
}

export const imagesOf = ({ values }: Instance) => values.flatMap(([, { image }]) => image ?? []);

/** A model gets only the images that the prompt places. An app gets them all, among the variables. */
async function chatIn(prompt: string, images: Attachment[], isModel: boolean): Promise<Partial<Case>> {
  const whole = await messagesIn(prompt, images);
  const placed = attachmentsIn(whole);
  const attachments = [...new Set(isModel ? placed : [...placed, ...images])];
  refuseTooMuch(attachments);
  const messages = whole.map(toChat);
  const last = messages.pop();
  if (last?.role !== "user") throw new Error(notSupported("A chat that does not end with the user's message"));
  const system = messages[0]?.role === "system" ? messages.shift()?.content : undefined;
  return {
    input: last.content,
    system,
    history: messages.length > 0 ? messages : undefined,
    attachments: attachments.length > 0 ? attachments : undefined,
    transcript: placed.length + images.length > 0 ? whole : undefined,
  };
}

/** A test's variables, with what the adapters of apps take from among them. */
function varsFor({ metadata, providerOutput }: Test, vars: Vars, prompt: string, config: Settings): Vars {
  const context = Object.keys({ ...metadata, ...config }).length > 0 ? { metadata, config } : undefined;
  return { ...vars, [RAW_PROMPT]: prompt, [CONTEXT]: context, [GIVEN_OUTPUT]: providerOutput };
}

type Vars = Record<string, unknown>;

const NAMED = /\{\{\s*([A-Za-z_]\w*)/g;

async function variablesOf(instance: Instance, { prompt, host, render }: Stage): Promise<Vars> {
  const { test, values } = instance;
  const vars: Vars = Object.fromEntries(
    values.map(([name, { value, image }]) => [name, image ? asVariable(image) : value]),
  );
  for (const [name, { script }] of values) {
    if (script) {
      const { output, error } = fieldsOf(
        await host.runScript(script, [name, prompt.raw, withBytes(vars, imagesOf(instance))]),
      );
      if (error || typeof output !== "string")
        throw new Error(`The script for ${name} gave ${error ?? "no { output }"}.`);
      vars[name] = output;
    }
    if (typeof vars[name] === "string") vars[name] = vars[name].replace(/\n$/, "");
  }
  // A sheet's "Question" column is meant by {{question}}, which would otherwise be paid for as an empty prompt.
  const templates = prompt.raw + JSON.stringify(test.assertions.map(({ assertion }) => assertion.definition));
  for (const [, named = ""] of templates.matchAll(NAMED)) {
    if (named in vars || named === "env") continue;
    const column = Object.keys(vars).find((key) => isSameName(key, named));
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

/** With its `config`. */
async function promptFor(instance: Instance, vars: Vars, provider: Provider | undefined, stage: Stage) {
  const { script, raw, settings = {} } = stage.prompt;
  const { test } = instance;
  if (!script) return { prompt: renderPrompt(test.prefix + raw + test.suffix, vars, stage.render), settings };
  const { id = "", label } = provider ?? {};
  const images = imagesOf(instance);
  const given = { vars: withBytes(vars, images), provider: { id, label }, config: settings };
  const returned = await stage.host.runScript(script, [given]);
  if (returned === undefined || returned === null) throw new Error("The prompt function returned nothing.");
  const { prompt, config } = isRecord(returned) && "prompt" in returned ? returned : fieldsOf({ prompt: returned });
  // A copy, since what is cut from a text keeps the whole of it in memory.
  const text = images.reduce(
    (soFar, each) => structuredClone(soFar.replaceAll(each.base64(), standInFor(each))),
    asText(prompt),
  );
  return { prompt: renderPrompt(text, vars, stage.render), settings: { ...settings, ...fieldsOf(config) } };
}

/** A model that the config does not list is given the same format and tools, which the assertions rely on. */
async function sendingOf(test: Test, provider: Provider | undefined, settings: Settings, stage: Setup) {
  const read = (layer: Settings) => provider?.paramsIn?.(layer) ?? paramsIn(layer, stage.config);
  const model = (provider ? [provider] : stage.providers).find(({ target }) => target.kind === "model");
  const spec = model?.target as ModelSpec | undefined;
  const shaping = Object.entries(spec?.params?.extra_body ?? {}).filter(([key]) => SHAPING.includes(key));
  const inherited = shaping.length > 0 ? { extra_body: Object.fromEntries(shaping) } : undefined;
  const own = await Promise.all([settings, test.options].map(read));
  const { response_format, tools } = mergeParams(inherited, ...own)?.extra_body ?? {};
  return {
    params: mergeParams(provider ? undefined : inherited, ...own),
    tools,
    // promptfoo gives Ollama's JSON to assertions as text.
    structured: fieldsOf(response_format).type === "json_schema" && !model?.id.startsWith("ollama:"),
    responses: spec?.api === "responses",
  };
}

const SHAPING = ["response_format", "tools", "tool_choice"];

/** One test as one provider is sent it. */
interface Sent extends Pick<Subject, "tools" | "columns"> {
  /** The model was held to a JSON Schema. */
  structured: boolean;
  /** Through the Responses API. */
  responses: boolean;
  prompt: string;
  vars: Vars;
  /** Those whose stand-ins are in `prompt` and `vars`. */
  images: Attachment[];
  provider?: Provider;
  /** One for each assertion. */
  judges: Judge[];
}

/** A listed case's checks, ready to score. The transforms run once for a reply, whatever the number of checks. */
function checksFor({ checks = [] }: Case, test: Test, sent: Sent, render: Render): Check[] {
  const { tools, columns } = sent;
  const subjects = new WeakMap<FlatReply, ReturnType<typeof transformed>>();
  return checks.map((check, at) => ({
    ...check,
    async scorer(testCase, _output, context) {
      const subject = subjects.get(context.reply) ?? transformed(context, test, sent);
      subjects.set(context.reply, subject);
      const seen = await subject;
      const judge = sent.judges[at] as Judge;
      const given = { ...seen, text: asText(seen.output), tools, columns, testCase, context, render };
      const { pass, score = Number(pass), reason } = await judge(given);
      // A script may return any number. Only a threshold needs it whole; elsewhere it would distort the means.
      return { pass, score: test.threshold === undefined ? Math.min(Math.max(score, 0), 1) : score, reason };
    },
  }));
}

async function transformed({ reply, runScript }: ScoreContext, test: Test, sent: Sent) {
  const { images, provider } = sent;
  const [{ prompt }, vars] = [withBytes({ prompt: sent.prompt }, images), withBytes(sent.vars, images)];
  const { description, metadata, threshold } = test;
  const { tokens, cost_usd, latency_ms, provider_response } = reply;
  const usage = tokens && { prompt: tokens.input, completion: tokens.output, total: tokens.input + tokens.output };
  const response = {
    tokenUsage: usage ?? undefined,
    cost: cost_usd ?? undefined,
    latencyMs: latency_ms,
    ...provider_response,
  };
  const aboutOf = (output: unknown) => ({
    prompt,
    vars,
    test: { description, vars, metadata, threshold },
    provider: provider && { id: provider.id, label: provider.label },
    providerResponse: { ...response, output },
    metadata: provider_response?.metadata,
  });
  let output = outputOf(reply, sent);
  if (provider?.transform) output = await runScript(provider.transform.script, [output, aboutOf(output)]);
  const providerOutput = output;
  if (test.transform) output = await runScript(test.transform.script, [output, aboutOf(output)]);
  return { output, providerOutput, about: aboutOf(output) };
}

/** The output as promptfoo's assertions would get it from a model that was asked in this way. */
function outputOf({ output, tool_calls = [] }: FlatReply, { structured, responses }: Sent): unknown {
  const calls = tool_calls.map(({ id, name, arguments: args }) => ({ id, called: { name, arguments: asText(args) } }));
  if (calls.length === 0) return structured || output.endsWith(DATA_MARK) ? (jsonIn(output) ?? output) : output;
  if (responses) return calls.map(({ id, called }) => asText({ type: "function_call", call_id: id, ...called })).at(-1);
  const listed = calls.map(({ id, called }) => ({ id, type: "function", function: called }));
  return output === "" ? listed : { role: "assistant", content: output, tool_calls: listed };
}
