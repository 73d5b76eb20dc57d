/** When the server starts unasked. In a workspace without memories it does not. */

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { Disposable, type ExtensionContext, workspace } from "vscode";
// Postil's own folder, and the commonest places of the sources that it reads. Both plugins wake by this list.
import SIGNS from "../../nvim/signs.json";
import { attempt } from "./messages";
import type { Server } from "./server";

export function wakeWhenNeeded(server: Server, { workspaceState }: ExtensionContext): Disposable {
  const wake = () => {
    if (server.state !== "idle") return;
    const folders = workspace.workspaceFolders ?? [];
    const needed =
      workspaceState.get<boolean>("hasMemories") ??
      [...folders.map(({ uri }) => uri.fsPath), ...besideOpenFiles()].some(hasStore);
    if (needed) void attempt(() => server.start());
  };
  wake();
  // This listens to the editor's own watcher, and adds none.
  const watcher = workspace.createFileSystemWatcher("**/.postil{,/**}", false, true, true);
  return Disposable.from(
    watcher,
    watcher.onDidCreate(wake),
    workspace.onDidChangeWorkspaceFolders(wake),
    workspace.onDidOpenTextDocument(wake),
  );
}

/** The server has found memories. They may all be private ones, which leave no trace in the folder. */
export function noteMemories({ workspaceState }: ExtensionContext): void {
  if (!workspaceState.get("hasMemories")) void workspaceState.update("hasMemories", true);
}

/** In a monorepo, only the packages may have memories. */
function besideOpenFiles(): string[] {
  return workspace.textDocuments
    .filter(({ uri }) => uri.scheme === "file" && workspace.getWorkspaceFolder(uri))
    .map(({ uri }) => dirname(uri.fsPath));
}

/** The open folder may be one package of a repository whose memories are at its root. */
function hasStore(folder: string): boolean {
  if (SIGNS.some((name) => existsSync(join(folder, name)))) return true;
  const above = dirname(folder);
  const isTop = existsSync(join(folder, ".git")) || above === folder || above === homedir();
  return !isTop && hasStore(above);
}
