import { basename } from "node:path";
import { Value } from "@sinclair/typebox/value";
import { distance } from "fastest-levenshtein";
import { findNodeAtLocation, getNodeValue, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import { type Problem, problemAt } from "../../core/problem.js";
import type { ModelParams } from "../../core/suite.js";
import { type Complain, ratingOf } from "./rating-of.js";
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
  const problems: Problem[] = [];
  const report = (message: string, offset = 0) => {
    const lines = text.slice(0, offset).split("\n");
    problems.push(problemAt(path, message, lines.length, (lines.at(-1)?.length ?? 0) + 1));
  };
  const syntax: ParseError[] = [];
  const tree = parseTree(text, syntax, { allowTrailingComma: true });
  if (syntax[0] || !tree) {
    report(
      `This is not valid JSON (${syntax[0] ? printParseErrorCode(syntax[0].error) : "empty"}).`,
      syntax[0]?.offset,
    );
    return { aliases: [], problems };
  }
  const complain: Complain = (at, message) => report(message, findNodeAtLocation(tree, at)?.offset);

  const data: unknown = getNodeValue(tree);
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

function toTemplate(name: string, file: TemplateFile, complain: Complain): Template {
  if (file.prompt_template && !hasPlaceholder(file.prompt_template, "question")) {
    complain(["prompt_template"], "prompt_template has no {question}, so the model would never see the question.");
  }
  const rater = file.rater_model?.trim();
  return {
    name,
    description: file.description || undefined,
    system: file.system_prompt || undefined,
    prompt: file.prompt_template || undefined,
    rating: ratingOf(file, complain),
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
function refuseMisspellings(object: object, known: string[], at: string[], complain: Complain): void {
  for (const key of Object.keys(object).filter((key) => !known.includes(key))) {
    const meant = known.find((name) => !LABELS.includes(name) && distance(key.toLowerCase(), name) <= 2);
    if (meant) complain([...at, key], `Unknown field "${key}". Did you mean "${meant}"?`);
  }
}

const LABELS = ["id", "name", "description"];
