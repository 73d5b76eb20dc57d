"""Every command of the Neovim plugin, by keys, in real Neovim."""

import os
import re
import shlex
import shutil
import signal

from tests.editors.nvim.terminal import PLUGIN, POSTIL
from tests.lsp.shop import TOKENS
from tests.project import Project, eventually

TITLE = "Refresh tokens are single-use"
PICKER = "quickfix"
CHANGED = TOKENS.replace("exchange(token)", "exchange(token, 2)")
CLIENTS = "#vim.lsp.get_clients({ name = 'postil' })"


def pick(nvim, command, words, title):
    nvim.run(command)
    nvim.sees(PICKER)
    nvim.press(words)
    nvim.sees(f"# {title}")
    nvim.press("<CR>")


def test_a_memory_saved_by_hand_is_recalled_and_hovered(shop, nvim):
    file = shop.root / ".postil/lessons/revoking.md"
    nvim.run("split .postil/lessons/revoking.md")
    nvim.press("i---<CR>anchors: [auth/tokens.py#TokenStore.revoke]<CR>---<CR>")
    nvim.press("# Revoking is slow<CR><CR>It waits for a walrus.<Esc>:wq<CR>")
    nvim.sees("Lesson: Revoking is slow")
    nvim.press("/revoke<CR>K")
    nvim.sees("It waits for a walrus.")
    pick(nvim, "Postil recall", "walr", "Revoking is slow")
    nvim.edits(file)
    assert nvim.lua("vim.fn.mode()") == "n"
    nvim.until(lambda: shop.open().show("revoking", record=False).usage.accesses == 1)


def test_the_picker(shop, nvim):
    nvim.run("Postil")
    assert "Rotate the signing" not in nvim.sees("› refresh", f"# {TITLE}", "Two workers")
    nvim.press("<BS>")
    nvim.sees("Rotate the signing keys", "playbook")
    nvim.press("kind:playbook")
    nvim.loses(TITLE)
    nvim.press("<C-u>zebra")
    nvim.sees("No memory matches.")
    shop.memory("zebra", "# Zebras are striped")
    nvim.sees("# Zebras are striped")
    nvim.press("<C-u>rotate keys")
    nvim.sees("# Rotate the signing keys", TITLE)
    nvim.press("<Down>")
    nvim.sees(f"# {TITLE}")
    nvim.press("<Esc>")
    nvim.loses(PICKER)
    assert nvim.lua("{ vim.fn.line('.'), vim.fn.col('.'), #vim.api.nvim_list_wins() }") == [2, 9, 1]
    assert shop.open().show("single-use", record=False).usage.accesses == 0


def test_enter_waits_for_the_results_of_what_was_typed_even_before_the_server_is_up(shop, start):
    nvim = start(size=(60, 16))
    nvim.press(":Postil recall<CR>signing<C-v>")
    nvim.edits(shop.playbook)
    assert nvim.lua("#vim.api.nvim_list_wins()") == 2


def test_quickfix_and_the_selection_as_the_query(nvim):
    nvim.run("xmap R <Plug>(postil-recall)")
    nvim.press("viwR")
    nvim.sees("› refresh", f"# {TITLE}")
    nvim.press("<C-q>")
    nvim.sees(f"|1| {TITLE} (lesson)")
    nvim.run("Postil! recall kind:playbook")
    nvim.sees("|1| Rotate the signing keys (playbook)")


def test_recall_for_this_code_and_its_lens(shop, nvim):
    nvim.run("nmap H <Plug>(postil-here)")
    nvim.press("jH")
    assert "Rotate the signing" not in nvim.sees("Memories about this code", f"# {TITLE}")
    nvim.press("signing")
    nvim.sees("› signing", "No memory matches.")
    nvim.press("<Esc>")
    nvim.loses(PICKER)
    nvim.run("Postil lens")
    nvim.edits(shop.lesson)


def test_seen_this_before(nvim):
    diagnostic = "{ lnum = 6, col = 0, message = 'token 77 already used', source = 'linter' }"
    nvim.run("Postil seen")
    nvim.sees("Put the cursor on a diagnostic")
    nvim.lua(f"vim.diagnostic.set(vim.api.nvim_create_namespace('other'), 0, {{ {diagnostic} }})")
    for keys in ("G:Postil seen<CR>", "gra"):
        nvim.press(keys)
        if keys == "gra":
            nvim.sees("1: Seen this before?")
            nvim.press("1<CR>")
        nvim.sees("Seen this before?  token 77 already used", f"# {TITLE}")
        nvim.press("<Esc>")
        nvim.loses(PICKER)
    nvim.run("terminal echo refresh token $((5+6)) already used; sleep 60")
    nvim.sees("token 11 already")
    nvim.press("ggV:Postil seen<CR>")
    nvim.sees("Seen this before?  refresh token 11", f"# {TITLE}")


def test_remember_at_the_cursor_on_a_selection_and_from_a_template(shop, nvim):
    nvim.press("G:Postil remember<CR>")
    nvim.sees("Remember in shop (project scope), at tokens.py#TokenStore.revoke:")
    nvim.press("Revoking is final<CR>")
    nvim.sees("Lesson: Revoking is final", "Remembered")
    nvim.run("3,4Postil remember Load before the exchange")
    nvim.sees("Lesson: Load before the exchange")
    [passage] = shop.json("recall", "exchange", "--full")["memories"][0]["anchors"]
    assert (passage["at"], bool(passage["pin"])) == ("auth/tokens.py:3-4", True)
    nvim.run("6,7Postil new decision Revoke at once")
    nvim.sees("# Revoke at once", "kind: decision", "TokenStore.revoke", "## Context")


def test_checkpoint_and_resume(nvim):
    nvim.run("Postil checkpoint")
    nvim.sees("Where does the work stand")
    nvim.press("Refunds compile<CR>")
    nvim.sees("Next step")
    nvim.press("Try a partial one<CR>")
    nvim.sees("Saved the checkpoint")
    nvim.run("Postil resume")
    nvim.sees("## Checkpoints", "Refunds compile", "Next: Try a partial one")
    nvim.press("q")
    nvim.loses("## Checkpoints")


def test_an_edit_is_reviewed_and_confirmed_before_it_is_saved(shop, nvim):
    nvim.run("4s/(token)/(token, 2)/")
    nvim.sees(f"⚠ Code changed: {TITLE}")
    assert nvim.until(lambda: nvim.lua("vim.diagnostic.get(0)"))[0]["code"] == "anchor-changed"
    nvim.run("Postil lens")
    nvim.sees("Does this still hold?", "Two workers", "+        return self.exchange(token, 2)")
    nvim.press("c")
    nvim.sees(f"Lesson: {TITLE}", "Confirmed")
    nvim.run("write")
    nvim.sees("written")
    assert shop.json("check")["problems"] == []


def test_review_goes_through_each_doubtful_memory(shop, start):
    shop.run("remember", "Refresh is slow", "--anchor", "auth/tokens.py:2", "--impact", 0.1)
    shop.write("auth/tokens.py", CHANGED)
    nvim = start()
    nvim.run("Postil review")
    nvim.sees("1 of 2", f"# {TITLE}")
    nvim.press("n")
    nvim.sees("2 of 2", "# Refresh is slow")
    nvim.press("r")
    nvim.sees("1 of 1", "Retired")
    nvim.press("o")
    nvim.edits(shop.tokens)
    nvim.run("Postil review")
    nvim.sees("1 of 1")
    nvim.press("e")
    nvim.sees("Confirm that it still holds")
    nvim.run("Postil confirm")
    nvim.sees("Does this still hold?", "+        return self.exchange(")
    assert "verified:" not in shop.lesson.read_text()
    nvim.press("c")
    nvim.sees("verified:")
    nvim.run("Postil review")
    nvim.sees("Nothing to review")
    nvim.run("Postil retire")
    nvim.sees("status: obsolete")


def test_a_memory_whose_code_is_intact_is_confirmed_at_once_with_its_unsaved_edits(shop, nvim):
    nvim.run(f"edit {shop.lesson} | call append('$', 'Seen twice.') | Postil confirm")
    nvim.sees("verified:")
    assert "Seen twice." in shop.lesson.read_text()


def test_feedback_forget_and_restore(shop, nvim):
    pick(nvim, "Postil helpful", "workers", TITLE)
    nvim.sees("will rank higher")
    nvim.run(f"edit {shop.lesson} | Postil unhelpful")
    nvim.sees("will rank lower")
    nvim.press("ox<Esc>:Postil forget<CR>")
    nvim.sees("to the trash", "class TokenStore")
    nvim.loses("Lesson:")
    assert not shop.lesson.exists()
    nvim.run("Postil restore")
    nvim.sees(f"Lesson: {TITLE}")
    assert "x" in shop.lesson.read_text().splitlines()


def test_promote_to_the_project_and_to_a_team(shop, start, tmp_path):
    team = Project(tmp_path / "platform")
    team.memory("rules", "# Rules")
    team.commit()
    shop.run("team", "add", "platform", team.root)
    private = shop.json("remember", "Staging resets on Mondays", "--scope", "private")["path"]
    nvim = start(private)
    nvim.run("Postil promote")
    nvim.sees("1: shop (project scope)", "2: platform (team scope)")
    nvim.press("1<CR>")
    nvim.until(lambda: shop.git("status", "--porcelain"))
    nvim.press("<CR>")
    nvim.edits(shop.root / ".postil/lessons/staging-resets-on-mondays.md")
    nvim.press(":Postil promote team")
    nvim.sees("Goes to platform (team scope)")
    nvim.press("<CR>")
    nvim.sees("staging-resets-on-mondays", "branch")


def test_editing_a_memory(shop, start):
    nvim = start(shop.playbook)
    nvim.sees("Start a run")
    nvim.press("ggosatus: active<Esc>")
    nvim.until(lambda: nvim.lua("vim.diagnostic.get(0)"))
    nvim.press("0gra")
    nvim.sees("1: Change to status")
    nvim.press("1<CR>")
    nvim.sees("status: active")
    nvim.press("Go<C-u>See [[")
    nvim.sees("refresh-tokens-are-single-use")
    nvim.press("<C-n><C-y><Esc>")
    nvim.sees("See [[refresh-tokens-are-single-use]]")
    nvim.run("write")
    nvim.press("Fs<C-]>")
    nvim.edits(shop.lesson)
    nvim.press("G0grr")
    nvim.sees("rotate-keys.md|")
    nvim.press(":cclose<CR>grn")
    nvim.sees("New Name: refresh-tokens-are-single-use")
    nvim.press("<C-u>once<CR>")
    nvim.edits(shop.lesson.with_name("once.md"))
    nvim.run("wall")
    nvim.until(lambda: "[[once]]" in shop.playbook.read_text())
    nvim.run("lua vim.lsp.buf.document_symbol()")
    nvim.sees("Front matter")


def test_code_keeps_its_own_completion_and_rename(nvim):
    assert "vim.lsp" not in nvim.lua("vim.bo.omnifunc")
    assert nvim.lua("#vim.lsp.get_clients({ bufnr = 0, method = 'textDocument/rename' })") == 0


def test_a_playbook_runs_step_by_step_and_survives_a_restart(shop, start):
    nvim = start(trusted=True)
    pick(nvim, "Postil run", "rotate", "Rotate the signing keys")
    nvim.sees("REGION (Where to rotate): eu")
    nvim.press("<C-u>$(touch spliced)<CR>")
    nvim.sees("Running: 0 of 3 steps", "▶ Run step")
    for answer in "qy":
        assert not (shop.root / "made.txt").exists()
        nvim.run("Postil step")
        nvim.sees("Run step 1?", "# REGION=$(touch spliced)")
        nvim.press(answer)
        nvim.loses("Run step 1?")
    nvim.sees("Step 1 is done", "Running: 1 of 3")
    assert (shop.root / "made.txt").read_text() == "$(touch spliced)"
    nvim.run("Postil step skip")
    nvim.sees("Running: 2 of 3")

    nvim = start(trusted=True)
    nvim.run("Postil run rotate-keys")
    nvim.sees("Go on at step 3 of 3")
    nvim.press("1<CR>")
    nvim.sees("Step 3 of 3")
    nvim.run("Postil lens")
    nvim.sees("1: ▶ Run step")
    nvim.press("1<CR>")
    nvim.sees("Run step 3?")
    nvim.press("y")
    nvim.sees("Step 3 failed")
    assert not (shop.root / "after.txt").exists()
    shop.write("checked.txt", "")
    nvim.run("Postil step")
    nvim.sees("Run step 3?")
    nvim.press("y")
    nvim.sees("left a checkpoint")
    assert sorted(shop.git("status", "--porcelain").split()[1::2]) == ["after.txt", "checked.txt", "made.txt"]


def test_a_step_needs_trust_a_warning_and_to_be_seen_to_its_end(shop, start):
    lines = "".join(f"   : line {number}\n" for number in range(60))
    file = shop.memory("playbooks/long", f"1. Go\n\n   ```sh\n{lines}   touch ran\n   ```\n")
    nvim = start(file)
    nvim.run("Postil step")
    nvim.sees("(a)llow")
    nvim.press("i")
    nvim.sees("not trusted")
    nvim.run("Postil step")
    nvim.sees("(a)llow")
    nvim.press("a")
    nvim.sees("Run step 1?", "differs from the default branch")
    nvim.press("y")
    nvim.sees("Scroll to the end first")
    assert not (shop.root / "ran").exists()
    nvim.press("Gy")
    nvim.sees("left a checkpoint")
    assert (shop.root / "ran").exists()


def test_no_text_of_a_memory_runs_a_command(shop, start):
    evil = "%{writefile([],'ran')} <CR>:call writefile([],'ran') | \x1b[31m"
    body = f"# {evil}\n\nwalrus\n\nvim: set tw=7:\n"
    file = shop.memory("a|call writefile([],'ran') %", body, anchors="[auth/tokens.py#TokenStore.revoke]")
    nvim = start("auth/tokens.py")
    nvim.sees("Lesson: %{writefile")
    nvim.run("Postil recall walrus")
    nvim.sees("# %{writefile([],'ran')} <CR>:call")
    assert 7 not in nvim.lua(
        "vim.tbl_map(function(b) return vim.bo[b].textwidth end, vim.api.nvim_list_bufs())"
    )
    nvim.press("<CR>")
    nvim.edits(file)
    assert not (shop.root / "ran").exists()


def test_without_memories_no_server_starts_until_a_command(project, start):
    project.write("auth/tokens.py", TOKENS)
    project.commit()
    nvim = start("auth/tokens.py")
    nvim.sees("class TokenStore")
    assert (nvim.lua(CLIENTS), nvim.messages().strip()) == (0, "")
    nvim.run("Postil remember The first of many")
    nvim.sees("Lesson: The first of many")


def test_another_tools_rules_wake_the_server(project, start):
    project.write("auth/tokens.py", TOKENS)
    project.write("AGENTS.md", "# Rules\n\nKeep tokens short-lived.\n")
    project.commit()
    nvim = start("auth/tokens.py")
    assert eventually(lambda: nvim.lua(CLIENTS)) == 1


def test_settings_turn_lenses_and_diagnostics_off(shop, start):
    shop.write("auth/tokens.py", CHANGED)
    nvim = start("auth/tokens.py", lenses=False, diagnostics=False)
    nvim.run("Postil review")
    nvim.sees("1 of 1")
    nvim.press("q:Postil lens<CR>")
    assert "Code changed" not in nvim.sees("There is no lens here")
    assert not nvim.lua("vim.diagnostic.get(0)")


def test_a_missing_command_gets_one_message_and_the_installers_path_serves(shop, start, tmp_path):
    plugin, bare = shutil.copytree(PLUGIN, tmp_path / "plugin"), tmp_path / "bin"
    bare.mkdir()
    for tool in ("git", "sh"):
        (bare / tool).symlink_to(shutil.which(tool))
    shop.write("postil", "#!/bin/sh\n: > ran\n").chmod(0o755)
    nvim = start("auth/tokens.py", size=(200, 30), plugin=plugin, cmd=None, environment={"PATH": f".:{bare}"})
    nvim.sees("The postil command was not found. Install it")
    nvim.run(f"edit {shop.playbook}")
    nvim.sees("Rotate the signing keys")
    assert nvim.messages().count("Postil") == 1
    (tmp_path / "elsewhere").write_text(f'#!/bin/sh\nexec {shlex.join(POSTIL)} "$@"\n')
    (tmp_path / "elsewhere").chmod(0o755)
    (plugin / "postil-path").write_text(f"{tmp_path / 'elsewhere'}\n")
    nvim.run("Postil restart")
    nvim.sees("Start a run")
    assert not (shop.root / "ran").exists()


def test_a_crashed_server_gets_one_message_and_a_restart(shop, nvim):
    [server] = nvim.lua("vim.api.nvim_get_proc_children(vim.fn.getpid())")
    os.kill(server, signal.SIGKILL)
    nvim.sees("is being restarted")
    shop.memory("new", "# After the crash", anchors="[auth/tokens.py#TokenStore.revoke]")
    nvim.sees("Lesson: After the crash")
    nvim.run("Postil restart")
    shop.memory("new", "# After the restart", anchors="[auth/tokens.py#TokenStore.revoke]")
    nvim.sees("Lesson: After the restart")
    assert (len(nvim.messages().strip().splitlines()), nvim.lua(CLIENTS)) == (1, 1)


def test_a_server_that_keeps_crashing_is_left_alone(shop, start):
    nvim = start("auth/tokens.py", cmd=["sh", "-c", "echo >> starts; exit 3"])
    nvim.sees("exited with 3 again")
    assert len((shop.root / "starts").read_text()) == 4


def test_health_help_and_completion(nvim):
    commands = nvim.lua("vim.fn.getcompletion('Postil ', 'cmdline')")
    assert set(commands) == set(re.findall(r"\*:Postil-(\w+)\*", (PLUGIN / "doc/postil.txt").read_text()))
    assert nvim.lua("vim.fn.getcompletion('Postil run r', 'cmdline')") == ["rotate-keys"]
    assert nvim.lua("vim.fn.getcompletion('Postil recall x kind:le', 'cmdline')") == ["kind:lesson"]
    nvim.run("checkhealth postil")
    assert "ERROR" not in nvim.sees("The language server answers", "Workspace shop: 2 memories")
    nvim.run("help postil-trust")
    nvim.sees("TRUST")
    tags = re.findall(r"(?<!\S)\*(\S+)\*", (PLUGIN / "doc/postil.txt").read_text())
    assert [line.split()[0] for line in (PLUGIN / "doc/tags").read_text().splitlines()] == sorted(tags)
