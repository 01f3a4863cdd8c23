import { type Benchmark, pulzeFiles } from "./benchmark.js";
import { PULZE_CHECKSUMS } from "./pulze-checksums.js";

export const pulze: Benchmark = {
  id: "pulze",
  aliases: ["pulze-v0.1"],
  title: "Pulze-v0.1",
  description: "Everyday writing, coding and reasoning tasks, rated by a template.",
  folder: "pulze-v0.1",
  data: ["data/*.jsonl"],
  published: pulzeFiles("pulze-v0.1/data/pulze-v0.1_", PULZE_CHECKSUMS),
  licence: "Apache-2.0, as part of Pulze's repository",
};
