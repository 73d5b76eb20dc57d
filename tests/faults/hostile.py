"""Inputs at and past the limits. The tests check their outcome under a memory cap; a benchmark times them."""

import os

from postil.model import limits


def header(text):
    return f"---\n{text}\n---\nZeppelin\n"


def aliases():
    return "a0: &a0 [x, x]\n" + "".join(
        f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 30)
    )


REFUSED = {
    "file size": lambda: "Zeppelin " * (limits.MEMORY_BYTES // 9 + 1),
    "header size": lambda: header("summary: " + "x" * limits.HEADER_BYTES),
    "flow nesting": lambda: header("a: " + "[" * 100_000),
    "block nesting": lambda: header("a:\n" + "- " * 50_000 + "x"),
    "map nesting": lambda: header("".join(f"{' ' * n}a:\n" for n in range(40))),
    "aliases": lambda: header(aliases()),
}
"""Each is named in `problems`."""

SHAPES = {
    "brackets": lambda n: "[" * n,
    "links": lambda n: "[[a" * (n // 3),
    "backticks": lambda n: "`a" * (n // 2),
    "fences": lambda n: "```\n" * (n // 4),
    "emphasis": lambda n: "*a_ " * (n // 4),
    "quotes": lambda n: "> " * (n // 2),
    "headings": lambda n: "# a\n" * (n // 4),
    "heading spaces": lambda n: "# a" + " " * n + "b",
    "blank lines": lambda n: "\n" * n + "x",
    "spaces": lambda n: " " * n + "x",
    "steps": lambda n: "1. a\n" * (n // 5),
    "nested steps": lambda n: "- " * (n // 2),
    "shell blocks": lambda n: "# a\n" + f"```sh\n{'a' * 70}\n```\n" * (n // 82),
    "deep list": lambda n: "- " * (n // 2) + "a",
    "one word": lambda n: "aB1" * (n // 3),
    "dotted word": lambda n: "a." * (n // 2),
    "digits": lambda n: "1" * n + ".a",
    "chinese": lambda n: "迁移" * (n // 6),
    "bad header lines": lambda n: header("a: b: c\n" * (n // 160)),
    "many keys": lambda n: header("".join(f"k{each}: v\n" for each in range(n // 200))),
    "many tags": lambda n: header("tags: " + " #a," * (n // 80)),
    "star glob": lambda n: header(f"anchors: '{'*a' * (n // 40)}b'"),
    "deep glob": lambda n: header(f"anchors: '{'**/' * (n // 60)}b'"),
    "brace glob": lambda n: header(f"anchors: '{'{a,b}' * (n // 100)}'"),
    "symptom": lambda n: header(f"symptoms: '{'a 1 ' * (n // 80)}'"),
}
"""Each takes a size of up to 5 MB, and must cost in step with it."""


def special_files(folder):
    """Named pipes and loops of symlinks, where memories and the config should be."""
    os.mkfifo(folder / "pipe.md")
    os.mkfifo(folder / "config.toml")
    (folder / "self.md").symlink_to("self.md")
    (folder / "loop").symlink_to(".")
    (folder / "up").symlink_to("..")
    (folder / "zero.md").symlink_to("/dev/zero")
