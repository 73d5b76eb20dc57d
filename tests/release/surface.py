"""The public surface, one fact a line. To record additions: python -m tests.release.surface"""

import dataclasses
import enum
import inspect
import os
import tempfile
import typing
from pathlib import Path

import click

import postil
from postil.cli.main import postil as cli
from postil.model.fields import FIELDS
from postil.store.config import USER_KEYS, WORKSPACE_KEYS
from tests.lsp.client import Editor
from tests.mcp.agent import connected
from tests.project import Project, eventually

SNAPSHOT = Path(__file__).with_name("surface.txt")
TOOL_SETS = "postil,engram,goldfish,trw,agentplaybooks,scenario"
COMMANDS = {
    "remember": ["remember", "Keep it pure", "--anchor", "a.py#f", "--tag", "x"],
    "plan": ["plan", "save", "The plan"],
    "checkpoint": ["checkpoint", "Halfway", "--next", "The rest"],
    "recall": ["recall", "pure", "--explain"],
    "recall-all": ["recall", "pure", "--workspace", "all"],
    "briefing": ["recall"],
    "list": ["list", "--full"],
    "show": ["show", "faulty"],
    "update": ["update", "faulty", "--set", "topic=x"],
    "feedback": ["feedback", "faulty", "helpful"],
    "check": ["check"],
    "entry": ["entry", "set", "ship", "key", "value"],
    "run": ["run", "ship"],
    "run --log": ["run", "ship", "--log"],
    "status": ["status"],
    "tidy": ["tidy"],
    "recall-history": ["recall", "--history"],
    "suggest": ["suggest"],
    "forget": ["forget", "faulty"],
}

PARTS = ("margin", "semantic", "layers", "review", "runs", "entries", "teams", "imports", "drafts", "tidy")
PARTS += ("history", "reminders", "browsing", "starters", "failures")
INNER_TYPES = ("View", "Finder", "Library")
"""A method that takes one of these is for the core alone: no program can make one."""
CURSOR = {"position": {"line": 0, "character": 4}}
LSP_COMMANDS = [
    ("anchor", CURSOR),
    ("remember", {"text": "Keep it short", **CURSOR}),
    ("checkpoint", {"text": "Nearly there"}),
    ("recall", {"query": "short", "budget": 0}),
    ("open", {"ref": "drifted", "show": False}),
    ("show", {"ref": "drifted"}),
    ("resume", {}),
    ("overview", {}),
    ("browse", {"by": "kind", "value": "lesson"}),
    ("standup", {}),
    ("destination", {}),
    ("template", {"title": "To be written"}),
    ("versions", {"ref": "drifted"}),
    ("layer", {"layer": "user_memory"}),
    ("plan.save", {"title": "Another plan"}),
    ("plans", {}),
    ("plan.activate", {"ref": "another-plan"}),
    ("plan.complete", {}),
    ("status", {}),
    ("doubtful", {}),
    ("commit", {"commit": "HEAD"}),
    ("suggest", {}),
    ("skip", {"commit": "HEAD"}),
    ("keep", {"commit": "HEAD"}),
    ("tidy", {}),
    ("tidy.act", {"action": "retire", "refs": ["drifted"]}),
    ("tidy.undo", {}),
    ("confirm", {"ref": "drifted"}),
    ("feedback", {"ref": "drifted", "helpful": True}),
    ("retire", {"ref": "drifted"}),
    ("reinstate", {"ref": "drifted", "was": "active"}),
    ("retire", {"ref": "drifted"}),
    ("forget", {"ref": "drifted"}),
    ("restore", {"ref": "drifted"}),
    ("promote", {"ref": "mine", "to": "project"}),
    ("team.sync", {}),
    ("run.get", {"ref": "ship"}),
    ("run.start", {"ref": "ship", "params": {"TAG": "v1"}}),
    ("run.prepare", {"ref": "ship", "step": 1}),
    ("run.command", {"ref": "ship", "step": 1}),
    ("run.mark", {"ref": "ship", "step": 1, "state": "done"}),
    ("run.log", {"ref": "ship"}),
    ("run.abandon", {"ref": "ship"}),
]


def arguments(name, function):
    for position, each in enumerate(inspect.signature(function).parameters.values()):
        if each.name not in ("self", "cls"):
            yield f"python {name}({each.name}{f' at {position}' if each.kind is each.POSITIONAL_OR_KEYWORD else ''})"


def python_api():
    for name in postil.__all__:
        yield f"python {name}"
        value = getattr(postil, name)
        if isinstance(value, enum.EnumType):
            yield from (f"python {name}.{each.name} = {each.value}" for each in value)
        elif inspect.isclass(value) and not issubclass(value, Exception):
            if dataclasses.is_dataclass(value):
                yield from (f"python {name}.{each.name}" for each in dataclasses.fields(value))
            elif value is postil.Workspace:
                yield from arguments(name, value)
            own = [
                each for kind in value.__mro__ if kind.__module__.startswith("postil") for each in vars(kind)
            ]
            for member in (each for each in own if not each.startswith("_")):
                yield f"python {name}.{member}"
                if inspect.isroutine(found := getattr(value, member)) and callable(found):
                    yield from arguments(f"{name}.{member}", found)


def members(name, kind):
    for member, value in vars(kind).items():
        value = getattr(value, "fget", None) or getattr(value, "func", None) or value
        if member.startswith("_") or not inspect.isfunction(value):
            continue
        takes = [str(each.annotation) for each in inspect.signature(value).parameters.values()]
        if not any(inner in each for inner in INNER_TYPES for each in takes):
            yield f"{name}.{member}", value


def results(name, annotation, depth=2):
    """The attributes of what a call returns, by the call: the classes' own names are not public."""
    for inner in typing.get_args(annotation):
        yield from results(name, inner, depth)
    is_own = inspect.isclass(annotation) and annotation.__module__.startswith("postil.")
    if not is_own or not depth or annotation.__name__ in postil.__all__:
        return
    if isinstance(annotation, enum.EnumType):
        yield from (f"python {name} = {each.value}" for each in annotation)
        return
    yield from (f"python {member}" for member, _ in members(name, annotation))
    for attribute, kind in annotation.__annotations__.items():
        yield f"python {name}.{attribute}"
        yield from results(f"{name}.{attribute}", kind, depth - 1)


def parts(workspace):
    for part in PARTS:
        for name, method in members(f"Workspace.{part}", type(getattr(workspace, part))):
            yield f"python {name}"
            yield from arguments(name, method)
            yield from results(f"{name}()", method.__annotations__.get("return"))


def language_server(project):
    project.write("b.py", "def g():\n    return 1\n")
    project.open().remember("It is one", anchors="b.py#g", id="drifted")
    project.open().remember("Mine alone", scope="private", id="mine")
    project.commit()
    uri = project.write("b.py", "def g():\n    return 2\n").as_uri()
    with Editor(project.root) as editor:
        for name in editor.initialized["capabilities"]["executeCommandProvider"]["commands"]:
            yield f"lsp {name}"
        eventually(lambda: editor.command("status")["doubtful"])
        for name, argument in LSP_COMMANDS:
            yield from keys(editor.command(name, uri=uri, **argument), f"lsp postil.{name} ")


def flags(command, path):
    yield f"cli {path}"
    yield from (f"cli {path} {flag}" for each in command.params for flag in each.opts if flag.startswith("-"))
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from flags(command.get_command(context, name), f"{path} {name}")


def keys(value, path):
    if isinstance(value, dict):
        for key, part in value.items():
            yield f"{path}.{key}"
            yield from keys(part, f"{path}.{key}")
    elif isinstance(value, list):
        for part in value:
            yield from keys(part, f"{path}[]")


def surface(project):
    lines = {*python_api(), *flags(cli, "postil"), *(f"field {name}" for name in FIELDS)}
    lines |= {f"config {key}" for key in WORKSPACE_KEYS | USER_KEYS}
    project.write("a.py", "def f():\n    return 1\n")
    project.memory("faulty", "Pure", impact="high", anchors="gone.py")
    project.memory("instructions", "Be brief.")
    project.memory("playbooks/ship", "1. Ship\n   ```sh\n   true\n   ```\n", params="TAG")
    project.commit()
    for name, command in COMMANDS.items():
        lines.update(keys(project.json(*command, status=None), f"json {name} "))
    lines.update(language_server(project))
    lines.update(parts(project.open()))
    with (
        connected("--tools", "postil", cwd=project.root) as own,
        connected("--tools", TOOL_SETS, cwd=project.root) as all_,
    ):
        for label, agent in (("own", own), ("all", all_)):
            for name, tool in agent.tools().items():
                required = tool.input_schema.get("required", ())
                lines.add(f"mcp {label} {name} requires {sorted(required)}")
                lines.update(
                    f"mcp {label} {name}({each})" for each in tool.input_schema.get("properties", ())
                )
    return lines


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(POSTIL_HOME=f"{scratch}/home", POSTIL_CACHE=f"{scratch}/cache")
        recorded = SNAPSHOT.read_text().splitlines() if SNAPSHOT.exists() else []
        SNAPSHOT.write_text(
            "".join(f"{line}\n" for line in sorted({*recorded, *surface(Project(Path(scratch) / "shop"))}))
        )
