import vscode = require("vscode");

import { debounced } from "../throttle.js";

/**
 * Has the editor ask for lenses. It waits a moment before it does, and forgets to if the text loses the focus in that
 * moment, which leaves old lenses or none. So it is reminded of each file that it has not asked about.
 */
export class LensRequests implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  /** The version of each document that has been asked about since the last change. */
  private asked = new WeakMap<vscode.TextDocument, number>();
  private reminders = 0;
  private readonly listener = vscode.window.onDidChangeVisibleTextEditors(() => this.expect());

  constructor(private readonly hasLenses: (uri: vscode.Uri) => boolean) {
    this.expect();
  }

  renew(): void {
    this.asked = new WeakMap();
    this.changed.fire();
    this.expect();
  }

  noteAsked(document: vscode.TextDocument): void {
    this.asked.set(document, document.version);
  }

  dispose(): void {
    this.listener.dispose();
    this.changed.dispose();
  }

  private expect(): void {
    this.reminders = 0;
    this.remindSoon();
  }

  private readonly remindSoon = debounced(() => {
    const isOwed = ({ document }: vscode.TextEditor) =>
      this.asked.get(document) !== document.version && this.hasLenses(document.uri);
    // With lenses switched off, it never asks.
    if (!vscode.window.visibleTextEditors.some(isOwed) || this.reminders++ === MOST_REMINDERS) return;
    this.changed.fire();
    this.remindSoon();
  }, 1500);
}

const MOST_REMINDERS = 3;
