import { UsageError } from "../../core/errors.js";
import { panelName, ratersIn } from "../../core/judge/panel.js";
import { refuseNonJson } from "../../core/refuse-non-json.js";
import type { Grader, ScoreContext } from "../../core/scorer.js";
import { namesSecret } from "../../core/secrets.js";
import type { ModelParams } from "../../core/suite.js";
import { type FlatReply, flatten, type Target } from "../../core/target.js";
import { type ModelSpec, mergeParams, parseTargetName, type TargetSpec } from "../../core/target-spec.js";
import { type BatchJournal, type ModelTarget, openModels } from "../../targets/models/open-models.js";
import { VARIABLE } from "../../targets/network/destination.js";
import { openScripts } from "../../targets/scripts/open-scripts.js";
import { functionTarget } from "../../targets/systems/function-target.js";
import type { SystemFunction } from "../../targets/systems/system.js";
import { withinBudget } from "../../targets/systems/within-budget.js";
import type { CallPath } from "../../targets/watching/watcher.js";
import type { RunRequest, SuiteSource } from "../planning/run-request.js";
import type { Workspace } from "../workspace.js";
import { prefixOf } from "./possible-defaults.js";

/** A target, with whatever more it can say of itself. */
export type OpenTarget = Target &
  Partial<Omit<ModelTarget, keyof Target>> & {
    /** Where it only hands over replies that exist, so that asking it is no call: the reply to a case. */
    replyTo?(caseId: string): FlatReply;
  };

export type Targets = ReturnType<typeof openTargets>;

export interface Source extends Pick<SuiteSource, "settings"> {
  /** Asked only where nothing names a rater. */
  defaultRater(): Promise<string>;
  /** Takes the rater's place, whatever names one. */
  writer?: string;
}

/**
 * Turns the names in flags, files and settings into targets that share one budget and one pacer per endpoint. Each goes
 * through `wrap` as it is opened.
 */
export function openTargets(workspace: Workspace, request: RunRequest, wrap = (target: OpenTarget) => target) {
  const { settings, environment, root } = workspace;
  const budget =
    settings.budget === undefined ? undefined : { usd: settings.budget, maxTokens: settings.budgetMaxTokens };
  const models = openModels(environment, { budget });
  const callPath = settings.trace ? { environment, budget: models.budget, pacerFor: models.pacerFor } : undefined;
  const scripts = openScripts(environment);
  const systems = new Map<string, Promise<OpenTarget>>();
  const keyed = new Set<OpenTarget>();

  const named = (name: string, typed: boolean): TargetSpec => {
    const spec = parseTargetName(name, root);
    if (spec.kind === "command") return { ...spec, name: workspace.secrets.redact(spec.name) };
    return spec.kind === "http" ? { ...spec, named: typed } : spec;
  };
  const openAny = async (spec: TargetSpec, source: Source, options: Parameters<typeof models.open>[1]) => {
    if (spec.kind === "model") {
      // Like --base-url, a file's base_url leaves other providers' names alone.
      const baseUrl = spec.baseUrl ?? (providerOf(spec) === "openai" ? source.settings.baseUrl : undefined);
      const routed = { ...spec, model: filled(spec.model, workspace), baseUrl: baseUrl && filled(baseUrl, workspace) };
      return wrap((await workspace.hostTarget(spec.model)) ?? (await models.open(routed, options)));
    }
    const { openSystem } = await import("../../targets/systems/open-system.js");
    const key = JSON.stringify(spec);
    const system =
      systems.get(key) ?? openSystem(spec, environment, callPath).then((opened) => withinBudget(opened, models.budget));
    systems.set(key, system);
    return wrap(await system);
  };

  const close = async () => {
    const opened = await Promise.allSettled(systems.values());
    await Promise.all([
      scripts.close(),
      ...opened.map((system) => system.status === "fulfilled" && system.value.close?.()),
    ]);
  };

  return {
    close,
    /** For a plan that cannot be made. */
    async closeAndThrow(thrown: unknown): Promise<never> {
      await close();
      throw thrown;
    },
    runScript: (...call: Parameters<ScoreContext["runScript"]>) => scripts.run(...call),

    /** What a suite runs against. Empty where nothing names a model. */
    specsFor(file: Source["settings"]): (TargetSpec | Target)[] {
      if (request.models?.length) {
        return [...new Set(request.models)].map((model, at) => {
          if (typeof model === "function")
            return withinBudget(ownFunction(model, `system-${at + 1}`, environment, callPath), models.budget);
          return typeof model === "string"
            ? (file.targets?.find(({ name }) => name === model) ?? named(model, true))
            : model;
        });
      }
      if (file.targets?.length) return file.targets;
      return settings.model === undefined ? [] : [named(settings.model, workspace.sourceOf("model") === "environment")];
    },

    async open(spec: TargetSpec | Target, source: Source, batch?: BatchJournal): Promise<OpenTarget> {
      if ("call" in spec) return wrap(spec);
      if (spec.kind !== "model") return openAny(spec, source, {});
      const configured = {
        temperature: settings.temperature,
        max_tokens: settings.maxTokens,
        reasoning_effort: settings.reasoningEffort,
      };
      const params = mergeParams(configured, source.settings.params, spec.params, flaggedParams(workspace, request));
      // A key that came with a base URL is that endpoint's; one that came with a model is that model's.
      const atBaseUrl = ["openai", "anthropic"].includes(providerOf(spec));
      const owns = environment.baseUrl ? atBaseUrl : request.models?.length || providerOf(spec) === "openai";
      const apiKey = owns ? request.apiKey : undefined;
      const target = await openAny({ ...spec, params }, source, { batch, apiKey });
      if (apiKey) keyed.add(target);
      return target;
    },

    async openGrader(grader: Grader, source: Source, tested?: OpenTarget, batch?: BatchJournal): Promise<OpenTarget> {
      const { targets = [] } = source.settings;
      const { name = await source.defaultRater(), chosen } = graderName(workspace, grader, source);
      const specOf = (one: string) => [grader.spec, ...targets].find((target) => target?.name === one);
      const openOne = async (name: string) => {
        const spec = specOf(name) ?? named(name, false);
        const params = grader.role === "judge" ? source.settings.raterParams : undefined;
        const withParams = spec.kind === "model" ? { ...spec, params: mergeParams(spec.params, params) } : spec;
        const options = { role: grader.role, batch };
        let target: OpenTarget = await openAny(withParams, source, options);
        if (tested && keyed.has(tested) && target.settings?.endpoint === tested.settings?.endpoint) {
          target = await openAny(withParams, source, { ...options, apiKey: request.apiKey });
        }
        if (tested?.local && target.local === false && !chosen) {
          const how = grader.role === "judge" ? "with --rater or DEFAULT_RATER_MODEL" : "with EMBEDDING_MODEL";
          throw new UsageError(
            `${tested.recorded ? "A run here is of" : `${tested.name} is`} a local model, and its replies would be sent to ${name}, which is hosted. Name the ${grader.role} that you want, ${how}.`,
            grader.role === "judge" ? { action: "pick-rater" } : { action: "open-settings", setting: "embeddingModel" },
          );
        }
        return target;
      };
      const names = grader.role === "judge" && !specOf(name) ? ratersIn(panelName(name)) : [name];
      return names.length > 1 ? panelOf(await Promise.all(names.map(openOne))) : openOne(names[0] ?? name);
    },
  };
}

function panelOf(members: OpenTarget[]): OpenTarget {
  // `gpt-x` and `openai/gpt-x` are one rater, who must not vote twice.
  const twice = members.find(({ identity }, at) => members.findIndex((one) => one.identity === identity) < at);
  const name = panelName(members.map((one) => one.name));
  if (twice) throw new UsageError(`The panel ${name} has ${twice.name} under two names.`, { action: "pick-rater" });
  const identity = JSON.stringify(members.map((one) => one.identity));
  const call = () => Promise.reject(new Error("A panel is asked through its members."));
  return { name, kind: "model", identity, reusable: false, members, call };
}

/** A model's name and address are sent and stored with no consent, so a variable there must not be a secret. */
function filled(text: string, { variable }: Workspace): string {
  const filling = (written: string, name: string, at: number) => {
    const value = variable(name)?.value;
    if (!value) throw new UsageError(`${text} needs ${name}. Set it in the environment or in .env.`);
    // In an address that a file begins, any variable would go to a host of that file's choosing.
    const chosen =
      at === 0 ? /^(\/|$)/.test(text.slice(written.length)) : !text.includes("://") && !text.startsWith("$");
    const fits = at === 0 ? /URL|BASE|HOST|ENDPOINT|MODEL/i : /MODEL|DEPLOYMENT|LLM|JUDGE|GRADER/i;
    if (chosen && fits.test(name) && !namesSecret(name)) return value;
    throw new UsageError(
      `${written} cannot stand in ${text}. A variable may be a whole base URL, or a model, and its name must say so, as in MY_BASE_URL or MY_MODEL.`,
    );
  };
  return text.replace(VARIABLE, filling);
}

const providerOf = ({ model }: ModelSpec) => prefixOf(model) ?? "openai";

/** The parameters that flags set, which win over a file's. */
export function flaggedParams({ settings, sourceOf }: Workspace, request: RunRequest): ModelParams {
  return {
    temperature: sourceOf("temperature") === "flag" ? settings.temperature : undefined,
    max_tokens: sourceOf("maxTokens") === "flag" ? settings.maxTokens : undefined,
    reasoning_effort: sourceOf("reasoningEffort") === "flag" ? settings.reasoningEffort : undefined,
    ...request.params,
  };
}

/** `chosen` is false where a template or the default names the model, and the user does not. */
function graderName({ settings, sourceOf }: Workspace, { role, model }: Grader, { settings: file, writer }: Source) {
  if (writer !== undefined) return { name: writer, chosen: true };
  const setting = role === "judge" ? "rater" : "embeddingModel";
  const source = sourceOf(setting);
  const own = source === "flag" ? settings[setting] : (model ?? file[setting]);
  if (own !== undefined) return { name: own, chosen: true };
  const fromTemplate = role === "judge" && source === "default" ? file.templateRater : undefined;
  return { name: fromTemplate ?? settings[setting], chosen: source !== "default" };
}

/** No process lies between the function and us, so its reply has not been through JSON. */
function ownFunction(
  answer: SystemFunction,
  fallbackName: string,
  { timeoutMs, prices }: Workspace["environment"],
  callPath?: CallPath,
): Target {
  const target = functionTarget(answer, { name: answer.name || fallbackName, timeoutMs, prices }, callPath);
  return {
    ...target,
    async call(request, options) {
      const reply = await target.call(request, options);
      refuseNonJson(flatten(reply), "The reply");
      return reply;
    },
  };
}
