import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { groupBy } from "../../src/core/group-by.js";
import { seeded } from "../support/random.js";
import { dataOf, type SlipOutcome, trySlips } from "../support/yaml-slips.js";

/** Puts seeded slips into the YAML files of a folder, and counts the right lines and fixes. Arguments: FOLDER [ROUNDS] [SEED] */
async function main([folder = ".", rounds = "100", seed = "1"]: string[]): Promise<void> {
  const random = seeded(Number(seed));
  const names = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((name) => /\.ya?ml$/.test(name));
  // A package may hold hundreds of generated files in one folder, so a folder is drawn first.
  const folders = groupBy(names.sort(), (name) => join(name, ".."));
  const draw = <Item>(items: Item[]) => items[Math.floor(random() * items.length)] as Item;
  const outcomes: SlipOutcome[] = [];
  for (let round = 0; round < Number(rounds); round++) {
    const text = readFileSync(join(folder, draw(draw(folders))), "utf8");
    if (dataOf(text)) outcomes.push(...(await trySlips(text, random)));
  }
  const count = (some: SlipOutcome[]) => {
    const broken = some.filter(({ text }) => dataOf(text) === undefined);
    const valid = some.filter((each) => !broken.includes(each));
    const of = (list: SlipOutcome[], key: keyof SlipOutcome) => list.filter((each) => each[key]).length;
    const stillYaml = { "still YAML": valid.length, noticed: of(valid, "noticed"), mended: of(valid, "restored") };
    return { "not YAML": broken.length, line: of(broken, "rightLine"), fix: of(broken, "restored"), ...stillYaml };
  };
  const kinds = groupBy(outcomes, ({ kind }) => kind).map((some) => [some[0].kind, count(some)]);
  console.table(Object.fromEntries([...kinds, ["all", count(outcomes)]]));
}

void main(process.argv.slice(2));
