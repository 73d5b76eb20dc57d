"""VS Code's window, driven as a person drives it. Every step waits for what that person would wait for."""

import json
import re
import time
from pathlib import Path
from urllib.parse import quote

from playwright.sync_api import TimeoutError as Impatience
from playwright.sync_api import expect

from tests.project import eventually

# Generous: a busy machine must not fail a test.
PATIENCE = 120
expect.set_options(timeout=PATIENCE * 1000)


class Workbench:
    def __init__(self, page, address, environment):
        self.page, self.address, self.environment = page, address, environment
        self.home = Path(environment["HOME"])
        self.folder, self._trusted = None, set()
        self.press, self.type = page.keyboard.press, page.keyboard.insert_text
        self.picker = page.locator(".quick-input-widget")
        self.input = self.picker.locator(".quick-input-box input")
        self.rows = self.picker.locator(".quick-input-list .monaco-list-row")
        self.notifications = page.locator(".notification-list-item:visible")
        self.dialog = page.locator(".monaco-dialog-box")
        self.status = page.locator('[id="postil.postil.status"]')
        self.sidebar = page.locator(".part.sidebar")
        self.group = page.locator(".editor-group-container.active")
        self.tab = self.group.locator(".tab.active")
        self.text = self.group.locator(".view-lines").first
        self.lenses = self.group.locator(".codelens-decoration a:visible")
        self.terminal = page.locator(".terminal-wrapper.active .xterm-rows")
        self.webview = page.frame_locator("iframe.webview.ready:visible").frame_locator("#active-frame")

    def visit(self, folder, trusted=True):
        """Open a folder, or a .code-workspace file, in this window."""
        self.folder, self._visited = None, folder

        def attempt(wait):
            """Now and then VS Code opens a .code-workspace file without its folders, until it is loaded again."""
            self.page.goto(
                f"{self.address}/?{'folder' if folder.is_dir() else 'workspace'}={quote(str(folder))}"
            )
            expect(self.page.locator(".part.activitybar").get_by_role("tab").first).to_be_visible()
            # The side bar stays closed if it last showed Postil's views, which come only with the server.
            headers = self.sidebar.locator(".pane-header")
            self.until(headers, lambda: self.sidebar.is_visible() or self.press("Control+b"))
            if folder.is_file():
                self.command("View: Show Explorer")
                root = Path(json.loads(folder.read_text())["folders"][0]["path"]).name
                expect(self.sidebar.get_by_role("treeitem", name=root).first).to_be_visible(
                    timeout=wait + 10_000
                )

        self._persist(attempt)
        if trusted and folder not in self._trusted:
            self.trust()
        self.folder = folder

    def configure(self, settings):
        """Change some settings of the open folder or .code-workspace file."""
        file = self.folder / ".vscode/settings.json" if self.folder.is_dir() else self.folder
        whole = json.loads(file.read_text())
        (whole if self.folder.is_dir() else whole.setdefault("settings", {})).update(settings)
        file.write_text(json.dumps(whole))

    def trust(self):
        restricted = self.page.locator('[id="status.workspaceTrust"]')
        restricted.click()
        self.page.locator(".workspace-trust-editor").get_by_role("button", name="Trust", exact=True).click()
        expect(restricted).to_be_hidden()
        self._trusted.add(self._visited)
        self.close_editors()

    def _persist(self, attempt):
        """Try again from the start, waiting longer each time. `attempt` takes the milliseconds to wait."""
        deadline, wait = time.monotonic() + PATIENCE, 3000
        while True:
            try:
                return attempt(wait)
            except (AssertionError, Impatience):
                if time.monotonic() > deadline:
                    raise
                self.press("Escape")
                wait *= 1.5

    def until(self, locator, action):
        """Repeat an action until something shows. For what the editor works out once, such as a hover."""

        def attempt(wait):
            action()
            expect(locator.first).to_be_visible(timeout=wait)
            return locator.first

        return self._persist(attempt)

    def command(self, name):
        """The whole name: a longer one that was used lately stands first."""
        self.quick_open(f">{name}", self.row(re.compile(f"^{re.escape(name)}(,|$)")))

    def open(self, path, line=1, column=1):
        file = self.folder / path
        cursor = self.page.locator('[id="status.editor.selection"]')

        def attempt(wait):
            """A page that was still opening, such as the walkthrough, may take the focus from the file."""
            self.quick_open(f"{file}:{line}:{column}", self.row(file.name))
            expect(self.tab).to_contain_text(file.name, timeout=wait)
            expect(cursor).to_contain_text(f"Ln {line}, Col {column}", timeout=wait)

        self._persist(attempt)

    def open_at(self, path, text):
        """With the cursor one character into `text`."""
        before = (self.folder / path).read_text().partition(text)[0].split("\n")
        self.open(path, len(before), len(before[-1]) + 2)

    def quick_open(self, typed, row):
        def attempt(wait):
            self.press("F1")
            self.input.fill(typed, timeout=wait)
            expect(row.first).to_be_visible(timeout=wait)
            # The list closes if anything takes the focus, such as an editor that is still opening.
            row.first.click(timeout=wait + 15_000)

        self._persist(attempt)
        self.rest_mouse()

    def rest_mouse(self):
        """On the empty part of the activity bar: anywhere else, a tooltip may come and cover something."""
        self.page.mouse.move(24, 600)

    def titled(self, title):
        expect(self.picker.locator(".quick-input-title")).to_contain_text(title)
        expect(self.input).to_be_focused()

    def answer(self, title, text):
        self.titled(title)
        self.input.fill(text)
        self.press("Enter")

    def row(self, text):
        """By its label for screen readers: rows are reused, and keep hidden text from earlier lists."""
        return self.rows.and_(self.picker.get_by_label(text)).first

    def best(self, text):
        """The top row, once it holds this text."""
        top = self.row(text).and_(self.picker.locator('[data-index="0"]'))
        expect(top).to_be_visible()
        return top

    def pick(self, title, query, text):
        self.titled(title)
        self.input.fill(query)
        self.best(text)
        self.press("Enter")

    def notified(self, text):
        found = self.notifications.filter(has_text=text)
        return self.until(found, lambda: found.count() or self._wait_or_list(found))

    def _wait_or_list(self, found):
        """A toast goes by itself, and may have gone on a slow machine. The bell keeps it."""
        try:
            expect(found.first).to_be_visible(timeout=15_000)
        except AssertionError:
            self.page.locator('[id="status.notifications"]').click()

    def hover(self, text):
        found = self.page.locator(".monaco-hover:visible").filter(has_text=text)
        return self.until(found, lambda: self.command("Show or Focus Hover"))

    def lens(self, text):
        return self.lenses.filter(has_text=text)

    def upper_lens(self, text, among=None):
        """The page does not hold lenses in the order of their lines, and holds none while it redraws them."""
        lenses = self.lens(text)

        def drawn():
            tops = lenses.evaluate_all("all => all.map(each => each.getBoundingClientRect().top)")
            return among in (None, len(tops)) and tops

        tops = eventually(drawn, PATIENCE)
        return lenses.nth(tops.index(min(tops)))

    def quick_fix(self, text):
        action = self.page.locator(".action-widget .monaco-list-row").filter(has_text=text)
        # The list ignores the mouse until it has moved over it.
        box = self.until(action, lambda: self.press("ControlOrMeta+.")).bounding_box()
        self.page.mouse.move(box["x"] + 40, box["y"] + box["height"] / 2, steps=3)
        action.first.click()
        self.rest_mouse()

    def view(self, name):
        """One list of the sidebar."""
        header = self.page.locator(".pane-header", has_text=re.compile(name, re.IGNORECASE))
        return self.sidebar.locator(".pane").filter(has=header)

    def node(self, view, text):
        """The first row of a sidebar's list whose label starts with this text."""
        label = self.page.locator(".label-name", has_text=re.compile(f"^{re.escape(text)}"))
        return self.view(view).locator(".monaco-list-row").filter(has=label).first

    def context_menu(self, row, text):
        row.click(button="right")
        item = self.page.get_by_role("menuitem", name=text)
        item.hover()
        self.page.wait_for_timeout(300)  # A menu ignores a click that comes as soon as it opens.
        item.click()

    def show_sidebar(self):
        if not self.view("Needs Review").is_visible():
            self.status.click()

    def save(self):
        dirty = self.group.locator(".tab.active.dirty")
        expect(dirty).to_be_visible()
        self.press("ControlOrMeta+s")
        expect(dirty).to_have_count(0)

    def close_editors(self):
        dirty = self.page.locator(".tab.dirty").count()
        self.command("View: Close All Editors")
        if dirty:
            self.dialog.get_by_role("button", name="Don't Save").click()
        expect(self.page.locator(".tab")).to_have_count(0)

    def tidy(self):
        """If this fails, the next test gets a fresh window."""
        folder, self.folder = self.folder, None
        self.press("Escape")
        if self.page.locator(".tab").count():
            self.close_editors()
        self.command("Notifications: Clear All Notifications")
        self.folder = folder
