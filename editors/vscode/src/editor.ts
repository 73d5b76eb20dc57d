/** The text at the cursor, and taking the person to a memory or its code. */

import { Range, type TextDocumentShowOptions, TextEditorRevealType, Uri, window } from "vscode";
import { type Reference, reference } from "./protocol";
import type { Server } from "./server";

export function selectedText(): string {
  const editor = window.activeTextEditor;
  return editor?.document.getText(editor.selection).trim() ?? "";
}

export function wordAtCursor(): string {
  const editor = window.activeTextEditor;
  const range = editor?.document.getWordRangeAtPosition(editor.selection.active);
  return (range && editor?.document.getText(range)) ?? "";
}

export async function openFile(uri: string, line?: number, options?: TextDocumentShowOptions): Promise<void> {
  const selection = line === undefined ? undefined : new Range(line, 0, line, 0);
  await window.showTextDocument(Uri.parse(uri), { selection, ...options });
}

/** Scrolls a file that is on show, and leaves the focus where it is. */
export function reveal(uri: string, line?: number): void {
  const file = Uri.parse(uri).fsPath;
  const editor = window.visibleTextEditors.find(({ document }) => document.uri.fsPath === file);
  if (line === undefined) return;
  editor?.revealRange(new Range(line, 0, line, 0), TextEditorRevealType.InCenterIfOutsideViewport);
}

/** This counts as a use of the memory, which a preview does not. */
export async function openMemory(server: Server, memory: Reference, options?: TextDocumentShowOptions) {
  const { uri } = await server.ask("open", { ...reference(memory), show: false });
  await openFile(uri, undefined, options);
}
