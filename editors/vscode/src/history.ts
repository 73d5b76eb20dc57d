/** Git's history: why a line is there, commits in the picker, and keeping one as a memory. */

import { commands, type QuickPickItem, ThemeIcon } from "vscode";
import { inert } from "./messages";
import type { Action, CommitRow, Found } from "./protocol";

/** A row of the picker that is no memory. */
export interface HistoryItem extends QuickPickItem {
  commit?: CommitRow;
  /** Choosing it runs this. */
  action?: Action;
}

export function historyItems({ history = [], suggests }: Found, keeps: boolean): HistoryItem[] {
  const items: HistoryItem[] = history.map((commit) => ({
    commit,
    action: keeps ? keeping(commit) : acting("postil.client.commit", commit),
    label: inert(commit.label),
    description: inert(commit.badges.join(" · ")),
    detail: inert(commit.excerpt) || undefined,
    iconPath: new ThemeIcon("git-commit"),
    buttons: [{ iconPath: new ThemeIcon("bookmark"), tooltip: inert(`Keep as Memory in ${commit.place}`) }],
    alwaysShow: true,
  }));
  if (suggests)
    items.push({
      action: { title: "", command: "postil.client.suggest", arguments: [suggests] },
      label: "Suggest memories from git's history",
      detail: "The commits that say why, and whose lines still stand",
      iconPath: new ThemeIcon("lightbulb"),
      alwaysShow: true,
    });
  return items;
}

export function keeping(commit: CommitRow): Action {
  return acting("postil.keep", commit, { announce: true });
}

export async function run({ command, arguments: given }: Action): Promise<void> {
  await commands.executeCommand(command, ...given);
}

function acting(command: string, { commit, folder }: CommitRow, more = {}): Action {
  return { title: "", command, arguments: [{ commit, folder, ...more }] };
}
