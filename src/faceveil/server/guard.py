"""What every request must pass before any route sees it."""

import asyncio
import os
import re
import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import ip_address
from urllib.parse import urlencode, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from faceveil.core.errors import UsageError

PAGE, PAGE_FILES = "/", "/page/"
SILENT_SECONDS = 30.0
_SAFETY_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def token_from_environment() -> str | None:
    token = os.environ.get("FACEVEIL_TOKEN", "").strip()
    if not re.fullmatch("[!-~]*", token):
        raise UsageError("FACEVEIL_TOKEN must fit in a header. Use ASCII without spaces.")
    return token or None


def new_token() -> str:
    return secrets.token_urlsafe(24)


def _same(given: str, secret: str | None) -> bool:
    return secret is not None and secrets.compare_digest(given.encode(), secret.encode())


@dataclass
class Access:
    token: str = field(default_factory=new_token, repr=False)
    names: frozenset[str] = frozenset()  # Allowed in Host, besides localhost.
    is_public: bool = False  # Whether it listens on more than loopback.
    # Opens the page once. Other users can read the command that starts a browser.
    ticket: str | None = field(default=None, repr=False)

    def knows_host(self, host: str) -> bool:
        """A web page can point its own name at this machine, but not a bare address."""
        with suppress(ValueError):
            name = urlsplit(f"//{host}").hostname or ""
            if name == "localhost" or name in self.names:
                return True
            return ip_address(name).is_loopback or self.is_public
        return False


def refusal(status: int, problem: str, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse({"detail": problem}, status, headers)


class Guard:
    """Decides from the headers alone, so a refused body is never held in memory."""

    def __init__(self, app: ASGIApp, access: Access, capacity: int) -> None:
        self._app, self._access, self._free = app, access, capacity

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)

        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_SAFETY_HEADERS)
            await send(message)

        async def receive_promptly() -> Message:
            try:
                return await asyncio.wait_for(receive(), SILENT_SECONDS)
            except TimeoutError:
                raise HTTPException(408, "The body stopped arriving. Send it again.") from None

        request = Request(scope)
        if answer := self._answer_for(request):
            return await answer(scope, receive, send_safely)
        # Only requests with a body count, so health checks are answered under any load.
        if request.method in ("GET", "HEAD"):
            return await self._app(scope, receive, send_safely)
        if self._free == 0:
            busy = refusal(429, "The server is busy. Try again shortly.", {"Retry-After": "1"})
            return await busy(scope, receive, send_safely)
        self._free -= 1
        try:
            await self._app(scope, receive_promptly, send_safely)
        finally:
            self._free += 1

    def _answer_for(self, request: Request) -> Response | None:
        """None for a request that may go on."""
        access, path = self._access, request.scope["path"]
        host = request.headers.get("host", "").lower()
        if not access.knows_host(host):
            return refusal(403, "This is not the server's name. Start it with --allow-host NAME.")
        origin = request.headers.get("origin")
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            return refusal(403, "Pages from other sites may not call this server.")
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and _same(token.strip(), access.token):
            return None
        if request.method == "GET":
            # A browser sends no token for scripts and styles, which are the same for everyone.
            if path.startswith(PAGE_FILES):
                return None
            if path == PAGE and _same(request.query_params.get("token", ""), access.token):
                return None
            if path == PAGE and _same(request.query_params.get("ticket", ""), access.ticket):
                access.ticket = None
                return RedirectResponse(f"{PAGE}?{urlencode({'token': access.token})}", 303)
        problem = "Send the header 'Authorization: Bearer TOKEN', or open the printed link."
        return refusal(401, problem, {"WWW-Authenticate": "Bearer"})
