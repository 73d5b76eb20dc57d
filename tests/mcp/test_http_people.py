"""What signed-in people can reach: their own memories, their teams' projects, and nothing else."""

import asyncio
import json
import shutil
import sys
from contextlib import closing

import pytest
from mcp.shared.exceptions import MCPError

from tests.history.proxy import QUESTION, commit_fix
from tests.mcp.calls import ALL_SETS
from tests.mcp.hosting import Host, call, refusal
from tests.mcp.provider import Provider, sign_in
from tests.project import Project, eventually
from tests.teams.team import TeamRepository

CROWD = [f"member-{number}" for number in range(10)]
ENTRY = {"playbook_id": "deploy", "key": "region"}


def writes(word):
    """A call of every tool that saves, each with a word that no one else may ever see."""
    yes = {"user_confirmed": True}
    return [
        ("remember", {"text": f"Cache {word} private", "tags": [word]}),
        ("remember", {"text": f"Everywhere, cache by {word}", "scope": "user"}),
        ("checkpoint", {"text": f"Cache {word} half done"}),
        ("plan", {"action": "save", "text": f"Cache plan {word}"}),
        ("goldfish_checkpoint", {"description": f"Cache {word} measured"}),
        ("goldfish_plan", {"action": "save", "id": "mine", "title": f"Cache {word}", "content": "Go."}),
        ("save_agent_context", {"tool": "editor", "content": f"Cache {word} context"}),
        ("add_lesson", {"summary": f"A cold cache hurts {word}", **yes}),
        ("add_decision", {"question": "Which cache?", "choice": word, **yes}),
        ("add_playbook", {"title": f"Flush the cache of {word}", "triggers": "cache", **yes}),
        ("trw_learn", {"summary": f"Size the {word} cache generously"}),
        ("write_memory", {**ENTRY, "value": word, "tier": "working"}),
        *(
            ("memory_set", {"layer": layer, "content": f"Cache {word}"})
            for layer in ("user_instructions", "user_memory", "project_user_memory")
        ),
    ]


READS = [
    ("recall", {}),
    ("recall", {"query": "cache", "full": True, "explain": True, "budget": 50_000}),
    ("recall", {"query": "*", "scope": ["user", "private"], "status": ["all"], "limit": 100}),
    ("show", {"id": "private:memory"}),
    ("get_recall", {"query": "cache", "include_playbooks": True}),
    ("get_relevant_knowledge", {"project_folder": "shop"}),
    ("get_recent_context", {"limit": 10}),
    ("goldfish_recall", {"full": True}),
    ("brief", {"action": "list"}),
    ("trw_recall", {}),
    ("trw_session_start", {}),
    ("entry", {"action": "get", "playbook": "deploy", "key": "region"}),
    ("read_memory", ENTRY),
    ("search_memory", {"playbook_id": "deploy"}),
    ("get_memory_context", {"playbook_id": "deploy"}),
    ("get_memory_tree", {"playbook_id": "deploy", "include_values": True}),
    ("memory_recall", {"response_format": "markdown"}),
    ("memory_get", {"layer": "user_memory"}),
    ("scenario_tool_execute_read", {"name": "memory_recall"}),
]
IMPERSONAL = [("teams_list", {}), ("get_identity_card", {})]
REMOVALS = [
    ("delete_memory", ENTRY),
    ("memory_delete", {"layer": "user_memory"}),
    ("scenario_tool_execute_delete", {"name": "memory_delete", "parameters": {"layer": "user_instructions"}}),
]


def by_name(name):
    return [
        ("show", {"id": name}),
        ("update", {"id": name, "text": "Overwritten"}),
        ("trw_learn_update", {"learning_id": name, "detail": "Overwritten"}),
        ("forget", {"id": name}),
    ]


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    folder = tmp_path_factory.mktemp("signed_in")
    members = ["writer", "reader", "guest", "lead", "both", *CROWD]
    settings = {"callers": {"guest": "external", "lead": "owner"}, "open_workspaces": 6}
    with (
        pytest.MonkeyPatch.context() as patch,
        closing(Provider()) as provider,
        closing(Host(folder, provider, members, **settings)) as made,
    ):
        (folder / "gitconfig").write_text("[user]\nname = Test\nemail = test@example.invalid\n")
        patch.setenv("GIT_CONFIG_GLOBAL", str(folder / "gitconfig"))
        made.team = TeamRepository(folder)
        made.postil("team", "add", "platform", made.team.remote)
        made.platform["memories"] = ["platform"]
        for level in ("public", "work", "confidential"):
            made.shop.memory(level, f"Graded {level}.\n", sensitivity=level)
        made.shop.commit()
        made.blog = Project(folder / "blog")
        made.blog.memory("tone", "Write plainly.\n")
        made.blog.write(".postil/config.toml", 'teams = ["platform"]\ncallers = { intern = "external" }')
        press = {"members": ["editor", "intern", "both"], "projects": {"blog": "blog"}}
        made.settings["teams"]["press"] = press
        yield made.start(ALL_SETS)


async def said(client, tool, arguments):
    """All of a reply, be it an error or not."""
    return (await client.call_tool(tool, arguments)).model_dump_json()


async def browsed(client):
    """Every resource and prompt."""
    resources, prompts = await client.list_resources(), await client.list_prompts()
    replies = [resources, prompts]
    replies += [await client.read_resource(each.uri) for each in resources.resources]
    replies += [await client.get_prompt(each.name) for each in prompts.prompts]
    return "".join(each.model_dump_json() for each in replies)


def home_of(host, subject):
    people = host.folder.glob("home/people/*/person.json")
    return next(each.parent for each in people if json.loads(each.read_text())["subject"] == subject)


def files_of(host, subject):
    return {file: file.read_text() for file in home_of(host, subject).rglob("*.md")}


async def test_two_people_never_see_each_others_memories_by_any_tool(host):
    checkout = {*host.shop.root.rglob("*")}
    async with host.client(auth=sign_in("writer")) as writer, host.client(auth=sign_in("reader")) as reader:
        for tool, arguments in writes("quince"):
            await call(writer, tool, **arguments)
        theirs = files_of(host, "writer")
        seen = [await said(reader, *each) for each in READS]
        for tool, arguments in writes("medlar"):
            seen.append(json.dumps(await call(reader, tool, **arguments)))

        for client, own, other in ((writer, "quince", "medlar"), (reader, "medlar", "quince")):
            for reply in [*[await said(client, *each) for each in READS], await browsed(client)]:
                assert own in reply and other not in reply, reply
                assert host.folder.name not in reply.replace("\\", ""), reply

        note = (await call(writer, "recall", query="*", tag=["quince"]))["memories"][0]
        assert (await call(writer, "show", id=note["path"]))["id"] == note["id"]
        for name in (note["id"], f"private:{note['id']}", *(str(f) for f in theirs if f.name == "memory.md")):
            for tool, arguments in by_name(name):
                seen.append(await said(reader, tool, arguments))
                assert "No memory is called" in seen[-1]
        with pytest.raises(MCPError, match="not-found"):
            await reader.read_resource(f"postil://private/{note['id']}")
        seen += [json.dumps(await call(reader, tool, **given)) for tool, given in (*IMPERSONAL, *REMOVALS)]
        tried = {tool for tool, _ in (*writes(""), *READS, *IMPERSONAL, *REMOVALS, *by_name(""))}
        assert tried == {each.name for each in (await reader.list_tools()).tools}
    assert "quince" not in "".join(seen)
    assert files_of(host, "writer") == theirs
    assert {*host.shop.root.rglob("*")} == checkout


async def test_shared_scopes_are_read_only_even_for_an_owner(host):
    async with host.client("lead") as client:
        for tool, arguments in [
            ("remember", {"text": "Shared", "scope": "project"}),
            ("remember", {"text": "Shared", "scope": "team"}),
            ("checkpoint", {"text": "Shared", "scope": "project"}),
            ("trw_learn", {"summary": "Shared", "scope": "project"}),
            ("memory_set", {"layer": "project_instructions", "content": "Shared"}),
            ("memory_delete", {"layer": "team_instructions"}),
            *by_name("work")[1:],
            *by_name("deploy")[1:],
        ]:
            assert "by pull request" in await refusal(client, tool, **arguments)
    assert host.shop.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("subject", "levels"),
    [("guest", {"public"}), ("reader", {"public", "work"}), ("lead", {"public", "work", "confidential"})],
)
async def test_the_token_decides_the_level(host, subject, levels):
    async with host.client(subject) as client:
        found = await call(client, "recall", query="graded")
        assert {each["id"] for each in found["memories"]} == levels
        assert (await client.call_tool("memory_recall", {})).is_error == (subject == "guest")


async def test_no_argument_names_a_path_outside_ones_projects(host):
    outside = ["blog", str(host.blog.root), "..", "../blog", f"{host.shop.root}/../blog", "~", "all", "a\0b"]
    (host.folder / "outside.md").write_text("Loquat.\n")
    async with host.client("lead") as client:
        for folder in outside:
            assert (await refusal(client, "recall", query="*", workspace=folder)).startswith("denied")
            assert (await refusal(client, "goldfish_recall", workspace=folder)).startswith("denied")
            assert "REFUSAL" in (await call(client, "get_recall", project_folder=folder))["result"]
        assert "context_missing" in await refusal(client, "memory_recall", project_id="blog")
        assert "context_missing" in await refusal(client, "memory_recall", team_id="press")
        for path in ("../outside.md", str(host.folder / "outside.md"), ".git/config"):
            replies = [
                await refusal(client, "remember", text="Anchored", anchors=[f"{path}:1-1"]),
                await refusal(client, "show", id=path),
                await said(client, "recall", {"at": f"{path}:1"}),
            ]
            assert "Loquat" not in "".join(replies) and str(host.shop.root) not in "".join(replies)
        await call(client, "recall", query="*", workspace=str(host.shop.root))
    async with host.client("lead", query="?project=blog") as client:
        assert "not one of yours" in await refusal(client, "recall")


async def test_a_projects_config_can_lower_a_level_but_grants_no_team(host):
    async with host.client("editor") as editor, host.client("intern") as intern:
        assert [each["id"] for each in (await call(editor, "recall", query="*"))["memories"]] == ["tone"]
        assert (await call(intern, "recall", query="*"))["memories"] == []
        assert await call(editor, "teams_list") == {
            "teams": [{"id": "press", "name": "press", "projects": [{"id": "blog", "name": "blog"}]}]
        }


async def test_with_several_projects_one_must_be_named(host):
    async with host.client("both") as client, host.client("both", query="?project=blog") as pinned:
        for tool in ("memory_recall", "recall", "trw_recall"):
            assert "context_ambiguous" in await refusal(client, tool)
        assert "deploy" in [each.name for each in (await client.list_prompts()).prompts]
        await call(client, "memory_set", content="In the blog", team_id="press")
        await call(client, "memory_set", content="All over", layer="user_memory", project_id="blog")
        shop, blog = (
            await call(client, "memory_recall", project_id="shop"),
            await call(pinned, "memory_recall"),
        )
    assert shop["team_instructions"]["provenance"]["path"] == "team:instructions.md"
    assert (shop["user_memory"]["content"], shop["project_user_memory"]) == ("All over", None)
    assert blog["project_user_memory"]["content"] == "In the blog"


async def test_what_is_saved_through_one_project_shows_at_once_in_the_next(host):
    async with host.client("both") as client:
        for number, (one, other) in enumerate([("shop", "blog"), ("blog", "shop")] * 3):
            await call(client, "checkpoint", text=f"Step {number}", scope="user", workspace=one)
            found = await call(client, "recall", kind=["checkpoint"], workspace=other)
            assert found["total_matches"] == number + 1


@pytest.mark.skipif(sys.platform != "linux", reason="It counts inotify's watches")
async def test_a_workspace_in_use_is_watched_and_past_the_limit_scanned(tmp_path, host):
    with closing(Host(tmp_path, host.provider, watched_workspaces=1)) as small:
        blog = Project(tmp_path / "blog")
        small.platform["projects"]["blog"] = "blog"
        for each in (small.shop, blog):
            each.memory("a", "First.")
        async with small.start().client("writer") as writer, small.client("reader") as reader:
            for name in ("shop", "blog"):
                for client in (writer, reader):
                    await call(client, "recall", query="*", workspace=name)
            eventually(lambda: small.watches(small.shop.root / ".postil"))
            assert not small.watches(blog.root / ".postil")
            for each in (small.shop, blog):
                each.memory("b", "Second.")
            assert (await call(reader, "recall", query="second", workspace="blog"))["total_matches"] == 1
            async with asyncio.timeout(30):
                while not (await call(writer, "recall", query="second", workspace="shop"))["total_matches"]:
                    await asyncio.sleep(0.02)


async def test_a_sync_shows_at_once_and_a_lost_copy_fails_the_layers(host):
    async with host.client("reader") as client:
        await call(client, "memory_recall")
        host.team.publish("instructions", "Ship on weekdays.\n")
        shutil.rmtree(host.folder / "home/teams/platform/clone")
        error = await refusal(client, "memory_recall")
        assert "team_instructions cannot be read" in error and str(host.folder) not in error
        host.postil("team", "sync")
        assert (await call(client, "memory_recall"))["team_instructions"]["content"] == "Ship on weekdays."


async def test_twenty_clients_at_once_lose_no_write(host):
    """Two clients a person, who race for one layer, and more people than the server keeps open."""

    async def work(subject, device):
        async with host.client(subject, client_id=device) as client:
            for step in range(3):
                mark = f"{subject} {device} {step}"
                await call(client, "checkpoint", text=mark)
                await call(client, "write_memory", playbook_id="deploy", key=mark, value=step)
                while True:
                    old = (await call(client, "memory_get", layer="user_memory"))["content"] or ""
                    merged = {"layer": "user_memory", "content": f"{old}\n{mark}".strip()}
                    if not (result := await client.call_tool("memory_set", merged)).is_error:
                        break
                    assert result.content[0].text.startswith("conflict"), result.content[0].text
                assert mark in json.dumps(
                    await call(client, "recall", query=f'"{mark}"', kind=["checkpoint"])
                )

    devices = ("laptop", "runner")
    await asyncio.gather(*(work(subject, device) for subject in CROWD for device in devices))
    for subject in CROWD:
        marks = [f"{subject} {device} {step}" for device in devices for step in range(3)]
        async with host.client(subject) as client:
            layer = await call(client, "memory_get", layer="user_memory")
            checkpoints = await call(client, "recall", query="*", kind=["checkpoint"])
            entries = await call(client, "search_memory", playbook_id="deploy")
        assert sorted(layer["content"].splitlines()) == marks
        assert sorted(each["title"] for each in checkpoints["memories"]) == marks
        assert sorted(each["key"] for each in entries["result"]) == marks


async def test_history_goes_by_the_level_and_names_no_document(host):
    host.shop.write("docs/adr/0001-merger.md", "---\nsensitivity: secret\n---\n# The merger")
    fix = commit_fix(host.shop)
    questions = ({"query": QUESTION, "history": True}, {"at": "web/proxy.py:2", "history": True})
    for subject in ("reader", "lead"):
        async with host.client(subject) as client:
            replies = [await call(client, "recall", **each) for each in (*questions, {"query": QUESTION})]
            assert [each["history"][0]["commit"] for each in replies] == [fix] * 3
            every = await said(client, "recall", {"history": True})
            assert str(host.folder) not in every and ("merger" in every) == (subject == "lead")
    async with host.client("guest") as client:
        assert "history" not in await call(client, "recall", query=QUESTION)
        for each in questions:
            assert "sensitivity work" in await refusal(client, "recall", **each)
