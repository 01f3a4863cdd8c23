import { existsSync } from "node:fs";
import { join } from "node:path";
import which from "which";
import { runProgram } from "./run-program.js";
import { CODE_SERVER, LLAMA_CPP } from "./test-tools.js";

/** Installs the real programs that tests use, where this machine can. Tests that lack theirs report as skipped. */
export function installTestTools(): void {
  const has = (program: string) => which.sync(program, { nothrow: true }) !== null;
  for (const { spec, prefix, program } of [CODE_SERVER, LLAMA_CPP]) {
    if (has("micromamba") && process.platform === "linux" && !existsSync(join(prefix, program))) {
      runProgram("micromamba", ["create", "--yes", "--quiet", "--prefix", prefix, "--channel", "conda-forge", spec]);
    }
  }
  if (!has("chromium") && has("apt-get") && process.getuid?.() === 0) {
    runProgram("apt-get", ["update", "--quiet"]);
    runProgram("apt-get", ["install", "--yes", "--quiet", "--no-install-recommends", "chromium"]);
  }
}
