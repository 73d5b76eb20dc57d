/** A tab that shows rendered Markdown. Its policy lets nothing be fetched, and no script run but our own. */

import markdownIt from "markdown-it";
import { env, Uri, type ViewColumn, type WebviewPanel, window } from "vscode";
import { openFile } from "./editor";
import { attempt } from "./messages";
import { pages } from "./place";

// The server's Markdown is inert already. This holds even if some of it were not.
const renderer = markdownIt({ html: false }).disable("image");
renderer.validateLink = (link) => /^(https?|file):/i.test(link);

export function escape(text: string): string {
  return renderer.utils.escapeHtml(text);
}

export function html(markdown: string): string {
  return renderer.render(markdown);
}

export function rendered(markdown: string): string {
  return `<article>${html(markdown)}</article>`;
}

export class Page {
  /** The workspace that it is about. Commands given while it is active go there. */
  folder?: string | null;
  /** What VS Code keeps, to show it again after a reload. */
  state?: object;
  private panel?: WebviewPanel;
  private html = "";
  private actions: (() => unknown)[] = [];
  private firstAction = 0;

  constructor(
    private readonly media: Uri,
    readonly viewType = "postil.page",
  ) {
    pages.add(this);
  }

  get isActive(): boolean {
    return this.panel?.active ?? false;
  }

  get isOpen(): boolean {
    return this.panel !== undefined;
  }

  show(title: string, draw: Drawing, viewColumn: ViewColumn, preserveFocus = false): void {
    // Revealing an active page would take the focus from its button.
    const isOnShow = this.panel?.active === true || (this.panel?.visible === true && preserveFocus);
    if (!isOnShow) this.panel?.reveal(undefined, preserveFocus);
    const options = { ...this.options(), enableFindWidget: true };
    if (this.panel) this.panel.title = title;
    else this.adopt(window.createWebviewPanel(this.viewType, title, { viewColumn, preserveFocus }, options));
    this.redraw(draw, false);
  }

  /** Buttons are numbered across redraws, so a late click on an old one does nothing. */
  redraw(draw: Drawing, keepPlace = true): void {
    this.firstAction += this.actions.length;
    this.actions = [];
    this.html = draw((label, action, style) => {
      const number = this.firstAction + this.actions.push(action) - 1;
      return `<button class="${style ?? ""}" data-action="${number}">${escape(label)}</button>`;
    });
    void this.panel?.webview.postMessage({ html: this.html, state: this.state, keepPlace });
  }

  dispose(): void {
    this.panel?.dispose();
  }

  private options() {
    return { enableScripts: true, enableForms: false, localResourceRoots: [this.media] };
  }

  /** Takes a tab for its own: a new one, or one that VS Code has brought back. */
  adopt(panel: WebviewPanel): void {
    this.panel?.dispose();
    const { webview } = (this.panel = panel);
    webview.options = this.options();
    const file = (name: string) => webview.asWebviewUri(Uri.joinPath(this.media, name)).toString();
    panel.iconPath = Uri.joinPath(this.media, "icon.png");
    webview.html = `<!DOCTYPE html><html lang="en"><head><meta charset="utf-8">
      <meta http-equiv="Content-Security-Policy"
        content="default-src 'none'; style-src ${webview.cspSource}; script-src ${webview.cspSource}">
      <link rel="stylesheet" href="${file("page.css")}"></head>
      <body><main tabindex="-1"></main><script src="${file("page.js")}"></script></body></html>`;
    webview.onDidReceiveMessage(({ action, link }: { action?: string; link?: string }) =>
      attempt(() => {
        if (action) return this.actions[Number(action) - this.firstAction]?.();
        if (link) return link.startsWith("file:") ? openFile(link) : env.openExternal(Uri.parse(link));
        return webview.postMessage({ html: this.html, state: this.state });
      }),
    );
    panel.onDidDispose(() => {
      if (this.panel === panel) this.panel = undefined;
    });
  }
}

export type Drawing = (button: Button) => string;
export type Button = (label: string, action: () => unknown, style?: "primary" | "link") => string;
