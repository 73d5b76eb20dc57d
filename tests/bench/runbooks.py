"""How many of some runbooks' shell blocks a run offers. Nothing is run.

python -m tests.bench.runbooks FOLDER... [--missed] [--sample N]

The blocks are counted apart from Postil's own reading: they are the fences, outside quotes, that plain CommonMark
finds and that name a shell. A block is offered if a walk through the run, settling each block as the runner names
it, comes to it, or if it is optional and can be asked for.
"""

import argparse
import os
import random
import re
import shutil
import tempfile
from collections import Counter
from pathlib import Path

from markdown_it import MarkdownIt

from postil import PostilError, Workspace

SHELL = re.compile(
    r"(?i)\W*(?:(?:ba|z|k)?sh|shell(?:-?session|-?script)?|console|terminal|powershell|pwsh|ps1)(?![\w-])"
)


def shell_fences(text):
    """Yield each block's line, and whether it holds anything but comments."""
    quotes = 0
    for token in MarkdownIt("commonmark").disable("inline").parse(text):
        quotes += token.nesting if token.tag == "blockquote" else 0
        if token.type == "fence" and not quotes and SHELL.match(token.info):
            rows = [row.strip() for row in token.content.split("\n")]
            yield token.map[0] + 1, any(row and not row.startswith("#") for row in rows)


def offered(runs, reference):
    """Return the run, and how each block that it offers is reached, by line."""
    run = runs.get(reference)
    found = {}
    if not any(step.blocks for step in run.steps):
        return run, found
    run = runs.start(run, {each.name: "x" for each in run.playbook.params})

    def look_at(step, block, how):
        try:
            runs.command(run, step.number, block)
            found[step.blocks[block - 1].line] = how
        except PostilError as error:
            print(f"  refused: {error}")

    while run.remaining:
        step = run.remaining[0]
        if block := run.next_block(step):
            look_at(step, block, "in turn")
        run = runs.mark(run, step.number, "skipped", block=block)
    run = runs.start(run, {each.name: "x" for each in run.playbook.params})
    for step in run.steps:
        for number, block in enumerate(step.blocks, 1):
            if step.optional or block.optional:
                look_at(step, number, "optional")
    return run, found


def measure(folder, scratch, arguments):
    root, counts, shown = scratch / "workspace", Counter(), []
    (root / ".postil/playbooks").mkdir(parents=True)
    texts = {
        file: file.read_text(errors="replace") for file in sorted(folder.rglob("*.md")) if file.is_file()
    }
    fences = {file: found for file, text in texts.items() if (found := dict(shell_fences(text)))}
    for number, file in enumerate(fences):
        # A `kind` of its own must not keep a file from being read as a playbook.
        text = (
            re.sub(r"(?m)^(kind|id|status):", r"own_\1:", texts[file][:1000])
            if texts[file][:3] == "---"
            else ""
        )
        (root / f".postil/playbooks/p{number}.md").write_text(text + texts[file][1000 if text else 0 :])
    with Workspace(root) as workspace:
        workspace.watch()
        workspace.wait()
        for number, (file, lines) in enumerate(fences.items()):
            try:
                run, found = offered(workspace.runs, f"playbooks/p{number}")
                shown.append((file, run))
            except PostilError as error:
                print(f"  refused: {file}: {error}")
                found = {}
            for line, has_command in lines.items():
                counts[how := found.get(line, "missed" if has_command else "only comments")] += 1
                if arguments.missed and how in ("missed", "only comments"):
                    print(f"  {how}: {file}:{line}")
            counts["beyond"] += len(found.keys() - lines.keys())
    reached, beyond, empty = counts["in turn"] + counts["optional"], counts["beyond"], counts["only comments"]
    total = reached + counts["missed"]
    print(
        f"{folder.name}: {reached:,} of {total:,} shell blocks in {len(fences):,} files ({reached / (total or 1):.1%}), "
        f"{counts['optional']:,} of them as optional. {empty:,} more hold only comments, "
        f"and {beyond:,} are offered that plain CommonMark does not count."
    )
    for file, run in random.Random(1).sample(shown, min(arguments.sample, len(shown))):
        print(f"\n{file}")
        for step in run.steps:
            print(f"  {step.number}. {step.section or ''} › {step.title[:90]}{' (optional)' * step.optional}")
            print("".join(f"       $ {each.script[:80]!r}\n" for each in step.blocks), end="")
    shutil.rmtree(root)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--missed", action="store_true", help="name each block that is not offered")
    parser.add_argument("--sample", type=int, default=0, help="print the steps of this many runbooks")
    arguments = parser.parse_args()
    for folder in arguments.folders:
        with tempfile.TemporaryDirectory() as temporary:
            os.environ.update(POSTIL_HOME=f"{temporary}/home", POSTIL_CACHE=f"{temporary}/cache")
            measure(folder, Path(temporary), arguments)


if __name__ == "__main__":
    main()
