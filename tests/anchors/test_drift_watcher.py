"""A server tells of each change, also while a search for other, missing code is still under way."""

import threading

import pytest

from postil.anchors import moves
from tests.project import eventually

PAY = "def pay(order):\n    return gateway.charge(order.total, retries=0)\n"
SHIP = "def ship(order):\n    return post.send(order.address)\n"


class Server:
    """Its search for `pay`, which has moved to another file, has begun and waits for `release`."""

    def __init__(self, project, monkeypatch):
        project.write("pay.py", PAY)
        project.write("ship.py", SHIP)
        self.workspace = workspace = project.open()
        self.pay = workspace.remember("Never retry", anchors="pay.py#pay").memory
        workspace.remember("Check the address", anchors="ship.py#ship")
        project.commit()
        self.release, self.told, begun, run = threading.Event(), [], threading.Event(), moves.MoveSearch.run

        def held(search):
            found = run(search)
            begun.set()
            assert self.release.wait(60)
            return found

        monkeypatch.setattr(moves.MoveSearch, "run", held)
        workspace.watch(lambda: self.told.append(self.drifts()))
        workspace.wait()
        project.write("billing.py", PAY)
        project.write("pay.py", "LIMIT = 1\n")
        assert begun.wait(30)

    def drifts(self):
        known = self.workspace.library.code.known
        memories = self.workspace.recall("*").memories
        return {a.symbol: found.drift for hit in memories for a in hit.memory.anchors if (found := known(a))}


@pytest.fixture
def server(project, monkeypatch):
    server = Server(project, monkeypatch)
    yield server
    server.release.set()


def test_a_change_is_told_before_the_search_ends_and_the_move_after(project, server):
    project.write("ship.py", SHIP.replace("address", "email"))
    eventually(lambda: {"pay": "missing", "ship": "changed"} in server.told)
    server.release.set()
    eventually(lambda: {"pay": "moved", "ship": "changed"} in server.told)
    project.write("billing.py", PAY.replace("0", "3"))
    eventually(lambda: {"pay": "changed", "ship": "changed"} in server.told)


def test_diagnostics_do_not_wait_for_the_search(server):
    with open(server.pay.file) as file:
        problems = server.workspace.review.problems_in(server.pay.file, file.read())
    assert [each.code for each in problems] == ["anchor-missing"]
    server.workspace.failures.renew()
    assert [*server.workspace.failures.known] == [server.pay.file]


def test_code_that_comes_back_during_the_search_stays_intact(project, server):
    project.write("pay.py", PAY)
    eventually(lambda: server.drifts()["pay"] == "intact")
    server.release.set()
    eventually(lambda: all(each.name != "postil-search" for each in threading.enumerate()))
    assert server.drifts()["pay"] == "intact"


def test_the_first_pass_is_told_even_with_no_git_and_no_anchors(project):
    project.memory("note", "Text")
    workspace, told = project.open(), []
    workspace.watch(lambda: told.append(workspace.wait(0) and workspace.library.live))
    eventually(lambda: True in told[1:])
