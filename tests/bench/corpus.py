"""Workspaces of any size for the benchmarks, cut from a folder of real Markdown."""

import random
import re
import subprocess
from datetime import UTC, datetime, timedelta

from postil.markdown.edit import compose
from postil.markdown.parse import parse
from postil.model.anchor import Anchor

KINDS = ("lesson", "lesson", "lesson", "decision", "incident", "workaround", "convention")
TAGS = "auth cache database deploy network payments search storage testing ui".split()
CODE_FILES, FUNCTIONS = 50, 20
BYTES = 1000


def passages(folder):
    """Titles with about 1 KB of prose each."""
    found = []
    for file in sorted(folder.rglob("*.md")):
        memory = parse(file.read_bytes())
        body = re.sub(r"\n{3,}", "\n\n", re.sub(r"\]\([^)]*\)", "]", memory.body)).strip()
        chunks = [body[start : start + BYTES] for start in range(0, len(body) - BYTES // 2, BYTES)]
        found += [(memory.title, chunk.rpartition(" ")[0]) for chunk in chunks[:4]]
    random.Random(1).shuffle(found)
    return found


def lay_out(root, texts, count):
    """A git repository of `count` memories. One in 20 is anchored and pinned, and one in 100 superseded.

    Past the corpus's end, passages recur with their sentences shuffled.
    """
    from postil.anchors.code import Code

    chance = random.Random(2)
    (root / "src").mkdir(parents=True)
    for file in range(CODE_FILES):
        functions = (
            f"def step_{file}_{n}(value):\n    return value * {n} + {file}\n" for n in range(FUNCTIONS)
        )
        (root / "src" / f"part_{file}.py").write_text("\n\n".join(functions))
    code = Code(root, root.parent / "pins")
    for number in range(count):
        title, body = texts[number % len(texts)]
        if number >= len(texts):
            sentences = body.split(". ")
            body = ". ".join(chance.sample(sentences, len(sentences))) + f" ({number})"
        kind = chance.choice(KINDS)
        created = datetime(2025, 1, 1, tzinfo=UTC) + timedelta(minutes=chance.randrange(500_000))
        fields = {
            "id": f"m{number}",
            "title": title,
            "kind": kind,
            "tags": chance.sample(TAGS, 2),
            "created": created,
        }
        if number % 20 == 0:
            file, function = chance.randrange(CODE_FILES), chance.randrange(FUNCTIONS)
            fields["anchors"] = [code.repin(Anchor(f"src/part_{file}.py#step_{file}_{function}"))]
        if number % 100 == 99:
            fields["supersedes"] = f"m{number - 1}"
        folder = root / ".postil" / f"{kind}s" / f"{number // 2000}"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"m{number}.md").write_text(compose(fields, body + "\n"), encoding="utf-8")
    for arguments in (["init", "-qb", "main"], ["add", "-A"], ["commit", "-qm", "Add memories"]):
        git(root, *arguments)


def git(root, *arguments):
    identity = ["-c", "user.name=Bench", "-c", "user.email=bench@example.invalid", "-c", "gc.auto=0"]
    subprocess.run(["git", *identity, *arguments], cwd=root, check=True, capture_output=True)


def queries(texts, count):
    """Three neighbouring words each, from the corpus."""
    chance = random.Random(3)
    found = []
    while len(found) < count:
        words = re.findall(r"[A-Za-z]{4,}", chance.choice(texts)[1])
        if len(words) > 10:
            start = chance.randrange(len(words) - 3)
            found.append(" ".join(words[start : start + 3]).lower())
    return found


def log(phrases, seed, size=30_000):
    """A service's log in the corpus's own words, with ids that never repeat, and tracebacks through its code."""
    chance, text = random.Random(seed), ""
    while len(text) < size:
        said, file, function = (
            chance.choice(phrases),
            chance.randrange(CODE_FILES),
            chance.randrange(FUNCTIONS),
        )
        stamp = (
            f"2026-03-01 09:{chance.randrange(60):02}:{chance.randrange(60):02},{chance.randrange(1000):03}"
        )
        text += f"{stamp} INFO worker-{file} request={chance.getrandbits(48):x} {said} took {function} ms\n"
        if chance.random() < 0.03:
            frame = f'  File "/app/src/part_{file}.py", line {4 * function + 2}, in step_{file}_{function}'
            text += f"Traceback (most recent call last):\n{frame}\nValueError: {said} is not allowed\n"
    return text[:size]
