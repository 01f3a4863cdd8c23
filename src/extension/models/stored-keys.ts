import type * as vscode from "vscode";

/** SecretStorage is shared by every workspace, so a key is kept under the one origin that it may be sent to. */
export function storedKeys({ secrets }: Pick<vscode.ExtensionContext, "secrets">) {
  return {
    get: async (origin: string) => secrets.get(PREFIX + origin),
    store: async (origin: string, key: string) => secrets.store(PREFIX + origin, key),
    remove: async (origin: string) => secrets.delete(PREFIX + origin),
    origins: async () =>
      (await secrets.keys()).filter((name) => name.startsWith(PREFIX)).map((name) => name.slice(PREFIX.length)),
  };
}

export type StoredKeys = ReturnType<typeof storedKeys>;

const PREFIX = "key ";
