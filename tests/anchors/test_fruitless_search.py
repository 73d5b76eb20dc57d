from postil.anchors import drift, moves

PAY = "def pay(order):\n    return gateway.charge(order.total, retries=0)\n"


def test_a_costly_search_is_repeated_only_once_the_checkout_has_changed(project, monkeypatch):
    project.write("pay.py", PAY)
    project.open().remember("Never retry", anchors="pay.py#pay")
    project.commit()
    project.write("pay.py", "LIMIT = 1\n")
    searches, run = [], moves.MoveSearch.run
    monkeypatch.setattr(drift, "_COSTLY_SECONDS", 0)
    monkeypatch.setattr(moves.MoveSearch, "run", lambda search: searches.append(search) or run(search))

    def check():
        return [each.code for each in project.open().review.check().problems]

    assert check() == ["anchor-missing"]
    searches.clear()
    assert (check(), searches) == (["anchor-missing"], [])
    project.write("billing.py", PAY)
    assert check() == ["anchor-moved"]
