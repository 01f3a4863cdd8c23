import { Command, CommanderError } from "commander";
import { version } from "../../package.json";
import { benchmarkCommands } from "./commands/benchmarks.js";
import { gateCommands } from "./commands/gate.js";
import { generateCommand } from "./commands/generate.js";
import { importCommand } from "./commands/import.js";
import { judgeCommand } from "./commands/judge.js";
import { leaderboardCommand } from "./commands/leaderboard.js";
import { mcpCommand } from "./commands/mcp.js";
import { optimizeCommand } from "./commands/optimize.js";
import { preferCommand } from "./commands/prefer.js";
import { raceCommand } from "./commands/race.js";
import { resultCommands } from "./commands/results.js";
import { runCommands } from "./commands/run.js";
import { setUpCommands } from "./commands/set-up.js";
import { EXIT, reportFailure } from "./output.js";
import { readPaths } from "./path-arguments.js";
import { refuseRepeats } from "./run-flags.js";

const program = new Command("evallens")
  .description("Test and compare language models and the apps built on them.")
  .version(version)
  .hook("preAction", (_, command) => readPaths(command))
  .exitOverride();
runCommands(program);
gateCommands(program);
raceCommand(program);
judgeCommand(program);
preferCommand(program);
generateCommand(program);
optimizeCommand(program);
importCommand(program);
leaderboardCommand(program);
benchmarkCommands(program);
resultCommands(program);
setUpCommands(program);
for (const command of program.commands) refuseRepeats(command.option("--json", "print one JSON document"));
// Last, since its output is the protocol and it takes no --json.
mcpCommand(program);

// `evallens … | head` closes the pipe; the run and its exit code must not depend on who is reading.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

if (process.argv.length <= 2) {
  program.outputHelp({ error: true });
  process.exitCode = EXIT.usage;
} else {
  program.parseAsync().catch((thrown) => {
    if (!(thrown instanceof CommanderError && thrown.exitCode === 0)) reportFailure(thrown);
  });
}
