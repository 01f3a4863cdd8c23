import { joined, type List } from "../core/lazy-list.js";
import { LIMITS } from "./limits.js";
import { attempt, type Fault, isFileLink, type Reading } from "./reading.js";
import { type Document, inside, type Place } from "./syntax/document.js";

/** One case as it is written, in whichever file. */
export interface Entry {
  data: unknown;
  place: Place;
}

export const entryOf = (document: Document): Entry => ({ data: document.data, place: { document, path: [] } });

/** The items of a list. A single value serves as a list of one. */
export function itemsOf({ data, place }: Entry): Entry[] {
  if (Array.isArray(data)) return data.map((item, at) => ({ data: item, place: inside(place, at) }));
  return data === undefined || data === null ? [] : [{ data, place }];
}

/**
 * The cases of a list whose items, or whole, may be `file://` paths or globs. `listIn` gives the list in a file that
 * is linked to, and nothing for one that cannot be read. The parts of a large file are read again on each pass.
 */
export async function caseEntries(
  list: Entry,
  listIn: (path: string) => Promise<Entry | undefined>,
  faults: Fault[],
  reading: Reading,
  casesOf = itemsOf,
): Promise<List<Entry>> {
  const lists: List<Entry>[] = [];
  const seen = new Set([list.place.document.file]);
  let count = 0;
  const add = (entries: List<Entry>) => {
    lists.push(entries);
    count += entries.length;
  };
  const collect = async (items: Entry[]): Promise<void> => {
    if (!items.some(({ data }) => isFileLink(data))) return add(items);
    for (const item of items) {
      if (isFileLink(item.data) && count <= LIMITS.cases) await follow(item.data, item.place);
      else add([item]);
    }
  };
  const collectFile = async (first: Entry) => {
    for (let part: Entry | undefined = first; part; ) {
      const { again, next }: Document = part.place.document;
      const items = casesOf(part);
      if (again && !items.some(({ data }) => isFileLink(data))) add(readAgain(again, items.length, casesOf));
      else await collect(items);
      part = next && count <= LIMITS.cases && !reading.isFull ? entryOf(reading.noting(next())) : undefined;
    }
  };
  const follow = async (link: string, place: Place) => {
    for (const path of attempt(place, faults, () => reading.expand(link, place)) ?? []) {
      if (seen.has(path)) {
        faults.push({ ...place, message: `The cases of ${path} are already in this suite.` });
        continue;
      }
      seen.add(path);
      const linked = await listIn(path);
      if (!linked) continue;
      const before = count + faults.length;
      await collectFile(linked);
      if (count + faults.length === before) faults.push({ ...place, message: `${path} has no cases.` });
    }
  };
  await collectFile(list);
  return joined(lists);
}

function readAgain(read: () => Document, length: number, casesOf: typeof itemsOf): List<Entry> {
  return { length, [Symbol.iterator]: () => casesOf(entryOf(read())).values() };
}
