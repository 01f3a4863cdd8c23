import type { Command } from "commander";

export function scoreCommand(_program: Command): void {}
