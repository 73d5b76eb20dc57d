"""Renaming files and tidying, in real Neovim."""

from tests.editors.nvim.terminal import Neovim
from tests.project import eventually
from tests.review.test_tidy import SAYING

AS_A_FILE_TREE = """
function Rename(old, new)
  local client = vim.lsp.get_clients({ name = 'postil', method = 'workspace/willRenameFiles' })[1]
  old, new = vim.fn.fnamemodify(old, ':p'):gsub('/$', ''), vim.fn.fnamemodify(new, ':p')
  local glob = client.server_capabilities.workspace.fileOperations.willRename.filters[1].pattern.glob
  assert(vim.glob.to_lpeg(glob):match(old))
  local files = { { oldUri = vim.uri_from_fname(old), newUri = vim.uri_from_fname(new) } }
  local reply = client:request_sync('workspace/willRenameFiles', { files = files }, 40000, 0)
  vim.lsp.util.apply_workspace_edit(reply.result, client.offset_encoding)
  vim.cmd('silent wall')
  vim.lsp.util.rename(old, new)
end
"""


def test_links_follow_a_file_trees_request_and_the_move_command(project):
    warm = project.memory("lessons/warm", "# Warm\n\nSee [größe](../linking.md).\n")
    linking = project.memory("linking", "# Größe [[warm]] [a](lessons/warm.md)\n")
    with Neovim(project.root, warm, lua=AS_A_FILE_TREE) as nvim:
        nvim.until(lambda: nvim.lua("#vim.lsp.get_clients({ name = 'postil', bufnr = 0 })"))
        nvim.run("Postil move hot")
        nvim.sees("Moved to .postil/lessons/hot.md")
        assert linking.read_text() == "# Größe [[hot]] [a](lessons/hot.md)\n"
        nvim.run("lua Rename('.postil/lessons', '.postil/ops/old notes')")
        moved = project.root / ".postil/ops/old notes/hot.md"
        nvim.sees("../../linking.md")
        eventually(moved.exists)
        assert linking.read_text() == "# Größe [[hot]] [a](ops/old%20notes/hot.md)\n"
        assert moved.read_text().endswith("(../../linking.md).\n")


def test_tidy_merges_undoes_and_retires(project):
    kept = project.memory("a", SAYING)
    project.memory("b", SAYING, tags="[ops]")
    hack = project.memory("hack", "Restart it twice", kind="workaround", created="2020-01-01")
    with Neovim(project.root, kept) as nvim:
        nvim.run("Postil tidy")
        nvim.sees("These say nearly the same.  1 of 2", "2. Drain the queue", "m merge")
        nvim.press("m")
        nvim.sees("Keep 1, and merge 2 into it")
        nvim.press("1<CR>")
        nvim.sees("Restart it twice", "1 of 1")
        assert "supersedes" in kept.read_text() and "ops" in kept.read_text()
        nvim.press("u")
        nvim.sees("1 of 2")
        assert kept.read_text() == SAYING
        nvim.press("s")
        nvim.sees("1 of 1")
        nvim.press("r")
        nvim.sees("That was all.")
        assert "status: obsolete" in hack.read_text()
        nvim.press("q")
        nvim.edits(kept)
