from postil.model.tokens import tokens
from tests.history.proxy import QUESTION, commit_fix
from tests.project import eventually


def test_recall_gives_commits_within_the_budget(project, serve):
    fix = commit_fix(project)
    agent = serve()
    assert eventually(lambda: agent("recall", query=QUESTION).get("history"))[0]["commit"] == fix
    assert agent("recall", at="web/proxy.py:2", history=True)["history"][0]["commit"] == fix
    small = agent("recall", query=QUESTION, budget=80)
    assert "history" not in small and tokens(small) <= 80
