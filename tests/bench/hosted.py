"""The signed-in server under load, on loopback with a local issuer. For Linux.

Sixteen new people at once should wait at most twice as long as one, and threads and memory should level off.

python -m tests.bench.hosted FOLDER_OF_MARKDOWN [--memories N]
"""

import argparse
import asyncio
import os
import shutil
import tempfile
import time
from contextlib import asynccontextmanager, closing
from pathlib import Path

import httpx2
from mcp import Client, StdioServerParameters

from tests.bench import corpus
from tests.mcp.hosting import Host, call
from tests.mcp.provider import Provider
from tests.project import POSTIL

CROWD, ROUNDS = 16, 8
PEOPLE = [f"member-{number}" for number in range(CROWD * (ROUNDS + 1))]


async def timed(work):
    started = time.perf_counter()
    await work
    return time.perf_counter() - started


async def behind(work):
    """Time some work that starts just after a flood of calls."""
    await asyncio.sleep(0.1)
    return await timed(work)


@asynccontextmanager
async def recalling(host, query):
    """Gives a function that recalls as a person, by one bare request."""
    tokens = {each: host.token(each) for each in PEOPLE}
    body = {
        "jsonrpc": "2.0",
        "id": 1,
        "method": "tools/call",
        "params": {"name": "recall", "arguments": {"query": query}},
    }
    async with httpx2.AsyncClient(trust_env=False, timeout=600) as http:

        async def recall(person):
            headers = {
                "Authorization": f"Bearer {tokens[person]}",
                "Accept": "application/json, text/event-stream",
            }
            found = (await http.post(host.url, json=body, headers=headers)).json()["result"][
                "structuredContent"
            ]
            assert found["memories"] and "indexing" not in found

        assert host.post(tokens[PEOPLE[0]]).is_success  # The issuer's keys are fetched.
        yield recall, http


async def arrivals(host, query, count):
    """Return the longest wait of so many new people, and the server's processor time, from no index."""
    for name in ("home", "cache"):
        shutil.rmtree(host.folder / name, ignore_errors=True)
    with closing(host.start()):
        async with recalling(host, query) as (recall, _):
            before = host.processor_seconds()
            wait = await timed(asyncio.gather(*map(recall, PEOPLE[:count])))
            return wait, host.processor_seconds() - before


async def over_http(host, query):
    for _ in range(3):
        one, many = await arrivals(host, query, 1), await arrivals(host, query, CROWD)
        for name, alone, together in zip(("wait", "processor"), one, many, strict=True):
            print(f"{name}: one {alone:.2f} s, sixteen {together:.2f} s, {together / alone:.2f} times")
    with closing(host.start()):
        async with recalling(host, query) as (recall, http):
            for number in range(1, ROUNDS + 1):
                wait = await timed(asyncio.gather(*map(recall, PEOPLE[number * CROWD :][:CROWD])))
                print(
                    f"{number * CROWD} people: {wait:.2f} s, {host.threads()} threads, {host.megabytes()} MB"
                )
            for _ in range(3):
                host.save()
                await asyncio.gather(*map(recall, PEOPLE[:CROWD]))
                print(f"after a change of the config: {host.threads()} threads, {host.megabytes()} MB")
            print(f"one recall, idle: {await timed(recall(PEOPLE[1])):.3f} s")
            flood = timed(asyncio.gather(*(recall(PEOPLE[0]) for _ in range(45))))
            metadata = http.get(f"http://{host.address}/.well-known/oauth-protected-resource/mcp")
            whole, other, page = await asyncio.gather(flood, behind(recall(PEOPLE[1])), behind(metadata))
            print(
                f"45 recalls of one person: {whole:.2f} s; another's {other:.2f} s, the metadata {page:.2f} s"
            )


async def over_stdio(host, query):
    environment = os.environ | host.environment
    server = StdioServerParameters(
        command=POSTIL[0], args=[*POSTIL[1:], "mcp"], cwd=host.shop.root, env=environment
    )
    async with Client(server, mode="legacy") as client:
        await call(client, "recall", query=query)
        flood = timed(asyncio.gather(*(call(client, "recall", query=query) for _ in range(200))))
        whole, ping = await asyncio.gather(flood, behind(client.send_ping()))
        print(f"200 recalls over stdio: {whole:.2f} s; a ping behind them {ping:.2f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--memories", type=int, default=5000)
    options = parser.parse_args()
    texts = corpus.passages(options.folder)[: options.memories]
    with tempfile.TemporaryDirectory() as scratch, closing(Provider()) as provider:
        corpus.lay_out(Path(scratch, "shop"), texts, options.memories)
        host, query = Host(Path(scratch), provider, PEOPLE), corpus.queries(texts, 1)[0]
        asyncio.run(over_http(host, query))
        asyncio.run(over_stdio(host, query))


if __name__ == "__main__":
    main()
