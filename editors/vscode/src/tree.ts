/** One list of the sidebar. Its top rows are given; what lies below them is asked of the server when opened. */

import {
  type Command,
  EventEmitter,
  ThemeIcon,
  TreeItem,
  TreeItemCollapsibleState,
  type TreeView,
  window,
} from "vscode";
import { icon, isDoubtful } from "./looks";
import { reason } from "./messages";
import type { Below, Row, TreeNode } from "./protocol";
import type { Server } from "./server";

/** It holds its memory's keys too, since a context menu passes it to commands that take a row. */
export type Element = Partial<Row> &
  TreeNode & { iconPath?: ThemeIcon; tooltip?: string; command?: Command; show?: () => void };

export class Tree {
  readonly view: TreeView<Element>;
  private readonly changes = new EventEmitter<undefined>();
  /** The longer lists that the person has asked for, by their parent's id. */
  private readonly lengthened = new Map<string, Below>();
  private top: Element[] | Below = [];

  constructor(
    private readonly server: Server,
    name: string,
  ) {
    this.view = window.createTreeView<Element>(`postil.${name}`, {
      treeDataProvider: {
        onDidChangeTreeData: this.changes.event,
        getChildren: (parent) => {
          const below = parent ? (parent.below ?? []) : this.top;
          return Array.isArray(below) ? below : this.fetch(parent?.id ?? "", below);
        },
        getTreeItem: item,
      },
    });
  }

  /** A redraw between the press and the release of a button would lose the click, so none is made in vain. */
  show(top: Element[] | Below, hasChanged: boolean): void {
    const isFetched = !Array.isArray(top) || top.some(({ below }) => below);
    if (JSON.stringify(top) === JSON.stringify(this.top) && !(hasChanged && isFetched)) return;
    if (!Array.isArray(top) && JSON.stringify(top) !== JSON.stringify(this.top)) this.lengthened.clear();
    this.top = top;
    this.changes.fire(undefined);
  }

  dispose(): void {
    this.changes.dispose();
    this.view.dispose();
  }

  private async fetch(parent: string, below: Below): Promise<Element[]> {
    if (this.server.state !== "running") return [];
    try {
      const { nodes, more, omitted } = await this.server.ask("browse", this.lengthened.get(parent) ?? below);
      const elements: Element[] = nodes.map((node) => ({
        ...node.memory,
        ...node,
        id: `${parent}/${node.id}`,
      }));
      if (!more) return elements;
      const lengthen = () => {
        this.lengthened.set(parent, more);
        this.changes.fire(undefined);
      };
      return [...elements, showMore(parent, lengthen, `${omitted.toLocaleString("en")} not shown`)];
    } catch (error) {
      return [{ id: `${parent}/!`, label: reason(error), iconPath: new ThemeIcon("error") }];
    }
  }
}

export function showMore(parent: string, show: () => void, description?: string): Element {
  return { id: `${parent}/…`, label: "Show more", description, iconPath: new ThemeIcon("ellipsis"), show };
}

function item(element: Element): TreeItem {
  const { id, label, description, memory, below, expanded, iconPath, tooltip, command, show } = element;
  const folded = expanded ? TreeItemCollapsibleState.Expanded : TreeItemCollapsibleState.Collapsed;
  const own = memory && {
    tooltip: tooltip ?? [memory.label, memory.excerpt, `In ${memory.place}`].filter(Boolean).join("\n\n"),
    iconPath: icon(memory),
    contextValue: `memory ${memory.kind}${isDoubtful(memory) ? " doubtful" : ""}`,
    command: command ?? { title: "Open", command: "postil.client.open", arguments: [memory] },
  };
  const action = show ? { title: label, command: "postil.client.showMore", arguments: [{ show }] } : command;
  return Object.assign(
    new TreeItem(label, below ? folded : undefined),
    { id, description, iconPath, tooltip, command: action },
    own,
  );
}
