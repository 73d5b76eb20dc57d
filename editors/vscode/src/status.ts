/** Keeps the status bar item and the sidebar in step with the server and the open file. */

import { commands, Disposable, StatusBarAlignment, ThemeColor, window } from "vscode";
import { count, reason, warn } from "./messages";
import { currentFile, noteProject } from "./place";
import type { Place, Status } from "./protocol";
import type { Server } from "./server";
import { Sidebar } from "./sidebar";

const SETTLE_MS = 150;

export function showStatus(server: Server, onMemories: () => void): Disposable {
  const item = window.createStatusBarItem("status", StatusBarAlignment.Right);
  item.name = "Postil";
  let timer: NodeJS.Timeout | undefined;
  let latest = 0;
  let listed: Place = {};
  let hasChanged = false;

  const refresh = async (turn: number) => {
    setContext("stopped", server.state === "failed");
    if (server.state === "failed") {
      sidebar.clear();
      const backgroundColor = new ThemeColor("statusBarItem.errorBackground");
      const tooltip = "Postil's server is not running. Click to restart it.";
      Object.assign(item, {
        text: "$(error) Postil",
        tooltip,
        backgroundColor,
        command: "postil.client.restart",
      });
      item.show();
    }
    if (server.state !== "running") return;
    const place = currentFile();
    // Opening a row of This File must not empty that list.
    const subject = sidebar.lists(place.uri) ? listed : place;
    const [status, overview] = await Promise.all([
      server.ask("status", place),
      sidebar.visible ? server.ask("overview", { ...subject, checkpoints: sidebar.checkpoints }) : undefined,
    ]);
    if (turn !== latest) return;
    noteProject(status.folder);
    // In this order: with none of its lists, even for a moment, the sidebar would close.
    if (status.memories) setContext("hasMemories", true);
    setContext("suggests", status.suggests);
    setContext("memoryIsOpen", status.is_memory);
    setContext("playbookIsOpen", status.is_playbook);
    setContext("draftIsOpen", status.is_draft);
    setContext("hasTeams", status.teams.length > 0);
    setContext("fileIsOpen", subject.uri !== undefined);
    sidebar.showCount(status);
    if (overview) {
      sidebar.show(overview, status, subject.uri, hasChanged);
      [listed, hasChanged] = [subject, false];
    }
    Object.assign(item, look(status), { backgroundColor: undefined });
    if (status.memories) {
      item.show();
      onMemories();
    } else item.hide();
  };
  const schedule = () => {
    timer ??= setTimeout(() => {
      timer = undefined;
      refresh(++latest).catch((error: unknown) => {
        server.log.warn(reason(error));
      });
    }, SETTLE_MS);
  };
  const sidebar = new Sidebar(server, schedule);
  return Disposable.from(
    item,
    sidebar,
    server.onChange(() => {
      hasChanged = true;
      schedule();
    }),
    window.tabGroups.onDidChangeTabs(schedule),
    window.tabGroups.onDidChangeTabGroups(schedule),
    window.onDidChangeActiveTextEditor(schedule),
  );
}

/** Tells of memories that must be mended in their files, and says whether those are all there is to review. */
export async function onlyDamaged(server: Server): Promise<boolean> {
  const { damaged, doubtful } = await server.ask("status", currentFile());
  if (damaged) {
    warn(`${count(damaged, "memory fails", "memories fail")} postil check, and must be mended by hand.`, {
      "Show Problems": () => commands.executeCommand("workbench.actions.view.problems"),
    });
  }
  return damaged > 0 && !doubtful;
}

function setContext(name: string, value: boolean): void {
  void commands.executeCommand("setContext", `postil.${name}`, value);
}

function look({ name, memories, here, doubtful: drifted, damaged, indexing, notes }: Status) {
  const doubtful = drifted + damaged;
  const lines = [
    `Postil: ${count(memories, "memory", "memories")} in ${name}${indexing ? ", still indexing" : ""}`,
    here && `${here} about this file`,
    doubtful && `${doubtful} to review`,
    ...notes,
  ];
  return {
    text: `$(${indexing ? "sync~spin" : "note"}) ${here ? `${here} here` : "Postil"}${doubtful ? ` $(warning) ${doubtful}` : ""}`,
    tooltip: lines.filter(Boolean).join("\n"),
    command: "workbench.view.extension.postil",
  };
}
