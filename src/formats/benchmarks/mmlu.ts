import { type Benchmark, pulzeFiles } from "./benchmark.js";
import { MMLU_CHECKSUMS } from "./mmlu-checksums.js";

export const mmlu: Benchmark = {
  id: "mmlu",
  title: "MMLU",
  description: "Multiple-choice questions from school level to professional, scored 1 or 0 with no rater.",
  folder: "mmlu",
  data: ["data/*.jsonl"],
  published: pulzeFiles("mmlu/data/mmlu_", MMLU_CHECKSUMS),
  licence: "MIT (Hendrycks et al.), in Pulze's JSONL form (Apache-2.0)",
  unrated: true,
};
