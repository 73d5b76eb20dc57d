/** A search's answer as the picker's rows. */

import { ThemeIcon } from "vscode";
import { type HistoryItem, historyItems } from "./history";
import { badges, icon } from "./looks";
import { count, inert } from "./messages";
import type { Found, Row, Search } from "./protocol";

const ONCE_SOLVED = "Once you have solved it, use Postil: Remember This";
const BESIDE = { iconPath: new ThemeIcon("split-horizontal"), tooltip: "Open to the Side" };

export interface Item extends HistoryItem {
  row?: Row;
  /** Choosing it puts this in the input. */
  query?: string;
  /** Choosing it lengthens the list. */
  more?: boolean;
}

export function itemsOf(found: Found, asked: Search): Item[] {
  const offers = (found.offers ?? []).map(({ label, description, query }) => ({
    ...note("filter", label),
    description,
    query,
  }));
  const items = found.memories.map(memoryItem);
  const left = found.total_matches - found.memories.length;
  if (left > 0)
    items.push({ ...note("ellipsis", "Show more"), description: `${left} not shown`, more: true });
  if (found.folded) {
    const others = count(found.folded, "memory that only shares words", "memories that only share words");
    items.push({ ...note("chevron-right", `Show ${others}`), more: true });
  }
  items.push(...historyItems(found, asked.history ?? false));
  if (found.notice) items.unshift(note("info", found.notice, asked.raw ? ONCE_SOLVED : undefined));
  if (found.indexing) items.push(note("sync~spin", "Still indexing: more may come"));
  else if (!items.length && !offers.length) items.push(note("info", nothingFound(asked)));
  return [...offers, ...items, ...found.problems.map(({ path, message }) => note("warning", message, path))];
}

/** Whether choosing it does anything. */
export function acts({ row, query, more, action }: Item): boolean {
  return Boolean(row ?? query ?? more ?? action);
}

function memoryItem(row: Row): Item {
  return {
    row,
    label: inert(row.label),
    description: inert(badges(row)),
    detail: inert(row.excerpt) || undefined,
    iconPath: icon(row),
    buttons: [BESIDE],
    alwaysShow: true,
  };
}

function nothingFound({ here, query }: Search): string {
  if (here) return query ? "No memory about this code matches" : "No memory is about this code";
  return query === "*" ? "Nothing here yet. Save a memory with Postil: Remember This" : "No memory matches";
}

export function note(name: string, text: string, detail?: string): Item {
  const label = inert(text);
  return { label, detail: detail && inert(detail), iconPath: new ThemeIcon(name), alwaysShow: true };
}

export function tally({ memories, total_matches }: Found): string {
  const all = count(total_matches, "memory", "memories");
  return memories.length < total_matches ? `${memories.length} of ${all}` : all;
}
