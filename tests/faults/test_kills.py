"""`kill -9` at random moments leaves no half-written file, no stuck lock and nothing to repair."""

import itertools
import json
import multiprocessing
import os
import random
import shutil
import time

from postil import Workspace

BODY = "A line that must arrive whole.\n" * 200 + "END\n"
KILLS = 200


def saving(workspace, store, round_, report):
    for number in itertools.count():
        report(
            workspace.remember(f"r{round_}n{number}\n{BODY}", kind="checkpoint", scope="project").memory.id
        )
        workspace.update("shared", {f"r{round_}n{number}": "done"})
        report(f"r{round_}n{number}")


def indexing(workspace, store, round_, report):
    for number in itertools.count():
        for file in sorted(workspace.root.glob(".postil/plain/*.md"))[number % 3 :: 3]:
            os.utime(file)
        workspace.recall("whole")
        if number % 2:
            workspace.library.indexes[0].rebuild()


def importing(workspace, store, round_, report):
    workspace.imports.run("engram", store)
    time.sleep(60)


def victim(work, root, environment, store, round_, pipe):
    os.environ.update(environment)
    workspace = Workspace(root)
    pipe.send(None)
    work(workspace, store, round_, pipe.send)


def test_kills(project, tmp_path):
    project.memory("shared", BODY)
    for number in range(30):
        project.memory(f"plain/{number}", f"Plain {number}\n{BODY}")
    store, lessons = tmp_path / "engram", []
    (store / "knowledge").mkdir(parents=True)
    processes = multiprocessing.get_context("forkserver")
    loaded = ["postil.authoring.author", "postil.authoring.importing", "filelock", "pytest"]
    processes.set_forkserver_preload(loaded)
    chance, acknowledged = random.Random(9), set()

    for round_ in range(KILLS):
        work = (saving, indexing, importing)[round_ % 3]
        if work is importing:
            lessons += [
                {"id": f"e{round_}x{n}", "summary": f"Lesson {round_} {n}", "detail": BODY} for n in range(5)
            ]
            (store / "knowledge/lessons.json").write_text(json.dumps(lessons[-15:]))
        ours, theirs = processes.Pipe(duplex=False)
        process = processes.Process(
            target=victim, args=(work, project.root, dict(os.environ), store, round_, theirs)
        )
        process.start()
        theirs.close()
        ours.recv()
        time.sleep(chance.uniform(0, 0.15))
        assert process.is_alive()
        process.kill()
        process.join()
        with ours:
            try:
                while True:
                    acknowledged.add(ours.recv())
            except (EOFError, OSError):
                pass
        if round_ % 5 == 0:  # In the other rounds, the next victim meets what this one left.
            assert project.open().list("plain").total_matches == 30

    (store / "knowledge/lessons.json").write_text(json.dumps(lessons))
    workspace = project.open()
    workspace.imports.run("engram", store)
    workspace.update("shared", {"status": "resolved"})
    reply = workspace.list(full=True)
    memories = [hit.memory for hit in reply.memories]
    assert not reply.problems and all(each.body.rstrip().endswith("END") for each in memories)
    assert acknowledged <= {each.id for each in memories} | workspace.get("shared").extra.keys()
    assert sorted(each.id for each in memories if each.scope == "user") == sorted(
        each["id"] for each in lessons
    )
    shutil.rmtree(project.cache)
    assert [hit.memory for hit in project.open().list(full=True).memories] == memories
