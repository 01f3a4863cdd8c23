import { messageOf } from "../../core/errors.js";
import { hashOf } from "../../core/hash.js";
import type { Given, Setup } from "../../core/result.js";
import { type Grader, graderKey } from "../../core/scorer.js";
import type { TargetSpec } from "../../core/target-spec.js";
import type { FileSettings } from "../../formats/suite-file.js";
import type { Variable } from "../../targets/environment.js";
import { DEFAULTS } from "../../targets/models/defaults.js";
import { readSettings } from "../settings/read-settings.js";
import { SETTINGS, type SettingName } from "../settings/settings.js";
import { openTargets } from "../targets/open-targets.js";
import { possibleDefaults } from "../targets/possible-defaults.js";
import type { Workspace } from "../workspace.js";
import { CurrentCode } from "./current-code.js";

/** What a run of a test file records, so that `resolveSetup` can later tell whether the files still say the same. */
export async function recordSetup(workspace: Workspace, asked: Asked, given: Given, graders: Grader[]): Promise<Setup> {
  const shell = { ...given.shell };
  // Which variables matter is known only by resolving. Their values may be secret, and are not needed.
  const isGiven = (name: string) => {
    if (isFromShell(workspace, name)) shell[name] ??= true;
    return shell[name] === true;
  };
  const { hashes } = await resolveSetup(workspace, asked, given, graders.map(graderKey), { isGiven });
  return { given: withoutEmpty({ ...given, shell: withoutEmpty(shell) }), hashes };
}

export interface Asked {
  /** The name that the rows carry. */
  model: string;
  settings: FileSettings;
}

/** The values that no file of the workspace gave. `model` is true where the user named the model. */
export function givenValues(workspace: Workspace, model: boolean): Given {
  const { variable, editorSetting, environment, secrets } = workspace;
  const flags: Given["flags"] = {};
  const shell: Given["shell"] = {};
  const editor: Given["editor"] = editorSetting && {};
  for (const name of DECIDING) {
    const { variable: key } = SETTINGS[name];
    const found = variable(key);
    if (!found) continue;
    // An address may hold a password, or a key in its query.
    const value = name === "baseUrl" ? found.value.replace(/\/\/[^/]*@/, "//").replace(/\?.*/, "") : found.value;
    if (found.source === "flag") flags[name] = value;
    else if (isFromShell(workspace, key)) shell[key] = name === "baseUrl" || value;
    else if (editor && found.source.endsWith("settings")) editor[name] = value;
  }
  return secrets.redact({
    model: model || undefined,
    base_url: environment.baseUrl !== undefined || undefined,
    flags: withoutEmpty(flags),
    shell: withoutEmpty(shell),
    editor,
  });
}

/**
 * The target and the graders, from today's files and the values that were given then. It needs no key and runs none of
 * the user's code. Today's flags and shell play no part, so every process gets the same answer.
 */
export async function resolveSetup(
  workspace: Workspace,
  { model, settings }: Asked,
  given: Given,
  graders: string[],
  { code = new CurrentCode(), isGiven = (name: string) => given.shell?.[name] === true },
) {
  const again = withGiven(workspace, given, isGiven);
  /** The code of the user's own system, as absolute paths. */
  const files: string[] = [];
  const targets = openTargets(again, { models: [model] });
  const defaultRater = async () => {
    const possible = possibleDefaults(again, "rater", { settings, tested: targets.specsFor(settings) });
    return possible.find((name) => name === given.default_rater) ?? DEFAULTS[0].rater;
  };
  const source = { settings, defaultRater };
  const hashOrFault = (resolve: () => Promise<unknown>) =>
    resolve().then(hashOf, (thrown) => hashOf(messageOf(thrown)));
  try {
    const target = await hashOrFault(async () => {
      const spec = targets.specsFor(settings)[0] as TargetSpec;
      const raters = [given.flags?.rater ?? settings.rater, settings.embeddingModel];
      if (spec.kind === "model") return [(await targets.open(spec, source)).identity, raters];
      const system = await code.system(again, spec);
      files.push(...(system?.files ?? []));
      return [system?.hash, raters];
    });
    const hashes: Setup["hashes"] = { target };
    for (const key of graders) {
      const [role, name] = key.split(/ (.*)/s) as [Grader["role"], string?];
      const open = () => targets.openGrader({ role, model: name }, source);
      hashes[key] = await hashOrFault(async () => (await open()).identity);
    }
    const isStillChosen = given.model === true || namesOf(again, settings).includes(model);
    return { hashes, files, isStillChosen };
  } finally {
    await targets.close();
  }
}

/** The models that the files choose, as rows name them. Where they leave it to the keys, that is every default. */
export function namesOf(workspace: Workspace, settings: FileSettings): string[] {
  try {
    const targets = openTargets(workspace, {});
    const named = targets.specsFor(settings).map(({ name }) => name);
    return named.length > 0 ? named : possibleDefaults(workspace, "model", { settings });
  } catch {
    return [];
  }
}

/** The settings that decide what is asked, and who judges. */
const DECIDING = [
  "model",
  "baseUrl",
  "rater",
  "embeddingModel",
  "temperature",
  "maxTokens",
  "reasoningEffort",
] as const;

/** Stands for a given value that was not stored. It can be an address, a model or a key. */
const GIVEN: Variable = { value: "http://given.invalid", source: "environment" };

/** A tool that exports `.env` to the shell does not make its values any less the file's. */
function isFromShell({ variable, dotEnv }: Workspace, name: string): boolean {
  const found = variable(name);
  return found?.source === "environment" && found.value !== dotEnv[name]?.trim();
}

function withGiven(workspace: Workspace, given: Given, isGiven: (name: string) => boolean): Workspace {
  const { flags, shell = {}, editor } = given;
  // Only the editor can read its settings, so elsewhere they stay as they were.
  const asTheyWere = (name: SettingName) => ({ value: editor?.[name], source: "user settings" as const });
  const read = readSettings(workspace.root, workspace.files, {
    flags,
    env: Object.fromEntries(Object.entries(shell).filter((entry): entry is [string, string] => entry[1] !== true)),
    editorSetting: editor && (workspace.editorSetting ?? asTheyWere),
  });
  const variable = (name: string) => (isGiven(name) ? GIVEN : read.variable(name));
  const baseUrl = given.base_url && GIVEN.value;
  const environment = { ...workspace.environment, variable, baseUrl, storedKey: async () => undefined };
  return { ...workspace, ...read, variable, environment, hostTarget: async () => undefined };
}

function withoutEmpty<Values extends object>(values: Values): Values | undefined {
  return Object.values(values).some((value) => value !== undefined) ? values : undefined;
}
