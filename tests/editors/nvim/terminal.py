"""Real Neovim in a real terminal, driven as a person would: by keys, and by what its screen shows."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.editors import tools

PLUGIN = tools.ROOT / "editors/nvim"
POSTIL = [sys.executable, "-m", "postil"]
_KEYS = {"CR": "Enter", "Esc": "Escape", "BS": "BSpace"}
_PATIENCE_SECONDS = 45


def tmux():
    return shutil.which("tmux") or tools._from_conda_forge("tmux", "tmux", tools.TOOLS / "tmux/bin/tmux")


class Neovim:
    """`options` become `vim.g.postil`. The plugin is loaded as a package, and `setup` is never called."""

    def __init__(self, folder, *files, size=(120, 32), plugin=PLUGIN, lua="", environment=None, **options):
        # A socket's path must be short.
        self._scratch = Path(tempfile.mkdtemp(prefix="nvim-"))
        package = self._scratch / "data/nvim/site/pack/test/start/postil"
        package.parent.mkdir(parents=True)
        package.symlink_to(plugin)
        chosen = {name: value for name, value in ({"cmd": POSTIL} | options).items() if value is not None}
        settings = self._scratch / "init.lua"
        settings.write_text(
            f"vim.g.postil = vim.json.decode([==[{json.dumps(chosen)}]==])\n"
            f"vim.o.swapfile, vim.o.ttimeoutlen = false, 0\nvim.opt.shortmess:append('I')\n{lua}"
        )
        homes = {
            f"XDG_{each.upper()}_HOME": str(self._scratch / each)
            for each in ("config", "data", "state", "cache")
        }
        variables = homes | {"LANG": "C.UTF-8"} | (environment or {})
        command = ["env", *(f"{name}={value}" for name, value in variables.items()), tools.nvim()]
        command += ["-u", settings, "-i", "NONE", "--listen", self._scratch / "nvim", *files]
        self._tmux(
            "-f",
            os.devnull,
            "set",
            "-s",
            "escape-time",
            0,
            ";",
            "new-session",
            "-d",
            "-c",
            folder,
            "-x",
            size[0],
            "-y",
            size[1],
            *command,
        )
        self.until(lambda: self.screen().strip())

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._tmux("kill-server", check=False)
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _tmux(self, *arguments, check=True):
        words = [tmux(), "-u", "-S", self._scratch / "tmux", *arguments]
        return subprocess.run(
            list(map(str, words)), check=check, capture_output=True, encoding="utf-8"
        ).stdout

    def press(self, keys):
        """Text, with special keys as in a mapping: `<CR>`, `<C-q>`."""
        for index, part in enumerate(re.split(r"<(CR|Esc|BS|Tab|Up|Down|C-.)>", keys)):
            if index % 2:
                self._tmux("send-keys", _KEYS.get(part, part))
                time.sleep(0.05 * (part == "Esc"))  # Or it reads as Alt with the next key.
            elif part:
                self._tmux("send-keys", "-H", *(f"{byte:02x}" for byte in part.encode()))

    def run(self, command):
        self.press(f":{command}<CR>")

    def screen(self, colour=False):
        return self._tmux("capture-pane", "-p", *(["-e", "-N"] if colour else []))

    def lua(self, expression):
        call = "luaeval('vim.json.encode({{{}}})')".format(expression.replace("'", "''"))
        words = [
            tools.nvim(),
            "--clean",
            "--headless",
            "--server",
            self._scratch / "nvim",
            "--remote-expr",
            call,
        ]
        said = subprocess.run(
            words, capture_output=True, encoding="utf-8", timeout=_PATIENCE_SECONDS, stdin=subprocess.DEVNULL
        )
        assert said.returncode == 0, said.stderr
        return next(iter(json.loads(said.stdout or said.stderr)), None)

    def until(self, probe):
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while not (result := probe()):
            assert time.monotonic() < deadline, f"It never happened. The screen:\n{self.screen()}"
            time.sleep(0.05)
        return result

    def sees(self, *texts):
        """Wait until the screen shows them all, and give the screen."""
        return self.until(
            lambda: all(text in screen for screen in [self.screen()] for text in texts) and self.screen()
        )

    def loses(self, text):
        self.until(lambda: text not in self.screen())

    def edits(self, file):
        self.until(lambda: self.lua("vim.api.nvim_buf_get_name(0)") == str(file))

    def messages(self):
        return self.lua("vim.fn.execute('messages')")
