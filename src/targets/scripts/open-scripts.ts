import type { CallOptions } from "../../core/target.js";
import type { ScriptRef } from "../../core/target-spec.js";
import type { ChildEnvironment } from "./child-process.js";
import { HostPool } from "./host-pool.js";
import type { Returned } from "./host-process.js";
import { javascript, type Language, python } from "./languages.js";

/** Calls functions in the user's code. All reject with a `CaseError`: `setup` if it cannot be loaded, else `crash`. */
export interface Scripts {
  run(script: ScriptRef, args: unknown[]): Promise<unknown>;
  /** As `run`, with the time that the function itself took. */
  call(script: ScriptRef, args: unknown[], signals?: Pick<CallOptions, "signal" | "halt">): Promise<Returned>;
  /** Loads the file and finds the function, without calling it. */
  load(script: ScriptRef): Promise<void>;
  close(): Promise<void>;
}

/** Starts no process until the first call. */
export function openScripts(environment: ChildEnvironment): Scripts {
  const pools = new Map<Language, HostPool>();
  const poolFor = ({ path }: ScriptRef) => {
    const language = /\.py$/i.test(path) ? python : javascript;
    const pool = pools.get(language) ?? new HostPool(language, environment);
    pools.set(language, pool);
    return pool;
  };
  return {
    run: async (script, args) => (await poolFor(script).call(script, args)).value,
    call: (script, args, signals) => poolFor(script).call(script, args, signals),
    async load(script) {
      await poolFor(script).call(script, null);
    },
    async close() {
      await Promise.all([...pools.values()].map((pool) => pool.close()));
    },
  };
}
