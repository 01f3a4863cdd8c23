import { hashCase } from "../../core/hash.js";
import { asText } from "../../core/loose-json.js";
import { mergeParams } from "../../core/merge-params.js";
import type { Check } from "../../core/scorer.js";
import { clip } from "../../core/wording.js";
import type { Identity } from "../case-ids.js";
import { fill, lookUp } from "../native/variables.js";
import { placedCase } from "../placed-case.js";
import type { FileCase } from "../suite-file.js";
import { spanOf } from "../syntax/document.js";
import { gradersOf, partsOf } from "./assertions.js";
import type { Assertion } from "./judgement.js";
import type { Instance } from "./prepare-case.js";
import type { Prompt } from "./prompts.js";
import type { Test } from "./tests.js";

/** A test is known by its description and the values that it is expanded with; else by its variables. */
export function identityOf({ test, values }: Instance): Identity {
  const varying = values.filter(([name]) => (test.variables.get(name)?.length ?? 0) > 1);
  const own = values.filter((entry) => test.own.has(entry[0]) || varying.includes(entry));
  const which = varying.length > 0 ? ` (${summaryOf(varying)})` : "";
  const input = Object.fromEntries(own.map(([name, { written }]) => [name, written]));
  return { name: test.description && test.description + which, input };
}

/** A case as the editor lists it. No template or script has run, so its input is only a likeness. */
export function listCase(id: string, instance: Instance, prompt: Prompt, invalid: string | undefined): FileCase {
  const { test, values } = instance;
  const vars = Object.fromEntries(values.map(([name, { value }]) => [name, value]));
  const template = test.prefix + prompt.raw + test.suffix;
  const scripts = test.assertions
    .flatMap(({ assertion }) => partsOf(assertion))
    .flatMap((part) => [part.script, part.transform]);
  const files = [
    prompt.file,
    ...values.map(([, { file }]) => file),
    ...[test.transform, ...scripts].map((script) => (script?.source ? undefined : script?.path)),
  ];
  const listed = placedCase(test.place, {
    id,
    name: identityOf(instance).name || summaryOf(values.filter(([name]) => test.own.has(name))) || undefined,
    input: fill(template, (name) => lookUp(vars, name)),
    vars,
    templated: true,
    tags: tagsOf(test.metadata),
    params: mergeParams(prompt.params, test.params),
    checks: test.assertions.map(({ name, assertion }) => listCheck(name, assertion, test)),
    threshold: test.threshold,
    invalid,
    files: [...new Set(files)].filter((file) => file !== undefined),

    spanOfCheck(wanted) {
      const { place } = test.assertions.find(({ name }) => name === wanted) ?? {};
      return place && spanOf(place);
    },
  });
  if (prompt.script)
    Object.assign(listed, { hashes: hashCase(listed), input: `${prompt.label}(${summaryOf(values)})` });
  return listed;
}

function listCheck(name: string, assertion: Assertion, test: Test): Check {
  const graders = gradersOf(assertion);
  const runsCode =
    test.transform !== undefined ||
    partsOf(assertion).some((part) => part.transform || /^(javascript|python)$/.test(part.type));
  return {
    name,
    definition: { ...assertion.definition, ...(test.transformText && { test_transform: test.transformText }) },
    weight: assertion.weight,
    graders: graders.length > 0 ? graders : undefined,
    runsCode: runsCode || undefined,
    scorer() {
      throw new Error("A promptfoo test must be prepared before it is scored.");
    },
  };
}

const summaryOf = (values: Instance["values"]) =>
  values.map(([, { written }]) => clip(asText(written).replace(/\s+/g, " "), 60)).join(", ");

/** `metadata.tags` as they are, and other short values as `key=value`, so that `--tag` can filter on them. */
function tagsOf(metadata: Record<string, unknown>): string[] | undefined {
  const tags = Object.entries(metadata).flatMap(([key, values]) =>
    [values]
      .flat()
      .flatMap((value) =>
        typeof value === "object" || String(value).length > 60
          ? []
          : key === "tags"
            ? String(value)
            : `${key}=${value}`,
      ),
  );
  return tags.length > 0 ? tags : undefined;
}
