import type { PriceOverride } from "../../core/estimate.js";
import type { Tokens } from "../../core/target.js";
import type { Environment } from "../environment.js";
import { providerNamed } from "./providers.js";
import { makerOf, type Route } from "./route.js";

/** What a model's calls cost, in US dollars. `names` are those under which the user may have set a price. */
export async function findPricing(
  route: Priced,
  names: string[],
  environment: Pick<Environment, "prices">,
  batch: boolean,
): Promise<Pricing> {
  const share = batch ? 0.5 : 1;
  const set = [...names, route.model].find((name) => Object.hasOwn(environment.prices, name));
  const override = set === undefined ? undefined : environment.prices[set];
  if (override) {
    const of = (tokens: Tokens) => atRates(override, tokens) * share;
    return { cost: (tokens) => tokens && of(tokens), atMost: (tokens) => atRates(dearest(override), tokens) * share };
  }
  if (route.local) return { cost: () => 0, atMost: () => 0 };
  const listed = await fromPriceList(route);
  return {
    cost: (tokens, reported) => reported ?? (tokens && listed ? listed.of(tokens) * share : null),
    atMost: listed && ((tokens) => listed.atMost(tokens) * share),
  };
}

type Priced = Pick<Route, "provider" | "model" | "local">;

export interface Pricing {
  /** Null when unknown. `reported` is the server's own figure. */
  cost(tokens: Tokens | null, reported?: number): number | null;
  /** The most that so many tokens can cost. Absent when the price is unknown. */
  atMost?(tokens: Tokens): number;
}

function atRates(rates: PriceOverride, { input, output, cached = 0, cache_write = 0 }: Tokens): number {
  const cache = cached * (rates.cached ?? rates.input) + cache_write * (rates.cache_write ?? rates.input);
  return ((input - cached - cache_write) * rates.input + cache + output * rates.output) / 1e6;
}

/** Any part of a prompt may be read from the cache, or written to it. */
function dearest({ input, output, cached = 0, cache_write = 0 }: PriceOverride): PriceOverride {
  return { input: Math.max(input, cached, cache_write), output };
}

async function fromPriceList(route: Priced) {
  const listings = listingsOf(route);
  if (listings.length === 0) return undefined;
  const { currentPriceList, findListed, ratesOf } = await import("./price-list.js");
  const list = await currentPriceList();
  const model = listings.map(([providerId, name]) => findListed(list, providerId, name)).find(Boolean);
  if (!model) return undefined;
  const at = (time: number, tokens: Tokens, adjust = (rates: PriceOverride) => rates) => {
    const rates = ratesOf(model, time, tokens.input);
    return rates.fee + atRates(adjust(rates), tokens);
  };
  // Some prices change with the hour, and a call may end in a dearer one than it began in.
  const ahead = Array.from({ length: Array.isArray(model.prices) ? 48 : 1 }, (_, half) => half * 1_800_000);
  return {
    of: (tokens: Tokens) => at(Date.now(), tokens),
    atMost: (tokens: Tokens) => Math.max(...ahead.map((later) => at(Date.now() + later, tokens, dearest))),
  };
}

/** Where the price list may have the model: under its host or, for a gateway, under the provider behind it. */
function listingsOf({ provider, model }: Priced): [providerId: string, model: string][] {
  if (provider && provider.prefix !== "pulze") return provider.local ? [] : [[provider.priceList, model]];
  const [first = "", ...rest] = model.split("/");
  const behind = rest.length > 0 ? providerNamed(first) : undefined;
  const made = makerOf(model);
  const listings: [string, string][] = [];
  if (behind && !behind.local) listings.push([behind.priceList, rest.join("/")]);
  if (made) listings.push([made.maker.priceList, made.model]);
  return listings;
}
