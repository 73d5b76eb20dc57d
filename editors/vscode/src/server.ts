/** The one language server that serves all folders: starting it, asking it, and saying when it is gone. */

import { homedir } from "node:os";
import { commands, EventEmitter, window, workspace } from "vscode";
import {
  CloseAction,
  DidChangeConfigurationNotification,
  ErrorAction,
  ExecuteCommandRequest,
  LanguageClient,
  type LanguageClientOptions,
  MessageType,
  RevealOutputChannelOn,
  ShowMessageNotification,
} from "vscode-languageclient/node";
import { locatePostil, whyMissing } from "./executable";
import { attempt, complain, Reported, tell, warn, whileTrue } from "./messages";
import type { Commands, Reference } from "./protocol";
import { savingRelinked } from "./renames";
import { withSavedFiles } from "./saving";

const CLIENT_COMMANDS = [
  ...["recall", "remember", "review", "run", "runStep", "runLog", "trust", "propose"],
  ...["checkpoint", "plan", "replace", "resume", "standup", "versions"],
];
const HOVER_COMMANDS = ["postil.open", "postil.feedback", "postil.client.review"];

/** Left alone, the library shows up to three notifications for one failure. */
class QuietClient extends LanguageClient {
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}

export class Server {
  state: "idle" | "starting" | "running" | "failed" = "idle";
  readonly log = window.createOutputChannel("Postil", { log: true });
  private readonly changes = new EventEmitter<void>();
  /** Memories, drift, a run or the server's own state have changed. */
  readonly onChange = this.changes.event;
  private command?: string;
  /** Takes back the message that says it is gone. */
  private retract?: () => void;
  private client?: LanguageClient;
  private ready?: Promise<LanguageClient>;

  constructor(private readonly extensionFolder: string) {}

  /** Starts the server if need be. */
  async ask<Name extends keyof Commands>(
    name: Name,
    argument: Commands[Name][0],
  ): Promise<Commands[Name][1]> {
    return (await this.execute(`postil.${name}`, [argument])) as Commands[Name][1];
  }

  start(): Promise<LanguageClient> {
    return this.ready && this.state !== "failed" ? this.ready : this.restart();
  }

  /** A start of the same executable that is under way will do. */
  restart(): Promise<LanguageClient> {
    const previous = this.ready;
    if (previous && this.state === "starting" && !this.isOutdated()) return previous;
    this.enter("starting");
    return (this.ready = (async () => {
      await previous?.catch(() => undefined);
      await this.stop();
      return this.launch();
    })());
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    await client?.dispose().catch(() => undefined);
  }

  /** Settings or trust have changed, and with them perhaps which executable is meant. */
  async reconfigure(): Promise<void> {
    if (!this.ready) return;
    await this.ready.catch(() => undefined);
    if (this.isOutdated()) await this.restart();
    else
      await this.client?.sendNotification(DidChangeConfigurationNotification.type, {
        settings: { postil: settings() },
      });
  }

  private isOutdated(): boolean {
    return locatePostil(this.extensionFolder) !== this.command;
  }

  private async execute(command: string, args: unknown[]): Promise<unknown> {
    const client = await this.start();
    try {
      return await withSavedFiles<unknown>(command, args[0], () =>
        client.sendRequest(ExecuteCommandRequest.type, { command, arguments: args }),
      );
    } catch (error) {
      throw client.isRunning() ? error : new Reported();
    }
  }

  private async launch(): Promise<LanguageClient> {
    this.enter("starting");
    const command = (this.command = locatePostil(this.extensionFolder));
    if (!command) {
      this.fail(whyMissing(), { "Set Path": "workbench.action.openSettings?%22postil.path%22" });
      throw new Reported();
    }
    this.log.info(`Starting ${command} lsp`);
    const lost = (message: string) => {
      if (this.client === client) this.fail(message, { "Show Log": "postil.client.log" });
    };
    const unstarted = `Postil's server did not start (${command} lsp).`;
    // Not in the workspace: Windows looks for programs such as git in the current folder first.
    const program = { command, args: ["lsp"], options: { cwd: homedir() } };
    const client: LanguageClient = new QuietClient("postil", "Postil", program, {
      ...this.options(),
      initializationFailedHandler: () => false,
      errorHandler: {
        error: () => ({ action: ErrorAction.Continue, handled: true }),
        closed: () => {
          lost(this.state === "running" ? "Postil's server has stopped. Your memories are safe." : unstarted);
          return { action: CloseAction.DoNotRestart, handled: true };
        },
      },
    });
    this.client = client;
    client.onNotification("postil/changed", () => {
      this.changes.fire();
    });
    client.onNotification("postil/offerProposal", (offer: Reference & { message: string }) => {
      tell(offer.message, { Propose: () => commands.executeCommand("postil.client.propose", offer) });
    });
    client.onNotification(ShowMessageNotification.type, ({ type, message }) => {
      if (type === MessageType.Error) complain(message);
      else (type === MessageType.Warning ? warn : tell)(message);
    });
    await client.start().catch(() => {
      lost(unstarted);
    });
    if (this.client !== client) throw new Reported();
    this.enter("running");
    return client;
  }

  private options(): LanguageClientOptions {
    return {
      documentSelector: [{ scheme: "file" }, { scheme: "vscode-notebook-cell" }],
      initializationOptions: settings(),
      outputChannel: this.log,
      revealOutputChannelOn: RevealOutputChannelOn.Never,
      markdown: { isTrusted: { enabledCommands: HOVER_COMMANDS }, supportHtml: false },
      middleware: {
        workspace: { willRenameFiles: savingRelinked },
        executeCommand: (command, args) => attempt(() => this.execute(command, args)),
      },
    };
  }

  private fail(message: string, links: Record<string, string>): void {
    this.client = undefined;
    this.enter("failed");
    this.retract = whileTrue(message, { Restart: "postil.client.restart", ...links });
  }

  private enter(state: Server["state"]): void {
    this.retract?.();
    this.state = state;
    this.changes.fire();
  }
}

function settings() {
  const own = workspace.getConfiguration("postil");
  return {
    lenses: own.get<boolean>("lenses"),
    diagnostics: own.get<boolean>("diagnostics"),
    trusted: workspace.isTrusted,
    clientCommands: CLIENT_COMMANDS.map((name) => `postil.client.${name}`),
    commandLinks: true,
  };
}
