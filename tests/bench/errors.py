"""How often recall says that a memory explains an error, rightly and wrongly.

    python -m tests.bench.errors FOLDER... [--reports SET...] [--verbose]

The Markdown files of each FOLDER are one store of memories, none of which is about the errors. Those are the real
failures of `failures.py`, or with --reports the bug reports of relevance sets that hold an error. Then each error
is quoted in the middle of one of the last folder's records, with other numbers and paths, and asked again.
"""

import argparse
import random
import re
import shutil
import tempfile
from pathlib import Path

from postil import Home, Workspace
from postil.model.error_lines import error_lines
from tests.bench import failures
from tests.bench.relevance import rows_of

MOST_REPORTS = 200


def store(root, texts):
    shutil.rmtree(root, ignore_errors=True)
    (root / ".postil").mkdir(parents=True)
    for name, text in texts.items():
        (root / ".postil" / f"{name}.md").write_text(text, encoding="utf-8")
    return Workspace(root, home=Home(root.parent / "home", root.parent / "cache"))


def explaining(workspace, error):
    reply = workspace.recall(error, raw=True, record=False, limit=40, budget=0)
    return [hit for hit in reply.memories if hit.explains]


def varied(text):
    """Return an error as it would read on another day and machine. Error codes stay."""
    text = re.sub(r"(?<![\w.:/-])\.?/(?:[\w.-]+/)*", "/srv/build/", text)
    text = re.sub(r"\b(?:main|a|test_shop)(?=\.(?:go|rs|ts|js|py)\b)", "orders", text)
    return re.sub(r"(?<![\w-])\d+\b", lambda number: str(int(number[0]) + 7), text)


def quoting(record, error, chance):
    """Return a record with the error in its middle: the end of the output, or only the line that states it."""
    line = next(iter(error_lines(error)), error.strip())
    start = error.find(line)
    quoted = chance.choice(
        [f"We saw `{line}` again.", f"```\n{error[max(0, start - 300) : start + 600]}\n```"]
    )
    paragraphs = record.split("\n\n")
    paragraphs.insert(len(paragraphs) // 2 + 1, varied(quoted))
    return "\n\n".join(paragraphs)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--reports", nargs="+", type=Path)
    parser.add_argument("--keep", type=Path, help="a scratch folder to keep, so that the tools run once")
    parser.add_argument("--verbose", action="store_true", help="show each wrong answer")
    arguments, chance = parser.parse_args(), random.Random(1)
    show = print if arguments.verbose else lambda *_: None
    with tempfile.TemporaryDirectory() as temporary:
        scratch = (arguments.keep or Path(temporary)).resolve()
        if arguments.reports:
            texts = [row["body"] for each in arguments.reports for row in rows_of(each / "corpus.jsonl")]
            errors = [text for text in chance.sample(texts, len(texts)) if error_lines(text)][:MOST_REPORTS]
        else:
            errors = failures.outputs(scratch)
            print(
                f"{sum(bool(error_lines(each)) for each in errors)} of {len(errors)} outputs have a line of a known form"
            )
        for folder in arguments.folders:
            files = sorted(each for each in folder.rglob("*") if each.suffix in (".md", ".mdc"))
            records = {f"r{number}": file.read_text(errors="replace") for number, file in enumerate(files)}
            with store(scratch / "store", records) as workspace:
                wrong = [(error, hits) for error in errors if (hits := explaining(workspace, error))]
            print(
                f"{folder.name}, {len(records)} records: {len(wrong)} of {len(errors)} errors are wrongly explained"
            )
            for error, hits in wrong:
                show("   ", error_lines(error)[:4], "->", hits[0].memory.title, "|", hits[0].snippet)
        bases = [*records.values()]
        quotes = {
            f"q{number}": quoting(chance.choice(bases), each, chance) for number, each in enumerate(errors)
        }
        with store(scratch / "store", records | quotes) as workspace:
            found = [{hit.memory.id for hit in explaining(workspace, error)} for error in errors]
        missed = [error for number, error in enumerate(errors) if f"q{number}" not in found[number]]
        print(
            f"Quoted: {len(errors) - len(missed)} of {len(errors)} are explained by the record that quotes them"
        )
        for number, error in enumerate(errors):
            if error in missed:
                show("    missed:", error_lines(error)[:3])
            elif not arguments.reports and (others := found[number] - {f"q{number}"}):
                show(
                    "    also:",
                    error_lines(error)[:3],
                    [error_lines(errors[int(each[1:])])[:1] for each in others],
                )


if __name__ == "__main__":
    main()
