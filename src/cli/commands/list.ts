import type { Command } from "commander";

export function listCommand(_program: Command): void {}
