import type { Command } from "commander";

export function raceCommand(_program: Command): void {}
