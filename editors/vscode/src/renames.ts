/** When a file is renamed, VS Code edits the links to it but saves nothing. Git and agents must see them too. */

import { type FileWillRenameEvent, type Uri, workspace, type WorkspaceEdit } from "vscode";

/** A file that had unsaved edits of its own is left for the person to save. */
export async function savingRelinked(
  event: FileWillRenameEvent,
  next: (event: FileWillRenameEvent) => Thenable<WorkspaceEdit | null | undefined>,
): Promise<WorkspaceEdit | null | undefined> {
  const dirty = workspace.textDocuments.filter((each) => each.isDirty).map(({ uri }) => uri.path);
  const edit = await next(event);
  const afterwards = ({ path }: Uri) => {
    const move = event.files.find(({ oldUri }) => `${path}/`.startsWith(`${oldUri.path}/`));
    return move ? move.newUri.path + path.slice(move.oldUri.path.length) : path;
  };
  const edited = (edit?.entries() ?? []).map(([uri]) => uri);
  const clean = edited
    .filter(({ path }) => !dirty.includes(path))
    .map((uri) => uri.with({ path: afterwards(uri) }));
  if (!clean.length) return edit;
  const listening = workspace.onDidRenameFiles(async ({ files }) => {
    listening.dispose();
    // The rename may have been cancelled, and this be another.
    if (files[0]?.newUri.path !== event.files[0]?.newUri.path) return;
    for (const uri of clean) {
      const document = await workspace.openTextDocument(uri);
      if (document.isDirty) await document.save();
    }
  });
  return edit;
}
