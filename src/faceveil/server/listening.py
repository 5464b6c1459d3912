"""Runs an application on a socket."""

import logging
import socket
import threading
import webbrowser
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlencode

import uvicorn
from fastapi import FastAPI

from faceveil.core.errors import UsageError
from faceveil.core.serving_options import Hosting
from faceveil.server.guard import PAGE, Access, new_token

log = logging.getLogger(__name__)

_SECONDS_TO_FINISH = 10


class Listener:
    """The port is taken at once, so a wrong one is refused before any network is loaded."""

    def __init__(self, hosting: Hosting, token: str | None = None) -> None:
        family = socket.AF_INET6 if ":" in hosting.host else socket.AF_INET
        try:
            self._socket = socket.create_server((hosting.host, hosting.port), family=family)
        except (OSError, TypeError) as error:
            raise UsageError(
                f"Cannot listen on {hosting.host}, port {hosting.port} ({error}). "
                "Choose another --host or --port."
            ) from error
        # Accepted sockets inherit this. Without it, a small answer waits 40 ms for its headers.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        address, port = self._socket.getsockname()[:2]
        self.url = f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"
        names = [hosting.host, *(hosting.allow_host or "").split(",")]
        self.access = Access(
            token or new_token(),
            frozenset(name.strip().lower() for name in names) - {""},
            is_public=not ip_address(address).is_loopback,
        )
        self._server: uvicorn.Server | None = None

    def page_link(self) -> str:
        return f"{self.url}{PAGE}?{urlencode({'token': self.access.token})}"

    def open_browser(self) -> None:
        """In a thread, since a browser in the terminal would not return until it is closed."""
        self.access.ticket = new_token()
        link = f"{self.url}{PAGE}?ticket={self.access.ticket}"
        threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()

    def run(self, app: FastAPI) -> None:
        """Returns after Ctrl+C, SIGTERM or `stop`."""
        if self.access.is_public:
            log.warning("Traffic is not encrypted. Put a TLS proxy or a tunnel in front.")
        config = uvicorn.Config(
            app,
            ws="none",
            log_level="warning",
            access_log=False,  # It would hold file names and the page's token.
            server_header=False,
            timeout_graceful_shutdown=_SECONDS_TO_FINISH,
        )
        self._server = uvicorn.Server(config)
        with self._socket, suppress(KeyboardInterrupt):
            self._server.run([self._socket])

    def stop(self) -> None:
        if self._server:
            self._server.should_exit = True
