import type { Benchmark } from "./benchmark.js";

export const gsm8k: Benchmark = {
  id: "gsm8k",
  title: "GSM8K",
  description: "Grade-school maths problems, scored 1 or 0 by the final number with no rater.",
  folder: "gsm8k",
  // The upstream folder also holds the training set and models' solutions.
  data: ["data/*test.jsonl"],
  published: [
    {
      subject: "test",
      path: "gsm8k/data/test.jsonl",
      url: "https://raw.githubusercontent.com/openai/grade-school-math/3101c7d5072418e28b9008a6636bde82a006892c/grade_school_math/data/test.jsonl",
      sha256: "3730d312f6e3440559ace48831e51066acaca737f6eabec99bccb9e4b3c39d14",
    },
  ],
  licence: "MIT (Cobbe et al., OpenAI)",
  unrated: true,
  replaceable: true,
};
