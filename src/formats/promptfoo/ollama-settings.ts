import { UsageError } from "../../core/errors.js";
import { fieldsOf } from "../../core/loose-json.js";
import type { Settings } from "./vendors.js";

/**
 * promptfoo calls Ollama's own API, and we its OpenAI-compatible one, which drops what it does not know without a word.
 * So each setting is given its name there, or refused.
 */
export function ollamaSettings({ passthrough, ...own }: Settings, id: string): Settings {
  const { options, ...passed } = fieldsOf(passthrough);
  const { format, think, num_predict, ...settings } = { ...own, ...passed, ...fieldsOf(options) };
  const stray =
    Object.keys(own).find((key) => NATIVE_ONLY.test(key)) ??
    Object.keys({ ...passed, ...fieldsOf(options) }).find((key) => key in settings && !SHARED.includes(key));
  if (stray) {
    const advice = "Set it in the model's Modelfile.";
    throw new UsageError(`Ollama's OpenAI-compatible API does not take the setting "${stray}" of ${id}. ${advice}`);
  }
  if (format === "json") settings.response_format = { type: "json_object" };
  else if (format) settings.response_format = { type: "json_schema", json_schema: { name: "reply", schema: format } };
  if (think !== undefined && think !== true) settings.reasoning_effort = think || "none";
  // Below 0 it means no cap.
  if (Number(num_predict) >= 0) settings.max_tokens = num_predict;
  return settings;
}

const SHARED = ["temperature", "top_p", "seed", "stop", "frequency_penalty", "presence_penalty", "tools", "keep_alive"];
const NATIVE_ONLY =
  /^(top_k|min_p|typical_p|tfs_z|num_(ctx|keep)|repeat_\w+|mirostat\w*|penalize_newline|rope_\w+|system|template|raw)$/;
