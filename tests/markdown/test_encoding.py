import pytest
from hypothesis import given
from hypothesis import strategies as st

from postil.markdown.encoding import decode


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")))
def test_utf_8_is_never_misread(text):
    assert decode(text.encode()).text == text


@pytest.mark.parametrize(
    "text",
    [
        '<?xml version="1.0" encoding="utf-16"?>\n<a>café</a>\n',
        "# coding: cp1252\nname = 'café'\n",
        "\x1b[31mfailed\x1b[0m at €5\n",
        "GIF89a starts a picture, naïvely\n",
        "x" * 300_000 + " café\n",
    ],
    ids=lambda text: ascii(text[:12]),
)
def test_what_a_text_says_of_itself_does_not_count(text):
    assert decode(text.encode()).text == text


def test_a_character_that_the_encoding_lacks_makes_the_file_utf_8():
    assert (
        decode("Le café est prêt.\n".encode("cp1252")).encode("Le 茶 est prêt.\n")
        == "Le 茶 est prêt.\n".encode()
    )
