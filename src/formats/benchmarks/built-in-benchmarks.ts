import type { Benchmark } from "./benchmark.js";
import { financeBench } from "./financebench.js";
import { marketing } from "./marketing.js";
import { mmlu } from "./mmlu.js";
import { pulze } from "./pulze.js";

export const BUILT_IN_BENCHMARKS: Benchmark[] = [financeBench, mmlu, pulze, marketing];
