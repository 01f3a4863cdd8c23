export interface Choices {
  options: readonly string[];
  labels: readonly string[];
}

/** The index of the option that a reply commits to. */
export function readChoice(reply: string, { options, labels }: Choices): number | undefined {
  const text = reply.replace(/[*$(){}]|\\boxed/g, "").trim();
  const stated = [...text.matchAll(/answer(?: is|:)[: ]{0,3}(\w+)/gi)].at(-1)?.[1] ?? /^\w+/.exec(text)?.[0] ?? "";
  const index = labels.includes(stated) ? labels.indexOf(stated) : options.indexOf(text);
  return index < 0 ? undefined : index;
}
