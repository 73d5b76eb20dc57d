from contextlib import ExitStack

import pytest

from tests.editors.nvim.terminal import Neovim
from tests.lsp.shop import stock


@pytest.fixture
def shop(project):
    return stock(project)


@pytest.fixture
def start(project):
    with ExitStack() as stack:

        def started(*files, **options):
            return stack.enter_context(Neovim(project.root, *files, **options))

        yield started


@pytest.fixture
def nvim(shop, start):
    """On the shop's code, with the cursor on `refresh`."""
    editor = start("+2", "auth/tokens.py")
    editor.sees("Lesson: Refresh tokens are single-use")
    editor.press("^w")
    return editor
