"""The HTTP server: where it listens, and the checks that a request passes before any tool runs."""

import contextlib
import logging
import socket
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import uvicorn
from mcp.server.auth.settings import AuthSettings
from mcp.server.transport_security import TransportSecurityMiddleware, TransportSecuritySettings
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from postil.mcp.http.paths import HiddenFolders
from postil.mcp.http.people import People
from postil.mcp.http.request_session import RequestSession, signed_in
from postil.mcp.http.settings import Settings, canonical, is_loopback
from postil.mcp.http.tokens import Verifier
from postil.mcp.server import build_server
from postil.model.errors import Refused
from postil.workspace import Home

_log = logging.getLogger(__name__)

PORT = 8765
_GRACE_SECONDS = 5
_CALLS_AT_ONCE = 2
"""Of one person. Threads take turns at the interpreter, so more would only slow other people."""


def serve(
    tool_sets: Sequence[str],
    config: str | None = None,
    issuer: str | None = None,
    host: str | None = None,
    port: int | None = None,
) -> None:
    home, host = Home.from_environment(), host or "127.0.0.1"
    file = Path(config).absolute() if config else home.data / "server.toml"
    people = People(home, file, issuer)
    settings = people.settings
    if not is_loopback(host) and not (settings.url or "").startswith("https:"):
        raise Refused(
            f"{file}: to listen on {host}, set `url` to the https address at which clients reach it."
        )
    for group in settings.teams.values():
        for key, root in group.projects.items():
            if not root.is_dir():
                raise Refused(f"{file}: the project {key} is at {root}, which is no folder. Correct it.")
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    _log.setLevel(logging.INFO)
    with _listening(host, PORT if port is None else port) as listener, contextlib.closing(people):
        address = f"{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        url = canonical(settings.url or f"http://{address}/mcp")
        app = _application(tool_sets, people, url, address)
        _log.info("Serving %s on %s, for people signed in at %s", url, address, settings.issuer)
        options = uvicorn.Config(
            app, log_config=None, server_header=False, ws="none", timeout_graceful_shutdown=_GRACE_SECONDS
        )
        uvicorn.Server(options).run([listener])


def _listening(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise Refused(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --port or --host."
        ) from None
    # asyncio does not set this on such a socket, and each reply's body would wait 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _application(tool_sets: Sequence[str], people: People, url: str, address: str) -> ASGIApp:
    settings, public = people.settings, urlsplit(url)
    usual_port = [] if public.port else [f"{public.netloc}:{443 if public.scheme == 'https' else 80}"]
    security = TransportSecuritySettings(
        allowed_hosts=[public.netloc, *usual_port, address, f"localhost:{address.rpartition(':')[2]}"],
        allowed_origins=[f"{public.scheme}://{public.netloc}", *settings.origins],
    )
    auth = {
        "issuer_url": settings.issuer,
        "resource_server_url": url,
        "required_scopes": [settings.scope],
        "scopes_supported": [settings.scope],
        "validate_token_resource": False,  # The verifier checks the audience, which need not be a URL.
    }
    bare = url.rstrip("/")  # With no path, clients write it both ways.
    audiences = [url] if public.path.strip("/") else [bare, f"{bare}/"]
    audiences = [settings.audience] if settings.audience else audiences
    server = build_server(tool_sets, partial(RequestSession, people), signed_in, _CALLS_AT_ONCE)
    server.middleware.append(HiddenFolders(people))
    # With no sessions, each request stands on its own token.
    app = server.streamable_http_app(
        streamable_http_path=public.path or "/",
        stateless_http=True,
        json_response=True,
        max_request_body_size=settings.request_bytes,
        transport_security=security,
        auth=AuthSettings.model_validate(auth),
        token_verifier=Verifier(settings.issuer, audiences, settings.keys_seconds),
    )
    app.routes.insert(0, metadata := _metadata(settings, url))
    app.router.redirect_slashes = False  # Behind a proxy it would redirect to http.
    paths = {each.rstrip("/"): each for each in (public.path or "/", metadata.path)}
    inner: ASGIApp = app
    if settings.origins:
        inner = CORSMiddleware(inner, settings.origins, ["*"], ["*"], expose_headers=["WWW-Authenticate"])
    gate = TransportSecurityMiddleware(security)

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        """The SDK looks at Host and Origin only after the token, and not at all for the metadata."""
        if scope["type"] == "http":
            scope["path"] = paths.get(scope["path"].rstrip("/"), scope["path"])
            scope["headers"] = [
                (key, each.lower() if key == b"host" else each) for key, each in scope["headers"]
            ]
        refusal = await gate.validate_request(Request(scope)) if scope["type"] == "http" else None
        await (refusal or inner)(scope, receive, send)

    return guarded


def _metadata(settings: Settings, url: str) -> Route:
    """The SDK's own drops a `:443` from the issuer, which clients compare letter by letter (RFC 8414)."""
    document = {"resource": url, "authorization_servers": [settings.issuer]}
    document |= {"scopes_supported": [settings.scope], "bearer_methods_supported": ["header"]}
    path = urlsplit(url).path

    async def answer(_: Request) -> JSONResponse:  # A plain function would wait for a worker thread.
        return JSONResponse(document)

    return Route(f"/.well-known/oauth-protected-resource{'' if path == '/' else path}", answer)
