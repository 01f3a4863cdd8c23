import type { LanguageModelV3FunctionTool, LanguageModelV3ToolChoice } from "@ai-sdk/provider";
import { CaseError } from "../../../core/errors.js";
import { fieldsOf, recordsIn, stringIn } from "../../../core/loose-json.js";
import type { ModelParams, Tool } from "../../../core/suite.js";
import type { Request } from "../../../core/target.js";
import type { Body, Dialect } from "./adapter.js";
import { capIn, declare } from "./openai.js";

/**
 * What is asked of a provider's own API. One test file runs against many providers, so the common fields of
 * `extra_body` are understood under OpenAI's names, as well as the provider's own.
 */
export function nativeSettings(request: Request, params: ModelParams, dialect: Dialect): NativeSettings {
  const { max_tokens, max_completion_tokens, max_output_tokens, response_format, stream, ...fields } =
    params.extra_body ?? {};
  if (stream) throw new CaseError("bad_request", 'Take "stream" out of extra_body, and set it beside the test cases.');
  const { temperature = params.temperature, reasoning_effort = params.reasoning_effort, stop, ...own } = fields;

  const functions = recordsIn(own.tools).map(functionIn);
  const allKnown = functions.length > 0 && functions.every((tool) => tool !== undefined);
  if (allKnown) delete own.tools;
  const tools = (allKnown ? functions : request.tools)?.map(declare);
  // Beside tools of the provider's own kinds, which no package sees, the choice goes as it was written.
  const toolChoice = tools?.length ? choiceIn(own.tool_choice) : undefined;
  if (toolChoice) delete own.tool_choice;

  return {
    cap: capIn(params.extra_body) ?? params.max_tokens,
    temperature,
    stop: stop == null ? undefined : [stop].flat(),
    effort: stringIn(reasoning_effort) || undefined,
    tools: tools?.map(({ parameters, ...tool }) => ({ type: "function", ...tool, inputSchema: parameters })),
    toolChoice,
    schema: response_format ? schemaIn(response_format) : dialect.schema ? request.schema?.schema : undefined,
    cachesTools: request.shared === "tools",
    own,
  };
}

export interface NativeSettings {
  /** Includes thinking. */
  cap?: number;
  temperature?: unknown;
  stop?: unknown[];
  effort?: string;
  tools?: LanguageModelV3FunctionTool[];
  toolChoice?: LanguageModelV3ToolChoice;
  schema?: Body;
  cachesTools: boolean;
  /** The rest of `extra_body`. */
  own: Body;
}

/** For the models, Claude's and Gemini's, that take a number of tokens and not a level. */
export function thinkingBudget(effort: string): number {
  const budget = new Map(Object.entries(BUDGETS)).get(effort);
  if (budget === undefined) throw new CaseError("bad_request", `"${effort}" is no reasoning effort.`);
  return budget;
}

const BUDGETS = { none: 0, minimal: 1024, low: 2048, medium: 8192, high: 16_384, xhigh: 24_576, max: 24_576 };

/** A plain tool in OpenAI's form, or in Anthropic's, which Claude's users write wherever it is served. */
function functionIn({ function: declared, name, description, input_schema: parameters, ...more }: Body) {
  const plain = parameters && Object.keys(more).length === 0 ? { name, description, parameters } : undefined;
  return (declared ?? plain) as Tool | undefined;
}

function choiceIn(given: unknown): LanguageModelV3ToolChoice | undefined {
  const { type, name, function: called, ...more } = fieldsOf(given);
  if (Object.keys(more).length > 0) return undefined;
  const choice = type === "any" ? "required" : (type ?? given);
  if (choice === "auto" || choice === "none" || choice === "required") return { type: choice };
  const toolName = stringIn(name ?? fieldsOf(called).name);
  return toolName ? { type: "tool", toolName } : undefined;
}

function schemaIn(format: unknown): Body | undefined {
  const { type, json_schema } = fieldsOf(format);
  return type === "text" ? undefined : fieldsOf(fieldsOf(json_schema).schema ?? { type: "object" });
}
