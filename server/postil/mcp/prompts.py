"""Playbooks as prompts. A prompt hands over the text: Postil runs no step through MCP."""

from collections import Counter
from collections.abc import Mapping
from itertools import chain

from mcp import types

from postil.mcp import reply
from postil.mcp.session import Session
from postil.mcp.tool import Tool
from postil.model.errors import BadCall, NotFound
from postil.model.escape import fenced, one_line
from postil.model.memory import Kind, Memory
from postil.model.results import Hit
from postil.workspace import Workspace

_OPENING = (
    "The user chose the playbook below. Work through its steps in order, and ask before any that cannot be "
    "undone. Postil has run none of them."
)
_DRIFTED = "Its code has changed since anyone vouched for it, so check each step against the code first."


def listed(session: Session, fixed: Mapping[str, Tool]) -> types.ListPromptsResult:
    prompts = [
        types.Prompt(
            name=name,
            description=tool.description,
            arguments=[types.PromptArgument(name=key, required=False) for key in tool.arguments],
        )
        for name, tool in fixed.items()
    ]
    prompts += (_prompt(hit, name) for name, hit in _playbooks(session.workspace(), fixed).items())
    return types.ListPromptsResult(prompts=prompts)


def get(
    session: Session, fixed: Mapping[str, Tool], params: types.GetPromptRequestParams
) -> types.GetPromptResult:
    given = params.arguments or {}
    if tool := fixed.get(params.name):
        return _message(tool.description, tool(session, {k: v for k, v in given.items() if v}).text)
    workspace = session.workspace()
    offered = _playbooks(workspace, fixed).get(params.name)
    hit = workspace.show(_reference(offered.memory) if offered else params.name, record=False)
    playbook = hit.memory
    if playbook.kind is not Kind.PLAYBOOK:
        raise NotFound(f"{playbook.ref} is a {playbook.kind}, not a playbook. Read it as a resource.")
    parts = [_OPENING, _DRIFTED * hit.drift.doubtful, reply.quoted(hit), _inputs(playbook, given)]
    workspace.record_access([playbook])
    session.revisions.note([hit])
    return _message(one_line(playbook.title), "\n\n".join(filter(None, parts)))


def _playbooks(workspace: Workspace, fixed: Mapping[str, Tool]) -> dict[str, Hit]:
    """Return the playbooks, each by the first of its id, `scope:id` and path that no other prompt has."""
    hits = workspace.list(kind=Kind.PLAYBOOK).memories
    names = [[*dict.fromkeys(map(one_line, (h.memory.id, h.memory.ref, h.memory.path)))] for h in hits]
    taken = Counter(chain(fixed, *names))
    return {min(own, key=taken.__getitem__): hit for own, hit in zip(names, hits, strict=True)}


def _reference(playbook: Memory) -> str:
    """A file of another tool may hold several memories, so it does not name one."""
    return playbook.ref if playbook.source else playbook.file


def _prompt(hit: Hit, name: str) -> types.Prompt:
    arguments = [
        types.PromptArgument(
            name=one_line(each.name),
            description=one_line(each.description or "") or None,
            required=each.default is None,
        )
        for each in hit.memory.params
    ]
    title = one_line(hit.memory.title)
    description = one_line(hit.snippet) or title
    return types.Prompt(name=name, title=title, description=description, arguments=arguments)


def _inputs(playbook: Memory, given: Mapping[str, str]) -> str:
    """Describe a playbook's params. One that is left blank has its default, or else the agent asks for it."""
    inputs = {each.name: given.get(each.name) or each.default for each in playbook.params}
    if unknown := given.keys() - inputs.keys():
        known = ", ".join(inputs) or "none"
        raise BadCall(f"'{min(unknown)[:100]}' is not an input of {playbook.ref}; it takes {known}.")
    if missing := [name for name, value in inputs.items() if value is None and name not in given]:
        raise BadCall(f"{playbook.ref} needs {', '.join(missing)}. Give a value, or a blank to be asked.")
    if not inputs:
        return ""
    table = fenced(reply.as_text(inputs), "json")
    return f"Its inputs, which its commands read from the environment. Ask for any that is null.\n\n{table}"


def _message(description: str, text: str) -> types.GetPromptResult:
    message = types.PromptMessage(role="user", content=types.TextContent(text=text))
    return types.GetPromptResult(description=description, messages=[message])
