"""How well Postil's real recall ranks labelled sets, beside SQLite's FTS5 in the same run.

    python -m tests.bench.relevance [--semantic] SET...

A set is a folder with `corpus.jsonl` (id, title, body, and optionally date and group) and `queries.jsonl`
(text, relevant, and optionally group). Each group becomes a workspace of Markdown files, and each query goes,
as it was written, to the `recall` tool of a real `postil mcp`. A set of reports is also asked with `raw`, as
`postil recall -` does, and on one line, as a picker's input leaves it. Weights were tuned on every other
query, so the rest are also reported by themselves.
"""

import argparse
import json
import math
import os
import re
import sqlite3
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path

import anyio
from mcp import Client, StdioServerParameters

from postil import Home, Workspace
from postil.markdown.edit import compose
from tests.project import POSTIL


def rows_of(file):
    return [json.loads(line) for line in file.read_text(encoding="utf-8").split("\n") if line]


def grouped(rows):
    groups = defaultdict(list)
    for row in rows:
        groups[row.get("group", "all")].append(row)
    return groups


def ndcg(found, relevant):
    gain = sum(1 / math.log2(rank + 2) for rank, each in enumerate(found[:10]) if each in relevant)
    return gain / sum(1 / math.log2(rank + 2) for rank in range(min(10, len(relevant))))


def lay_out(root, documents):
    if not root.exists():
        (root / ".postil").mkdir(parents=True)
        for number, row in enumerate(documents):
            fields = {"id": row["id"], "title": row.get("title"), "created": row.get("date")}
            (root / ".postil" / f"{number}.md").write_text(compose(fields, row["body"]), encoding="utf-8")


def by_fts5(documents, queries):
    """Return each query's ten best by BM25 with Porter's stemmer: any word may match, and a title counts twice."""
    database = sqlite3.connect(":memory:")
    database.execute("create virtual table notes using fts5(id unindexed, title, body, tokenize=porter)")
    rows = [(row["id"], row.get("title") or "", row["body"]) for row in documents]
    database.executemany("insert into notes values (?, ?, ?)", rows)
    best = "select id from notes where notes match ? order by bm25(notes, 0, 2, 1) limit 10"
    asked = (dict.fromkeys(re.findall(r"[^\W_]+", query["text"].lower())) for query in queries)
    return [[row[0] for row in database.execute(best, ['"' + '" OR "'.join(words) + '"'])] for words in asked]


async def by_postil(root, home, ways):
    """Return the ten best for each call of each way to ask."""
    folders = {"POSTIL_HOME": str(home.data), "POSTIL_CACHE": str(home.cache)}
    server = StdioServerParameters(
        command=POSTIL[0], args=[*POSTIL[1:], "mcp"], cwd=root, env=os.environ | folders
    )
    found = defaultdict(list)
    async with Client(server) as client:
        for way, calls in ways.items():
            for arguments in calls:
                result = await client.call_tool("recall", arguments)
                assert not result.is_error and "indexing" not in result.structured_content, result.content
                found[way].append([row["id"] for row in result.structured_content["memories"]])
    return found


def measure(folder, scratch, semantic):
    """Return, for each way to ask, every answer with its query."""
    home = Home(scratch / ("home-semantic" if semantic else "home"), scratch / "cache")
    corpus, asked = grouped(rows_of(folder / "corpus.jsonl")), rows_of(folder / "queries.jsonl")
    are_reports = 2 * sum("\n" in query["text"].strip() for query in asked) > len(asked)
    asked = [query | {"held_out": number % 2 == 1} for number, query in enumerate(asked)]
    judged = defaultdict(list)
    for group, queries in grouped(asked).items():
        root = scratch / folder.name / group
        lay_out(root, corpus[group])
        with Workspace(root, home=home) as workspace:
            workspace.recall("index", record=False)
            if semantic:
                workspace.semantic.turn_on()
                workspace.semantic.embed()
        ways = {"postil": [{"query": query["text"]} for query in queries]}
        if are_reports:
            ways["raw"] = [{"query": query["text"], "raw": True} for query in queries]
            ways["one line"] = [{"query": " ".join(query["text"].split())} for query in queries]
        answers = anyio.run(by_postil, root, home, ways) | {"fts5": by_fts5(corpus[group], queries)}
        for way, found in answers.items():
            judged[way] += zip(found, queries, strict=True)
    return judged


def figures(pairs):
    score = statistics.mean(ndcg(found, set(query["relevant"])) for found, query in pairs)
    in_five = statistics.mean(not set(query["relevant"]).isdisjoint(found[:5]) for found, query in pairs)
    return f"nDCG@10 {score:.3f}, among five {in_five:5.1%} of {len(pairs):3}"


def report(name, judged):
    for way, pairs in judged.items():
        held_out = [pair for pair in pairs if pair[1]["held_out"]]
        print(f"{name:18} {way:9} {figures(pairs)}; held out: {figures(held_out)}", flush=True)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("sets", nargs="+", type=Path)
    parser.add_argument("--semantic", action="store_true", help="with recall by meaning")
    parser.add_argument(
        "--keep", type=Path, help="a scratch folder to keep, so that indexes and embeddings are reused"
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        scratch = (arguments.keep or Path(temporary)).resolve()
        for each in arguments.sets:
            judged = measure(each, scratch, arguments.semantic)
            report(each.name, judged)


if __name__ == "__main__":
    main()
