import type { Command } from "commander";

export function leaderboardCommand(_program: Command): void {}
