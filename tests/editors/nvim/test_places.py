"""Which file and which workspace a command is about, and that a write names its place first."""

from tests.editors.nvim.terminal import POSTIL
from tests.history.proxy import commit_fix
from tests.project import Project, eventually

TITLE = "Refresh tokens are single-use"
SHARED = "shop (project scope)"


def checkpoints(project):
    return [hit.memory.title for hit in project.open().recall(kind="checkpoint").memories]


def checkpoint(nvim, place, text):
    nvim.run("Postil checkpoint")
    nvim.sees(f"For {place} (private scope). Where")
    nvim.press(f"{text}<CR>")
    nvim.sees("Next step")
    nvim.press("<Esc>")
    nvim.sees(f"Saved the checkpoint “{text}”")


def test_with_two_folders_a_write_goes_to_the_one_on_show(shop, nvim, tmp_path):
    south, library = Project(tmp_path / "south"), Project(tmp_path / "library")
    for each in (south, library):
        each.write("far.py", "def far():\n    pass\n")
        each.commit()
    nvim.run(f"tabnew | tcd {south.root} | edit far.py")
    checkpoint(nvim, "south", "Went south")
    nvim.run(f"edit {library.root}/far.py")
    checkpoint(nvim, "south", "Read the library")
    nvim.run("Postil resume")
    nvim.sees("# Resume south", "Went south")
    nvim.run(f"tcd {shop.root}")
    checkpoint(nvim, "south", "From its page")
    nvim.run("Postil remember")
    nvim.sees("Remember in south (project scope), not tied to any code:")
    nvim.press("<Esc>:tabprevious<CR>")
    checkpoint(nvim, "shop", "Back home")
    assert [len(checkpoints(each)) for each in (shop, south, library)] == [1, 3, 0]


def test_a_notebook_and_a_view_stand_for_their_files(shop, start):
    shop.write("sales.ipynb", '{"cells": []}\n')
    shop.write("guide.md", "# The guide\n")
    shop.memory("lessons/sales", "# Sales lag by a day\n", anchors="[sales.ipynb]")
    shop.memory("lessons/guide", "# The guide is printed\n", anchors="[guide.md]")
    nvim = start()
    nvim.run("Postil here")
    nvim.sees("This window shows no file. Go to one")
    for file, kind, title in (
        ("sales.ipynb", "", "Sales lag"),
        ("guide.md", "nofile", "The guide is printed"),
    ):
        nvim.run(f"edit {file} | setlocal buftype={kind} | Postil here")
        assert TITLE not in nvim.sees("Memories about this code", f"# {title}")
        nvim.press("<Esc>")
        nvim.loses("Memories about this code")
        nvim.run("Postil remember")
        nvim.sees(f"Remember in {SHARED}, at {file}:")
        nvim.press("<Esc>")


def test_a_change_to_a_memory_names_its_place_however_it_is_reached(shop, nvim):
    before = shop.lesson.read_text()
    nvim.run("nmap R <Plug>(postil-retire)")
    nvim.press("R")
    nvim.sees("Retire which memory?", f"In {SHARED}")
    nvim.press("<Esc>")
    nvim.loses("Retire which")

    nvim.run("4s/(token)/(token, 2)/ | 2")
    nvim.sees("Code changed")
    nvim.press("gra")
    nvim.sees(f"Confirm “{TITLE}” in {SHARED}", f"Retire “{TITLE}” in {SHARED}", "Type number")
    nvim.press("1<CR>")
    nvim.sees(f"1 of 1, in {SHARED}")
    nvim.press("e")
    nvim.edits(shop.lesson)

    nvim.press(":Postil promote private")
    nvim.sees("Goes to shop (private scope)")
    nvim.press("<Esc>")
    nvim.loses("Goes to")
    nvim.press("R")
    nvim.sees(f"Retire “{TITLE}”, in {SHARED}?")
    nvim.press("n:Postil promote<CR>")
    nvim.sees("1: shop (private scope): take it out", "2: Leave it")
    nvim.press("2<CR>")
    nvim.loses("Leave it")
    assert shop.lesson.read_text() == before
    nvim.press("R")
    nvim.sees(f"Retire “{TITLE}”, in {SHARED}?")
    nvim.press("<CR>")
    nvim.sees("status: obsolete")


def test_keeping_a_commit_names_its_place(project, start):
    fix = commit_fix(project)
    nvim = start("feeds.py")
    nvim.press(f":Postil keep {fix[:10]}")
    nvim.sees(f"Saves to {SHARED}")
    nvim.press("<CR>")
    assert eventually(lambda: project.open().list("*").memories)[0].memory.origin == f"git:{fix}"


def test_a_run_in_an_untrusted_folder_says_so_before_it_asks_for_params(shop, start):
    nvim = start()
    nvim.run("Postil run rotate-keys")
    assert "REGION (" not in nvim.sees("(a)llow")
    nvim.press("d")
    nvim.sees("only in a trusted workspace", "1: Trust it", "2: Go on by hand")
    nvim.press("2<CR>")
    nvim.sees("REGION (")
    nvim.press("<CR>")
    nvim.sees("Finishing saves a checkpoint to shop (private scope)")
    nvim.run("Postil run rotate-keys")
    nvim.sees("1: Trust it")
    nvim.press("1<CR>")
    nvim.sees("(a)llow")
    nvim.press("a")
    nvim.sees("1: Go on at step 1")


def test_pages_stay_when_a_row_is_opened_and_say_when_the_server_has_stopped(shop, start):
    broken, stopped = shop.root / "broken", "The server is not running"
    command = ["sh", "-c", 'test -e broken && exit 3; exec "$@"', "sh", *POSTIL]
    nvim = start("auth/tokens.py", size=(200, 40), cmd=command)
    nvim.run("Postil resume")
    nvim.sees("# Resume shop")
    nvim.run("wincmd p | Postil browse kind")
    nvim.sees("▸ lesson")
    nvim.press("<CR>")
    nvim.sees(f"  {TITLE}")
    nvim.press("j<CR>")
    nvim.edits(shop.lesson)
    nvim.sees("▾ lesson")

    broken.touch()
    nvim.lua("vim.uv.kill(vim.api.nvim_get_proc_children(vim.fn.getpid())[1], 'sigkill')")
    nvim.sees("exited with 3 again")
    nvim.press("<C-l>")
    nvim.until(lambda: nvim.screen().count(stopped) == 2)
    broken.unlink()
    nvim.run("Postil restart")
    nvim.loses(stopped)
