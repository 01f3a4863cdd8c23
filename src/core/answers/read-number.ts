import { findQuantities, type Quantity } from "./quantities.js";

/** The number that a reply commits to. */
export function readNumber(reply: string): Quantity | undefined {
  return findQuantities(reply).at(-1);
}
