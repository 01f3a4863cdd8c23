import { statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, resolve } from "node:path";
import type { Command } from "commander";
import { UsageError } from "../../core/errors.js";
import { AGENT_LIMITS } from "../../core/estimate.js";
import { interruption } from "../interaction.js";
import { note } from "../output.js";
import { amount, collect } from "../run-flags.js";

interface Flags {
  budget: number;
  maxCalls: number;
  allowHost?: string[];
  verbose?: boolean;
}

export function mcpCommand(program: Command): void {
  program
    .command("mcp")
    .description("serve a coding agent over the Model Context Protocol, on standard input and output")
    .argument("[folder]", "the workspace, which the agent cannot leave", ".")
    .option("--budget <usd>", "the most that the agent may spend until the server ends", amount, AGENT_LIMITS.usd)
    .option("--max-calls <count>", "the most calls of unknown cost to your own systems", amount, AGENT_LIMITS.calls)
    .option("--allow-host <host>", "let keys go to this host that a workspace file names (repeatable)", collect)
    .option("-v, --verbose", "log each call on standard error")
    .action(async (folder: string, { budget, maxCalls, allowHost, verbose }: Flags) => {
      const root = resolve(folder);
      if (!statSync(root, { throwIfNoEntry: false })?.isDirectory()) throw new UsageError(`${root} is not a folder.`);
      // Some clients start their servers there, whatever project is open.
      if (folder === "." && (root === homedir() || root === dirname(root)))
        throw new UsageError(`This would give an agent all of ${root}. Name the project: evallens mcp FOLDER`);
      const [{ createAgentEngine, Spending }, { serve }] = await Promise.all([
        import("../../engine/agent-engine.js"),
        import("../../mcp/server.js"),
      ]);
      const agent = createAgentEngine({
        options: () => ({ root, allowedHosts: allowHost, log: verbose ? note : undefined }),
        limits: () => ({ usd: budget, calls: maxCalls }),
        advice: "Only the user can raise it, with --budget or --max-calls where the server is started.",
        spending: new Spending(),
      });
      const server = serve(agent, process.stdin, process.stdout);
      interruption().addEventListener("abort", () => server.close().finally(() => process.stdin.destroy()));
    });
}
