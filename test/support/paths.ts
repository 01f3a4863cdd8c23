import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const PROJECT = fileURLToPath(new URL("../..", import.meta.url));
export const CLI = join(PROJECT, "dist", "cli.js");

/** Real benchmarks and labelled replies, which are not part of the project. Tests that need them skip without. */
export const DATA = resolve(PROJECT, process.env.EVALLENS_TEST_DATA ?? "../shared/data");
export const HAS_DATA = existsSync(DATA);
