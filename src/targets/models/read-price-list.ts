import * as z from "zod/v4";
import type { ListedPrice, Match, PriceList } from "./price-list.js";
import { PROVIDERS } from "./providers.js";

/** What we use of a list as genai-prices publishes it. Throws for one that holds anything we could misread. */
export function readPriceList(published: unknown, date: string): PriceList {
  const all = check(PUBLISHED, published, "the list");
  const ours = PROVIDERS.map(({ priceList }) => priceList);
  const behind = all.flatMap(({ id, fallback_model_providers: others }) => (ours.includes(id) && others) || []);
  const providers = all
    .filter(({ id }) => ours.includes(id) || behind.includes(id))
    .map(({ id, fallback_model_providers, models }) => ({
      id,
      fallback_model_providers: fallback_model_providers ?? undefined,
      models: corrected(models.map((model, at) => check(MODEL, model, `model ${at + 1} of ${id}`))).map(shortened),
    }));
  return { date, providers };
}

/** The list leaves this alias with Mistral Large 2, at three times the price of the model that it now names. */
function corrected(models: ListedPrice[]): ListedPrice[] {
  const alias = "mistral-large-latest";
  const outdated = models.some(({ id, match }) => id === "mistral-large" && JSON.stringify(match).includes(alias));
  const current = outdated && models.find(({ id }) => id === "mistral-large-4");
  return current ? [{ id: alias, prices: current.prices }, ...models] : models;
}

function shortened({ id, match, prices }: ListedPrice): ListedPrice {
  return { id, match: match && "equals" in match && match.equals === id ? undefined : match, prices };
}

function check<Value>(schema: z.ZodType<Value>, data: unknown, what: string): Value {
  const result = schema.safeParse(data);
  if (result.success) return result.data;
  const field = result.error.issues[0]?.path.join(".");
  throw new Error(`${what} is not in the format of genai-prices${field ? ` (${field})` : ""}`);
}

const LISTED = z.array(
  z.object({ id: z.string(), fallback_model_providers: z.array(z.string()).nullish(), models: z.array(z.unknown()) }),
);
const PUBLISHED = z.union([LISTED, z.object({ providers: LISTED }).transform(({ providers }) => providers)]);

const MATCH: z.ZodType<Match> = z.lazy(() =>
  z.union([
    z.object({ or: z.array(MATCH) }),
    z.object({ and: z.array(MATCH) }),
    z.object({ equals: z.string() }),
    z.object({ starts_with: z.string() }),
    z.object({ ends_with: z.string() }),
    z.object({ contains: z.string() }),
    z.object({ regex: z.string().refine((pattern) => new RegExp(pattern)) }),
  ]),
);

const USD = z.number().nonnegative();
const TIERS = z.array(z.object({ start: z.number(), price: USD }));
const RATE = z
  .union([USD, z.object({ base: USD, tiers: TIERS.transform((tiers) => tiers.sort((a, b) => a.start - b.start)) })])
  .optional();
const RATES = z.object({
  input_mtok: RATE,
  output_mtok: RATE,
  cache_read_mtok: RATE,
  cache_write_mtok: RATE,
  requests_kcount: RATE,
});

const TIME = z.string().regex(/^\d\d:\d\d:\d\dZ$/);
const type = z.string().optional();
// Strict, since a condition that we left out would put its price on calls that it is not for.
const CONSTRAINT = z.union([
  z.strictObject({ type, start_date: z.iso.date() }),
  z.strictObject({ type, start_time: TIME, end_time: TIME }),
]);

const MODEL = z.object({
  id: z.string(),
  match: MATCH,
  prices: z.union([z.array(z.object({ constraint: CONSTRAINT.optional(), prices: RATES })).min(1), RATES]),
});
