"""A runbook from its prerequisites to its end, with a failure, a rollback and a restart, in real Neovim."""

from tests.playbooks.runbook import RUNBOOK, trace
from tests.project import eventually


def answer(nvim, key, *texts):
    nvim.sees(*texts)
    nvim.press(key)
    nvim.loses(texts[0])


def test_a_runbook_fails_is_rolled_back_and_ends_after_a_restart(project, start):
    waiting = RUNBOOK.replace("test -e", "until test -e go; do sleep 0.1; done\ntest -e")
    file = project.memory("playbooks/deploy", waiting)
    project.commit()
    nvim = start(trusted=True, size=(120, 50))
    nvim.run("Postil run deploy")
    nvim.sees("Step 1 of 4", "Run optional step")
    nvim.run("Postil step done paged by Kim")
    nvim.sees("Step 1 is done")
    nvim.run("Postil step")
    answer(nvim, "y", "Run step 2? Build")
    nvim.sees("Step 2 is done")
    nvim.run("Postil step")
    answer(nvim, "y", "Run step 3, block 1 of 2?")
    eventually(lambda: trace(project) == ["build", "switch 41 web"])
    nvim.sees("● Running…")
    nvim.press("<C-\\><C-n><C-w>p")
    nvim.run("Postil step")
    nvim.sees("is running already")
    nvim.press("<CR>:qa!<CR>")
    eventually(lambda: project.json("run", "deploy")["steps"][2]["activity"] == "interrupted")

    project.write("go", "")
    nvim = start(trusted=True, size=(120, 50))
    nvim.run("Postil resume")
    nvim.sees("Open runs", "Step 3 was")
    nvim.press("/Deploy the<CR><CR>")
    nvim.sees("1: Go on")
    nvim.press("1<CR>")
    nvim.sees("Interrupted: run again", "Step 3 of 4")
    nvim.run("only")
    nvim.run("Postil step")
    nvim.sees("Step 3 needs $BUILD, $target from step 2", "1: Run step 2 again")
    nvim.press("1<CR>")
    answer(nvim, "y", "Run step 2? Build")
    nvim.sees("Step 2 is done")
    nvim.run("Postil step")
    answer(nvim, "y", "Run step 3, block 1 of 2?", "It was interrupted last time")
    nvim.sees("failed with exit status 1", "1: Only if that fails, undo it:", "2: Rollback")
    nvim.press("2<CR>")
    answer(nvim, "y", "Run step 4? Rollback")
    nvim.sees("Step 4 is done")

    project.write("healthy", "")
    nvim.run("Postil step")
    answer(nvim, "y", "Run step 3, block 1 of 2?")
    nvim.sees("Step 3, block 1 of 2 is done")
    nvim.run("Postil step")
    answer(nvim, "s", "Run step 3, block 2 of 2?", "# Only if that fails, undo it:")
    nvim.sees("left a checkpoint", "1 skipped")
    switch = "switch 41 web"
    assert trace(project) == ["build", switch, "build", switch, "rollback", switch]
    assert file.read_text() == waiting

    nvim.run("Postil log")
    nvim.sees("Runs of Deploy the mailer", "finished at", "Note: paged by Kim", "interrupted")
