import vscode = require("vscode");

import { messageOf } from "../../core/errors.js";
import { plural } from "../../core/wording.js";
import type { TriedEndpoint } from "../../targets/models/try-endpoint.js";
import type { Project } from "../projects/project.js";
import { type Buttons, tell, withoutLinks } from "../prompts.js";
import { openDotEnv, storedKeys, variableInForce } from "./key-prompts.js";

/** Asks for the default endpoint's address and key, tries each in place, and saves them once they work. */
export async function askForEndpoint(project: Project): Promise<boolean> {
  const settings = vscode.workspace.getConfiguration("evallens");
  const first = await ask(
    {
      step: 1,
      value: settings.get("baseUrl", ""),
      placeholder: "https://llm.example.com/v1",
      prompt: "The endpoint's address, with or without /v1.",
    },
    async (address) => ({ address, ...(await project.engine.tryEndpoint(address, "")) }),
  );
  if (!first) return false;
  const { origin, host } = new URL(first.url);
  const held = await storedKeys.get(origin);
  const ifEmpty = held ? "Leave empty to keep the stored key" : first.isRefused ? "" : "Leave empty if it needs none";
  const prompt = `The API key for ${host}. It is kept in the editor's secret storage and sent only there.`;
  const tried = await ask({ step: 2, password: true, placeholder: ifEmpty, prompt }, async (typed) => {
    const key = typed || held;
    const found = key ? await project.engine.tryEndpoint(first.address, key) : first;
    if (found.isRefused) throw new Error(key ? `${host} refuses this key.` : `${host} needs a key.`);
    return { ...found, typed };
  });
  if (!tried) return false;

  // With nothing stored, the user's OpenAI key would stand in at a server that was said to need none.
  await storedKeys.store(origin, tried.typed || held || "none");
  // The setting is the machine's, so in a remote window the editor writes it on the remote side.
  await settings.update("baseUrl", tried.url, vscode.ConfigurationTarget.Global);
  await report(project, tried, Boolean(tried.typed || held));
  return true;
}

async function report(project: Project, { url, models }: TriedEndpoint, hasKey: boolean): Promise<void> {
  const { host } = new URL(url);
  const winner = await variableInForce(project, hasKey ? ["LLM_BASE_URL", "LLM_API_KEY"] : ["LLM_BASE_URL"]);
  const open: Buttons = winner?.endsWith(".env") ? { "Open .env": () => openDotEnv(project, "LLM_") } : {};
  if (winner) tell(`Saved ${host}, but ${winner}, and that wins.`, "Warning", open);
  else if (models === 0) tell(`Saved ${host}. It lists no models, so type a model's name.`);
  else tell(`Saved ${host}, with ${plural(models, "model")}.`);
}

type Question = Partial<Pick<vscode.InputBox, "step" | "value" | "placeholder" | "password">> & { prompt: string };

/** The box stays open, with what `attempt` threw, until an answer works. Nothing, when it is dismissed. */
function ask<Found>(question: Question, attempt: (answer: string) => Promise<Found>): Promise<Found | undefined> {
  const box = Object.assign(vscode.window.createInputBox(), question, {
    title: "Set an OpenAI-Compatible Endpoint",
    prompt: withoutLinks(question.prompt),
    totalSteps: 2,
    ignoreFocusOut: true,
  });
  return new Promise<Found | undefined>((resolve) => {
    box.onDidHide(() => resolve(undefined));
    box.onDidChangeValue(() => (box.validationMessage = undefined));
    box.onDidAccept(async () => {
      if (box.busy) return;
      const { value } = box;
      box.busy = true;
      try {
        const found = await attempt(value.trim());
        if (box.value === value) resolve(found);
      } catch (thrown) {
        if (box.value === value) box.validationMessage = withoutLinks(messageOf(thrown));
      }
      box.busy = false;
    });
    box.show();
  }).finally(() => box.dispose());
}
