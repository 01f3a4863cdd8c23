import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { PROJECT } from "./paths.js";

export const PAGES = [
  "README.md",
  "samples/README.md",
  ...readdirSync(join(PROJECT, "docs")).map((name) => `docs/${name}`),
];

export const pageText = (page: string) => readFileSync(join(PROJECT, page), "utf8");

/** The fenced examples of a page that are in one of these languages. */
export function examplesIn(page: string, ...languages: string[]): { language: string; code: string }[] {
  const blocks = [...pageText(page).matchAll(/^```(\w*)\n(.*?)^```/gms)];
  return blocks
    .map(([, language = "", code = ""]) => ({ language, code }))
    .filter(({ language }) => languages.includes(language));
}
