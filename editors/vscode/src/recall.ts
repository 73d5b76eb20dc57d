/** The commands that look for memories. */

import { commands, env, languages, window } from "vscode";
import { openMemory, selectedText, wordAtCursor } from "./editor";
import type { Offer, Picker } from "./picker";
import { currentFile, cursor } from "./place";
import type { Search } from "./protocol";
import type { Server } from "./server";

const LONGEST_FIRST_QUERY = 200;

export class Recall {
  constructor(
    private readonly server: Server,
    private readonly picker: Picker,
  ) {}

  /** Lenses and code actions pass their search. From the palette there is none. */
  search(given?: Search & { title?: string }): Promise<void> {
    if (given) {
      const { title = "Recall", ...first } = given;
      return this.offer(first.here ? { title, first: {}, filter: first } : { title, first });
    }
    const typed = (selectedText() || wordAtCursor()).replace(/\s+/g, " ").slice(0, LONGEST_FIRST_QUERY);
    return this.offer({ title: "Recall", typed });
  }

  here(): Promise<void> {
    return this.offer({ title: "Recall for This Code", first: {}, filter: { ...cursor(), here: true } });
  }

  why(): Promise<void> {
    return this.offer({
      title: "Why Is This Here?",
      first: {},
      filter: { ...cursor(), here: true, why: true },
    });
  }

  /** Choosing a commit saves it. */
  async keep(): Promise<void> {
    const { place } = await this.server.ask("destination", { ...currentFile(), history: true });
    await this.offer({ title: `Keep as Memory in ${place}`, filter: { history: true } });
  }

  async seenBefore(): Promise<void> {
    await this.explain(selectedText() || problemAtCursor());
  }

  /** VS Code gives extensions a terminal's selection only through the clipboard. */
  async seenInTerminal(): Promise<void> {
    const kept = await env.clipboard.readText();
    await env.clipboard.writeText("");
    await commands.executeCommand("workbench.action.terminal.copySelection");
    const text = await env.clipboard.readText();
    await env.clipboard.writeText(kept);
    await this.explain(text.trim());
  }

  private async explain(error: string): Promise<void> {
    const title = "Seen This Before?";
    const query =
      error || (await window.showInputBox({ title, placeHolder: "Paste an error or a stack trace" }));
    if (query) await this.offer({ title, first: { query, raw: true } });
  }

  private async offer(offer: Offer): Promise<void> {
    // The input is empty, so it shows which error was looked up.
    const placeholder = offer.first?.raw ? offer.first.query?.trim().split("\n").at(-1) : undefined;
    const viewColumn = window.tabGroups.activeTabGroup.viewColumn;
    const row = await this.picker.choose({
      ...offer,
      placeholder,
      filter: { commits: true, ...offer.filter },
    });
    if (row) await openMemory(this.server, row, { viewColumn });
  }
}

/** What other servers say about the cursor's line. */
function problemAtCursor(): string {
  const editor = window.activeTextEditor;
  if (!editor) return "";
  const { line } = editor.selection.active;
  return languages
    .getDiagnostics(editor.document.uri)
    .filter(({ range, source }) => source !== "postil" && range.start.line <= line && line <= range.end.line)
    .map(({ message }) => message)
    .join("\n");
}
