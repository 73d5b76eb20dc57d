/** Review drift: each doubtful memory beside the change to its code. */

import { ViewColumn } from "vscode";
import { openFile, openMemory } from "./editor";
import { isDoubtful } from "./looks";
import { tell } from "./messages";
import { type Button, type Drawing, escape, type Page, rendered } from "./page";
import { currentFile } from "./place";
import { type Anchor, type Reference, reference, type Shown } from "./protocol";
import type { Server } from "./server";

const FINDINGS: Record<string, string> = {
  changed: "has changed",
  missing: "is gone",
  moved: "has moved",
};

export class Review {
  /** The first is on show. */
  private queue: Shown[] = [];

  constructor(
    private readonly server: Server,
    private readonly page: Page,
  ) {
    server.onChange(() => void this.refresh());
  }

  async start(given?: Reference): Promise<void> {
    const { memories } = await this.server.ask("doubtful", currentFile());
    const first = given && (await this.server.ask("show", reference(given)));
    this.show(first ? [first, ...memories.filter(({ ref }) => ref !== first.ref)] : memories);
  }

  private show(queue: Shown[], done = ""): void {
    const [memory] = (this.queue = queue);
    if (memory) this.page.show("Review Drift", this.drawing(memory), ViewColumn.Active);
    else this.page.dispose();
    const said = memory ? done : `${done} No memory needs review.`.trim();
    if (said) tell(said);
  }

  /** What is confirmed must be what is on show, also after an edit to the memory or its code. */
  private async refresh(): Promise<void> {
    const [old] = this.queue;
    if (!old || !this.page.isOpen || this.server.state !== "running") return;
    const now = await this.server.ask("show", reference(old)).catch(() => old);
    // Once it is settled, the page is about to move on.
    if (this.queue[0] !== old || !isDoubtful(now) || gist(now) === gist(old)) return;
    this.page.redraw(this.drawing((this.queue[0] = now)));
  }

  private drawing(memory: Shown): Drawing {
    const rest = this.queue.slice(1);
    const settle = (command: "confirm" | "retire") => async () => {
      this.show(rest, (await this.server.ask(command, reference(memory))).message);
    };
    const skip = () => {
      this.show([...rest, memory]);
    };
    const changed = (memory.anchors ?? []).filter(isDoubtful);
    return (button) => `
      <header>
        <span><b>Is this still true?</b> &nbsp;<small class="quiet">${rest.length ? `${rest.length} more` : ""}</small></span>
        ${button("Confirm", settle("confirm"), "primary")}
        ${button("Edit", () => openMemory(this.server, memory, { viewColumn: ViewColumn.Beside }))}
        ${button("Retire", settle("retire"))}
        ${rest.length ? button("Skip", skip) : ""}
      </header>
      <div class="columns">
        ${rendered(memory.markdown)}
        <section>${changed.map((anchor) => change(anchor, button)).join("")}</section>
      </div>`;
  }
}

function gist({ markdown, anchors }: Shown): string {
  return JSON.stringify([markdown, anchors]);
}

function change({ at, drift = "", uri, lines, diff }: Anchor, button: Button): string {
  const open = () => uri && openFile(uri, lines && lines[0] - 1, { viewColumn: ViewColumn.Beside });
  const heading = `<p>${uri ? button(at, open, "link") : `<code>${escape(at)}</code>`} ${FINDINGS[drift] ?? ""}</p>`;
  if (!diff)
    return drift === "changed"
      ? `${heading}<p class="quiet">Git does not have the pinned code.</p>`
      : heading;
  const styles: Record<string, string> = { "+": "added", "-": "removed", "@": "quiet" };
  const rows = diff
    .replace(/^--- .*\n\+\+\+ .*\n/, "")
    .trimEnd()
    .split("\n")
    .map((line) => `<span class="${styles[line.charAt(0)] ?? ""}">${escape(line) || " "}</span>`);
  return `${heading}<pre class="diff">${rows.join("")}</pre>`;
}
