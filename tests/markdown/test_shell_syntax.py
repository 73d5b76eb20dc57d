import pytest

from postil.markdown.shell import variables


@pytest.mark.parametrize(
    ("script", "read", "assigned"),
    [
        ("a=1; echo \"$a ${b} $c\" '$d' \\$e # $f", "b c", "a"),
        ("helm --set target=$target", "target", ""),
        ("BUILD=$BUILD make", "BUILD", ""),
        ('export PATH="$PATH:x" B=2', "PATH", "PATH B"),
        ('v="$(git describe "$ref")" && echo $v', "ref", "v"),
        ('echo "it\'s $a" "$b isn\'t"', "a b", ""),
        ("for h in $hosts; do ping $h; done", "hosts", "h"),
        ("while read -r line; do echo $line; done", "", "line"),
        ("if x; then n=1; else n=2; fi", "", "n"),
        ("cat <<E\n$a\nb=1\nE\ncat <<'E'\n$c\nE", "a", ""),
        ("list+=x", "list", "list"),
    ],
)
def test_what_a_script_reads_before_setting_it(script, read, assigned):
    found = variables(script, "sh")
    assert (list(found.read), list(found.assigned)) == (read.split(), assigned.split())
