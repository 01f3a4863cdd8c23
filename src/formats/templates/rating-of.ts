import type { Scale } from "../../core/judge/read-score.js";
import { DEFAULT_THRESHOLD, type Dimension, dimensionName, type Rating } from "../../core/scorers/rating.js";
import { statedScales } from "./stated-scale.js";
import type { TemplateFile } from "./template-schema.js";

/** Reports a problem at a path into the file's JSON. */
export type ReportProblem = (at: (string | number)[], message: string) => void;

/** What a template file asks of the rater. The scale comes from the file alone: a reply of 1 could mean either end. */
export function ratingOf(file: TemplateFile, complain: ReportProblem): Rating {
  const { evaluation_prompt: prompt, metrics_config: { scale: given, threshold = DEFAULT_THRESHOLD } = {} } = file;
  const named = dimensionsOf(file);
  if (named.length === 0) {
    complain([], 'This template rates nothing. Give it "evaluation_criteria" or an "evaluation_prompt".');
  }
  const names = named.map(({ name }) => name);
  const stating = [prompt, ...named.map(({ name, description = "" }) => `${name}: ${description}`)].join("\n");
  const scales = names.map((name) => (given ? [given as unknown as Scale] : statedScales(stating, name, names)));
  const ambiguous = scales.find((stated) => stated.length > 1)?.map((scale) => scale.join(" to "));
  if (ambiguous) {
    const advice = 'Say which one the grades use, such as "scale": [0, 10] in "metrics_config".';
    complain(["evaluation_prompt"], `The template states the scales ${ambiguous.join(" and ")}. ${advice}`);
  }
  const fallback = scales.flat()[0] ?? [0, 1];
  const dimensions = named.map((dimension, at) => ({ ...dimension, scale: scales[at]?.[0] ?? fallback }));

  const [worst, best] = fallback;
  if (worst >= best) complain(["metrics_config", "scale"], "The scale is the worst grade and then a higher, best one.");
  else if (threshold > Math.max(best, 1)) {
    complain(["metrics_config", "threshold"], `No answer can reach ${threshold}: grades go from ${worst} to ${best}.`);
  }
  return {
    instructions: prompt ? referToMaterial(prompt) : BY_CRITERIA,
    dimensions,
    threshold: threshold > 1 ? (threshold - worst) / (best - worst) : threshold,
  };
}

const BY_CRITERIA =
  "You grade one response to a prompt, on each criterion below by itself. Where an expected answer is given, take it as right.";

/** Fields that a rater is asked for, and that are not grades. */
const NOT_GRADES = /^(overall(_score)?|average|reason(ing)?|explanation|feedback|comments?|pass(ed)?|confidence)$/;

function dimensionsOf(file: TemplateFile): Omit<Dimension, "scale">[] {
  const { evaluation_prompt: prompt, evaluation_criteria: criteria = [], metrics_config: { metrics = [] } = {} } = file;
  const found = new Map<string, string | undefined>();
  for (const metric of metrics) found.set(dimensionName(metric), undefined);
  const listed = typeof criteria === "string" ? [criteria] : criteria;
  const described = Array.isArray(listed) ? listed : Object.entries(listed).map((entry) => entry.join(": "));
  for (const criterion of described.filter((text) => text.trim() !== "")) {
    const name = nameOfCriterion(criterion);
    found.set(found.get(name) === undefined ? name : `${name}_${found.size + 1}`, criterion);
  }
  if (found.size === 0) {
    // The instructions may show the JSON that they want: `"clarity": <0-10>`.
    const shown = prompt?.matchAll(/"([\w ]+)"\s*:\s*(?:<[^>\n]*)?(?:\d|float|number|int|grade|score)/gi) ?? [];
    for (const [, name = ""] of shown) found.set(dimensionName(name), undefined);
  }
  const graded = [...found].filter(([name]) => name !== "" && !NOT_GRADES.test(name));
  if (graded.length > 0 || !(prompt || found.size > 0))
    return graded.map(([name, description]) => ({ name, description }));
  return [{ name: [...found.keys()].find((name) => name.startsWith("overall")) ?? "score" }];
}

/** "Accuracy: the facts are right" is `accuracy`. A sentence keeps its words, so that "…is correct" still gates a pass. */
function nameOfCriterion(criterion: string): string {
  const [heading = ""] = criterion.replace(/^\s*\d+[.)]\s+/, "").split(/:| [-–—] | \(/);
  return dimensionName(heading).split("_").slice(0, 10).join("_") || "criterion";
}

/** The answer is never pasted into the instructions, where it could pass for one of them. */
function referToMaterial(prompt: string): string {
  return prompt.replace(/\{\{?\s*(\w+)\s*\}\}?/g, (whole, name: string) => {
    const label = Object.entries(MATERIAL).find(([, names]) => names.includes(name.toLowerCase()))?.[0];
    return label ? `(see <${label}>)` : whole;
  });
}

const MATERIAL = {
  PROMPT: ["question", "prompt", "context"],
  EXPECTED_ANSWER: ["expected", "expected_answer", "gold_answer"],
  RESPONSE: ["response", "model_answer", "model_response", "output"],
};
