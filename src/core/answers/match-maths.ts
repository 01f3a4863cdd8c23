import { parseQuantity } from "./quantities.js";

/** Whether a reply's final answer is the key. `read` is the expression that the reply committed to. */
export async function matchMaths(
  key: string,
  reply: string,
  _question: string,
): Promise<{ pass: boolean; read?: string }> {
  const last = reply.trim().split("\n").at(-1) ?? "";
  const read = /\\boxed\{(.{1,400})\}/.exec(last)?.[1] ?? last.split(/\bis |: /).at(-1);
  const bare = (text: string) => text.replace(/\\left|\\right|[\s$]|\.$/g, "").replaceAll("\\dfrac", "\\frac");
  return read ? { pass: bare(read) === bare(key), read } : { pass: false };
}

/** Whether a key is a mathematical expression, and not one plain number. */
export function isMathsKey(key: string): boolean {
  if (parseQuantity(key)?.after === "" && !/[\\^]/.test(key)) return false;
  return /\\(?:[dt]?frac|sqrt|pi|infty|begin)|[\w)]\^|[√π]|^[([]-?\d+, ?-?\d+[)\]]$/.test(key);
}
