/** A page whose text and buttons come from the server: Resume, Stand-up, Versions or a run log. It stays current. */

import { commands, Disposable, env, ViewColumn, type WebviewPanel, window } from "vscode";
import { tell } from "./messages";
import { type Button, escape, html, type Page } from "./page";
import type { Commands, Served } from "./protocol";
import type { Server } from "./server";

const SETTLE_MS = 300;

export class ServedPage<Name extends "resume" | "standup" | "versions" | "run.log" | "commit" | "suggest"> {
  private argument?: Commands[Name][0];
  private shown = "";
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly server: Server,
    private readonly page: Page,
    private readonly name: Name,
  ) {}

  /** Follows the server, and comes back after the window is reloaded. */
  register(): Disposable {
    return Disposable.from(
      this.server.onChange(() => {
        this.timer ??= setTimeout(() => void this.refresh(), SETTLE_MS);
      }),
      window.registerWebviewPanelSerializer(this.page.viewType, {
        deserializeWebviewPanel: async (panel: WebviewPanel, state?: Commands[Name][0]) => {
          this.page.adopt(panel);
          this.argument = state ?? this.argument;
          this.shown = "";
          await this.server.start().catch(() => undefined);
          await this.refresh();
        },
      }),
    );
  }

  async open(argument: Commands[Name][0]): Promise<void> {
    const served: Served = await this.server.ask(this.name, argument);
    const isSame = this.page.isOpen && this.page.folder === served.folder && "checkpoints" in argument;
    this.take(served, argument);
    if (isSame) this.page.redraw((button) => drawn(served, button));
    else this.page.show(served.title, (button) => drawn(served, button), ViewColumn.Active);
  }

  private take(served: Served, argument: Commands[Name][0]): void {
    this.page.state = this.argument = { ...argument, folder: served.folder };
    this.page.folder = served.folder;
    this.shown = JSON.stringify(served);
  }

  private async refresh(): Promise<void> {
    this.timer = undefined;
    const { argument } = this;
    if (!this.page.isOpen || this.server.state === "starting") return;
    if (!argument || this.server.state !== "running") {
      this.shown = "";
      const restart = () => this.server.restart();
      this.page.redraw((button) =>
        argument
          ? `<p>Postil's server is not running, so this page cannot be shown.</p>${button("Restart", restart, "primary")}`
          : "<p>Open this page again from the command palette.</p>",
      );
      return;
    }
    const served: Served | undefined = await this.server.ask(this.name, argument).catch(() => undefined);
    if (!served || argument !== this.argument || JSON.stringify(served) === this.shown) return;
    this.take(served, argument);
    this.page.redraw((button) => drawn(served, button));
  }
}

function drawn({ blocks, text }: Served, button: Button): string {
  const copy = async () => {
    await env.clipboard.writeText(text ?? "");
    tell("Copied as plain text.");
  };
  const parts = blocks.map(({ markdown, actions, place }, index) => {
    const buttons = actions.map((each) =>
      button(each.title, () => commands.executeCommand(each.command, ...each.arguments)),
    );
    if (text && !index) buttons.unshift(button("Copy", copy, "primary"));
    const tooltip = place ? `Saves to ${escape(place)}` : "";
    const beside = buttons.length ? `<div class="actions" title="${tooltip}">${buttons.join("")}</div>` : "";
    return `<div class="block"><div class="text">${html(markdown)}</div>${beside}</div>`;
  });
  return `<article class="served">${parts.join("")}</article>`;
}
