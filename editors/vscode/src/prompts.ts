/** Asking the person for text or a choice, and keeping what they typed. */

import {
  type InputBox,
  type QuickInputButton,
  type QuickPick,
  type QuickPickItem,
  TabInputText,
  window,
} from "vscode";
import { inert, reason, Reported } from "./messages";

const PAGE_FOCUS_MS = 300;

/**
 * When the palette closes over a page, that page takes the focus back about 50 ms later, which would close whatever
 * the chosen command has opened by then. No event tells of it, so the input waits.
 */
export function showSteadily<Item extends QuickPickItem>(input: InputBox | QuickPick<Item>): void {
  const tab = window.tabGroups.activeTabGroup.activeTab;
  const show = () => {
    input.show();
  };
  if (tab && !(tab.input instanceof TabInputText)) setTimeout(show, PAGE_FOCUS_MS);
  else show();
}

export async function choose<Item extends QuickPickItem>(
  title: string,
  items: Item[],
): Promise<Item | undefined> {
  const shown = items.map((item) => ({
    ...item,
    label: inert(item.label),
    description: item.description && inert(item.description),
  }));
  const list = Object.assign(window.createQuickPick<Item>(), { title: inert(title), items: shown });
  const chosen = await new Promise<Item | undefined>((resolve) => {
    list.onDidAccept(() => {
      resolve(items[shown.findIndex((each) => each === list.selectedItems[0])]);
    });
    list.onDidHide(() => {
      resolve(undefined);
    });
    showSteadily(list);
  });
  list.dispose();
  return chosen;
}

export interface Draft {
  text: string;
  refusal?: string;
}

/** A refusal, such as of a credential, brings the prompt back with what was typed. */
export async function untilSaved(askAndSave: (draft: Draft) => Promise<void>, text = ""): Promise<void> {
  const draft: Draft = { text };
  for (;;) {
    try {
      await askAndSave(draft);
      return;
    } catch (error) {
      draft.refusal =
        error instanceof Reported ? "The server has stopped. Enter tries again." : reason(error);
    }
  }
}

export async function prompt(
  draft: Draft,
  options: { title: string; prompt: string; placeholder?: string; buttons?: QuickInputButton[] },
): Promise<"accept" | "cancel" | QuickInputButton> {
  const box = Object.assign(window.createInputBox(), options, {
    title: inert(options.title),
    prompt: inert(options.prompt),
    value: draft.text,
    validationMessage: draft.refusal && inert(draft.refusal),
    ignoreFocusOut: true,
  });
  box.onDidChangeValue((text) => {
    if (text !== draft.text) box.validationMessage = undefined;
  });
  const outcome = await new Promise<"accept" | "cancel" | QuickInputButton>((resolve) => {
    box.onDidTriggerButton(resolve);
    box.onDidAccept(() => {
      resolve("accept");
    });
    box.onDidHide(() => {
      resolve("cancel");
    });
    showSteadily(box);
  });
  Object.assign(draft, { text: box.value, refusal: undefined });
  box.dispose();
  return outcome;
}
