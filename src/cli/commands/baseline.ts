import type { Command } from "commander";

export function baselineCommand(_program: Command): void {}
