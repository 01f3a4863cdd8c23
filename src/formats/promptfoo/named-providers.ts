import { UsageError } from "../../core/errors.js";
import { fieldsOf } from "../../core/loose-json.js";
import type { Grader } from "../../core/scorer.js";
import type { TargetSpec } from "../../core/target-spec.js";
import type { Entry } from "../case-entries.js";
import { isFileLink } from "../reading.js";
import { uniqueName } from "../unique-name.js";
import { type Config, isDataFile, loadLinks, notSupported } from "./config.js";
import { optionsOf, type Provider, readProvider } from "./providers.js";

/** The providers that tests name: judges, embedding models, and those that answer one test. Each is read once. */
export class NamedProviders {
  private readonly known = new Map<string, Provider>();

  constructor(
    /** The config's own `providers`. */
    readonly listed: Provider[],
    private readonly config: Config,
  ) {}

  /** Throws a `UsageError` for one that we cannot run. */
  async read({ data, place }: Entry): Promise<Provider> {
    const loaded = await this.load(data);
    const key = JSON.stringify(optionsOf(loaded));
    if (!this.known.has(key)) {
      const { target, ...provider } = await readProvider({ data: loaded, place }, this.config);
      const taken = new Set([...this.known.values()].map((other) => other.target.name));
      const name = uniqueName(target.kind === "model" ? target.model : target.name, taken);
      this.known.set(key, { ...provider, target: { ...target, name } });
    }
    return this.known.get(key) as Provider;
  }

  /** Nothing, where the run's own is to be used. Throws as `read` does. */
  async grader({ data, place }: Entry, role: Grader["role"]): Promise<TargetSpec | undefined> {
    const loaded = await this.load(data);
    const { text, embedding } = fieldsOf(loaded);
    const written = (text ?? embedding) ? (role === "judge" ? text : embedding) : loaded;
    if (written === undefined || written === null) return undefined;
    const same = this.listed.find(({ id }) => id === written) ?? this.listed.find(({ label }) => label === written);
    const meant = same ? { id: same.id, config: same.config, env: same.env } : written;
    const { id } = optionsOf(meant);
    // One `provider` serves every assertion of a test, and a chat model cannot embed.
    if (written === loaded && /embed/.test(id) !== (role === "embedder")) return undefined;
    const { target } = await this.read({ data: meant, place });
    if (role === "embedder" && target.kind !== "model") throw new UsageError(notSupported(`Embedding by ${id}`));
    return target;
  }

  private load(data: unknown) {
    return isFileLink(data) && isDataFile(data) ? loadLinks(data, this.config) : data;
  }
}
