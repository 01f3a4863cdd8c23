import type { ModelParams } from "./suite.js";

/** Later layers win, and headers and body fields are merged key by key. Nothing, when no layer sets anything. */
export function mergeParams(...layers: (ModelParams | undefined)[]): ModelParams | undefined {
  let params: ModelParams | undefined;
  for (const key of PARAMETERS) {
    for (const layer of layers) {
      const [below, value] = [params?.[key], layer?.[key]];
      if (value === undefined || value === null) continue;
      params = {
        ...params,
        [key]: typeof below === "object" && typeof value === "object" ? { ...below, ...value } : value,
      };
    }
  }
  return params;
}

/** In one order, since the result is hashed. */
const PARAMETERS = ["temperature", "max_tokens", "headers", "extra_body"] as const;
