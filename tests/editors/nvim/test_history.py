"""Commits in the picker, why a line is there, and suggestions."""

from tests.history.proxy import QUESTION, TITLE, commit_fix
from tests.project import eventually


def test_why_is_this_here_and_keeping_the_answer(project, start):
    fix = commit_fix(project)
    nvim = start("+2", "web/proxy.py")
    nvim.run("Postil why")
    nvim.sees("Why is this here?", f"commit {fix[:10]}", "Add the media proxy", "Some hosts refuse")
    nvim.press("<CR>")
    nvim.sees("nobody vouches", "Keep as Memory")
    nvim.press("3G<CR>")
    nvim.sees("Keep and Edit")
    nvim.press("1<CR>")
    nvim.sees("Kept as a memory")
    [hit] = project.open().recall(at="web/proxy.py:2").memories
    assert hit.memory.origin == f"git:{fix}"


def test_an_empty_picker_finds_commits_and_leads_to_suggestions(project, start):
    fix = commit_fix(project)
    nvim = start("feeds.py")
    nvim.run(f"Postil recall {QUESTION}")
    nvim.sees(f"commit {fix[:10]}", " 1 commit ")
    nvim.press("<C-u>")
    nvim.sees("Suggest memories from git's history")
    nvim.press("<CR>")
    nvim.sees("Worth keeping", TITLE)
    nvim.press("5G<CR>")
    nvim.sees("Saves to shop (project scope)\n", "3: Skip")
    nvim.press("3<CR>")
    nvim.sees("No commit is left")
    nvim.run("Postil keep")
    nvim.sees("Keep which commit as a memory, in shop (project scope)?", "Parse feeds")
    nvim.press("scrapers<CR>")
    assert eventually(lambda: project.open().list("*").memories)[0].memory.title == TITLE
