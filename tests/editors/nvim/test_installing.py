"""The plugin as a plugin manager installs it: from the repository's git URL.

lazy.nvim is on no package registry. Give a clone of it in `$POSTIL_LAZY`, and the docs' spec is tested too.
"""

import json
import os
import re
import shutil

import pytest

from tests.editors.nvim.terminal import PLUGIN, POSTIL
from tests.editors.tools import ROOT
from tests.project import Project


def by_packadd(url, folder):
    return f"""
        vim.fn.system({{ "git", "clone", "{url}", "{folder}/pack/any/opt/postil" }})
        vim.opt.packpath:append("{folder}")
        vim.cmd.packadd("postil")
        require("postil").setup(OPTIONS)
    """


def by_lazy(url, folder):
    [spec] = re.findall(r"```lua\n(\{[^`]*url = [^`]*)```", (ROOT / "docs/neovim.md").read_text())
    spec = re.sub(r"opts = \{.*\}", "opts = OPTIONS", re.sub(r'url = "[^"]*"', f'url = "{url}"', spec))
    return f"""
        vim.opt.runtimepath:prepend("{os.environ["POSTIL_LAZY"]}")
        require("lazy").setup({{ {spec} }}, {{ root = "{folder}" }})
        pcall(function() require("lazy.view").view:close() end)
    """


@pytest.mark.parametrize("manager", [by_packadd, *[by_lazy] * ("POSTIL_LAZY" in os.environ)])
def test_it_installs_from_a_git_url_and_takes_options(shop, start, tmp_path, manager):
    repository = Project(tmp_path / "postil")
    shutil.copytree(PLUGIN, repository.root / "editors/nvim")
    shutil.copytree(ROOT / "plugin", repository.root / "plugin")
    repository.commit()
    (nothing := tmp_path / "nothing").mkdir()
    options = f"OPTIONS = {{ cmd = vim.json.decode([==[{json.dumps(POSTIL)}]==]), completion = false }}"
    lua = options + manager(repository.root.as_uri(), tmp_path / "plugins")
    nvim = start("+2", "auth/tokens.py", plugin=nothing, cmd=None, lua=lua)
    nvim.sees("Lesson: Refresh tokens are single-use")
    assert nvim.lua("vim.g.postil.completion") is False
    nvim.run("Postil browse")
    nvim.sees("By kind")
    nvim.run("help postil-trust")
    nvim.sees("TRUST")
