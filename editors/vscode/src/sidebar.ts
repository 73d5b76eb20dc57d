/** The sidebar's lists. */

import { basename } from "node:path";
import { Range, ThemeColor, ThemeIcon, Uri } from "vscode";
import { badges } from "./looks";
import { count } from "./messages";
import type { Damaged, Overview, Row, Status } from "./protocol";
import type { Server } from "./server";
import { type Element, showMore, Tree } from "./tree";

const CHECKPOINTS = 5;
const MORE_CHECKPOINTS = 15;
const LISTS = ["file", "work", "browse", "playbooks", "review"] as const;

export class Sidebar {
  /** How many checkpoints to ask for. */
  checkpoints = CHECKPOINTS;
  private readonly trees: Record<(typeof LISTS)[number], Tree>;
  private listed: string[] = [];

  /** It has no rows, only its words of welcome. */
  private readonly start: Tree;

  constructor(
    server: Server,
    private readonly refresh: () => void,
  ) {
    this.start = new Tree(server, "start");
    this.trees = Object.fromEntries(LISTS.map((name) => [name, new Tree(server, name)])) as typeof this.trees;
    for (const { view } of Object.values(this.trees)) view.onDidChangeVisibility(refresh);
  }

  get visible(): boolean {
    return Object.values(this.trees).some(({ view }) => view.visible);
  }

  /** Whether This File has the memory in that file among its rows. */
  lists(uri?: string): boolean {
    return uri !== undefined && this.listed.includes(Uri.parse(uri).fsPath);
  }

  showCount({ doubtful, damaged }: Status): void {
    const value = doubtful + damaged;
    this.trees.review.view.badge = { value, tooltip: `${count(value, "memory", "memories")} to review` };
  }

  /** `hasChanged` says that memories have, and not only the open file. */
  show(overview: Overview, { name, folder }: Status, file: string | undefined, hasChanged: boolean): void {
    const { trees } = this;
    const more = () => {
      this.checkpoints += MORE_CHECKPOINTS;
      this.refresh();
    };
    const work = [
      ...overview.runs.map(openRun),
      ...(overview.plan ? [{ ...element(overview.plan), description: "active plan" }] : []),
      ...overview.checkpoints.map(checkpoint),
      ...(overview.earlier ? [showMore("", more)] : []),
    ];
    const review = overview.review.map((row) => ({
      ...element(row),
      command: { title: "Review", command: "postil.client.review", arguments: [row] },
    }));
    this.listed = overview.file.map(({ uri }) => Uri.parse(uri).fsPath);
    trees.file.view.description = file && basename(Uri.parse(file).fsPath);
    trees.work.view.description = trees.browse.view.description = name;
    trees.file.show(
      overview.file.map((row) => ({ ...element(row), description: badges(row) })),
      hasChanged,
    );
    trees.work.show(work, hasChanged);
    trees.browse.show({ folder }, hasChanged);
    trees.playbooks.show(overview.playbooks.map(element), hasChanged);
    trees.review.show([...review, ...overview.damaged.map(damaged)], hasChanged);
  }

  /** Each list then shows its words for a server that is not running. */
  clear(): void {
    this.listed = [];
    this.trees.review.view.badge = undefined;
    for (const tree of Object.values(this.trees)) tree.show([], false);
  }

  dispose(): void {
    this.start.dispose();
    for (const tree of Object.values(this.trees)) tree.dispose();
  }
}

function element(row: Row): Element {
  return { ...row, id: `${row.folder ?? ""} ${row.ref}`, memory: row, description: badges(row, true) };
}

function openRun(row: Overview["runs"][number]): Element {
  const { label, description } = row;
  return {
    ...element(row),
    id: `run ${row.ref}`,
    label: `Running · ${label}`,
    description,
    tooltip: `${label}\n\n${description}`,
    below: undefined,
  };
}

function checkpoint(row: Row & { created?: string; text: string; next?: string }): Element {
  const tooltip = [badges(row, true), row.text, row.next && `Next: ${row.next}`];
  // The time comes first, where a long title cannot push it out of sight.
  const label = `${timeOf(row.created)} · ${row.label}`;
  return { ...element(row), label, description: undefined, tooltip: tooltip.filter(Boolean).join("\n\n") };
}

function timeOf(created?: string): string {
  if (!created) return "undated";
  const moment = new Date(created);
  const day =
    moment.toDateString() === new Date().toDateString() ? {} : ({ month: "short", day: "numeric" } as const);
  return moment.toLocaleString("en-GB", { ...day, hour: "2-digit", minute: "2-digit" });
}

function damaged({ uri, line, label, message }: Damaged): Element {
  const options = { selection: new Range(line, 0, line, 0) };
  return {
    id: uri,
    label,
    description: message,
    tooltip: `${label}: ${message}`,
    iconPath: new ThemeIcon("error", new ThemeColor("list.errorForeground")),
    command: { title: "Open", command: "vscode.open", arguments: [Uri.parse(uri), options] },
  };
}
