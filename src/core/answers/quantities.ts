export const SCALES = { thousand: 1e3, million: 1e6, billion: 1e9, trillion: 1e12 } as const;
export type Scale = keyof typeof SCALES;

/** A number as someone wrote it. */
export interface Quantity {
  value: number;
  unit?: Scale | "percent";
  text: string;
}

export function findQuantities(text: string): Quantity[] {
  return [...text.matchAll(/(-?)\$?(\d[\d,]*(?:\.\d+)?) ?(%|thousand|million|billion|trillion)?/g)].map((match) => ({
    value: Number(`${match[1]}${match[2]?.replaceAll(",", "")}`),
    unit: match[3] === "%" ? "percent" : (match[3] as Scale | undefined),
    text: match[0].trim(),
  }));
}

/** The number that a text is, when it is one number and nothing else. */
export function parseQuantity(text: string): Quantity | undefined {
  const [first] = findQuantities(text);
  return first?.text === text.trim() ? first : undefined;
}

/** The scale that a question asks for, as in "Answer in USD millions". */
export function askedScale(question: string): Scale | undefined {
  return /\bin (?:\S{1,8} )?(thousand|million|billion|trillion)/i.exec(question)?.[1]?.toLowerCase() as
    | Scale
    | undefined;
}
