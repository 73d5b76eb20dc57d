/** A playbook's run. The server prepares each block and says what is next; this asks, shows and reports back. */

import { commands, window, workspace } from "vscode";
import { openedMemory } from "./curation";
import { openFile, reveal } from "./editor";
import { inert, tell, warn } from "./messages";
import type { Picker } from "./picker";
import { choose } from "./prompts";
import { type Reference, reference } from "./protocol";
import type { Launch, Mark, Need, Run, StepPlace } from "./runs";
import type { Server } from "./server";
import { runInTerminal } from "./terminal";

const MOST_REMEDIES = 3;
const ENDING_MS = 15_000;

export class Playbooks {
  constructor(
    private readonly server: Server,
    private readonly picker: Picker,
  ) {}

  async run(given?: Reference & { resume?: boolean }): Promise<void> {
    const playbook = given ?? (await this.choose("Run Playbook"));
    if (!playbook) return;
    const last = await this.server.ask("run.get", reference(playbook));
    await openFile(last.uri, undefined, { preview: false });
    if (last.steps.some(({ script }) => script) && !(await goesOnUntrusted())) return;
    const isOpen = Boolean(last.started && !last.finished);
    let resume = isOpen && given?.resume === true;
    if (isOpen && !resume) {
      const choices = [
        { label: "Continue", description: `at step ${last.next ?? 1} of ${last.steps.length}` },
        { label: "Start again", description: "with nothing ticked" },
      ];
      const choice = await choose(last.title, choices);
      if (!choice) return;
      resume = choice === choices[0];
    }
    const wanted = last.params.filter(({ given }) => !(resume && given));
    const params = await ask(last.title, last.steps.length ? wanted : []);
    if (!params) return;
    const run = await this.server.ask("run.start", { ...reference(last), params, resume });
    await openFile(run.uri, run.line ?? undefined);
    window.setStatusBarMessage(inert(run.ending), ENDING_MS);
    if (run.warning) warn(run.warning);
    if (!workspace.getConfiguration("postil").get<boolean>("lenses")) {
      tell("Lenses are off, so each step's actions are under Quick Fix on its line.");
    }
  }

  async runStep(given: StepPlace): Promise<void> {
    if (!workspace.isTrusted) {
      warn("A playbook's commands do not run in an untrusted workspace.", {
        "Manage Trust": () => commands.executeCommand("workbench.trust.manage"),
      });
      return;
    }
    const launch = await this.prepare(given);
    if (!launch) return;
    const place = { ...reference(given), step: launch.step, block: launch.block };
    const parts = [
      launch.warning,
      launch.prose,
      launch.script,
      [`In ${launch.cwd}`, ...launch.shown].join("\n"),
    ];
    const options = { modal: true, detail: parts.filter(Boolean).join("\n\n") };
    const show = launch.warning ? window.showWarningMessage : window.showInformationMessage;
    const answer = await show(inert(`Run ${launch.place}: ${launch.title}`), options, "Run", "Skip");
    if (answer === "Skip") await this.mark({ ...place, state: "skipped" });
    if (answer !== "Run") return;

    await this.server.ask("run.mark", { ...place, state: "running" });
    let exit: number | undefined;
    try {
      exit = await runInTerminal(`Step ${launch.step}`, launch);
    } finally {
      await this.mark(exit === undefined ? { ...place, state: "interrupted" } : { ...place, exit });
    }
  }

  async choose(title: string): Promise<Reference | undefined> {
    await this.server.start();
    const open = await openedMemory(this.server);
    if (open?.kind === "playbook") return open;
    return this.picker.choose({ title, filter: { kind: "playbook" } });
  }

  /** Ask for what the server says is lacking, until the block is ready. */
  private async prepare(given: StepPlace): Promise<Launch | undefined> {
    const place = { ...reference(given), step: given.step, block: given.block };
    let values: Record<string, string> = {};
    for (;;) {
      const launch = await this.server.ask("run.prepare", { ...place, values });
      if (!launch.needs.length) return launch;
      const source = launch.needs.find((each) => each.source)?.source;
      if (source) {
        const choices = [{ label: `Run ${source.title} again` }, { label: "Give the values" }];
        const choice = await choose(launch.lacks ?? launch.title, choices);
        if (choice === choices[0]) await this.runStep({ ...reference(given), ...source });
        if (choice !== choices[1]) return undefined;
      }
      const answers = await ask(launch.playbook, launch.needs);
      if (!answers) return undefined;
      values = { ...values, ...answers };
    }
  }

  private async mark(mark: Mark): Promise<void> {
    const run = await this.server.ask("run.mark", mark);
    reveal(run.uri, run.line ?? undefined);
    const remedies = run.recovery
      .slice(0, MOST_REMEDIES)
      .map((offer): [string, () => unknown] => [
        inert(offer.title),
        () => (offer.block ? this.runStep({ ...reference(run), ...offer }) : openStep(run, offer.step)),
      ]);
    const wentWrong = mark.exit !== 0 && mark.state !== "skipped";
    (wentWrong ? warn : tell)(run.message ?? "", Object.fromEntries(remedies));
  }
}

function openStep(run: Run, step: number): Promise<void> {
  return openFile(run.uri, run.steps[step - 1]?.line);
}

async function ask(
  title: string,
  needs: Omit<Need, "source">[],
): Promise<Record<string, string> | undefined> {
  const values = new Map<string, string>();
  for (const [index, need] of needs.entries()) {
    const value = await window.showInputBox({
      title: needs.length > 1 ? `${title} (${index + 1}/${needs.length})` : title,
      prompt: inert([need.name, need.description].filter(Boolean).join(": ")),
      value: need.default ?? "",
      password: need.secret,
      ignoreFocusOut: true,
      validateInput: (typed) => (need.required && !typed.trim() ? `${need.name} is required.` : undefined),
    });
    if (value === undefined) return undefined;
    values.set(need.name, value);
  }
  return Object.fromEntries(values);
}

/** In Restricted Mode a run can only be ticked by hand. This says so before any param is asked for. */
async function goesOnUntrusted(): Promise<boolean> {
  if (workspace.isTrusted) return true;
  const choices = [
    { label: "Manage Trust", description: "to run its commands" },
    { label: "Go on by hand", description: "tick the steps, and run nothing" },
  ];
  const choice = await choose("A playbook's commands run only in a trusted workspace", choices);
  if (choice === choices[0]) await commands.executeCommand("workbench.trust.manage");
  return choice === choices[1];
}
