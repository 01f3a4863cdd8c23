import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { crashOf, PARSERS, PIECES } from "../support/parsers.js";
import type { Figure } from "./figure.js";

const SIZE = 2 ** 15;

/** Gives each parser each piece of syntax, repeated to 32 KB, and names the slowest. Quadratic work takes seconds. */
export async function measureSlowInputs(): Promise<Figure[]> {
  const folder = mkdtempSync(join(tmpdir(), "evallens-slow-"));
  const figures: Figure[] = [];
  for (const [name, parse] of Object.entries(PARSERS)) {
    let worst = { piece: "", ms: 0 };
    for (const piece of PIECES) {
      const before = process.cpuUsage();
      const crash = await crashOf(() => parse(`x ${piece.repeat(SIZE / piece.length)} y`, folder));
      if (crash) throw new Error(`Reading ${name} of ${JSON.stringify(piece)}: ${crash}`);
      const ms = process.cpuUsage(before).user / 1000;
      if (ms > worst.ms) worst = { piece, ms };
    }
    const shown = JSON.stringify(worst.piece).replace("|", "\\|");
    figures.push({ name: `Reading ${name}, at worst (${shown})`, value: worst.ms, unit: "ms", target: 250 });
  }
  rmSync(folder, { recursive: true });
  return figures;
}
