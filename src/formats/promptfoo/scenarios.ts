import { fieldsOf } from "../../core/loose-json.js";
import { type Entry, itemsOf } from "../case-entries.js";
import type { Fault } from "../reading.js";
import { type Config, child } from "./config.js";
import { linkedItems, testEntries } from "./tests.js";

/** Each scenario's tests, once with each entry of its `config`. */
export async function scenarioEntries(list: Entry, faults: Fault[], config: Config): Promise<Entry[]> {
  const entries: Entry[] = [];
  for (const scenario of await linkedItems(list, faults, config)) {
    const shared = await testEntries(child(scenario, "config"), faults, config);
    const written = await testEntries(child(scenario, "tests"), faults, config);
    if (shared.length === 0) faults.push({ ...scenario.place, message: 'A scenario needs a "config" list.' });
    for (const base of shared) {
      for (const test of written.length > 0 ? written : [{ ...base, data: {} }]) entries.push(merged(base, test));
    }
  }
  return entries;
}

function merged(base: Entry, test: Entry): Entry {
  const [below, above] = [fieldsOf(base.data), fieldsOf(test.data)];
  const both = (key: string) => ({ [key]: { ...fieldsOf(below[key]), ...fieldsOf(above[key]) } });
  // The test's own come first, so that their places are right.
  const assert = [test, base].flatMap((entry) => itemsOf(child(entry, "assert"))).map(({ data }) => data);
  return { ...test, data: { ...below, ...above, ...both("vars"), ...both("options"), ...both("metadata"), assert } };
}
