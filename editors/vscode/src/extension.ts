/** Wires the commands up. Their ids begin with `postil.client.`, since `postil.` alone is the server's. */

import { commands, type ExtensionContext, Uri, workspace } from "vscode";
import { offerMcpServer } from "./agents";
import { checkpoint, destination, plan, remember } from "./authoring";
import { Curation } from "./curation";
import { openMemory } from "./editor";
import { attempt, tell } from "./messages";
import { Page } from "./page";
import { Picker } from "./picker";
import { currentFile, followCursor } from "./place";
import { Playbooks } from "./playbooks";
import { type Commands, type Place, type Reference, reference, type Row, type Search } from "./protocol";
import { Recall } from "./recall";
import { Review } from "./review";
import { ServedPage } from "./served";
import { Server } from "./server";
import { onlyDamaged, showStatus } from "./status";
import { Tidy } from "./tidy";
import { syncTeams } from "./teams";
import { invite, openTour } from "./tour";
import { noteMemories, wakeWhenNeeded } from "./waking";

/** A list's title bar passes its focused row to these, which are not about that row. */
const FROM_VIEWS = ["recall", "remember", "checkpoint", "resume", "standup", "plan"];

let running: Server | undefined;

export function activate(context: ExtensionContext): void {
  const server = (running = new Server(context.extensionPath));
  const page = (viewType?: string) => new Page(Uri.joinPath(context.extensionUri, "media"), viewType);
  const picker = new Picker(server, page());
  const recall = new Recall(server, picker);
  const resume = new ServedPage(server, page("postil.resume"), "resume");
  const standup = new ServedPage(server, page("postil.standup"), "standup");
  const versions = new ServedPage(server, page("postil.versions"), "versions");
  const runLog = new ServedPage(server, page("postil.runLog"), "run.log");
  const commit = new ServedPage(server, page("postil.commit"), "commit");
  const suggestions = new ServedPage(server, page("postil.suggest"), "suggest");
  const review = new Review(server, page());
  const tidy = new Tidy(server, page());
  const curation = new Curation(server, picker);
  const playbooks = new Playbooks(server, picker);

  const handlers: Record<string, (given: never) => unknown> = {
    recall: (search?: Search) => recall.search(search),
    recallHere: () => recall.here(),
    why: () => recall.why(),
    keep: () => recall.keep(),
    commit: (given: Commands["commit"][0]) => commit.open(given),
    suggest: (place?: Place) => suggestions.open(place ?? currentFile()),
    seenBefore: () => recall.seenBefore(),
    seenInTerminal: () => recall.seenInTerminal(),
    browse: async () => {
      const { memories, suggests } = await server.ask("status", currentFile());
      if (!memories) {
        tell("There is no memory here yet.", {
          ...(suggests && { "Suggest from History": () => suggestions.open(currentFile()) }),
          "Remember This": () => remember(server),
        });
        return;
      }
      await commands.executeCommand("setContext", "postil.hasMemories", true);
      await commands.executeCommand("postil.browse.focus");
    },
    showMore: ({ show }: { show: () => void }) => {
      show();
    },
    resume: async (given?: Commands["resume"][0]) => {
      const to = given ?? (await destination(server, currentFile(), { kind: "checkpoint" }));
      if (to) await resume.open(given ?? { folder: to.folder });
    },
    standup: (given?: Commands["standup"][0]) => standup.open(given ?? currentFile()),
    plan: (place?: Place) => plan(server, place),
    versions: async (given?: Reference) => {
      const memory = given ?? (await curation.choose("Versions"));
      if (memory) await versions.open(reference(memory));
    },
    replace: (memory?: Reference) => curation.replace(memory),
    trust: () => commands.executeCommand("workbench.trust.manage"),
    remember: (place?: Place) => remember(server, place),
    checkpoint: (place?: Place) => checkpoint(server, place),
    review: async (memory?: Reference) => {
      if (memory ?? !(await onlyDamaged(server))) await review.start(memory);
    },
    run: (playbook?: Reference) => playbooks.run(playbook),
    runStep: (step: Reference & { step: number }) => playbooks.runStep(step),
    runLog: async (given?: Reference) => {
      const playbook = given ?? (await playbooks.choose("Show Run Log"));
      if (playbook) await runLog.open(reference(playbook));
    },
    open: (row: Row) => openMemory(server, row),
    forget: (row?: Row) => curation.forget(row),
    helpful: (row?: Row) => curation.rate(true, row),
    unhelpful: (row?: Row) => curation.rate(false, row),
    promote: (row?: Row) => curation.promote(row),
    tidy: () => tidy.start(),
    syncTeams: () => syncTeams(server),
    propose: (memory?: Reference) => curation.propose(memory),
    discard: (memory?: Reference) => curation.discard(memory),
    log: () => {
      server.log.show();
    },
    restart: () => server.restart(),
    tour: () => openTour(context),
  };
  const reconfigure = () => attempt(() => server.reconfigure());

  context.subscriptions.push(
    ...Object.entries(handlers).map(([name, handler]) =>
      commands.registerCommand(`postil.client.${name}`, (given: unknown) =>
        attempt(() =>
          handler((FROM_VIEWS.includes(name) && isElement(given) ? undefined : ours(given)) as never),
        ),
      ),
    ),
    workspace.onDidChangeConfiguration((event) => {
      if (event.affectsConfiguration("postil")) void reconfigure();
    }),
    workspace.onDidGrantWorkspaceTrust(reconfigure),
    showStatus(server, () => {
      noteMemories(context);
      invite(context);
    }),
    followCursor(),
    ...[resume, standup, versions, runLog, commit, suggestions].map((each) => each.register()),
    offerMcpServer(context.extensionPath),
    wakeWhenNeeded(server, context),
  );
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}

/** Menus pass arguments of their own, such as the editor's URI or a view's state. */
function ours(given: unknown): unknown {
  const keys = ["ref", "uri", "query", "folder", "show"];
  return given instanceof Object && keys.some((key) => key in given) ? given : undefined;
}

function isElement(given: unknown): boolean {
  return given instanceof Object && "id" in given && "label" in given;
}
