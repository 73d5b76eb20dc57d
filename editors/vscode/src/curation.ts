/** The commands that act on one memory: the one given, else the open one, else one that the person picks. */

import { replace } from "./authoring";
import { tell } from "./messages";
import type { Picker } from "./picker";
import { currentFile } from "./place";
import { choose } from "./prompts";
import { type Reference, reference, type Row } from "./protocol";
import type { Server } from "./server";
import { discard, propose } from "./teams";

export class Curation {
  constructor(
    private readonly server: Server,
    private readonly picker: Picker,
  ) {}

  async forget(given?: Row): Promise<void> {
    const row = given ?? (await this.choose("Forget"));
    if (!row || !(await this.agreesToTrash("Forget", row))) return;
    const { message } = await this.server.ask("forget", reference(row));
    tell(message, {
      Undo: async () => {
        tell((await this.server.ask("restore", reference(row))).message);
      },
    });
  }

  /** A draft's lens names its team, and acts at once. From the palette, this names it. */
  async propose(given?: Reference): Promise<void> {
    const memory = given ?? (await this.choose("Propose"));
    if (!memory) return;
    if (given) return propose(this.server, memory);
    const { choices } = await this.server.ask("promotions", reference(memory));
    const teams = choices.filter(({ to }) => to === "team");
    // With no team to choose, the server's refusal says how to join one.
    const choice = teams.length ? await choose("Propose to", teams) : { team: null };
    if (choice) await propose(this.server, memory, choice.team ?? undefined);
  }

  async discard(given?: Reference): Promise<void> {
    const memory = given ?? (await this.choose("Discard Draft"));
    if (memory && (given ?? (await this.agreesToTrash("Discard", memory))))
      await discard(this.server, memory);
  }

  private async agreesToTrash(verb: string, memory: Reference): Promise<boolean> {
    const { label, place } = await this.server.ask("show", reference(memory));
    const trash = { label: "Move it to the trash", description: `from ${place}` };
    return (await choose(`${verb} “${label}”`, [trash])) !== undefined;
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
    const { choices } = await this.server.ask("promotions", reference(row));
    const choice = await choose(`Promote “${row.label}” to`, choices);
    if (choice?.to === "team") await propose(this.server, row, choice.team ?? undefined);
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
