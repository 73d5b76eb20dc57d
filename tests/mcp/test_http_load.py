"""Many calls and many agents: what is shared, who waits for whom, and whose edit survives."""

import asyncio
import json
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from time import sleep
from types import SimpleNamespace

import jwt
import pytest
from mcp import Client

from postil import Caller, Home, Workspace
from postil.mcp.http.tokens import Verifier
from postil.mcp.local import LocalSession
from postil.mcp.server import build_server
from postil.model.caller import Trust
from postil.setup.hosting import private_id
from tests.mcp.hosting import Host, call, refusal
from tests.mcp.provider import Provider, new_key
from tests.project import eventually

PEOPLE = [f"member-{number}" for number in range(6)]


@pytest.fixture(scope="module")
def provider():
    with closing(Provider()) as started:
        yield started


@pytest.fixture(scope="module")
def host(provider, tmp_path_factory):
    with closing(
        Host(tmp_path_factory.mktemp("host"), provider, PEOPLE, callers={PEOPLE[0]: "owner"})
    ) as made:
        made.shop.memory("a", "Shared words.")
        made.settings["teams"]["oncall"] = {"members": PEOPLE[:2], "projects": {"shop": "shop"}}
        yield made.start("postil,scenario")


async def recall_twice(host, subject):
    async with host.client(subject) as client:
        for _ in range(2):
            assert (await call(client, "recall", query="shared"))["total_matches"] == 1


async def test_people_share_one_index_for_each_level(host):
    await asyncio.gather(*(recall_twice(host, each) for each in PEOPLE))
    indexes = [each.parent for each in host.folder.glob("cache/**/indexes/*/*/meta.json")]
    assert sorted(each.name.partition("-")[2] for each in indexes) == ["secret", "work"]


async def test_threads_are_freed_when_the_config_changes(host):
    await recall_twice(host, PEOPLE[1])
    first = host.threads()
    for _ in range(5):
        host.save()
        await asyncio.gather(*(recall_twice(host, each) for each in PEOPLE[1:3]))
    eventually(lambda: host.threads() <= first + 6)


@pytest.mark.parametrize("query", ["", "?project=shop"])
async def test_one_project_in_two_teams_is_not_ambiguous(host, query):
    async with host.client(PEOPLE[1], query=query) as client:
        await call(client, "memory_recall")
        await call(client, "memory_recall", project_id="shop")


def test_other_spellings_of_the_address_are_served(tmp_path, provider):
    with closing(Host(tmp_path, provider, url="https://memory.example/mcp")) as host:
        token = host.start().token()
        for name in ("memory.example:443", "Memory.Example"):
            assert host.post(token, {"Host": name}).status_code == 200
        assert host.post(token, {"Host": "memory.example:444"}).status_code == 421
        assert host.post(token, path="/mcp/").status_code == 200
        assert host.post(host.token(aud=["other", "https://Memory.Example:443/mcp"])).status_code == 200
        assert host.post(host.token(aud="https://memory.example/MCP")).status_code == 401


async def test_an_unseen_edit_is_a_conflict_between_agents_and_after_a_restart(tmp_path, provider):
    layer = {"layer": "user_memory"}
    with closing(Host(tmp_path, provider, url="http://localhost/mcp")) as host:
        host.start("postil,scenario")

        def agent(name):
            return host.client("writer", jti=name, exp=4_000_000_000, address=f"http://{host.address}/mcp")

        async with agent("one") as one, agent("two") as two:
            note = (await call(one, "remember", text="First"))["id"]
            await call(one, "memory_set", content="First", **layer)
            await call(two, "show", id=note)
            await call(two, "memory_get", **layer)
            for text in ("Second", "Third"):
                await call(one, "update", id=note, text=text)
                await call(one, "memory_set", content=text, **layer)
            assert (await refusal(two, "update", id=note, text="Blind")).startswith("conflict")
        host.close()
        host.start("postil,scenario")
        async with agent("two") as two:
            assert (await refusal(two, "memory_set", content="Blind", **layer)).startswith("conflict")
    kept = [each.read_text().splitlines()[-1] for each in tmp_path.glob("home/people/*/trash/*/memory.md")]
    assert sorted(kept) == ["First", "First", "Second", "Second"]


def test_a_replaced_text_is_restored_in_exchange_for_the_present_one(project):
    caller = Caller(Trust.TRUSTED, remote=True, agent=True)
    with Workspace(
        project.root, caller=caller, project_id=private_id("shop"), home=Home.from_environment()
    ) as place:
        note = place.remember("First").memory.id
        place.update(note, body="Second")
        assert [place.restore(note).memory.body.strip() for _ in range(2)] == ["First", "Second"]
        assert len(place.list("*").memories) == 1


async def test_a_busy_person_stalls_nobody_and_their_cancelled_calls_are_dropped(project):
    session, free, started = LocalSession(str(project.root), None), threading.Event(), []
    person = SimpleNamespace(name="busy", arrived=0)

    def sessions(context):
        if context.params["name"] == "checkpoint":
            started.append(context)
            free.wait(60)
        return session

    def who():
        person.arrived += 1
        return person.name

    with closing(session):
        async with Client(build_server(["postil"], sessions, who, at_once=2), mode="legacy") as client:
            calls = [
                asyncio.create_task(client.call_tool("checkpoint", {"text": f"Step {n}"})) for n in range(60)
            ]
            while person.arrived < 60 or len(started) < 2:
                await asyncio.sleep(0.01)
            for each in calls[2:]:
                each.cancel()
            await asyncio.gather(*calls[2:], return_exceptions=True)
            person.name = "other"
            await call(client, "recall", query="*")
            free.set()
            await asyncio.gather(*calls[:2])
            person.name = "busy"
            assert (await call(client, "recall", query="*", kind=["checkpoint"]))["total_matches"] == 2
    assert len(started) == 2


async def test_a_slow_issuer_is_asked_once_and_waited_for(provider):
    key, fetches = new_key(), []

    class Issuer(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path == "/keys":
                fetches.append(self.path)
                sleep(5.5)  # Longer than the HTTP client waits by itself.
            public = {name: key[name] for name in ("kty", "kid", "n", "e")}
            self.send_response(200)
            self.end_headers()
            self.wfile.write(
                json.dumps({"issuer": issuer, "jwks_uri": f"{issuer}/keys", "keys": [public]}).encode()
            )

    with ThreadingHTTPServer(("127.0.0.1", 0), Issuer) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        issuer = f"http://127.0.0.1:{server.server_port}"
        verifier, token = (
            Verifier(issuer, ["here"], 1),
            provider.token("writer", "here", jwt.PyJWK(key), iss=issuer),
        )

        async def after(seconds):
            await asyncio.sleep(seconds)
            return await verifier.verify_token(token)

        verdicts = await asyncio.gather(*map(after, (0, 1.5, 3)))
        server.shutdown()
    assert all(verdicts) and len(fetches) == 1
