"""Takes the screenshots of docs/neovim.md: real Neovim on the demo project, drawn by Chromium.

Run it from the top of the checkout: python -m scripts.screenshot_nvim [FOLDER]
"""

import html
import os
import re
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from postil.setup.demo import make_demo
from tests.editors import tools
from tests.editors.nvim.terminal import Neovim

SIZE = (124, 30)
LOOKS = """
vim.o.termguicolors, vim.o.background, vim.o.number, vim.o.winborder = true, "dark", true, "rounded"
vim.o.signcolumn, vim.o.statusline = "yes", " %f %m"
vim.api.nvim_set_hl(0, "NormalFloat", { link = "Normal" })
vim.api.nvim_set_hl(0, "StatusLine", { link = "StatusLineNC" })
"""
PAGE = """<style>
main { display: inline-block; padding: 10px; background: #14161b; color: #e0e2ea;
  font: 15px/17.5px "DejaVu Sans Mono", monospace }
p { margin: 0; height: 17.5px; white-space: pre } span { display: inline-block; height: 17.5px; vertical-align: top }
</style><main>%s</main>"""


def as_html(screen):
    """Each run of text gets the width of its cells, whatever the font makes of its symbols."""
    console, rows = Console(), []
    for line in Text.from_ansi(screen.rstrip("\n")).split("\n"):
        spans = (
            f'<span style="width: {cell_len(run)}ch; {part.style.get_html_style() if part.style else ""}">'
            f"{html.escape(run)}</span>"
            for part in line.render(console)
            for run in re.findall(r"[ -~]+|.", part.text)
        )
        rows.append(f"<p>{''.join(spans)}</p>")
    return PAGE % "".join(rows)


def scenes(nvim):
    """Yields each picture's name when the screen shows it."""
    nvim.run("edit shop/checkout.py | call cursor(10, 5)")
    nvim.sees("def check_out")
    nvim.until(lambda: nvim.lua("#vim.lsp.get_clients({ bufnr = 0 })"))
    nvim.run("Postil recall")
    nvim.sees("choose")
    nvim.press("customers charged twice")
    nvim.sees("File:")
    yield "recall"
    nvim.press("<Esc>")
    nvim.loses("choose")

    nvim.run("edit shop/tokens.py | call search('def \\zsrefresh') | echo")
    nvim.sees("Lesson:")
    nvim.press("zz")
    nvim.press("K")
    nvim.sees(".postil/lessons/")
    yield "hover"

    nvim.run("Postil checkpoint Tried longer gateway retries")
    nvim.sees("Saved the checkpoint")
    nvim.run("Postil resume")
    nvim.sees("## Checkpoints")
    nvim.run("only | Postil browse")
    nvim.sees("▸ lesson")
    nvim.press("j<CR>")
    nvim.sees("currency")
    nvim.run("vertical resize 48 | echo")
    yield "resume"
    nvim.run("only | edit shop/tokens.py")

    nvim.run("Postil review")
    nvim.sees("Does this still hold?")
    yield "review"
    nvim.press("q")

    nvim.run("edit .postil/lessons/new.md")
    nvim.until(lambda: nvim.lua("#vim.lsp.get_clients({ bufnr = 0 })"))
    nvim.press(
        "i---<CR>title: Refunds need the original charge<CR>satus: active<CR>"
        "anchors:<CR>  - <CR><C-u>---<CR><CR>The gateway refunds a charge, never an order.<CR><CR>"
        "1. Find the charge by its key.<CR>2. Refund it once.<CR><CR>See [[double-charge]].<Esc>"
    )
    nvim.run("lua vim.diagnostic.config({ virtual_text = true, update_in_insert = true })")
    nvim.sees("Did you mean")
    nvim.press("5GAshop/tokens.py#")
    nvim.sees("TokenStore.refresh", "Did you mean")
    yield "editing"
    nvim.press("<Esc>")
    nvim.run("bwipeout!")

    nvim.run("Postil run rotate-signing-keys")
    nvim.sees("ENVIRONMENT (")
    nvim.press("<CR>")
    nvim.sees("Running: 0 of 4")
    nvim.run("Postil step")
    nvim.sees("Run step 1?")
    nvim.press("y")
    nvim.sees("Step 1 is done")
    nvim.press("zz")
    nvim.run("Postil step")
    nvim.sees("Run step 2?")
    yield "playbook"


def main():
    images = Path(sys.argv[1]) if sys.argv[1:] else tools.ROOT / "docs/images"
    images.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        home = Path(scratch).resolve()
        os.environ.update(POSTIL_HOME=str(home / "home"), POSTIL_CACHE=str(home / "cache"))
        make_demo(home / "shop")
        page = playwright.chromium.launch(executable_path=tools.chromium()).new_page(device_scale_factor=1.5)
        with Neovim(home / "shop", size=SIZE, lua=LOOKS, environment={"HOME": home}, trusted=True) as nvim:
            for name in scenes(nvim):
                time.sleep(1)
                page.set_content(as_html(nvim.screen(colour=True)))
                page.locator("main").screenshot(path=images / f"nvim-{name}.png")


if __name__ == "__main__":
    main()
