/** How a memory looks in a list. */

import { ThemeColor, ThemeIcon } from "vscode";
import type { Row } from "./protocol";

const ICONS: Record<string, string> = {
  lesson: "lightbulb",
  decision: "law",
  incident: "flame",
  workaround: "tools",
  convention: "symbol-ruler",
  fact: "info",
  checkpoint: "history",
  plan: "map",
  playbook: "checklist",
  entry: "symbol-key",
};

export function kindIcon(kind: string): ThemeIcon {
  return new ThemeIcon(ICONS[kind] ?? "note");
}

export function isDoubtful({ drift }: { drift?: string }): boolean {
  return drift === "changed" || drift === "missing";
}

export function icon(row: Row): ThemeIcon {
  return isDoubtful(row)
    ? new ThemeIcon("warning", new ThemeColor("list.warningForeground"))
    : kindIcon(row.kind);
}

export function badges(row: Row, withoutKind = false): string {
  return row.badges.filter((badge) => !withoutKind || badge !== row.kind).join(" · ");
}
