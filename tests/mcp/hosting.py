"""`postil mcp --http` as a process on loopback, with its projects and clients."""

import contextlib
import os
import re
import subprocess
from pathlib import Path

import httpx2
import tomlkit
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.project import POSTIL, Project, eventually

_LISTING = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}


class Host:
    """One team, `platform`, with the project `shop`. It has a home folder of its own."""

    def __init__(self, folder, provider, members=("writer", "reader"), **settings):
        self.folder, self.provider = folder.resolve(), provider
        self.shop = Project(folder / "shop")
        self.shop.git("init", "-q")
        self.config = self.folder / "server.toml"
        self.platform = {"name": "Platform", "members": [*members], "projects": {"shop": "shop"}}
        self.settings = {"issuer": provider.issuer, "teams": {"platform": self.platform}} | settings
        self.environment = {"POSTIL_HOME": str(folder / "home"), "POSTIL_CACHE": str(folder / "cache")}
        self.log = self.folder / "log"
        self._process = None

    def save(self):
        self.config.write_text(tomlkit.dumps(self.settings))

    def postil(self, *arguments, **options):
        """A command of the operator's."""
        return self.shop.run(*arguments, **options, **self.environment)

    def start(self, tools="postil"):
        self.save()
        command = [*POSTIL, "mcp", "--http", "--port", "0", "--config", str(self.config), "--tools", tools]
        with self.log.open("w") as log:
            self._process = subprocess.Popen(command, stderr=log, env=os.environ | self.environment)
        eventually(lambda: "Serving" in self.log.read_text() or self._process.poll() is not None, 120)
        serving = re.search(r"Serving (\S+) on (\S+),", self.log.read_text())
        assert serving, self.log.read_text()
        self.url, self.address = serving.groups()
        return self

    def close(self):
        if self._process:
            self._process.terminate()
            self._process.wait(60)
            assert "Traceback" not in self.log.read_text(), self.log.read_text()

    def watches(self, folder):
        """Whether the server has a watch on a folder. For Linux."""
        about = ""
        for each in Path(f"/proc/{self._process.pid}/fdinfo").iterdir():
            with contextlib.suppress(OSError):
                about += each.read_text()
        return f" ino:{folder.stat().st_ino:x} " in about

    def threads(self):
        return self._status("Threads")

    def megabytes(self):
        return self._status("VmRSS") // 1024

    def processor_seconds(self):
        """The server's own and that of the processes that it has waited for."""
        ticks = Path(f"/proc/{self._process.pid}/stat").read_text().rpartition(")")[2].split()[11:15]
        return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")

    def _status(self, name):
        return int(re.search(rf"{name}:\s+(\d+)", Path(f"/proc/{self._process.pid}/status").read_text())[1])

    def token(self, subject="writer", **changes):
        return self.provider.token(subject, self.url, **changes)

    def post(self, token=None, headers=None, path="/mcp", **body):
        """One bare request, for the tests of what is refused."""
        usual = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
        bearer = {"Authorization": f"Bearer {token}"} if token else {}
        with httpx2.Client(trust_env=False, timeout=60, headers=usual | bearer) as http:
            return http.post(f"http://{self.address}{path}", headers=headers, **body or {"json": _LISTING})

    @contextlib.asynccontextmanager
    async def client(self, subject=None, *, auth=None, query="", mode="auto", address=None, **claims):
        """The SDK's client: signed in by `auth`, else with a ready token for `subject`."""
        headers = {} if auth else {"Authorization": f"Bearer {self.token(subject, **claims)}"}
        async with (
            httpx2.AsyncClient(auth=auth, headers=headers, trust_env=False, timeout=300) as http,
            Client(
                streamable_http_client((address or self.url) + query, http_client=http), mode=mode
            ) as client,
        ):
            yield client


async def call(client, tool, /, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, (tool, result.content[0].text)
    return result.structured_content


async def refusal(client, tool, /, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error, (tool, result.content[0].text)
    return result.content[0].text
