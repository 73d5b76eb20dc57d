/** The commands that act on one memory: the one given, else the open one, else one that the person picks. */

import { env, window } from "vscode";
import { replace } from "./authoring";
import { tell } from "./messages";
import type { Picker } from "./picker";
import { currentFile } from "./place";
import { choose } from "./prompts";
import { type Reference, reference, type Row } from "./protocol";
import type { Server } from "./server";

export class Curation {
  constructor(
    private readonly server: Server,
    private readonly picker: Picker,
  ) {}

  async forget(given?: Row): Promise<void> {
    const row = given ?? (await this.choose("Forget"));
    if (!row) return;
    const { message } = await this.server.ask("forget", reference(row));
    tell(message, {
      Undo: async () => {
        tell((await this.server.ask("restore", reference(row))).message);
      },
    });
  }

  async replace(given?: Reference): Promise<void> {
    const row = given ?? (await this.choose("Replace"));
    if (row) await replace(this.server, row);
  }

  async rate(helpful: boolean, given?: Row): Promise<void> {
    const row = given ?? (await this.choose(helpful ? "Mark as Helpful" : "Mark as Unhelpful"));
    if (row) tell((await this.server.ask("feedback", { ...reference(row), helpful })).message);
  }

  async promote(given?: Row): Promise<void> {
    const row = given ?? (await this.choose("Promote"));
    if (!row) return;
    const { name, teams } = await this.server.ask("status", { uri: row.folder ?? undefined });
    const project = {
      label: "project",
      description: `move it into .postil/ of ${name}, to commit with your work`,
    };
    const description = "commit it on a new branch of the team's repository; nothing is pushed";
    const choices = [
      ...(row.scope === "project" ? [] : [{ ...project, to: "project", team: undefined }]),
      ...teams.map((team) => ({
        label: `team ${team}`,
        description,
        to: "team",
        team,
      })),
    ];
    // With no choice left, the server's refusal says how to add a team.
    const choice = choices.length
      ? await choose(`Promote “${row.label}” to`, choices)
      : { to: "team", team: undefined };
    if (!choice) return;
    const { to, team } = choice;
    const { message, promotion } = await this.server.ask("promote", { ...reference(row), to, team });
    const options = { modal: true, detail: message };
    if (!promotion.commands.length) tell(message);
    else if (await window.showInformationMessage("Ready for a pull request", options, "Copy Command")) {
      await env.clipboard.writeText(promotion.commands.join("\n"));
    }
  }

  async choose(title: string): Promise<Row | undefined> {
    await this.server.start();
    return (await openedMemory(this.server)) ?? this.picker.choose({ title });
  }
}

/** The memory in the active editor. Only the server knows which files are memories. */
export async function openedMemory(server: Server): Promise<Row | undefined> {
  const { uri } = currentFile();
  return uri ? server.ask("show", { uri }).catch(() => undefined) : undefined;
}
