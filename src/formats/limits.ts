import { formatCount } from "../core/wording.js";

/** Each is far above real use, and low enough that a file past it is refused before it can exhaust memory. */
export const LIMITS = {
  /** Lists and objects inside one another. */
  depth: 100,
  /** Cases times prompts. */
  cases: 1_000_000,
  /** Rows times columns of one table. */
  cells: 20_000_000,
  /** Values that YAML aliases add to a file by repeating others. */
  repeatedValues: 2_000_000,
  /** The same for `$ref` in a promptfoo config. */
  referencedValues: 250_000,
  /** A workbook or a Parquet file, once it is unpacked. */
  unpackedMegabytes: 256,
  yamlMegabytes: 16,
  /** YAML that cannot be parsed case by case: the parser needs over a hundred times its size in memory. */
  wholeYamlMegabytes: 2,
  /** Past this many, the rest of a file's problems are counted and not placed. */
  problems: 1000,
};

export const TOO_DEEP = `Lists and objects are nested more than ${LIMITS.depth} deep, which is the limit.`;
export const TOO_MANY_CELLS = `This is over the limit of ${formatCount(LIMITS.cells)} cells.`;
export const TOO_LARGE_UNPACKED = `Unpacked, this file is over the limit of ${LIMITS.unpackedMegabytes} MB. Split it.`;
export const TOO_MANY = `This file has over ${formatCount(LIMITS.cases)} cases, counted once for each prompt, which is the limit. Split it.`;
