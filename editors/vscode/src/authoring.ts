/** The commands that save a new memory. Each prompt names the workspace and the scope that it goes to. */

import { commands, Position, ThemeIcon, Uri, window, workspace } from "vscode";
import { openFile } from "./editor";
import { kindIcon } from "./looks";
import { tell } from "./messages";
import { currentFile, cursor } from "./place";
import { choose, type Draft, prompt, untilSaved } from "./prompts";
import {
  type Destination,
  type Fields,
  type Place,
  type Reference,
  reference,
  type Unwritten,
  type Written,
} from "./protocol";
import type { Server } from "./server";

const KIND = { iconPath: new ThemeIcon("symbol-enum"), tooltip: "Choose the Kind" };
const SCOPE = { iconPath: new ThemeIcon("eye"), tooltip: "Choose Who Sees It" };
const EXTENT = {
  iconPath: new ThemeIcon("symbol-method"),
  tooltip: "Pin the Whole Symbol, or Just the Statement",
};
const FOLDER = { iconPath: new ThemeIcon("root-folder"), tooltip: "Choose the Workspace" };

/** Where nothing on show tells which of several folders is meant, this asks. */
export async function destination(
  server: Server,
  place: Place,
  fields: Fields,
): Promise<Destination | undefined> {
  const found = await server.ask("destination", { ...place, ...fields });
  if (!found.undecided) return found;
  const chosen = await choose("In which workspace?", found.folders);
  return chosen && server.ask("destination", { ...fields, folder: chosen.folder });
}

/** A prompt whose buttons change where the memory goes. It says whether the person accepted. */
async function promptFor(
  server: Server,
  draft: Draft,
  goal: { to: Destination; fields: Fields },
  options: {
    title: string;
    placeholder?: string;
    kinds?: boolean;
    lead: (to: Destination) => Promise<string>;
    /** Switches between a statement and its whole symbol, where there is that choice. */
    switchExtent?: () => void;
  },
): Promise<boolean> {
  for (;;) {
    const { to, fields } = goal;
    const button = await prompt(draft, {
      title: [options.title, options.kinds && fields.kind].filter(Boolean).join(" · "),
      placeholder: options.placeholder,
      prompt: `${await options.lead(to)} Saves to ${to.place}.`,
      buttons: [
        ...(options.switchExtent ? [EXTENT] : []),
        ...(options.kinds ? [KIND] : []),
        SCOPE,
        ...(to.folders.length > 1 ? [FOLDER] : []),
      ],
    });
    if (typeof button === "string") return button === "accept";
    if (button === EXTENT) {
      options.switchExtent?.();
      continue;
    }
    const title = button.tooltip ?? "";
    let { folder } = to;
    if (button === KIND) {
      const kinds = to.kinds.map((each) => ({ ...each, iconPath: kindIcon(each.label) }));
      fields.kind = (await choose(title, kinds))?.label ?? fields.kind;
    } else if (button === SCOPE) fields.scope = (await choose(title, to.scopes))?.label ?? fields.scope;
    else folder = (await choose(title, to.folders))?.folder ?? folder;
    goal.to = { ...(await server.ask("destination", { ...fields, folder })), folders: to.folders };
  }
}

export async function remember(server: Server, place: Place = cursor()): Promise<void> {
  const to = await destination(server, place, {});
  if (!to) return;
  const goal = { to, fields: {} };
  let whole = false;
  const about = async ({ folder }: Destination) => {
    const { at, quote } = await server.ask("anchor", { ...place, folder, whole_symbol: whole });
    if (quote) return `About “${quote}” in ${at ?? ""}.`;
    return at ? `About ${whole ? "all of " : ""}${at}.` : "Not tied to any code.";
  };
  // The first answer may take a while, and its failure is no reason to ask again.
  const { quote } = await server.ask("anchor", { ...place, folder: to.folder });
  const switchExtent = quote ? () => void (whole = !whole) : undefined;
  await untilSaved(async (draft) => {
    const placeholder = "What should the next person know? Leave it empty to write in the editor";
    const options = { title: "Remember This", placeholder, kinds: true, lead: about, switchExtent };
    if (!(await promptFor(server, draft, goal, options))) return;
    const given = { ...place, ...goal.fields, folder: goal.to.folder, whole_symbol: whole };
    if (draft.text.trim()) announce(await server.ask("remember", { ...given, text: draft.text.trim() }));
    else await write("New Memory", "", goal.to, (title) => server.ask("template", { ...given, title }));
  });
}

/** Starts the memory that supersedes this one. */
export async function replace(server: Server, memory: Reference): Promise<void> {
  const old = reference(memory);
  const [{ label }, to] = await Promise.all([server.ask("show", old), server.ask("destination", old)]);
  await write("Replace This Memory", label, to, (title) => server.ask("template", { ...old, title }));
}

/** Asks for a title, and opens a tab that becomes the memory's file only when the person saves it. */
async function write(
  title: string,
  suggestion: string,
  to: Destination,
  start: (title: string) => Promise<Unwritten>,
): Promise<void> {
  await untilSaved(async (draft) => {
    const options = { title, prompt: `Its title. Once you have written it, it saves to ${to.place}.` };
    if ((await prompt(draft, options)) === "cancel" || !draft.text.trim()) return;
    const { uri, text } = await start(draft.text.trim());
    const document = await workspace.openTextDocument(Uri.parse(uri).with({ scheme: "untitled" }));
    const editor = await window.showTextDocument(document, { preview: false });
    if (document.getText()) return;
    await editor.edit((change) => {
      change.insert(new Position(0, 0), text);
    });
  }, suggestion);
}

export async function checkpoint(server: Server, place: Place = currentFile()): Promise<void> {
  const fields: Fields = { kind: "checkpoint" };
  const to = await destination(server, place, fields);
  if (!to) return;
  const [goal, next] = [{ to, fields }, { text: "" }];
  await untilSaved(async (done) => {
    const first = { title: "Checkpoint (1/2)", lead: () => Promise.resolve("Where does the work stand?") };
    if (!(await promptFor(server, done, goal, first)) || !done.text.trim()) return;
    const second = {
      title: "Checkpoint (2/2)",
      prompt: `What comes next? Saves to ${goal.to.place}, also if you leave this prompt.`,
      placeholder: "Optional",
    };
    await prompt(next, second);
    const given = { folder: goal.to.folder, scope: fields.scope, next: next.text.trim() || undefined };
    announce(await server.ask("checkpoint", { ...given, text: done.text }));
  });
}

/** Offers to make, open, finish or switch a plan. With no plan to act on, it makes one at once. */
export async function plan(
  server: Server,
  given?: Place & { new?: boolean; saves?: string[] },
): Promise<void> {
  const fields: Fields = { kind: "plan" };
  const to = await destination(server, given ? { folder: given.folder } : currentFile(), fields);
  if (!to) return;
  const { choices } = given?.new ? { choices: [] } : await server.ask("plans", { folder: to.folder });
  if (choices.length > 1) {
    const items = choices.map((each) => ({ ...each, label: each.title }));
    const chosen = await choose("Plan", items);
    if (chosen) await commands.executeCommand(chosen.command, ...chosen.arguments);
    return;
  }
  const goal = { to, fields };
  await untilSaved(async (draft) => {
    const options = { title: "New Plan", lead: () => Promise.resolve("What is it for?") };
    if (!(await promptFor(server, draft, goal, options)) || !draft.text.trim()) return;
    const place = { folder: goal.to.folder, scope: fields.scope, saves: given?.saves };
    const { uri, message } = await server.ask("plan.save", { ...place, title: draft.text.trim() });
    tell(message);
    await openFile(uri, undefined, { preview: false });
  });
}

function announce({ message, uri }: Written): void {
  tell(message, { Open: () => openFile(uri) });
}
