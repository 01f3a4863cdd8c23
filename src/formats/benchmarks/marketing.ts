import { builtInTemplate } from "../templates/built-in-templates.js";
import type { Benchmark } from "./benchmark.js";
import { mmlu } from "./mmlu.js";
import { pulze } from "./pulze.js";

/** Pulze has not published this one, so two of its subjects are taken from the benchmarks that they came from. */
export const marketing: Benchmark = {
  id: "marketing",
  title: "Marketing",
  description:
    "Marketing tasks, rated on strategy, creativity, practicality and audience, and MMLU's marketing questions.",
  folder: "marketing",
  data: ["*.jsonl", "data/*.jsonl"],
  published: [
    ...pulze.published.filter(({ subject }) => subject === "writing_marketing_materials"),
    ...mmlu.published.filter(({ subject }) => subject === "marketing"),
  ],
  licence: `writing_marketing_materials: ${pulze.licence}. marketing: ${mmlu.licence}`,
  unpublished: ["Ulta Beauty"],
  subjectOf: (_row, fileSubject) => fileSubject,
  template: builtInTemplate("Strategy, creativity, practicality and audience.", {
    strategy: "Whether a sound marketing idea, tied to the goal, lies behind it.",
    creativity: "How fresh and memorable it is.",
    practicality: "Whether a team could use it as it stands.",
    audience: "How well it speaks to the people that it is meant for.",
  }),
};
