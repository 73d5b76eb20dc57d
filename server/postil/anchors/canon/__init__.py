"""The canonical spelling of code, which pins are digests of: one module a family of languages.

Pins are stored in people's repositories, so this output must never change within a scheme. It holds
tokens and marks alone, never a grammar's names or the shape of its trees.
"""

from postil.anchors.canon.braces import C, CSharp, Go, Kotlin, Rust, Swift
from postil.anchors.canon.data import HCL, JSON, TOML, YAML
from postil.anchors.canon.javascript import JavaScript
from postil.anchors.canon.python import Python
from postil.anchors.canon.ruby import Ruby
from postil.anchors.canon.scripts import PHP, Bash, Lua
from postil.anchors.canon.speller import Speller

__all__ = ["SPELLERS", "Speller"]

SPELLERS: dict[str, type[Speller]] = {
    speller.__name__.lower(): speller
    for speller in (
        *(Bash, C, CSharp, Go, JavaScript, Kotlin, Lua, PHP, Python, Ruby, Rust, Swift),
        *(HCL, JSON, TOML, YAML),
    )
}
"""By family. `Speller` itself serves a language such as Java, whose line ends and indentation mean nothing."""
