import { join } from "node:path";
import { loadProviders } from "../../engine/editor-engine.js";
import { context } from "../lifetime.js";
import { reveal } from "../positions.js";
import type { Project } from "../projects/project.js";
import { confirm, pick, tell, withoutIcons, withoutLinks } from "../prompts.js";

import vscode = require("vscode");

/** Asks for a key and keeps it for one origin, which is asked for first when it is not known. */
export async function askForKey(project: Project | undefined, known?: string): Promise<boolean> {
  const origin = known ?? (await pickOrigin(project));
  if (!origin) return false;
  const key = await vscode.window.showInputBox({
    title: withoutIcons(`API key for ${new URL(origin).host}`),
    prompt: withoutLinks(`It is kept in the editor's secret storage and sent only to ${origin}.`),
    password: true,
    ignoreFocusOut: true,
  });
  if (!key?.trim()) return false;
  await storedKeys.store(origin, key.trim());
  const saved = `Saved the key for ${new URL(origin).host}.`;
  const endpoint = (await endpointsOf(project)).find((each) => each.origin === origin);
  const winner = project && endpoint && (await variableInForce(project, [endpoint.keyVariable]));
  if (winner) tell(`${saved} It is not used while ${winner}.`, "Warning");
  else tell(saved);
  return true;
}

/** A variable in the environment or `.env` wins over what the editor keeps. Names the first of these that does. */
export async function variableInForce(project: Project, names: string[]): Promise<string | undefined> {
  const { variable } = await project.engine.open();
  for (const name of names) {
    const source = variable(name)?.source;
    if (source === ".env") return `${name} is set in .env`;
    if (source === "environment") return `${name} is set in the environment`;
  }
  return undefined;
}

export async function openDotEnv({ root }: Project, word: string): Promise<void> {
  const file = join(root, ".env");
  const lines = (await vscode.workspace.openTextDocument(file)).getText().split("\n");
  const at = lines.findIndex((line) => !line.trimStart().startsWith("#") && line.toUpperCase().includes(word));
  await reveal({ file, line: Math.max(at, 0) + 1, column: 1 });
}

export async function askToAllowHost(project: Project, host: string, variable: string): Promise<boolean> {
  const detail = `A file in ${project.folder.name} names this host, and the key is not from that file. Nothing has been sent. Allow it only if you trust the host.`;
  const allowed = await confirm(`Send your ${variable} to ${host}?`, detail, "Allow This Host");
  if (allowed) await project.choose({ allowedHosts: [...(project.choices.allowedHosts ?? []), host] });
  return allowed;
}

export async function forgetKeyOrConsent(projects: Project[]): Promise<void> {
  const withdraw = (project: Project, host: string) =>
    project.choose({ allowedHosts: project.choices.allowedHosts?.filter((allowed) => allowed !== host) });
  const items = [
    ...(await storedKeys.origins()).map((origin) => ({
      label: `$(key) ${withoutIcons(origin)}`,
      description: "stored key",
      forget: () => storedKeys.remove(origin),
      done: `Forgot the key for ${new URL(origin).host}.`,
    })),
    ...projects.flatMap((project) =>
      (project.choices.allowedHosts ?? []).map((host) => ({
        label: `$(globe) ${withoutIcons(host)}`,
        description: withoutIcons(`may get your keys from ${project.folder.name}`),
        forget: () => withdraw(project, host),
        done: `${host} no longer gets your keys from ${project.folder.name}.`,
      })),
    ),
  ];
  if (items.length === 0) return tell("EvalLens holds no key and no consent.");
  const picked = await vscode.window.showQuickPick(items, { title: "Forget a Key or a Consent" });
  if (!picked) return;
  await picked.forget();
  tell(picked.done);
}

async function endpointsOf(project: Project | undefined) {
  const workspace = await project?.engine.open();
  const urlOf = (variables: string[]) => variables.map((name) => workspace?.variable(name)?.value).find(Boolean);
  const endpoints = [
    { label: "Default endpoint", url: urlOf(["LLM_BASE_URL"]), keyVariable: "LLM_API_KEY" },
    ...(await loadProviders())
      .filter(({ local }) => !local)
      .flatMap(({ label, baseUrl, urlVariables, keyVariable }) => [
        { label, url: baseUrl, keyVariable },
        // An address from a workspace file must not pass for the provider's own.
        { label: `The address in ${urlVariables[0]}`, url: urlOf(urlVariables), keyVariable },
      ]),
  ];
  return endpoints.flatMap(({ url = "", ...endpoint }) => {
    const origin = originOf(url);
    return origin ? [{ ...endpoint, origin }] : [];
  });
}

async function pickOrigin(project: Project | undefined): Promise<string | undefined> {
  const held = await storedKeys.origins();
  const items = (await endpointsOf(project)).map(({ label, origin }) => ({
    label,
    origin,
    description: origin + (held.includes(origin) ? " · has a key" : ""),
  }));
  const other = { label: "Another endpoint…", origin: undefined };
  const picked = await pick([...items, other], (item) => item, {
    title: "Set API Key",
    placeHolder: "Whose key is it?",
  });
  if (picked !== other) return picked?.origin;
  const typed = await vscode.window.showInputBox({
    title: "The endpoint's address",
    placeHolder: "https://llm.example.com/v1",
    validateInput: (text) => (originOf(text) ? undefined : "Give a URL that starts with http:// or https://."),
  });
  return typed && originOf(typed);
}

export function originOf(url: string): string | undefined {
  return /^https?:\/\//i.test(url) && URL.canParse(url) ? new URL(url).origin : undefined;
}

/** SecretStorage is shared by every workspace, so a key is kept under the one origin that it may be sent to. */
export const storedKeys = {
  get: async (origin: string) => context.secrets.get(PREFIX + origin),
  store: (origin: string, key: string) => context.secrets.store(PREFIX + origin, key),
  remove: (origin: string) => context.secrets.delete(PREFIX + origin),
  origins: async () =>
    (await context.secrets.keys()).filter((name) => name.startsWith(PREFIX)).map((name) => name.slice(PREFIX.length)),
};

const PREFIX = "key ";
