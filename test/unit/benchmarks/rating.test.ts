import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import type { ScoreContext } from "../../../src/core/scorer.js";
import { ratingCheck, verdictOf } from "../../../src/core/scorers/rating.js";
import type { Request } from "../../../src/core/target.js";
import { PULZE_DIMENSIONS } from "../../../src/formats/templates/built-in-templates.js";
import { readTemplate, templateProblems } from "../../../src/formats/templates/read-template.js";
import { CHECKOUT } from "../../support/benchmark-files.js";
import { HAS_DATA } from "../../support/paths.js";

function templateOf(file: object) {
  const { template, problems } = readTemplate("t.json", JSON.stringify(file));
  return template ?? expect.fail(problems[0]?.message);
}

const graded = (evaluation_prompt: string, more = {}) => ({
  evaluation_prompt,
  metrics_config: { metrics: ["Accuracy", "Writing Style"], ...more },
});

async function rate(file: object, ...replies: unknown[]) {
  const asked: Request[] = [];
  const ask: ScoreContext["ask"] = async (_grader, request) => {
    const output = JSON.stringify(replies[asked.push(request) - 1] ?? replies[0]);
    return { output, tokens: null, cost_usd: null, latency_ms: null };
  };
  const { scorer } = ratingCheck(templateOf(file).rating);
  return { verdict: await scorer({ id: "1", input: "Q" }, "the answer", { ask } as ScoreContext), asked };
}

describe("a rating", () => {
  const outOfTen = graded("Grade from 0 to 10.");

  it("is our own mean of the dimensions, stored with the reasoning", async () => {
    const { verdict, asked } = await rate(outOfTen, {
      accuracy: 8,
      writing_style: 6,
      overall_score: 0.1,
      reasoning: "Fine.",
    });
    expect(verdict).toEqual({
      score: 0.7,
      pass: true,
      reason: "Fine.",
      dimensions: { accuracy: 0.8, writing_style: 0.6 },
    });
    expect(asked[0]?.messages[0]?.content).toContain("from 0 (worst) to 10 (best)");
  });

  it("takes 1 out of 10 for a bad grade", async () => {
    expect((await rate(outOfTen, { accuracy: 1, writing_style: 1 })).verdict).toMatchObject({
      score: 0.1,
      pass: false,
    });
  });

  it("does not let good style rescue a wrong answer", async () => {
    const { verdict } = await rate(outOfTen, { accuracy: 4, writing_style: 10, passed: true });
    expect(verdict).toMatchObject({ score: 0.7, pass: false, reason: "The accuracy is 0.4, and a pass needs 0.6." });
  });

  it("reads grades that are nested, quoted or written as fractions", async () => {
    const { verdict } = await rate(outOfTen, { scores: { Accuracy: "8/10", "Writing Style": { score: 6 } } });
    expect(verdict).toMatchObject({ score: 0.7 });
  });

  it.each([{ accuracy: 8 }, { accuracy: 11, writing_style: 5 }, { accuracy: null, writing_style: 5 }])(
    "asks once more after %j, and then has no verdict",
    async (reply) => {
      await expect(rate(outOfTen, reply)).rejects.toMatchObject({ kind: "scorer" });
      expect((await rate(outOfTen, reply, { accuracy: 5, writing_style: 5 })).verdict).toMatchObject({ score: 0.5 });
    },
  );

  it("keeps the answer out of the instructions", async () => {
    const { asked } = await rate(graded("Rate {response}."), { accuracy: 1, writing_style: 1 });
    expect(asked[0]?.messages[0]?.content).toContain("Rate (see <RESPONSE>).");
  });

  it.skipIf(!HAS_DATA)("fails all 99 plainly wrong answers of pulze-v1.0, of which the mean would pass 93", () => {
    const folder = join(CHECKOUT, "pulze-v1.0/results");
    const rows = readdirSync(folder).flatMap((file) => readFileSync(join(folder, file), "utf8").trim().split("\n"));
    const verdicts = rows
      .map((line) => JSON.parse(line))
      .filter(({ correctness }) => correctness <= 2)
      .map((row) => Object.fromEntries(Object.keys(PULZE_DIMENSIONS).map((name) => [name, row[name] / 10])))
      .map((grades) => verdictOf(grades, { threshold: 0.6 }));
    expect(verdicts).toHaveLength(99);
    expect(verdicts.filter(({ score }) => score >= 0.6 - 1e-9)).toHaveLength(93);
    expect(verdicts.filter(({ pass }) => pass)).toHaveLength(0);
  });
});

describe("a template", () => {
  it.each([
    ["Rate each on a scale of 1 to 5. Explain in 1-2 sentences.", "1,5 1,5"],
    ["Give each a mark out of 100.", "0,100 0,100"],
    ["GRADE from 0 (worst) to 10 (best). Overall is the average, normalized to 0-1.", "0,10 0,10"],
    ["Score 0-3 for poor work.\n4-7: fair\n8-10: good", "0,10 0,10"],
    ["Use a score between 0.0 and 1.0. Pay heed to 2019-2023 and to items 1 and 2.", "0,1 0,1"],
    ['Reply {"accuracy": <0-10>, "writing_style": <1-5>, "overall_score": <0-1>}', "0,10 1,5"],
    ["1. **Accuracy** (1-7): right?\n2. **Writing style** (1-7): neat?", "1,7 1,7"],
    ["Rate the overall quality on a scale of 1-10.", "1,10 1,10"],
    ["Use a 5-point scale.", "1,5 1,5"],
    ["Judge it fairly. Check steps 1 and 2.", "0,1 0,1"],
  ])("that says %j has the scales %s", (prompt, scales) => {
    expect(
      templateOf(graded(prompt))
        .rating.dimensions.map(({ scale }) => scale)
        .join(" "),
    ).toBe(scales);
  });

  it("must choose when it states two scales, and may give its threshold as a grade", () => {
    const prompt = "Rate from 1 to 5. Score from 0 to 100.";
    expect(() => templateOf(graded(prompt))).toThrow("states the scales");
    expect(templateOf(graded(prompt, { scale: [1, 5], threshold: 4 })).rating.threshold).toBe(0.75);
  });

  it("makes a dimension of each criterion", () => {
    const evaluation_criteria = ["Accuracy: right facts", "Is it polite?", "简洁"];
    const { dimensions } = templateOf({ evaluation_criteria }).rating;
    expect(dimensions.map(({ name }) => name)).toEqual(["accuracy", "is_it_polite", "简洁"]);
  });

  it("passes on its rater, headers and payloads, and takes smart for no rater", () => {
    const config = {
      model_to_evaluate: { payload: { temperature: 0, top_p: 1 } },
      rater_model: { headers: { a: "b" } },
    };
    expect(templateOf({ ...graded("."), config, rater_model: "judge" })).toMatchObject({
      rater: "judge",
      params: { temperature: 0, extra_body: { top_p: 1 } },
      raterParams: { headers: { a: "b" } },
    });
    expect(templateOf({ ...graded("."), rater_model: "smart" }).rater).toBeUndefined();
  });

  it.each([
    ['{"evaluation_prompt": "x",\n"metrics_config": {"threshold": "high"}}', 2, 33, "threshold"],
    ['{"evaluation_prompt": "x",\n"metrics_config": {"treshold": 0.9}}', 2, 32, 'Did you mean "threshold"'],
    ['{"evaluation_prompt": "x",\n"prompt_template": "Hello"}', 2, 20, "no {question}"],
    ['{"rater_model": "x"}', 1, 1, "rates nothing"],
  ])("%j has a problem at its place", (text, line, column, message) => {
    expect(templateProblems("t.json", text)).toMatchObject([
      { line, column, message: expect.stringContaining(message) },
    ]);
  });

  it.skipIf(!HAS_DATA).each([
    ["templates/academic_assessment_template.json", 4, 1],
    ["templates/code_quality_assessment.json", 6, 1],
    ["templates/customer_support_quality.json", 6, 1],
    ["templates/pulze_multi_dimensional_evaluation.json", 7, 10],
    ["pulze-v0.1/templates/pulze_multi_dimensional_evaluation.json", 7, 10],
    ["pulze-v1.0/templates/pulze_multi_dimensional_evaluation_pulze_v01.json", 7, 10],
  ])("of Pulze's, %s, has %i dimensions out of %i", (path, count, best) => {
    const { rating } = templateOf(JSON.parse(readFileSync(join(CHECKOUT, path), "utf8")));
    expect(rating.dimensions.map(({ scale }) => scale)).toEqual(Array(count).fill([0, best]));
  });
});
