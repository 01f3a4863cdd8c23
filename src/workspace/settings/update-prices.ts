import { mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { patiently } from "../../core/busy-files.js";
import { messageOf, UsageError } from "../../core/errors.js";
import {
  bundledPriceList,
  currentPriceList,
  fetchedListPath,
  type PriceList,
} from "../../targets/models/price-list.js";
import { readPriceList } from "../../targets/models/read-price-list.js";
import { httpFetch } from "../../targets/network/http-fetch.js";
import type { Workspace } from "../workspace.js";

/** Fetches the price list and stores it whole. Throws a `UsageError`, and keeps the present one, if it cannot be trusted. */
export async function updatePrices({ settings, secrets }: Workspace) {
  const present = await currentPriceList();
  try {
    const { host } = new URL(settings.priceListUrl);
    const { status, headers, text } = await httpFetch(settings.priceListUrl, { timeoutMs: 60_000 });
    if (status !== 200) throw new Error(`${host} answered HTTP ${status}`);
    const list = readPriceList(parsed(text, host), dateOf(headers["last-modified"]));
    if (list.date < present.date) throw new Error(`the list at ${host} is older, from ${list.date}`);

    // A list holds no date, and a copy of an old one looks new. Models are seldom taken out, so those that it lacks tell.
    const [models, known] = [modelsOf(list), modelsOf(await bundledPriceList())];
    const lacking = [...known].filter((model) => !models.has(model)).length;
    if (lacking > known.size / 20)
      throw new Error(`the list at ${host} lacks ${lacking} models, so it is old or a part`);

    const path = fetchedListPath();
    await mkdir(dirname(path), { recursive: true });
    await patiently(() => writeFileAtomic(path, JSON.stringify(list)));
    const said = `The price list is now that of ${list.date} from ${host}, with ${models.size} models.`;
    return { date: list.date, models: models.size, path, said };
  } catch (thrown) {
    const why = secrets.redact(messageOf(thrown)).replace(/\.$/, "");
    throw new UsageError(`Prices were not updated: ${why}. The list of ${present.date} stays in use.`);
  }
}

function parsed(text: string, host: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new Error(`what ${host} sent is not JSON`);
  }
}

/** Never after today, or it would outlast the lists of later releases. */
function dateOf(modified = ""): string {
  return new Date(Math.min(Date.parse(modified) || Date.now(), Date.now())).toISOString().slice(0, 10);
}

function modelsOf({ providers }: PriceList): Set<string> {
  return new Set(providers.flatMap(({ id, models }) => models.map((model) => `${id} ${model.id}`)));
}
