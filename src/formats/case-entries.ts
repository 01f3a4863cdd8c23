import { LIMITS } from "./limits.js";
import { attempt, type Fault, isFileLink, type Reading } from "./reading.js";
import { inside, type Place } from "./syntax/document.js";

/** One case as it is written, in whichever file. */
export interface Entry {
  data: unknown;
  place: Place;
}

/**
 * The cases of a list whose items, or whole, may be `file://` paths or globs. `listIn` finds the list in a file that
 * is linked to.
 */
export async function caseEntries(
  list: Entry,
  listIn: (file: Entry) => Entry | Promise<Entry>,
  faults: Fault[],
  reading: Reading,
): Promise<Entry[]> {
  const entries: Entry[] = [];
  const seen = new Set([list.place.document.file]);
  const collect = async ({ data, place }: Entry): Promise<void> => {
    const items = Array.isArray(data) ? data : [data];
    for (let at = 0; at < items.length && entries.length <= LIMITS.cases; at++) {
      const item: Entry = { data: items[at], place: items === data ? inside(place, at) : place };
      if (isFileLink(item.data)) await follow(item.data, item.place);
      else entries.push(item);
    }
  };
  const follow = async (link: string, place: Place) => {
    for (const path of attempt(place, faults, () => reading.expand(link, place)) ?? []) {
      if (seen.has(path)) {
        faults.push({ ...place, message: `The cases of ${path} are already in this suite.` });
        continue;
      }
      seen.add(path);
      const document = await reading.document(path);
      if (document.data === undefined) continue;
      const linked = await listIn({ data: document.data, place: { document, path: [] } });
      if (isEmpty(linked.data)) faults.push({ ...place, message: `${path} has no cases.` });
      else await collect(linked);
    }
  };
  if (!isEmpty(list.data)) await collect(list);
  return entries;
}

const isEmpty = (data: unknown) => data === null || data === undefined || (Array.isArray(data) && data.length === 0);
