import type { Command } from "commander";

export function downloadCommand(_program: Command): void {}
