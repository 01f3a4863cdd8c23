import { fieldsOf } from "../../core/loose-json.js";
import type { Grader } from "../../core/scorer.js";
import type { ModelSpec } from "../../core/target-spec.js";
import { uniqueName } from "../unique-name.js";
import { type Config, loadLinks } from "./config.js";
import { modelProvider } from "./model-providers.js";
import { optionsOf } from "./providers.js";

/** The judges and embedding models that a config names, each with its own endpoint and parameters. */
export class Graders {
  private readonly known = new Map<string, ModelSpec>();

  constructor(private readonly config: Config) {}

  get specs(): ModelSpec[] {
    return [...this.known.values()];
  }

  /** Nothing, where the run's own is to be used. Throws a `UsageError` for a provider that is no model of ours. */
  async nameOf(written: unknown, role: Grader["role"]): Promise<string | undefined> {
    const loaded = await loadLinks(written, this.config);
    const { text, embedding } = fieldsOf(loaded);
    const provider = (text ?? embedding) ? (role === "judge" ? text : embedding) : loaded;
    if (provider === undefined || provider === null) return undefined;
    const { id, config: settings } = optionsOf(provider);
    // One `provider` serves every assertion of a test, and a chat model cannot embed.
    if (provider === loaded && /embed/.test(id) !== (role === "embedder")) return undefined;
    const key = JSON.stringify([id, settings]);
    if (!this.known.has(key)) {
      const spec = await modelProvider(id, settings, this.config);
      const name = uniqueName(spec.model, new Set(this.specs.map((other) => other.name)));
      this.known.set(key, { ...spec, name });
    }
    return this.known.get(key)?.name;
  }
}
