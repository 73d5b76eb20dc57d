"""Anchors that pin one statement of a symbol."""

import pytest

from postil.anchors.code import Code
from postil.model.anchor import Anchor, Drift
from postil.model.errors import Refused

PROXY = '''\
def proxy(request,
          client):
    """Fetch some media."""
    # The browser knows which formats it can show.
    forwarded = ["Range", "Accept"]
    if not request.url:
        return None
    limits = {
        "connect": 3,
        "read": 30,
    }
    for name in forwarded:
        value = request.headers.get(name)
        log(name, value)
        count(name)
        audit(request, name)
        client.set(name, value)
    if request.cached:
        return None
    answer = client.get(
        request.url,
        timeout=limits,
    )
    return answer


def short(request):
    return request.url
'''
FORWARDED = '    forwarded = ["Range", "Accept"]\n'


def line_of(words, text=PROXY):
    return text[: text.index(words)].count("\n") + 1


@pytest.fixture
def pinned(project, code):
    project.write("web.py", PROXY)
    project.commit()
    return lambda words: code.pin(f"web.py:{line_of(words)}")


def edit(project, old, new, path="web.py"):
    text = (project.root / path).read_text()
    assert old in text
    project.write(path, text.replace(old, new, 1).encode())


def afresh(project, anchor):
    return Code(project.root, None).judge(anchor, follow=True)


@pytest.mark.parametrize(
    ("words", "quote", "lines"),
    [
        ("forwarded =", 'forwarded = ["Range", "Accept"]', (5, 5)),
        ("# The browser", 'forwarded = ["Range", "Accept"]', (5, 5)),
        ("if not request", "if not request.url:", (6, 7)),
        ('"read"', '"read": 30', (10, 10)),
        ("limits = {", "limits = {", (8, 11)),
        ("for name", "for name in forwarded:", (12, 12)),
        ("timeout=", "answer = client.get(", (20, 23)),
    ],
)
def test_a_line_means_its_statement(pinned, code, words, quote, lines):
    anchor = pinned(words)
    assert (anchor.at, anchor.pin[:3], anchor.quote) == ("web.py#proxy", "v2-", quote)
    assert code.judge(anchor)[1:4] == (Drift.INTACT, "web.py", lines)


@pytest.mark.parametrize("words", ["def proxy", "client):", '"""Fetch', "    return request.url"])
def test_a_signature_and_a_short_symbol_mean_the_whole_symbol(pinned, code, words):
    anchor = pinned(words)
    assert anchor == code.pin(anchor.at) and anchor.pin.startswith("v1-")


def test_a_quote_beside_a_v1_pin_means_the_whole_symbol(project, pinned, code):
    anchor = pinned("def proxy")._replace(quote="forwarded =")
    edit(project, "count(name)", "count(name, 2)")
    assert code.judge(anchor).drift is Drift.CHANGED
    assert code.repin(anchor) == code.pin("web.py#proxy")._replace(quote="forwarded =")


@pytest.mark.parametrize(
    ("words", "old", "new", "drift"),
    [
        ("forwarded =", "count(name)", "pass", Drift.INTACT),
        (
            "forwarded =",
            '["Range", "Accept"]',
            "[\n        'Range',  # bytes\n        'Accept',\n    ]",
            Drift.INTACT,
        ),
        ("forwarded =", ', "Accept"', "", Drift.CHANGED),
        ("forwarded =", FORWARDED, "", Drift.CHANGED),
        ("for name", "count(name)", "pass", Drift.INTACT),
        ("for name", "in forwarded", "in forwarded[1:]", Drift.CHANGED),
        ("if not request", "return None", "return 0", Drift.CHANGED),
        ('"read"', '"connect": 3', '"connect": 4', Drift.INTACT),
        (
            '"read"',
            '{\n        "connect": 3,\n        "read": 30,\n    }',
            '{"connect": 3, "read": 30}',
            Drift.INTACT,
        ),
        ('"read"', "30", "60", Drift.CHANGED),
        ("forwarded =", "def proxy", "def proxy(", Drift.UNKNOWN),
        ("forwarded =", PROXY, "", Drift.MISSING),
    ],
)
def test_only_the_statement_counts(project, pinned, words, old, new, drift):
    anchor = pinned(words)
    edit(project, old, new)
    assert afresh(project, anchor).drift is drift


def test_a_twin_does_not_stand_in_for_a_statement(project, pinned, code):
    first, second = pinned("return None"), pinned("return None\n    answer")
    assert first.pin != second.pin and first.quote != second.quote
    assert [code.repin(each._replace(pin=None)) for each in (first, second)] == [first, second]
    edit(project, "return None", "raise ValueError")
    assert [afresh(project, each)[1:4:2] for each in (first, second)] == [
        (Drift.CHANGED, (7, 7)),
        (Drift.INTACT, (19, 19)),
    ]


def test_identical_neighbours_are_told_apart_by_their_number(code):
    text = "def blink():\n" + "    toggle()\n" * 12
    anchors = [code.pin(f"led.py:{line}", text=text) for line in range(2, 14)]
    assert [code.judge(each, text=text).lines[0] for each in anchors] == list(range(2, 14))


def test_confirming_takes_the_replacement_or_else_the_symbol(project, pinned, code):
    edited, deleted = pinned("forwarded ="), pinned("audit(")
    edit(project, FORWARDED, "    started = now()\n    forwarded = [*USUAL, 'Range']\n")
    edit(project, "        audit(request, name)\n", "")
    found = code.reviewed(edited)
    assert found.proposed == code.pin("web.py:6") and found.proposed.quote == "forwarded = [*USUAL, 'Range']"
    assert found.diff.splitlines()[2:] == [
        "@@ -5 +6 @@",
        f"-{FORWARDED[:-1]}",
        "+    " + found.proposed.quote,
    ]
    found = code.reviewed(deleted)
    assert found.proposed == code.pin("web.py#proxy") and not found.is_at_statement
    assert "-        audit(request, name)\n" in found.diff and "+    started" in found.diff


def test_a_quote_written_by_hand(project, pinned, code):
    by_hand = Anchor("web.py#proxy", quote='["Range",  "Accept"]')
    assert code.judge(by_hand)[1:4:2] == (Drift.UNPINNED, (5, 5))
    assert code.repin(by_hand) == pinned("forwarded =")._replace(quote=by_hand.quote)
    assert "lines 7, 19" in code.judge(by_hand._replace(quote="return None")).reason
    assert code.judge(by_hand._replace(quote="nonsense")).drift is Drift.CHANGED
    with pytest.raises(Refused, match="its quote is not in proxy"):
        code.pin("web.py#proxy", quote="nonsense")


def test_a_quote_holds_no_credential(code):
    text = PROXY.replace('["Range", "Accept"]', '"ghp_' + "aB3dE6gH9j" * 4 + '"')
    anchor = code.pin("web.py:5", text=text)
    assert "aB3dE6" not in anchor.quote and code.judge(anchor, text=text).drift is Drift.INTACT


@pytest.mark.parametrize("path", ["web.py", "headers.py"])
def test_a_statement_is_followed_to_another_symbol_and_through_a_later_edit(project, pinned, path):
    anchor = pinned("forwarded =")
    edit(project, FORWARDED, "    forwarded = headers()\n")
    with open(project.root / path, "a") as file:
        file.write(f"\n\ndef headers():\n{FORWARDED}    return forwarded\n")
    found = afresh(project, anchor)
    assert (found.drift, found.moved_to) == (Drift.MOVED, f"{path}#headers")
    project.commit()
    edit(project, '"Accept"', '"Accept", "Cookie"', path)
    found = Code(project.root, None).reviewed(anchor)
    assert (found.drift, found.proposed.at) == (Drift.CHANGED, f"{path}#headers")
    assert "Cookie" in found.proposed.quote and "Cookie" in found.diff


def test_a_copy_that_stood_elsewhere_is_no_move(project, pinned):
    edit(project, "    return request.url", f"{FORWARDED}    return request.url")
    project.commit()
    anchor = pinned("forwarded =")
    edit(project, FORWARDED, "")
    edit(project, "def short", "def brief")
    assert afresh(project, anchor)[1:5:3] == (Drift.CHANGED, None)


def test_a_statement_is_followed_when_its_symbol_is_inlined(project, pinned):
    anchor = pinned("value = request")
    project.write("web.py", "def short(request):\n    log(1)\n    sent = request.headers.get(name)\n")
    found = Code(project.root, None).reviewed(anchor)
    assert (found.drift, found.proposed.label) == (
        Drift.CHANGED,
        "web.py#short at “sent = request.headers.get(name)”",
    )


def test_a_statement_goes_with_its_symbol(project, pinned):
    anchor = pinned("forwarded =")
    edit(project, "def proxy", "def relay")
    edit(project, "count(name)", "tally(name)")
    assert afresh(project, anchor)[1:5:3] == (Drift.MOVED, "web.py#relay")
    edit(project, '"Accept"', '"Cookie"')
    assert afresh(project, anchor)[1:5] == (Drift.CHANGED, "web.py", (5, 5), "web.py#relay")


@pytest.mark.parametrize("path", ["web.py", "media.py"])
def test_a_symbol_that_was_moved_committed_and_edited_is_followed(project, pinned, path):
    anchor = pinned("def proxy")
    project.write("web.py", "")
    project.write(path, PROXY.replace("def proxy", "def relay"))
    project.commit()
    edit(project, "def relay", "def fetch", path)
    project.commit()
    edit(project, "30", "60", path)
    found = Code(project.root, None).reviewed(anchor)
    assert (found.drift, found.proposed.at) == (Drift.CHANGED, f"{path}#fetch")
    assert '+        "read": 60' in found.diff


def test_a_method_is_followed_when_its_receiver_is_renamed_and_a_line_edited(project, code):
    text = "package a\n\nfunc (s *Store) Get(key string) int {\n\ts.hits++\n\treturn s.rows[key]\n}\n"
    project.write("a.go", text)
    project.commit()
    anchor = code.pin("a.go#Store.Get")
    project.write("a.go", text.replace("Store", "Shelf").replace("s.hits++", "s.reads += 1"))
    assert afresh(project, anchor)[1:5:3] == (Drift.CHANGED, "a.go#Shelf.Get")
    project.commit()
    project.commit()
    assert Code(project.root, None).repin(anchor).at == "a.go#Shelf.Get"


def test_code_that_was_pinned_and_never_committed_has_a_diff(project, pinned, code):
    edit(project, "30", "45")
    anchor = code.pin("web.py#proxy")
    edit(project, "45", "60")
    assert '-        "read": 45,\n+        "read": 60,' in Code(project.root, project.cache).diff(anchor)


def test_the_lens_and_the_hover_stand_at_the_statement(project):
    project.write("web.py", PROXY + "\n\nproxy(1, 2)\n")
    workspace = project.open()
    workspace.remember("Forward Accept", anchors=["web.py:5", "web.py:10"])
    margin = workspace.margin
    assert [(each.line, each.finding.lines) for each in margin.marks("web.py")] == [
        (5, (5, 5)),
        (10, (10, 10)),
    ]
    assert [line for line in (1, 5, 14, 31) if margin.hover("web.py", line, 4)] == [1, 5, 31]
    typed = "\n" + PROXY.replace('["Range", "Accept"]', "usual()")
    assert [(each.line, each.finding.drift) for each in margin.marks("web.py", typed)] == [
        (6, Drift.CHANGED),
        (11, Drift.INTACT),
    ]
