import { fieldsOf, isRecord, jsonIn } from "../../core/loose-json.js";
import { type Entry, entryOf } from "../case-entries.js";
import { assignIds } from "../case-ids.js";
import { LIMITS, TOO_MANY } from "../limits.js";
import type { Fault, Reading } from "../reading.js";
import { NO_CONTENT, type SuiteContent, type Variant } from "../suite-file.js";
import type { Document } from "../syntax/document.js";
import { hasOpenTag } from "./chat.js";
import { type Config, child, notSupported, refusal, unsupportedKeys } from "./config.js";
import { filterMistake } from "./filters.js";
import { identityOf, listCase } from "./list-case.js";
import { NamedProviders } from "./named-providers.js";
import { type Instance, prepareCase } from "./prepare-case.js";
import { readPrompts } from "./prompts.js";
import { readProviders } from "./providers.js";
import { resolveReferences } from "./references.js";
import { loadTemplates } from "./templates.js";
import { linkedEntry, readTest, scenarioEntries, type Test, testEntries } from "./tests.js";
import { combinations, countCombinations } from "./variables.js";

/** A promptfoo config, as our targets, cases and checks. */
export async function readPromptfoo(document: Document, reading: Reading): Promise<SuiteContent> {
  const faults: Fault[] = [];
  const whole: Entry = { ...entryOf(document), data: await resolveReferences(document, faults, reading) };
  if (whole.data !== undefined && !isRecord(whole.data)) {
    faults.push({
      ...whole.place,
      message: 'A promptfoo config must be an object with "prompts", "providers" and "tests".',
    });
  }
  const content = isRecord(whole.data) ? await readConfig(whole, faults, reading) : NO_CONTENT;
  for (const fault of faults) reading.report(fault);
  return content;
}

async function readConfig(whole: Entry, faults: Fault[], reading: Reading): Promise<SuiteContent> {
  const fields = fieldsOf(whole.data);
  const config: Config = { reading, root: whole.place, env: fieldsOf(fields.env) };
  const listed = child(whole, "targets" in fields ? "targets" : "providers");
  const providers = await readProviders(listed, faults, config);
  const prompts = await readPrompts(child(whole, "prompts"), faults, config);
  const named = new NamedProviders(providers, config);
  for (const { label, raw, script } of prompts) {
    if (script || !hasOpenTag(raw) || typeof jsonIn(raw) === "object" || !/\{\{ *\w+ *\}\}/.test(raw)) continue;
    const message = `The prompt "${label}" has a tag that is open at the end of a line, so it is sent as written, with no variable filled in.`;
    faults.push(refusal(child(whole, "prompts").place, message));
  }
  for (const provider of providers) {
    const message = filterMistake(provider, prompts, providers);
    if (message) faults.push({ ...listed.place, message });
  }

  // Hooks and filters can change any test, so with them no verdict of ours would be promptfoo's.
  const forAll = unsupportedKeys(whole, ["extensions", "nunjucksFilters"]);
  const defaults = await linkedEntry(child(whole, "defaultTest"), forAll, config);
  if (typeof defaults.data === "string") forAll.push(refusal(defaults.place, notSupported("This defaultTest")));
  if (prompts.some(({ raw }) => raw.includes("_conversation"))) {
    forAll.push(refusal(child(whole, "prompts").place, notSupported("The variable _conversation")));
  }
  faults.push(...forAll);

  const entries = [
    ...(await testEntries(child(whole, "tests"), faults, config)),
    ...(await scenarioEntries(child(whole, "scenarios"), faults, config)),
  ];
  if (entries.length === 0 && fields.tests === undefined && defaults.data) {
    entries.push({ data: { vars: {} }, place: defaults.place });
  }
  const instances: Instance[] = [];
  const unchecked: Test[] = [];
  for (const entry of entries) {
    const test = await readTest(entry, defaults, named, config);
    const mistake = filterMistake(test, prompts, providers);
    if (mistake) faults.push({ ...entry.place, message: mistake });
    if (test.faults.length === 0 && test.assertions.every(({ assertion }) => assertion.weight === 0)) {
      unchecked.push(test);
      continue;
    }
    if ((instances.length + countCombinations(test.variables)) * prompts.length > LIMITS.cases) {
      faults.push({ ...entry.place, message: TOO_MANY });
      return NO_CONTENT;
    }
    for (const values of combinations(test.variables)) instances.push({ test, values });
  }
  if (instances.length === 0 && ![...faults, ...reading.problems].some(({ severity }) => severity !== "warning")) {
    faults.push({ ...child(whole, "tests").place, message: whyNoTests(unchecked.length > 0, Boolean(fields.redteam)) });
  }
  for (const { place } of unchecked) {
    faults.push(refusal(place, "This test checks nothing, so it is left out. Give it an assertion with some weight."));
  }
  if (fields.redteam) {
    const message = `${notSupported(`promptfoo's "redteam"`)} Its attacks are left out, and only the written tests run.`;
    faults.push({ ...refusal(child(whole, "redteam").place, message), part: "key" });
  }

  const ids = assignIds(instances.map(identityOf));
  const byId = new Map(instances.map((instance, at) => [ids[at] as string, instance]));
  for (const [id, { test }] of byId) for (const fault of test.faults) reading.report(fault, id);
  const variants = prompts.map(
    (prompt): Variant => ({
      label: prompt.label,
      cases: [...byId].map(([id, instance]) =>
        listCase(
          id,
          instance,
          { prompt, providers, config },
          (instance.test.faults[0] ?? forAll[0])?.message ?? prompt.invalid,
        ),
      ),
      async prepare(cases, host) {
        const render = await loadTemplates((name) =>
          Object.hasOwn(config.env, name) ? config.env[name] : host.variable(name),
        );
        const stage = { prompt, providers, config, host, render };
        return Promise.all(cases.map((listed) => prepareCase(listed, byId.get(listed.id) as Instance, stage)));
      },
    }),
  );

  const options = { ...fieldsOf(fields.evaluateOptions), ...fieldsOf(fields.commandLineOptions) };
  const count = (value: unknown) => (Number.isInteger(value) && Number(value) > 0 ? Number(value) : undefined);
  const targets = providers.length > 0 ? providers.map(({ target }) => target) : undefined;
  return {
    description: typeof fields.description === "string" ? fields.description : undefined,
    settings: {
      targets,
      repeat: count(options.repeat),
      concurrency: count(options.maxConcurrency),
    },
    variants,
  };
}

function whyNoTests(unchecked: boolean, redteam: boolean): string {
  if (unchecked)
    return 'No test of this config checks anything. Add an "assert" list to its tests or to "defaultTest".';
  const why = redteam ? `${notSupported(`promptfoo's "redteam"`)} Besides it, this` : "This";
  return `${why} config has no tests. List them under "tests".`;
}
