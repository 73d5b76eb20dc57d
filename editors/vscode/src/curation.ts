/** The commands that act on one memory: the one given, else the open one, else one that the person picks. */

import { replace } from "./authoring";
import { tell } from "./messages";
import type { Picker } from "./picker";
import { currentFile } from "./place";
import { choose } from "./prompts";
import { type Reference, reference, type Row } from "./protocol";
import type { Server } from "./server";
import { propose } from "./teams";

export class Curation {
  constructor(
    private readonly server: Server,
    private readonly picker: Picker,
  ) {}

  async forget(given?: Row): Promise<void> {
    const row = given ?? (await this.choose("Forget"));
    if (!row) return;
    const trash = { label: "Move it to the trash", description: `from ${row.place}` };
    if (!(await choose(`Forget “${row.label}”`, [trash]))) return;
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
    if (row.scope === "team") return propose(this.server, row);
    const { name, teams } = await this.server.ask("status", { uri: row.folder ?? undefined });
    const project = {
      label: "project",
      description: `move it into .postil/ of ${name}, to commit with your work`,
    };
    const description = "commit it on a branch of the team's repository; nothing is pushed";
    const back = { label: "private", description: "take it out of the project, for your eyes only" };
    const choices = [
      ...(row.scope === "project" ? [] : [{ ...project, to: "project", team: undefined }]),
      ...teams.map((team) => ({
        label: `team ${team}`,
        description,
        to: "team",
        team,
      })),
      ...(row.scope === "project" ? [{ ...back, to: "private", team: undefined }] : []),
    ];
    const choice = await choose(`Promote “${row.label}” to`, choices);
    if (choice?.to === "team") await propose(this.server, row, choice.team);
    else if (choice) tell((await this.server.ask("promote", { ...reference(row), to: choice.to })).message);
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
