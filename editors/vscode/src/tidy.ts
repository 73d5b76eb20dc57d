/** Tidy: duplicates, rules on the same code and stale memories, one group at a time. */

import { ViewColumn } from "vscode";
import { openMemory } from "./editor";
import { tell } from "./messages";
import { type Button, escape, type Page, rendered } from "./page";
import { currentFile } from "./place";
import type { Shown } from "./protocol";
import type { Server } from "./server";

export interface TidyAct {
  action: "merge" | "confirm" | "retire" | "skip";
  refs: string[];
  revisions: string[];
  saves: string[];
}

interface Choice {
  title: string;
  /** Of the memory that a merge keeps, or that is retired. */
  number: number;
  argument: TidyAct;
}

export interface TidyGroup {
  why: string;
  memories: Shown[];
  choices: Choice[];
}

export class Tidy {
  /** How many groups were left for later. */
  private passed = 0;
  private busy = false;
  private shown = "";

  constructor(
    private readonly server: Server,
    private readonly page: Page,
  ) {
    server.onChange(() => {
      if (page.isOpen && !this.busy && server.state === "running")
        void this.show(false).catch(() => undefined);
    });
  }

  async start(): Promise<void> {
    this.passed = 0;
    this.page.folder = undefined;
    await this.show(true);
  }

  private async show(reveal: boolean): Promise<void> {
    const start = this.passed;
    const place = this.page.folder ? { folder: this.page.folder } : currentFile();
    const { groups, total, folder } = await this.server.ask("tidy", { ...place, start, limit: 1 });
    const [group] = groups;
    if (start !== this.passed || (!reveal && (!this.page.isOpen || this.busy))) return;
    this.page.folder = folder;
    const gist = JSON.stringify([group, start, total]);
    const draw = (button: Button) => (group ? this.drawn(group, total, button) : "");
    if (!group) {
      this.page.dispose();
      tell(total ? `That was all. ${total} left for later.` : "Nothing to tidy.");
    } else if (reveal) this.page.show("Tidy", draw, ViewColumn.Active);
    else if (gist !== this.shown) this.page.redraw(draw);
    this.shown = gist;
  }

  /** A second click must not act on a group that has not been seen yet. */
  private async once(work: () => unknown): Promise<void> {
    if (this.busy) return;
    this.busy = true;
    try {
      await work();
    } finally {
      await this.show(true).finally(() => (this.busy = false));
    }
  }

  private async act({ argument }: Choice): Promise<void> {
    const { folder } = this.page;
    const { message, undo } = await this.server.ask("tidy.act", { ...argument, folder });
    const takeBack = () =>
      this.once(async () => {
        tell((await this.server.ask("tidy.undo", { undo, folder, saves: argument.saves })).message);
      });
    if (argument.action !== "skip") tell(message, undo ? { Undo: takeBack } : {});
  }

  private drawn({ why, memories, choices }: TidyGroup, total: number, button: Button): string {
    const isOwn = ({ argument }: Choice) =>
      memories.length > 1 && ["merge", "retire"].includes(argument.action);
    const offer = (each: Choice) => button(each.title, () => this.once(() => this.act(each)));
    const columns = memories.map((memory, index) => {
      const own = choices.filter((each) => isOwn(each) && each.number === index + 1).map(offer);
      const edit = button("Edit", () => openMemory(this.server, memory, { viewColumn: ViewColumn.Beside }));
      const number = memories.length > 1 ? `<b>${index + 1}</b>` : "";
      const place = `<small class="quiet">In ${escape(memory.place)}</small>`;
      const buttons = `<div class="actions">${[...own, edit].join("")}</div>`;
      return `<section><p>${number} ${place}</p>${buttons}${rendered(memory.markdown)}</section>`;
    });
    const shared = choices.filter((each) => !isOwn(each)).map(offer);
    return `
      <header>
        <span><b>${escape(why)}</b> &nbsp;<small class="quiet">${this.passed + 1} of ${total}</small></span>
        ${shared.join(" ")}
        ${button("Next", () => this.once(() => this.passed++))}
      </header>
      <div class="columns">${columns.join("")}</div>`;
  }
}
