/** Telling the person things, with a memory's text kept inert. */

import { window } from "vscode";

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

/** Its result settles when the message is closed. */
export function complain(message: string, actions: Actions = {}): Thenable<unknown> {
  const shown = window.showErrorMessage(inert(message), ...Object.keys(actions));
  follow(shown, actions);
  return shown;
}

/** Do what the person asked for. A failure becomes one message. */
export async function attempt(action: () => unknown): Promise<void> {
  try {
    await action();
  } catch (error) {
    if (!(error instanceof Reported)) void complain(reason(error));
  }
}

function follow(chosen: Thenable<string | undefined>, actions: Actions): void {
  void chosen.then((name) => attempt(() => name && actions[name]?.()));
}
