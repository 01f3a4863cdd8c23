/** An array, or a list that makes its items again on each pass and so holds none of them. */
export type List<Item> = Iterable<Item> & { readonly length: number };

export function lazyMap<From, To>(list: List<From>, change: (item: From, at: number) => To): List<To> {
  return {
    length: list.length,
    *[Symbol.iterator]() {
      let at = 0;
      for (const item of list) yield change(item, at++);
    },
  };
}

export function joined<Item>(lists: List<Item>[]): List<Item> {
  return {
    length: lists.reduce((sum, { length }) => sum + length, 0),
    *[Symbol.iterator]() {
      for (const list of lists) yield* list;
    },
  };
}
