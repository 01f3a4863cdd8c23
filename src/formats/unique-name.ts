/** The name itself or, where it is taken, the first free of `name (2)`, `name (3)`… */
export function uniqueName(name: string, taken: { has(name: string): boolean }): string {
  let unique = name;
  for (let count = 2; taken.has(unique); count++) unique = `${name} (${count})`;
  return unique;
}
