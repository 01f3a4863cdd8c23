import { answer as answerFromFaq } from "./bot.js";

const ORDERS: Record<string, "packing" | "shipped"> = { A1001: "packing", A1002: "shipped" };

const TOOLS = {
  get_order: (id: string) => ORDERS[id],
  cancel_order: (id: string) => `Order ${id} is cancelled.`,
};

/** The bot with tools for orders. It runs them itself, and reports the calls that it made. */
export function answer(message: string) {
  const id = /\bA\d{4}\b/i.exec(message)?.[0].toUpperCase();
  if (!id) return { ...answerFromFaq(message), tool_calls: [] };

  const tool_calls: { name: string; arguments: object }[] = [];
  const call = (name: keyof typeof TOOLS) => {
    tool_calls.push({ name, arguments: { order_id: id } });
    return TOOLS[name](id);
  };
  const status = call("get_order");
  if (!status) return { output: `I can't find order ${id}.`, tool_calls };
  if (!/\bcancel/i.test(message)) return { output: `The status of order ${id} is: ${status}.`, tool_calls };
  if (status === "shipped") return { output: `Order ${id} has already shipped, but you can return it.`, tool_calls };
  return { output: call("cancel_order"), tool_calls };
}
