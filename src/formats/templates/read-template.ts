import { basename } from "node:path";
import { Value } from "@sinclair/typebox/value";
import { type Problem, ProblemsError } from "../../core/problem.js";
import type { ModelParams } from "../../core/suite.js";
import { misspelt } from "../native/key-names.js";
import { type Document, errorAt, unreadable } from "../syntax/document.js";
import { readJson } from "../syntax/json.js";
import { withoutFence } from "../syntax/read-document.js";
import { BUILT_IN_TEMPLATES } from "./built-in-templates.js";
import { type ReportProblem, ratingOf } from "./rating-of.js";
import { hasPlaceholder, type Template } from "./template.js";
import { type TemplateFile, templateSchema } from "./template-schema.js";

export interface ReadTemplate {
  /** Absent when there are problems. */
  template?: Template;
  /** The `id` and `name` that the file gives itself. */
  aliases: string[];
  problems: Problem[];
}

/** A template file's text, as a template and its problems. Never throws. */
export function readTemplate(path: string, text: string): ReadTemplate {
  const { data: written, problems, locate } = documentOf(path, text);
  if (written === undefined) return { aliases: [], problems };
  const data = written ?? {};
  const complain: ReportProblem = (at, message) => problems.push(errorAt(locate(at), message));
  if (!Value.Check(templateSchema, data)) {
    for (const { path: pointer, message, schema } of Value.Errors(templateSchema, data)) {
      const at = pointer.split("/").slice(1);
      const advice = schema.anyOf ? `It has the wrong type. ${schema.description}` : `${message}.`;
      complain(
        at.map((key) => (/^\d+$/.test(key) ? Number(key) : key)),
        `${at.join(".") || "The template"}: ${advice}`,
      );
    }
    return { aliases: [], problems };
  }
  refuseMisspellings(data, Object.keys(templateSchema.properties), [], complain);
  const metricsKeys = Object.keys(templateSchema.properties.metrics_config.properties);
  refuseMisspellings(data.metrics_config ?? {}, metricsKeys, ["metrics_config"], complain);
  const template = toTemplate(basename(path).replace(/\.json$/i, ""), data, complain);
  const aliases = [data.id, data.name].flatMap((alias) => alias || []);
  return { template: problems.length > 0 ? undefined : template, aliases, problems };
}

export function templateProblems(path: string, text: string): Problem[] {
  return readTemplate(path, text).problems;
}

function documentOf(path: string, text: string): Document {
  try {
    return readJson(path, withoutFence(path, text));
  } catch (thrown) {
    if (!(thrown instanceof ProblemsError)) throw thrown;
    return unreadable(path, thrown.problems);
  }
}

function toTemplate(name: string, file: TemplateFile, complain: ReportProblem): Template {
  if (file.prompt_template && !hasPlaceholder(file.prompt_template, "question")) {
    complain(["prompt_template"], "prompt_template has no {question}, so the model would never see the question.");
  }
  const { prompt_template, system_prompt, evaluation_prompt, evaluation_criteria, metrics_config } = file;
  const onlyWords =
    Boolean(prompt_template ?? system_prompt) && !(evaluation_prompt ?? evaluation_criteria ?? metrics_config);
  const rater = file.rater_model?.trim();
  return {
    name,
    description: file.description || undefined,
    system: file.system_prompt || undefined,
    prompt: file.prompt_template || undefined,
    onlyWords,
    rating: onlyWords ? (BUILT_IN_TEMPLATES[0] as Template).rating : ratingOf(file, complain),
    rater: rater && rater.toLowerCase() !== "smart" ? rater : undefined,
    params: paramsOf(file.config?.model_to_evaluate),
    raterParams: paramsOf(file.config?.rater_model),
  };
}

function paramsOf({ headers = {}, payload = {} }: NonNullable<TemplateFile["config"]>["rater_model"] = {}) {
  const params: ModelParams = {};
  const body = { ...payload };
  // As parameters of their own these yield to a flag, and are sent under the name that each provider takes.
  for (const key of ["temperature", "max_tokens"] as const) {
    if (typeof body[key] !== "number") continue;
    params[key] = body[key];
    delete body[key];
  }
  if (Object.keys(headers).length > 0) params.headers = { ...headers };
  if (Object.keys(body).length > 0) params.extra_body = body;
  return Object.keys(params).length > 0 ? params : undefined;
}

/** Pulze's files carry fields of their own, so only a near miss of one of ours is a fault: it would change a score. */
function refuseMisspellings(object: object, known: string[], at: string[], complain: ReportProblem): void {
  for (const key of Object.keys(object).filter((key) => !known.includes(key))) {
    const meant = misspelt(
      key,
      known.filter((name) => !LABELS.includes(name)),
    );
    if (meant) complain([...at, key], `Unknown field "${key}". Did you mean "${meant}"?`);
  }
}

const LABELS = ["id", "name", "description"];
