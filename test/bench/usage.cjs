// Preloaded into every Node process that the benchmark starts, to report what the process used.
if (require("node:worker_threads").isMainThread) {
  process.on("exit", () => {
    require("node:fs").appendFileSync(process.env.BENCH_USAGE, `${JSON.stringify(process.resourceUsage())}\n`);
  });
}
