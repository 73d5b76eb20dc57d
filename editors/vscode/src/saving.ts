/** Keeping the editor's tabs in step with a command that rewrites, moves or removes a memory's file. */

import { existsSync } from "node:fs";
import { isAbsolute } from "node:path";
import { type Tab, TabInputText, Uri, window, workspace } from "vscode";
// The server's commands that write a file which may be open. Both plugins go by this list.
import WRITING from "../../nvim/writing.json";

interface Argument {
  ref?: string;
  uri?: string;
  saves?: string[];
}

/** Saves the memory first, so that the command sees every edit. Afterwards its tab follows it, or closes. */
export async function withSavedFiles<T>(command: string, given: unknown, run: () => Promise<T>): Promise<T> {
  if (!WRITING.includes(command)) return run();
  const { ref, uri, saves = [] } = (given ?? {}) as Argument;
  const own = ref ? isAbsolute(ref) && Uri.file(ref) : uri && Uri.parse(uri);
  const files = [...(own ? [own] : []), ...saves.map((each) => Uri.parse(each))].map(({ fsPath }) => fsPath);
  for (const document of workspace.textDocuments) {
    const isMemory = document.languageId === "markdown" && files.includes(document.uri.fsPath);
    if (isMemory && document.isDirty && !(await document.save())) {
      throw new Error(`${document.uri.fsPath} could not be saved, so nothing was changed.`);
    }
  }
  const result = await run();
  if (own && !existsSync(own.fsPath)) await follow(own, (result as { uri?: string } | null)?.uri);
  return result;
}

async function follow(old: Uri, now?: string): Promise<void> {
  const [tab] = tabsOf(old);
  const moved = now && Uri.parse(now);
  if (tab && moved && existsSync(moved.fsPath)) {
    await window.showTextDocument(moved, { viewColumn: tab.group.viewColumn, preview: false });
  }
  if (tab) await window.tabGroups.close(tabsOf(old));
}

function tabsOf(file: Uri): Tab[] {
  return window.tabGroups.all
    .flatMap((group) => group.tabs)
    .filter(({ input }) => input instanceof TabInputText && input.uri.fsPath === file.fsPath);
}
