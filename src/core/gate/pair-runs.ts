import { sameEntrant, type TargetName } from "../browse/columns.js";

/**
 * The baseline of the candidate's own model and prompt. Without one the user has switched, and it is the one baseline
 * that the candidate can have replaced: not that of a model which was run `beside` it, and never a guess among several.
 */
export function baselineFor<Baseline extends TargetName>(
  candidate: TargetName,
  baselines: Baseline[],
  beside: TargetName[] = [],
): Baseline | undefined {
  const own = baselines.find((baseline) => sameEntrant(baseline, candidate));
  if (own) return own;
  const spare = baselines.filter((baseline) => !beside.some((run) => sameEntrant(run, baseline)));
  const nearest = [
    spare.filter(({ model }) => model === candidate.model),
    spare.filter(({ template }) => template === candidate.template),
    spare,
  ].find((alike) => alike.length > 0);
  return nearest?.length === 1 ? nearest[0] : undefined;
}

/** A baseline keeps no settings, so only its model and its prompt can tell it from another. */
export function baselineLabel({ model, template }: TargetName, among: TargetName[]): string {
  return among.some((other) => other.template !== template) ? `${model} · ${template}` : model;
}
