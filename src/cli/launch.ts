#!/usr/bin/env node
import { join } from "node:path";
import { requireCached } from "./code-cache.js";

// The command and the names of its flags decide most of what is run.
const use = process.argv.slice(2).flatMap((word, at) => (at === 0 ? /^[a-z-]+$/ : /^--?[a-z-]+/).exec(word) ?? []);
requireCached(join(DIST_DIR, "cli-main.js"), use.sort().join(" "));
