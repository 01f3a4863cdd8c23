import type { Picked } from "../../core/run.js";
import type { Target } from "../../core/target.js";
import type { TargetSpec } from "../../core/target-spec.js";
import type { FileSettings } from "../../formats/suite-file.js";
import type { Environment } from "../../targets/environment.js";
import { DEFAULTS } from "../../targets/models/defaults.js";
import { providerNamed } from "../../targets/models/providers.js";
import { findEndpoint } from "../../targets/models/route.js";
import type { Workspace } from "../workspace.js";

/** Every name that some key could have picked, under what the files say now. No key is looked at. */
export function possibleDefaults({ environment }: Workspace, role: Picked["role"], context: Asking): string[] {
  const inFiles = !["provider", "flag", "environment"].includes(endpointNamedBy(environment, context.settings));
  return (inFiles ? [...ownDefaults(context), BARE] : DEFAULTS).map((row) => row[role]);
}

export interface Asking {
  settings?: FileSettings;
  /** For a rater: those whose replies it judges. */
  tested?: (TargetSpec | Target)[];
}

export type Defaults = (typeof DEFAULTS)[number];

export const [BARE] = DEFAULTS;

/** Models that are compared need one rater, so a file's models count together, also when only one of them runs. */
export function ownDefaults({ tested = [], settings: { targets = [] } = {} }: Asking): Defaults[] {
  const inFile = tested.length > 0 && tested.every(({ name }) => targets.some((target) => target.name === name));
  const models = (inFile ? targets : tested).flatMap((spec) => ("model" in spec ? spec.model : []));
  const providers = new Set(models.map(prefixOf));
  return DEFAULTS.filter(({ provider }) => providers.size === 1 && providers.has(provider));
}

/** The provider that a model's name begins with, if any. */
export const prefixOf = (model: string) => providerNamed(/^(.+?)\//.exec(model)?.[1] ?? "")?.prefix;

export function endpointNamedBy(environment: Environment, settings?: FileSettings): string {
  try {
    return findEndpoint(undefined, environment, settings?.baseUrl).namedBy;
  } catch {
    // An address with a fault, or with a variable yet to be filled, is still the user's own.
    return "file";
  }
}
