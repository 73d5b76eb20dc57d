"""PHP, Kotlin, Swift, Lua, Bash, components, and the keys of data files."""

# A case is one row, however long.
# ruff: noqa: E501

import re
import subprocess
import sys

import pytest

from postil.anchors.code import Code
from postil.model.anchor import Drift

FRAMES = {
    "php": "<?php\nfunction f($a, $b) {\n%s\n}\n",
    "kt": "fun f(a: Int, b: Int) {\n%s\n}\n",
    "swift": "func f(a: Int, b: Int) {\n%s\n}\n",
    "lua": "function f(a, b)\n%s\nend\n",
    "sh": "f() {\n%s\n}\n",
    "vue": "<p>{{ f() }}</p>\n<script>\nfunction f(a, b) {\n%s\n}\n</script>\n",
    "yml": "f:\n  %s\ng: 1\n",
    "json": '{"f": %s, "g": 1}',
    "toml": "[f]\n%s\n[g]\n",
    "tf": "f {\n%s\n}\n",
}
# `⏎` is a line end. `==` joins code that has one pin, and `!=` code that has two.
PAIRS = r"""
php   return array('x', ($a + $b),);  ==  return ["x", $a + $b]; // Why
php   return "$a";  !=  return '$a';
php   return ($a + $b) * 2;  !=  return $a + $b * 2;
php   echo <<<T⏎a b⏎T;  !=  echo <<<T⏎a  b⏎T;
kt    g(a, b); h((a + b))  ==  g(⏎a,⏎b,⏎) // Why⏎h(a + b)
kt    g("a b")  !=  g("a  b")
kt    g(a); h(b)  !=  h(b); g(a)
swift g(a, b); h([1, 2])  ==  g(⏎a,⏎b⏎) /* Why */⏎h([1, 2,])
swift g("a b")  !=  g("a  b")
lua   g 'x'; return {1; 2,}  ==  g("x") -- Why⏎return { 1, 2 }
lua   return (g())  !=  return g()
lua   g([[a b]])  !=  g([[a  b]])
sh    a; b `c` | d  ==  a # Why⏎b   $(c) \⏎ | d
sh    a b  !=  a⏎b
sh    echo a"$b"  !=  echo a "$b"
sh    echo "$a"  !=  echo $a
sh    a=b c  !=  a= b c
sh    cat <<T⏎a b⏎T  !=  cat <<T⏎a  b⏎T
vue   return (a + 'x');  ==  return a + "x"
vue   return a  !=  return b
yml   a: x # Why⏎  b:⏎    - 1⏎    - y z  ==  {"a": 'x', b: [1, "y z"]}
yml   a: |⏎    x⏎    y  ==  a: "x\ny\n"
yml   a: 1  !=  a: "1"
yml   a: no  !=  a: "no"
yml   a:⏎    b: 1⏎  c: 2  !=  a:⏎    b: 1⏎    c: 2
yml   a: |⏎    x⏎    y  !=  a: >⏎    x⏎    y
yml   a: |⏎    x # y  !=  a: |⏎    x # z
json  {"a":["\u00e9",1]}  ==  {⏎"a": [ "é", 1 ]⏎}
json  "a b"  !=  "a  b"
toml  a = ['x', 1]  ==  "a" = [⏎"x", # Why⏎1,⏎]⏎
toml  a = 1  !=  a = "1"
tf    a = {b = 1, c = [2]}  ==  a   = {⏎b = 1 # Why⏎c = [2,]⏎}
tf    a = "x ${b}"  !=  a = "x  ${b}"
"""


@pytest.mark.parametrize("row", PAIRS.strip().split("\n"))
def test_a_pin_ignores_layout_and_nothing_else(code, row):
    suffix, pair = row.split(maxsplit=1)
    is_equal = "  ==  " in pair
    bodies = pair.replace("⏎", "\n").split("  ==  " if is_equal else "  !=  ")
    first, second = (code.pin(f"a.{suffix}#f", text=FRAMES[suffix] % each).pin for each in bodies)
    assert first and second and "~" not in first + second
    assert (first == second) is is_equal


@pytest.mark.parametrize(
    ("suffix", "frame", "hidden", "shown"),
    [
        ("php", "<?php class A { %s }", "private function b() {}", "public function b() {}"),
        ("kt", "class A {\n%s\n}\n", "private fun b() {}", "fun b() {}"),
        ("swift", "class A {\n%s\n}\n", "private func b() {}", "private(set) var b = 1"),
    ],
)
def test_a_class_is_pinned_by_its_public_members(code, suffix, frame, hidden, shown):
    pins = [code.pin(f"a.{suffix}#A", text=frame % each).pin for each in ("", hidden, shown)]
    assert pins[0] == pins[1] != pins[2]


VALUES = "name: shop\nretry:\n  limit: 3\n  pause: 1\n\n# Later.\nother: 1\n"


def test_a_key_is_pinned_by_its_value_wherever_it_stands(project, code):
    project.write("values.yaml", VALUES)
    project.commit()
    anchor = code.pin("values.yaml:3")
    assert anchor == code.pin("values.yaml#limit") and anchor.at == "values.yaml#retry.limit"
    for text, drift in [
        ("retry: {pause: 2, limit: 3}\n", Drift.INTACT),
        (VALUES.replace("3", "4"), Drift.CHANGED),
        (VALUES.replace("retry", "again"), Drift.MOVED),
        (VALUES.replace("  limit: 3\n", ""), Drift.MISSING),
    ]:
        project.write("values.yaml", text)
        assert Code(project.root, None).judge(anchor, follow=True).drift is drift


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("chart.yaml", "a:\n  {{- if .Values.b }}\n  c: 1\n  {{- end }}\n"),
        ("ci.yml", "run: |\n" + "  make\n" * 20),
        ("pods.yaml", "kind: Service\n---\nkind: Pod\n"),
        ("package.json", '{\n"a": 1,\n"step:2": 1\n}'),
    ],
)
def test_a_line_that_no_key_suits_is_a_passage(code, path, text):
    assert code.pin(f"{path}:3", text=text).at == f"{path}:3-3"


def test_a_line_of_a_list_means_its_entry_however_short_the_list(code):
    text = "steps:\n- uses: checkout@v5\n- name: Build\n  run: make\n"
    anchor = code.pin("ci.yml:4", text=text)
    assert anchor.label == "ci.yml#steps at “run: make”"
    assert code.judge(anchor, text=text.replace("v5", "v6")).drift is Drift.INTACT


def test_a_key_has_a_hover_on_its_own_line(project):
    project.write("values.yaml", VALUES)
    workspace = project.open()
    workspace.remember("Three at most", anchors=["values.yaml#retry"])
    assert [line for line in range(1, 8) if workspace.margin.hover("values.yaml", line, 2)] == [2]


# `✓` starts a word that has the hover, and `✗` one that has none.
@pytest.mark.parametrize(
    ("at", "text"),
    [
        ("a.php#Store.sign", "<?php class Store { function ✓sign() {} function g(Store $s, $✗sign) { $this->✓sign(); $s->✓sign(); self::✓sign(); } }\nclass Other { function ✗sign() { $this->✗sign(); } }"),
        ("a.kt#sign", "fun ✓sign() {}\nfun g() {\n✓sign()\nh(✗sign = 1)\n}\nfun h(✗sign: Int) {\nprint(✗sign)\n}\n"),
        ("a.swift#Store.sign", "class Store {\nfunc ✓sign() {}\nfunc g() {\nself.✓sign()\n✓sign()\nh(✗sign: 1)\n}\n}\nclass Other {\nfunc sign() {\nself.✗sign()\n}\n}\n"),
        ("a.lua#M.sign", "local M = {}\nfunction M.✓sign() end\nfunction g(sign) M.✓sign(); ✗sign(); return { ✗sign = 1 } end"),
        ("a.sh#sign", "✓sign() { :; }\n✓sign a\necho ✗sign\n"),
    ],
)  # fmt: skip
def test_hovers_on_uses(project, at, text):
    path = at.partition("#")[0]
    project.write(path, text.replace("✓", "").replace("✗", ""))
    workspace = project.open()
    workspace.remember("Mind the key", anchors=[at])
    seen = []
    for number, row in enumerate(text.split("\n"), 1):
        marks = [index for index, each in enumerate(row) if each in "✓✗"]
        seen += ["✓" if workspace.margin.hover(path, number, at - n) else "✗" for n, at in enumerate(marks)]
    assert seen == [each for each in text if each in "✓✗"]


def test_only_the_grammar_that_is_needed_loads(tmp_path):
    script = (
        "import sys, pathlib; from postil.anchors.code import Code\n"
        "Code(pathlib.Path(), None).pin('a.lua#a', text='a = 1')\n"
        "print(*sorted(each for each in sys.modules if each.startswith('tree_sitter_') and '.' not in each))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path).split() == [
        b"tree_sitter_lua"
    ]


@pytest.mark.parametrize(
    ("value", "same", "other"),
    [
        ('{"n": 1.5e+3}', '{ "n":1.5e+3 }', '{"n": 1.5e03}'),
        ('{"n": [1, 2]}', '{"n": [1, 2,], // Two.\n}', '{"n": [1,],}'),
        ('{"n": "1e+3, ]",}', '{"n": "1e+3, ]"}', '{"n": "1e03  ]",}'),
    ],
)
def test_json_may_have_a_plus_in_an_exponent_and_trailing_commas(project, value, same, other):
    def code_with(text):
        project.write("tsconfig.json", f'{{"options": {text}}}')
        return Code(project.root, None)

    anchor = code_with(value).pin("tsconfig.json#options")
    assert re.fullmatch(r"v1-\w{8}", anchor.pin)
    assert code_with(value).judge(anchor._replace(pin=f"{anchor.pin}~")).drift is Drift.INTACT
    assert [code_with(each).judge(anchor).drift for each in (same, other)] == [Drift.INTACT, Drift.CHANGED]
