import { type Static, Type } from "@sinclair/typebox";
import type { Case } from "../suite.js";

/** The schema of a criterion that takes a list of texts, where a single one serves as well. */
export const texts = (description: string, minLength = 1) =>
  Type.Unsafe<Text | Text[]>({
    description,
    type: ["string", "number", "array"],
    items: { type: ["string", "number"], minLength },
  });

type Text = string | number;

export function listOf(value: Static<ReturnType<typeof texts>>): string[] {
  return [value].flat().map(String);
}

/** The case's acceptable answers. Throws when it has none, since a comparison with nothing is no score. */
export function expectedOf({ expected }: Pick<Case, "expected">): string[] {
  const answers = listOf(expected ?? []);
  if (answers.length === 0) throw new Error("This scorer needs the case to have an `expected` answer.");
  return answers;
}

/** Text as it is compared when case is ignored. Upper case has one sigma and spells out ß; lower case does neither. */
export function fold(text: string): string {
  return text.toLowerCase().toUpperCase().normalize();
}
