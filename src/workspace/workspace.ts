import { resolve } from "node:path";
import { maskName } from "../core/mask-secrets.js";
import { isSecretVariable, Secrets } from "../core/secrets.js";
import type { Target } from "../core/target.js";
import type { Files } from "../formats/suite-file.js";
import type { Environment } from "../targets/environment.js";
import { diskFiles } from "./disk-files.js";
import { readSettings, type SettingSources, type Settings } from "./settings/read-settings.js";

/** A folder and the user's settings for it, as they are now. It is cheap, so open one for each action. */
export interface Workspace extends Settings, Pick<SettingSources, "editorSetting"> {
  root: string;
  resultsDir: string;
  files: Files;
  environment: Environment;
  secrets: Secrets;
  hostTarget: NonNullable<WorkspaceOptions["hostTarget"]>;
}

export interface WorkspaceOptions extends SettingSources {
  root: string;
  /** `--base-url`. */
  baseUrl?: string;
  allowedHosts?: readonly string[];
  /** The editor's text of a file that is open, which is used in place of the disk's. */
  openText?(path: string): string | undefined;
  storedKey?: Environment["storedKey"];
  hosts?: Environment["hosts"];
  shutdowns?: Environment["shutdowns"];
  /** A target that only this front can make, such as one of the editor's own language models. */
  hostTarget?(name: string): Promise<Target | undefined>;
  log?(line: string): void;
  /** Takes away what this front may not do. */
  restrict?(workspace: Workspace): Workspace;
}

/** Never throws: a bad setting is among `problems`, so that results can still be browsed. */
export function openWorkspace(options: WorkspaceOptions): Workspace {
  const root = resolve(options.root);
  const files = diskFiles(options.openText);
  const read = readSettings(root, files, options);
  const { settings } = read;
  const secrets = new Secrets();
  const noteSecret = (value: string) => secrets.add(value);
  // The user's own code gets every variable, and may echo a key in an error.
  for (const [name, value = ""] of [...Object.entries(options.env ?? process.env), ...Object.entries(read.dotEnv)]) {
    if (isSecretVariable(name, value)) noteSecret(value);
    maskName(value, noteSecret);
  }
  const environment: Workspace["environment"] = {
    root,
    variables: () => ({ ...read.dotEnv, ...((options.env ?? process.env) as Record<string, string>) }),
    variable: read.variable,
    storedKey: options.storedKey ?? (async () => undefined),
    baseUrl: options.baseUrl,
    hosts: options.hosts,
    shutdowns: options.shutdowns,
    allowedHosts: options.allowedHosts ?? [],
    maxRetries: settings.maxRetries,
    timeoutMs: settings.requestTimeout * 1000,
    concurrency: settings.concurrency,
    prices: settings.prices ?? {},
    noteSecret,
    log: (line) => options.log?.(secrets.redact(line)),
  };
  const hostTarget = options.hostTarget ?? (async () => undefined);
  const resultsDir = resolve(root, settings.resultsDir);
  const { editorSetting, restrict = (workspace) => workspace } = options;
  return restrict({ ...read, root, resultsDir, files, environment, secrets, hostTarget, editorSetting });
}
