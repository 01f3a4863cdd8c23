import { Command, CommanderError } from "commander";
import { version } from "../../package.json";
import { baselineCommand } from "./commands/baseline.js";
import { configCommand } from "./commands/config.js";
import { downloadCommand } from "./commands/download.js";
import { gateCommand } from "./commands/gate.js";
import { initCommand } from "./commands/init.js";
import { leaderboardCommand } from "./commands/leaderboard.js";
import { listCommand } from "./commands/list.js";
import { mergeCommand } from "./commands/merge.js";
import { pruneCommand } from "./commands/prune.js";
import { raceCommand } from "./commands/race.js";
import { reportCommand } from "./commands/report.js";
import { runCommand } from "./commands/run.js";
import { scoreCommand } from "./commands/score.js";
import { EXIT, reportFailure } from "./exit.js";

const COMMANDS = [
  runCommand,
  gateCommand,
  baselineCommand,
  raceCommand,
  leaderboardCommand,
  listCommand,
  downloadCommand,
  scoreCommand,
  reportCommand,
  mergeCommand,
  pruneCommand,
  configCommand,
  initCommand,
];

const program = new Command("evallens")
  .description("Test and compare language models and the apps built on them.")
  .version(version)
  .exitOverride();
for (const register of COMMANDS) register(program);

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
