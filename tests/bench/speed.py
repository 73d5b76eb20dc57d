"""Postil's speed and memory beside its peers', in one run.

    python -m tests.bench.speed CORPUS [--memories 10000] [--semantic] [--whole]

CORPUS is a folder of real Markdown, from which memories of about 1 KB are cut; with --whole its files are
the memories. qmd and ripgrep run if they are on PATH. Memory and idle time are read from /proc.
"""

import argparse
import compileall
import os
import queue
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from watchdog.events import FileClosedEvent, FileSystemEventHandler
from watchdog.observers import Observer

import postil
from tests.bench import corpus, floor
from tests.lsp.client import Editor, at
from tests.project import POSTIL, eventually

CHANGED_BY_CHECKOUT = 5000


def timed(action, *arguments, **options):
    started = time.perf_counter()
    action(*arguments, **options)
    return time.perf_counter() - started


def run(root, *command):
    return timed(
        subprocess.run,
        command,
        cwd=root,
        check=command[0] != "rg",
        capture_output=True,
        stdin=subprocess.DEVNULL,
    )


def p95(samples):
    return statistics.quantiles(samples, n=20, method="inclusive")[-1]


def row(label, **seconds):
    own = seconds["postil"]
    cells = (
        f"{name} {value * 1000:,.1f} ms" + ("" if name == "postil" else f" (Postil takes {own / value:.2f}x)")
        for name, value in seconds.items()
    )
    print(f"{label:38}", "; ".join(cells), flush=True)


def first_index(root, scratch, rounds):
    times = {"postil": [], "floor": []}
    for _ in range(rounds):
        for folder in ("cache/indexes", "cache/workspaces", "floor"):
            shutil.rmtree(scratch / folder, ignore_errors=True)
        times["postil"].append(run(root, *POSTIL, "recall", "value"))
        times["floor"].append(
            run(root, sys.executable, floor.__file__, ".postil", scratch / "floor", "value")
        )
    if shutil.which("qmd"):
        # qmd passes over dot-folders.
        shutil.copytree(root / ".postil", scratch / "plain")
        times["qmd"] = [run(scratch, "qmd", "collection", "add", scratch / "plain", "--name", "bench")]
    row("First index", **{name: statistics.median(each) for name, each in times.items()})


def whole_process(root, scratch, queries):
    commands = {
        "postil": lambda text: (*POSTIL, "recall", text),
        "floor": lambda text: (sys.executable, floor.__file__, ".postil", scratch / "floor", text),
        "qmd": lambda text: ("qmd", "search", text, "-n", "10"),
        "rg": lambda text: ("rg", "-il", text.replace(" ", "|"), ".postil"),
    }
    times = {name: [] for name, command in commands.items() if shutil.which(command("")[0])}
    for text in queries:
        for name, each in times.items():
            each.append(run(root, *commands[name](text)))
    medians = {name: statistics.median(each) for name, each in times.items()}
    row("Recall, whole process, median", **medians)
    return {"rg": medians["rg"]} if "rg" in medians else {}


def keystroke(editor, text):
    return timed(editor.command, "recall", query=text, budget=0)


def typing(editor, scratch, queries, peers):
    typed = [text[:end] for text in queries for end in range(1, len(text) + 1)]
    index = floor.open_index(str(scratch / "floor"))
    own = [keystroke(editor, text) for text in typed]
    row(
        "Keystroke, p95",
        postil=p95(own),
        floor=p95([timed(floor.search, index, text) for text in typed]),
        **peers,
    )
    row("Keystroke, median", postil=statistics.median(own))
    logs = (corpus.log(queries, seed) for seed in range(15))
    pasted = [timed(editor.command, "recall", query=log, raw=True, budget=0) for log in logs]
    row("A pasted log of 30 KB, median", postil=statistics.median(pasted), keystroke=statistics.median(own))
    return p95(own)


def hovering(editor, root, peers):
    times, shown = [], 0
    for file in sorted(root.glob("src/*.py"))[:20]:
        editor.open(file)
        for line in range(0, 4 * corpus.FUNCTIONS, 4):
            started = time.perf_counter()
            shown += bool(
                editor.request(
                    "textDocument/hover", textDocument={"uri": file.as_uri()}, position=at(line, 6)
                )
            )
            times.append(time.perf_counter() - started)
    if times:
        row(f"Hover, p95 ({shown} of {len(times)} show)", postil=p95(times), **peers)


def saving(editor, root, scratch):
    def word(number):
        return "zq" + "".join("bcdfghjklm"[int(digit)] * 2 for digit in f"{number:03}") + " "

    def own(number):
        (root / ".postil" / f"saved-{number}.md").write_text(f"---\ntitle: Saved\n---\n{word(number)}\n")
        while not editor.ids(word(number)):
            time.sleep(0.002)

    def bare(number):
        (watched / f"{number}.md").write_text(f"---\ntitle: Saved\n---\n{word(number)}\n")
        writers.append(floor.add(index, [events.get().src_path]))
        assert floor.search(index, word(number))

    watched, events, index, writers = (
        scratch / "watched",
        queue.Queue(),
        floor.open_index(str(scratch / "floor")),
        [],
    )
    watched.mkdir()
    handler, observer = FileSystemEventHandler(), Observer()
    handler.dispatch = events.put
    observer.schedule(handler, watched, event_filter=[FileClosedEvent])
    observer.start()
    times = {"postil": [], "floor": []}
    for number in range(15):
        times["postil"].append(timed(own, number))
        time.sleep(0.6)
        times["floor"].append(timed(bare, number))
        writers.pop().wait_merging_threads()
    observer.stop()
    row("A saved file is findable, median", **{name: statistics.median(each) for name, each in times.items()})


def while_busy(editor, label, queries, done, quiet=None):
    """Time a keystroke every 50 ms, until `done` says so of its reply."""
    times = []
    while True:
        started = time.perf_counter()
        reply = editor.command("recall", query=queries[len(times) % len(queries)], budget=0)
        times.append(time.perf_counter() - started)
        if len(times) > 1 and done(reply):
            break
        time.sleep(0.05)
    ratio = f" ({p95(times) / quiet:.1f}x a quiet one)" if quiet else ""
    print(f"{label:38} p95 {p95(times) * 1000:.1f} ms{ratio}, worst {max(times) * 1000:.0f} ms", flush=True)


def checkout(editor, root, queries, quiet):
    """Every fifth keystroke asks for the word that the checkout brings, and so shows when it is indexed."""
    editor.settle()
    changed = min(CHANGED_BY_CHECKOUT, len(list(root.glob(".postil/**/m*.md")))) * 0.98
    asked = [each for at in range(0, len(queries), 4) for each in (*queries[at : at + 4], "zzchanged ")]
    git = subprocess.Popen(["git", "switch", "-q", "changed"], cwd=root)

    def done(reply):
        return git.poll() == 0 and reply["query"] == "zzchanged " and reply["total_matches"] >= changed

    while_busy(editor, "Keystrokes during a large checkout", asked, done, quiet)


def branch_off(root):
    corpus.git(root, "switch", "-qc", "changed")
    for file in sorted(root.glob(".postil/**/m*.md"))[:CHANGED_BY_CHECKOUT]:
        file.write_bytes(file.read_bytes() + b"zzchanged\n")
    corpus.git(root, "commit", "-qam", "Change many")
    corpus.git(root, "switch", "-q", "main")


def footprint(editor, label):
    def ticks():
        return sum(map(int, Path(f"/proc/{editor.process.pid}/stat").read_text().split()[13:15]))

    time.sleep(3)
    before = ticks()
    time.sleep(5)
    status = dict(
        line.split(":", 1) for line in Path(f"/proc/{editor.process.pid}/status").read_text().splitlines()
    )
    now, peak = (int(status[name].split()[0]) // 1024 for name in ("VmRSS", "VmHWM"))
    print(
        f"{label:38} {now} MB resident, peak {peak} MB; {ticks() - before} CPU ticks in 5 idle seconds",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--memories", type=int, default=10_000)
    parser.add_argument("--semantic", action="store_true", help="also time keystrokes with recall by meaning")
    parser.add_argument("--whole", action="store_true")
    arguments = parser.parse_args()
    compileall.compile_dir(Path(postil.__file__).parent, quiet=1)  # As installing does.
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary).resolve()
        root, texts = scratch / "bench", corpus.passages(arguments.corpus)
        os.environ.update(POSTIL_HOME=f"{scratch}/home", POSTIL_CACHE=f"{scratch}/cache")
        os.environ.update(XDG_CACHE_HOME=f"{scratch}/xdg", XDG_CONFIG_HOME=f"{scratch}/xdg")
        if arguments.whole:
            shutil.copytree(arguments.corpus, root / ".postil")
        else:
            corpus.lay_out(root, texts, arguments.memories)
            branch_off(root)
        queries = corpus.queries(texts[: arguments.memories], 30)

        first_index(root, scratch, 3 if arguments.memories <= 10_000 and not arguments.whole else 1)
        peers = whole_process(root, scratch, queries[:20])
        shutil.rmtree(scratch / "cache/indexes")
        with Editor(root) as editor:
            while_busy(
                editor,
                "Keystrokes during the first index",
                queries,
                lambda reply: not reply.get("indexing"),
            )
            print(
                f"{'Memories':38} {editor.command('recall', query='*', status='all', superseded=True)['total_matches']:,}"
            )
            time.sleep(3)
            quiet = typing(editor, scratch, queries, peers)
            hovering(editor, root, peers)
            saving(editor, root, scratch)
            footprint(editor, "Server, after its own first index")
            if not arguments.whole:
                checkout(editor, root, queries, quiet)
                footprint(editor, "Server, after that checkout")
        if arguments.semantic:
            row("Embedding all", postil=run(root, *POSTIL, "semantic", "on"))
            with Editor(root) as editor:
                eventually(
                    lambda: not {"notes", "indexing"} & editor.command("recall", query="value").keys(), 600
                )
                time.sleep(3)
                typing(editor, scratch, queries, peers)
                footprint(editor, "Server, with recall by meaning")


if __name__ == "__main__":
    main()
