/** Teams: syncing them, and sending a draft back. Postil pushes nothing; the person runs that command. */

import { env, ProgressLocation, ThemeIcon, Uri, window } from "vscode";
import { openFile } from "./editor";
import { inert, tell, warn } from "./messages";
import { currentFile } from "./place";
import { type Reference, reference } from "./protocol";
import type { Server } from "./server";

export async function syncTeams(server: Server): Promise<void> {
  const { message, failed } = await window.withProgress(
    { location: ProgressLocation.Window, title: "Syncing teams" },
    () => server.ask("team.sync", currentFile()),
  );
  (failed ? warn : tell)(message);
}

export async function propose(
  server: Server,
  memory: Reference,
  team?: string,
  force = false,
): Promise<void> {
  const reply = await server.ask("team.propose", { ...reference(memory), team, force });
  const options = { modal: true, detail: inert(reply.message) };
  if (reply.obstacle === "conflict") {
    const title = "The team has changed the same lines";
    if (await window.showWarningMessage(title, options, "Merge")) await merge(server, memory);
  } else if (reply.obstacle) {
    const title = "This may undo the team's work";
    if (await window.showWarningMessage(title, options, "Propose Anyway")) {
      await propose(server, memory, team, true);
    }
  } else if (reply.promotion) {
    const { commands, url } = reply.promotion;
    const choices = ["Put in Terminal", "Copy Command"];
    const choice = await window.showInformationMessage("Ready for a pull request", options, ...choices);
    if (!choice) return;
    if (choice === choices[0]) typeInTerminal(commands.join(" && "));
    else await env.clipboard.writeText(commands.join("\n"));
    if (url) {
      tell("Once it is pushed, open the pull request.", {
        "Open Pull Request": () => env.openExternal(Uri.parse(url)),
      });
    }
  }
}

export async function discard(server: Server, memory: Reference): Promise<void> {
  const { message, ref } = await server.ask("team.discard", reference(memory));
  tell(message, {
    Undo: async () => {
      tell((await server.ask("restore", { ...reference(memory), ref })).message);
    },
  });
}

async function merge(server: Server, memory: Reference): Promise<void> {
  const { message, uri, conflict } = await server.ask("team.merge", reference(memory));
  await openFile(uri, conflict ? conflict - 1 : undefined, { preview: false });
  tell(message);
}

/** The command waits there for Enter. */
function typeInTerminal(command: string): void {
  const terminal = window.createTerminal({ name: "Push", iconPath: new ThemeIcon("repo-push") });
  terminal.show();
  terminal.sendText(command, false);
}
