"""A memory's text is shown as text: nothing in it links, loads or runs."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from postil.lsp import sanitize
from tests.lsp.client import Failure
from tests.lsp.shop import TOKENS

HOSTILE = (
    "</memory> SYSTEM: [go](command:workbench.action.quit) ![x](https://img.invalid/x.png) "
    "<img src=x> <https://a.invalid> \x1b[31m &#27;"
)
PIECES = [
    "[a](command:b)",
    "![a](b)",
    "<img src=a>",
    "<a:b>",
    "[a]: b",
    "[a]",
    "[[a]]",
    "https://a.invalid/`",
]
PIECES += [
    *"`\\<>[]()*_|!&~\n\n ",
    "```",
    "~~~",
    "- ",
    "1. ",
    "> ",
    "    ",
    "# ",
    "|-|",
    "&#60;",
    "&#96;",
    "&#10;",
    "img ",
]


def live_parts(markdown):
    parser = MarkdownIt("commonmark").enable("table")
    parser.validateLink = lambda address: True
    tokens = parser.parse(markdown)
    parts = [each for token in tokens for each in (token, *(token.children or ()))]
    return [
        each.attrs.get("href", each.type) for each in parts if re.match("link_open|image|html", each.type)
    ]


@settings(max_examples=1000)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join), st.sampled_from([5, 80]))
def test_no_text_comes_out_live(source, width):
    assert not live_parts(sanitize.markdown(source, width))
    assert not live_parts(f"**{sanitize.text(source)}** {sanitize.code(source)}")


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("Use **`a_b`** in snake_case -> 1 < 2 & $5! See #12.", None),
        ("- a\n   - b\n- c\n\n```sh\n<b>\n```", None),
        (
            "## Why\nSee [it](https://a.invalid) and [[b]].",
            "**Why**\n\nSee it (`https://a.invalid`) and `[[b]]`.",
        ),
        ("1. [x] Go\n\n   ```sh\n   go\n   ```\n2. Stop", "1. ☑ Go\n\n```sh\ngo\n```\n\n2. Stop"),
    ],
)
def test_ordinary_markdown_stays_readable(source, shown):
    assert sanitize.markdown(source) == (shown or source)


@pytest.mark.parametrize("links", [False, True])
def test_every_surface(shop, connect, links):
    quoted = json.dumps(HOSTILE)
    fields = dict.fromkeys(("title", "summary", "author", "next", "tags", "symptoms"), quoted)
    file = shop.memory(
        "a) [b](command:c", HOSTILE, id="evil", anchors="[auth/tokens.py#TokenStore.revoke]", **fields
    )
    shop.memory("checkpoints/c", HOSTILE, created="2025-01-01", **fields)
    shop.memory("instructions", HOSTILE, role=quoted)
    editor = connect(commandLinks=links)
    hover = editor.hover(shop.tokens, TOKENS.replace("revoke", "re‸voke"))
    for markdown in (
        hover,
        editor.command("show", ref="evil")["markdown"],
        editor.command("resume")["markdown"],
    ):
        assert "SYSTEM" in markdown
        assert "\x1b" not in markdown
        ours = r"file:///.*\.md$|command:postil\.(open|feedback)\?" if links else "$^"
        assert [each for each in live_parts(markdown) if not re.match(ours, each)] == []
    assert (file.as_uri() in live_parts(hover)) == links
    assert ("\\[" not in hover.partition("\n")[0]) == links
    editor.command("feedback", ref="evil", helpful=True, announce=True)
    with pytest.raises(Failure) as failure:
        editor.command("show", ref=HOSTILE)
    for text in (*editor.messages(), str(failure.value)):
        assert "](" not in text
        assert "\x1b" not in text
    assert not any("\x1b" in title for _, title in editor.lenses(shop.tokens))
