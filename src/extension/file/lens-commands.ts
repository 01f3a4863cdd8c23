import vscode = require("vscode");

import type { Subject } from "../commands/subject.js";

/**
 * The editor forgets a lens's arguments when the lenses are renewed, a moment before it redraws them, and a click in
 * that moment fails. So each lens that is shown gets a command of its own, which needs no arguments.
 */
export class LensCommands implements vscode.Disposable {
  /** The least recently shown comes first. */
  private readonly byKey = new Map<string, { id: string; subject: Subject; registration: vscode.Disposable }>();
  private made = 0;

  lasting({ command, arguments: given, title, tooltip }: vscode.Command): vscode.Command {
    const subject: Subject = given?.[0];
    const key = JSON.stringify([command, subject.entry.path, subject.cases]);
    const held = this.byKey.get(key) ?? this.register(command, subject);
    held.subject = subject;
    this.byKey.delete(key);
    this.byKey.set(key, held);
    for (const [oldest, { registration }] of this.byKey) {
      if (this.byKey.size <= MOST_KEPT) break;
      registration.dispose();
      this.byKey.delete(oldest);
    }
    return { command: held.id, title, tooltip };
  }

  dispose(): void {
    for (const { registration } of this.byKey.values()) registration.dispose();
  }

  private register(command: string, subject: Subject) {
    const id = `_${command}.${this.made++}`;
    const run = (): unknown => vscode.commands.executeCommand(command, held.subject);
    const held = { id, subject, registration: vscode.commands.registerCommand(id, run) };
    return held;
  }
}

/** Far more than fit on screen. */
const MOST_KEPT = 2000;
