import type { Span } from "../core/problem.js";
import type { FileCase } from "./suite-file.js";
import { type Place, spanOf } from "./syntax/document.js";

/** Gives a case a `span` that is looked up when it is read: a run needs none, and finding them takes a scan. */
export function placedCase(place: Place, testCase: UnplacedCase): FileCase {
  Object.assign(testCase, { writtenIn: place.document.file });
  Object.defineProperty(testCase, PLACE, { value: place });
  return Object.defineProperty(testCase, "span", SPAN) as FileCase;
}

export type UnplacedCase = Omit<FileCase, "span" | "writtenIn">;

const PLACE = Symbol("place");

/** One getter for all cases: with one each, V8 keeps every case as a hash table. */
const SPAN = {
  enumerable: true,
  get(this: { [PLACE]: Place }): Span {
    return spanOf(this[PLACE]);
  },
};
