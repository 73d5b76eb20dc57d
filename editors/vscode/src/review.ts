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
  /** A button is at work. No other acts meanwhile, and the page stays as it is. */
  private busy = false;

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

  private show(queue: Shown[], done = "", actions = {}): void {
    const [memory] = (this.queue = queue);
    if (memory) this.page.show("Review Drift", this.drawing(memory), ViewColumn.Active);
    else this.page.dispose();
    const said = memory ? done : `${done} No memory needs review.`.trim();
    if (said) tell(said, actions);
  }

  /** Shows the first of these that is still in doubt, as it is now. */
  private async next(waiting: Shown[], done = "", actions = {}): Promise<void> {
    for (const [index, memory] of waiting.entries()) {
      const now = await this.reread(memory);
      if (isDoubtful(now)) {
        this.show([now, ...waiting.slice(index + 1)], done, actions);
        return;
      }
    }
    this.show([], done, actions);
  }

  /** One that has been forgotten is no longer in doubt. */
  private reread(memory: Shown): Promise<Shown> {
    return this.server
      .ask("show", reference(memory))
      .catch(() => ({ ...memory, drift: "none", anchors: [] }));
  }

  /** A memory that is settled elsewhere loses its buttons. The page does not move on under the pointer. */
  private async refresh(): Promise<void> {
    const [old] = this.queue;
    if (!old || !this.page.isOpen || this.server.state !== "running") return;
    const now = await this.reread(old);
    if (this.busy || this.queue[0] !== old || gist(now) === gist(old)) return;
    this.page.redraw(this.drawing((this.queue[0] = now)));
  }

  private alone(action: () => Promise<void>): () => Promise<void> {
    return async () => {
      if (this.busy) return;
      this.busy = true;
      try {
        await action();
      } finally {
        this.busy = false;
        void this.refresh();
      }
    };
  }

  private drawing(memory: Shown): Drawing {
    const [rest, target] = [this.queue.slice(1), reference(memory)];
    const confirm = this.alone(async () => {
      await this.next(rest, (await this.server.ask("confirm", { ...target, seen: memory.seen })).message);
    });
    const retire = this.alone(async () => {
      const { message, was } = await this.server.ask("retire", { ...target, revision: memory.revision });
      const Undo = async () => {
        tell((await this.server.ask("reinstate", { ...target, was })).message);
        await this.start(target);
      };
      await this.next(rest, message, { Undo });
    });
    const skip = this.alone(() => this.next([...rest, memory]));
    const edit = () => openMemory(this.server, memory, { viewColumn: ViewColumn.Beside });
    const more = `&nbsp;<small class="quiet">In ${escape(memory.place)}${rest.length ? ` · ${rest.length} more` : ""}</small>`;
    const settled =
      memory.drift === "unknown" ? "Its code cannot be read just now." : "This no longer needs review.";
    const controls = (button: Button) =>
      isDoubtful(memory)
        ? `<span><b>Is this still true?</b> ${more}</span>
          ${button("Confirm", confirm, "primary")}
          ${button("Edit", edit)}
          ${button("Retire", retire)}
          ${rest.length ? button("Skip", skip) : ""}`
        : `<span><b>${settled}</b> ${more}</span> ${button(rest.length ? "Next" : "Close", skip, "primary")}`;
    const changed = (memory.anchors ?? []).filter(({ drift = "" }) => drift in FINDINGS);
    return (button) => `
      <header>${controls(button)}</header>
      <div class="columns">
        ${rendered(memory.markdown)}
        <section class="changes">${changed.map((anchor) => change(anchor, button)).join("")}</section>
      </div>`;
  }
}

function gist({ markdown, anchors, drift, seen }: Shown): string {
  return JSON.stringify([markdown, anchors, drift, seen]);
}

function change({ at, drift = "", uri, lines, moved_to, diff, code, note }: Anchor, button: Button): string {
  const open = () => uri && openFile(uri, lines && lines[0] - 1, { viewColumn: ViewColumn.Beside });
  const where = moved_to ? `, and is now <code>${escape(moved_to)}</code>` : "";
  const heading = `<p>${uri ? button(at, open, "link") : `<code>${escape(at)}</code>`} ${FINDINGS[drift] ?? ""}${where}</p>`;
  const outcome = note ? `<p class="quiet">${escape(note)}</p>` : "";
  if (!diff) {
    const unknown = `<p class="quiet">The code as it was pinned is not known. It now reads:</p>`;
    return `${heading}${code ? `${unknown}<pre>${escape(code)}</pre>` : ""}${outcome}`;
  }
  const styles: Record<string, string> = { "+": "added", "-": "removed", "@": "quiet" };
  const rows = diff
    .replace(/^--- .*\n\+\+\+ .*\n/, "")
    .trimEnd()
    .split("\n")
    .map((line) => `<span class="${styles[line.charAt(0)] ?? ""}">${escape(line) || " "}</span>`);
  return `${heading}<pre class="diff">${rows.join("")}</pre>${outcome}`;
}
