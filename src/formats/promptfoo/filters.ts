import type { Prompt } from "./prompts.js";
import type { Provider } from "./providers.js";
import type { Test } from "./tests.js";

/** Whether the filters of a test and a provider let them meet with this prompt. A target that is not listed has none. */
export function runsWith(test: Test, { names }: Prompt, provider: Provider | undefined): boolean {
  if (!isNamed(test.prompts, names)) return false;
  return !provider || (isNamed(test.providers, namesOf(provider)) && isNamed(provider.prompts, names));
}

/** What a filter names and the config lacks, which would leave tests out unnoticed. */
export function filterMistake(filters: Pick<Test, "prompts" | "providers">, prompts: Prompt[], providers: Provider[]) {
  const prompt = filters.prompts?.find(
    (name) =>
      !isNamed(
        [name],
        prompts.flatMap(({ names }) => names),
      ),
  );
  if (prompt !== undefined) return `No prompt has the label or id "${prompt}".`;
  const provider = filters.providers?.find((name) => !isNamed([name], providers.flatMap(namesOf)));
  return provider === undefined ? undefined : `No provider has the label or id "${provider}".`;
}

/** In full, by the part before a colon, or by a start that ends in `*`. */
function isNamed(filter: string[] | undefined, names: string[]): boolean {
  const matches = (wanted: string, name: string) =>
    name === wanted || name.startsWith(wanted.endsWith("*") ? wanted.slice(0, -1) : `${wanted}:`);
  return !filter || filter.some((wanted) => names.some((name) => matches(wanted, name)));
}

/** `openai:X` also names `openai:chat:X`. */
const namesOf = ({ id, label = id }: Provider) => [label, id, id.replace(/:(chat|messages):/, ":")];
