/** Where the person is: which file, cursor or folder a command is about. */

import { basename } from "node:path";
import {
  type Disposable,
  TabInputCustom,
  TabInputNotebook,
  TabInputWebview,
  type TextEditor,
  type Uri,
  window,
  workspace,
} from "vscode";
import type { Place } from "./protocol";

/** Postil's own pages, each with the folder that it is about. */
export const pages = new Set<{ readonly isActive: boolean; folder?: string | null }>();

let lastEditor: TextEditor | undefined;
let near: string | undefined;

export function followCursor(): Disposable {
  const note = (editor?: TextEditor) => {
    if (editor?.document.uri.scheme === "file") lastEditor = editor;
  };
  note(window.activeTextEditor);
  return window.onDidChangeActiveTextEditor(note);
}

/** The server falls back on this folder where a file belongs to none of the open ones. */
export function noteProject(folder: string | null): void {
  near = folder ?? undefined;
}

/** The file being worked on. While a page or a terminal has the focus, that is the first visible one. */
export function currentFile(): Place {
  const files = [window.activeTextEditor, ...window.visibleTextEditors].map((each) => each?.document.uri);
  const file = [fileOnShow(), ...files].find((each) => each?.scheme === "file");
  return { uri: file?.toString(), folder: pageFolder(), near };
}

/** A notebook or a preview has no cursor, and stands for its whole file. The tour leaves it where it last was. */
export function cursor(): Place {
  if (fileOnShow()) return { ...currentFile(), whole_file: true };
  const active = window.activeTextEditor;
  const editor = active ?? (window.tabGroups.activeTabGroup.activeTab ? lastEditor : undefined);
  if (pageFolder() || editor?.document.uri.scheme !== "file") return currentFile();
  const [start, end] = [editor.selection.start, editor.selection.end].map(({ line, character }) => ({
    line,
    character,
  }));
  return {
    uri: editor.document.uri.toString(),
    near,
    position: start,
    range: start && end && { start, end },
  };
}

function pageFolder(): string | undefined {
  return [...pages].find((each) => each.isActive)?.folder ?? undefined;
}

/** The file behind an active tab that is no text editor. */
function fileOnShow(): Uri | undefined {
  const tab = window.tabGroups.activeTabGroup.activeTab;
  const input = tab?.input;
  if (input instanceof TabInputNotebook || input instanceof TabInputCustom) return input.uri;
  if (!tab || !(input instanceof TabInputWebview) || !input.viewType.endsWith("markdown.preview")) return;
  // A preview's tab tells only its file's name, but the preview has opened that file.
  return [lastEditor?.document, ...[...workspace.textDocuments].reverse()].find(
    (each) => each?.uri.scheme === "file" && ` ${tab.label} `.includes(` ${basename(each.uri.fsPath)} `),
  )?.uri;
}
