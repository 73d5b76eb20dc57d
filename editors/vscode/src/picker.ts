/** The list of memories that changes as the person types, with a preview beside it. */

import { ViewColumn, window, workspace } from "vscode";
import { openMemory } from "./editor";
import { keeping, run } from "./history";
import { attempt, inert, reason, Reported } from "./messages";
import { type Page, rendered } from "./page";
import { currentFile } from "./place";
import { showSteadily } from "./prompts";
import { type Action, type Found, reference, type Row, type Search } from "./protocol";
import { acts, type Item, itemsOf, note, tally } from "./results";
import type { Server } from "./server";

const LIMIT = 40;
const PREVIEW_DELAY_MS = 120;

export interface Offer {
  title: string;
  placeholder?: string;
  /** What stands in the input at first. */
  typed?: string;
  /** What to show while the input is empty. */
  first?: Search;
  /** Holds for every search. */
  filter?: Search;
}

export class Picker {
  constructor(
    private readonly server: Server,
    private readonly preview: Page,
  ) {}

  async choose({ title, placeholder, typed = "", first, filter }: Offer): Promise<Row | undefined> {
    const place = currentFile();
    await this.server.start();
    const list = Object.assign(window.createQuickPick<Item>(), {
      title: inert(title),
      value: typed,
      placeholder: placeholder ?? "Search in your own words, or type : for filters",
      // Keeps the server's order. VS Code honours it, though its typings leave it out.
      sortByLabel: false,
    });
    let open = true;
    let limit = LIMIT;
    let searching: Promise<void> | undefined;
    let stale = false;
    let shown = "";
    let answered: string | undefined;
    let timer: NodeJS.Timeout | undefined;

    // One search at a time: keystrokes that arrive meanwhile become one more.
    const search = async () => {
      list.busy = stale = true;
      let found: Found | undefined;
      while (stale && open) {
        stale = false;
        const query = list.value;
        const asked = query.trim() ? { query } : (first ?? { query: "*" });
        let items: Item[];
        try {
          const question = { ...place, commits: false, ...filter, ...asked };
          const fold = limit === LIMIT;
          found = await this.server.ask("recall", { ...question, limit, budget: 0, offers: true, fold });
          items = itemsOf(found, question);
        } catch (error) {
          if (error instanceof Reported) list.hide();
          items = [note("error", reason(error))];
        }
        // Setting the same items again would lose the person's place in the list.
        const drawn = JSON.stringify([query, items]);
        if (drawn !== shown) {
          const kept = query === answered ? list.activeItems[0]?.row?.ref : undefined;
          const same = items.filter(({ row }) => kept && row?.ref === kept).slice(0, 1);
          list.items = items;
          if (same.length) list.activeItems = same;
          else if (found?.notice && found.memories.length) list.activeItems = items.filter(acts).slice(0, 1);
        }
        shown = drawn;
        answered = query;
        list.title = inert(found?.total_matches ? `${title} · ${tally(found)}` : title);
      }
      list.busy = found?.indexing ?? false;
      searching = undefined;
    };
    const refresh = () => {
      stale = true;
      if (open) searching ??= search();
    };

    const changes = this.server.onChange(() => {
      if (this.server.state === "running") refresh();
      else list.hide();
    });
    const retyped = () => {
      limit = LIMIT;
      refresh();
    };
    const lengthen = async (from: number) => {
      limit *= 2;
      refresh();
      await searching;
      list.activeItems = list.items.slice(from, from + 1);
    };
    list.onDidChangeValue(retyped);
    list.onDidChangeActive(([item]) => {
      clearTimeout(timer);
      const current = () => open && list.activeItems[0] === item;
      timer = setTimeout(() => void this.showPreview(item, list.items, current), PREVIEW_DELAY_MS);
    });
    list.onDidTriggerItemButton(({ item: { row, commit } }) => {
      list.hide();
      this.preview.dispose();
      if (commit) void attempt(() => run(keeping(commit)));
      else void attempt(() => row && openMemory(this.server, row, { viewColumn: ViewColumn.Beside }));
    });
    let action: Action | undefined;
    const chosen = await new Promise<Row | undefined>((resolve) => {
      list.onDidAccept(async () => {
        // Enter may come before the results for what was typed. A mere refresh must not change the choice.
        const before = list.items;
        if (answered !== list.value) await searching;
        const [item] = list.items === before ? list.selectedItems : list.items.filter(acts);
        if (item?.row) resolve(item.row);
        else if (item?.action) {
          action = item.action;
          resolve(undefined);
        } else if (item?.more) await lengthen(list.items.indexOf(item));
        else if (item?.query) {
          list.value = item.query;
          retyped();
        }
      });
      list.onDidHide(() => {
        resolve(undefined);
      });
      refresh();
      showSteadily(list);
    });
    open = false;
    for (const each of [changes, list, this.preview]) each.dispose();
    if (action) await run(action);
    return chosen;
  }

  private async showPreview(
    item: Item | undefined,
    items: readonly Item[],
    current: () => boolean,
  ): Promise<void> {
    if (!current() || !workspace.getConfiguration("postil").get<boolean>("preview")) return;
    const { row, commit } = item ?? {};
    if (!row && !commit && !this.preview.isOpen) return;
    const html = row
      ? await this.server.ask("show", reference(row)).then(
          ({ markdown }) => rendered(markdown),
          () => "",
        )
      : rendered(commit?.markdown ?? "");
    if (!current()) return;
    const lines = items.length + items.filter(({ detail }) => detail).length;
    const page = `<div class="preview"><div class="picker" data-lines="${lines}"></div>${html}</div>`;
    this.preview.show("Preview", () => page, ViewColumn.Beside, true);
  }
}
