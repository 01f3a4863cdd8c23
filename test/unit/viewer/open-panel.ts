import { vi } from "vitest";
import type { Answer, Method, Params } from "../../../src/report/viewer-messages.js";
import { answer, type PanelActions } from "../../../src/workspace/panel/answer-page.js";
import { OpenLists } from "../../../src/workspace/panel/open-lists.js";
import { openWorkspace } from "../../../src/workspace/workspace.js";

/** The extension's side of the panel, with spies for what only an editor can do. */
export function openPanel(root: string, { trusted = true } = {}) {
  const lists = new OpenLists(() => openWorkspace({ root, env: {} }));
  const actions = {
    trusted: () => trusted,
    run: vi.fn(),
    show: vi.fn(),
    tryRaters: vi.fn(),
    useRater: vi.fn(),
    revealCase: vi.fn(),
    openAttachment: vi.fn(),
    openReport: vi.fn(),
    exportRun: vi.fn(),
    exportLeaderboard: vi.fn(),
    deleteRun: vi.fn(),
    mayReplaceBaseline: vi.fn<PanelActions["mayReplaceBaseline"]>(async () => true),
    onBaseline: vi.fn(),
  } satisfies PanelActions;
  const ask = <Name extends Method>(method: Name, params: Params<Name>) =>
    answer(lists, actions, method, params) as Promise<Answer<Name>>;
  return { lists, actions, ask };
}
