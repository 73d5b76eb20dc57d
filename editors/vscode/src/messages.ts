/** Telling the person things, with a memory's text kept inert. */

import { ProgressLocation, window } from "vscode";

/**
 * VS Code makes a link of `[text](command:...)` in notifications and prompts, and an icon of `$(name)` in
 * pickers. A zero-width space breaks both and leaves the text looking as it was.
 */
export function inert(text: string): string {
  return text.replace(/([\]$])\(/g, "$1\u200b(");
}

export function reason(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function count(number: number, one: string, many = `${one}s`): string {
  return `${number.toLocaleString("en")} ${number === 1 ? one : many}`;
}

/** A failure that has had its message already. */
export class Reported extends Error {}

type Actions = Record<string, () => unknown>;

export function tell(message: string, actions: Actions = {}): void {
  follow(window.showInformationMessage(inert(message), ...Object.keys(actions)), actions);
}

export function warn(message: string, actions: Actions = {}): void {
  follow(window.showWarningMessage(inert(message), ...Object.keys(actions)), actions);
}

export function complain(message: string): void {
  void window.showErrorMessage(inert(message));
}

/**
 * Shows a message until the function that this returns is called. VS Code can take back no message but one of
 * progress, which has links where others have buttons. `links` holds each one's command, by its text.
 */
export function whileTrue(message: string, links: Record<string, string>): () => void {
  const shown = Object.entries(links).map(([text, command]) => `[${text}](command:${command})`);
  const title = `${inert(message)} ${shown.join(" · ")}`;
  let end: () => void = () => undefined;
  const ended = new Promise<void>((resolve) => (end = resolve));
  void window.withProgress(
    { location: ProgressLocation.Notification, title, cancellable: true },
    (bar, token) => {
      bar.report({ increment: 100 });
      token.onCancellationRequested(end);
      return ended;
    },
  );
  return end;
}

/** Do what the person asked for. A failure becomes one message. */
export async function attempt(action: () => unknown): Promise<void> {
  try {
    await action();
  } catch (error) {
    if (!(error instanceof Reported)) complain(reason(error));
  }
}

function follow(chosen: Thenable<string | undefined>, actions: Actions): void {
  void chosen.then((name) => attempt(() => name && actions[name]?.()));
}
