import pytest

from postil.search.exact_names import count_spelled, names_in


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Why do I get a non-blocking read? It hangs.", ()),
        ("Why does -A differ from `--after-context=3`?", ("-A", "--after-context")),
        ("why is TLS off in vtls.c since 7.29.0, or with MAX_AGE", ("tls", "vtls.c", "7.29.0", "max_age")),
        ("-A is slow", ("-A",)),
        ("Why on Windows, and only on Windows", ("windows",)),
        ("Почему прокси - медленный? 为什么", ()),
    ],
)
def test_the_names_of_a_question(text, names):
    assert names_in(text) == names


def test_a_flag_counts_only_whole_and_in_its_case():
    assert count_spelled(["--files", "-A", "-w"], "Mend --files-with-matches, -a and half-way") == 0
    assert count_spelled(["--files", "-A", "cloexec"], "Mend `--files`, -A/--after and SOCK_CLOEXEC") == 3
