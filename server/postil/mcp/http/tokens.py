"""Checks access tokens: signed by the issuer, for this server, and in date. Whatever is in doubt is refused."""

import logging
import math
import time
from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import urlsplit

import anyio
import httpx2
import jwt
from mcp.server.auth.provider import AccessToken

from postil.mcp.http.settings import canonical, secure_url

_log = logging.getLogger(__name__)

_ALGORITHMS = ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA")
"""Only those whose public key cannot sign."""
_TYPES = ("at+jwt", "jwt")
"""RFC 9068 allows only the first, but providers write the second too, or none. An ID token has no scope."""
_FETCH_SECONDS = 10
"""For each request to the issuer."""
_PAUSE_SECONDS = 1
"""Between two fetches, so that made-up tokens cannot flood the issuer."""
_SKEW_SECONDS = 30
"""For an issuer whose clock is ahead. The SDK checks expiry again, with no allowance."""

Json = dict[str, Any]


class Keys:
    """The issuer's public keys. They are fetched again when old, or when none of them signed a token."""

    def __init__(self, issuer: str, seconds: float) -> None:
        self._issuer, self._seconds = issuer, seconds
        self._keys: list[Json] = []
        self._fetched = self._tried = -math.inf
        """When the last good fetch ended, and the last of any kind began."""
        self._lock = anyio.Lock()

    def current(self, key_id: str | None, asked: float) -> list[Json]:
        keys = self._keys if asked <= self._fetched + self._seconds else []
        return [key for key in keys if key_id in (None, key.get("kid"))]

    async def renew(self, asked: float, suffice: Callable[[], object]) -> None:
        """Fetch the keys, unless a fetch began after the request was `asked`, or the ones at hand now `suffice`."""
        async with self._lock:
            if self._tried <= asked and not suffice():
                await anyio.sleep(max(0, self._tried + _PAUSE_SECONDS - time.monotonic()))
                await self._refresh()

    async def _refresh(self) -> None:
        began = time.monotonic()
        try:
            async with httpx2.AsyncClient(timeout=None) as client:
                reply = await _get(client, await self._address(client))
            self._keys = [
                key for key in reply.raise_for_status().json()["keys"] if key.get("use", "sig") == "sig"
            ]
            self._fetched = time.monotonic()
        except (httpx2.HTTPError, OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            _log.error("The keys of the issuer %s could not be fetched: %r", self._issuer, error)
        self._tried = began

    async def _address(self, client: httpx2.AsyncClient) -> str:
        """Find the address of the issuer's keys, from OpenID's discovery document, else OAuth's."""
        parts = urlsplit(self._issuer.rstrip("/"))
        reply = await _get(client, f"{parts.geturl()}/.well-known/openid-configuration")
        if not reply.is_success:
            well_known = f"/.well-known/oauth-authorization-server{parts.path}"
            reply = await _get(client, parts._replace(path=well_known).geturl())
        document = reply.raise_for_status().json()
        if document["issuer"] != self._issuer:
            raise ValueError(f"it calls itself {document['issuer']}; write `issuer` exactly so")
        address: str = document["jwks_uri"]
        secure_url(address.partition("?")[0])
        return address


async def _get(client: httpx2.AsyncClient, url: str) -> httpx2.Response:
    with anyio.fail_after(_FETCH_SECONDS):
        return await client.get(url)


def _as_compared(audience: object) -> object:
    """A URL's scheme and host mean the same in any case, and with or without the usual port."""
    is_url = isinstance(audience, str) and audience.lower().startswith(("http://", "https://"))
    return canonical(str(audience)) if is_url else audience


class Verifier:
    def __init__(self, issuer: str, audiences: Sequence[str], keys_seconds: float) -> None:
        self._issuer, self._audiences = issuer, [*map(_as_compared, audiences)]
        self._keys = Keys(issuer, keys_seconds)

    async def verify_token(self, token: str) -> AccessToken | None:
        try:
            claims = await self._claims(token)
            meant = claims["aud"] if isinstance(claims["aud"], list) else [claims["aud"]]
            if not any(_as_compared(each) in self._audiences for each in meant):
                raise ValueError("its audience is another server")
            if "cnf" in claims:
                raise ValueError("it is bound to a key, so it is no bearer token")
            scopes = claims.get("scope") or claims.get("scp") or []
            return AccessToken(
                token=token,
                client_id=str(claims.get("client_id") or claims.get("azp") or ""),
                scopes=scopes.split() if isinstance(scopes, str) else scopes,
                expires_at=int(claims["exp"]),
                subject=claims["sub"],
                claims=claims,
            )
        except (jwt.PyJWTError, ValueError, TypeError, OverflowError, RecursionError) as error:
            _log.warning("A token was refused: %.200r", str(error))
            return None

    async def _claims(self, token: str) -> Json:
        header, asked = jwt.get_unverified_header(token), time.monotonic()
        if header.get("alg") not in _ALGORITHMS:
            raise ValueError("it is not signed with a public-key algorithm")
        if str(header.get("typ", "jwt")).lower().removeprefix("application/") not in _TYPES:
            raise ValueError("its `typ` is not that of an access token")
        if claims := self._decoded(token, header, asked):
            return claims
        # A new key may have an old id, or none.
        await self._keys.renew(asked, lambda: self._decoded(token, header, asked))
        if claims := self._decoded(token, header, asked):
            return claims
        raise ValueError("none of the issuer's current keys signed it")

    def _decoded(self, token: str, header: Json, asked: float) -> Json | None:
        algorithm = header["alg"]
        for key in self._keys.current(header.get("kid"), asked):
            if key.get("alg", algorithm) != algorithm:
                continue
            try:
                return jwt.decode(
                    token,
                    jwt.PyJWK(key, algorithm).key,
                    algorithms=[algorithm],
                    issuer=[self._issuer],
                    leeway=_SKEW_SECONDS,
                    options={"require": ["iss", "sub", "aud", "exp"], "verify_aud": False},
                )
            except (jwt.InvalidSignatureError, jwt.InvalidKeyError):
                continue
        return None
