import threading
import time
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import httpx
import pytest

from faceveil.api.sharing import Variants
from faceveil.core.serving_options import Hosting
from faceveil.core.settings import Settings
from faceveil.server.app import build_app
from faceveil.server.listening import Listener
from faceveil.server.review.routes import review_router
from faceveil.server.review.session import Session


@contextmanager
def _running(listener, app):
    thread = threading.Thread(target=listener.run, args=(app,))
    thread.start()
    headers = {"Authorization": f"Bearer {listener.access.token}"}
    try:
        with httpx.Client(
            base_url=listener.url, headers=headers, timeout=60, trust_env=False
        ) as client:
            client.get("/v1/health").raise_for_status()
            client.access = listener.access
            yield client
    finally:
        listener.stop()
        thread.join()


@pytest.fixture
def serve():
    """Starts real servers on loopback, and gives a client of each that holds its token."""
    with ExitStack() as stack:

        def start(settings=None, extend=lambda app, variants: None, **options):
            hosting, variants = Hosting(port=0, **options), Variants(settings or Settings())
            listener = Listener(hosting)
            app = build_app(variants, hosting, listener.access)
            extend(app, variants)
            return stack.enter_context(_running(listener, app))

        yield start


@pytest.fixture
def review(serve, tmp_path, monkeypatch):
    """Starts reviews in an empty folder. `client.settled()` is the state once work has ended."""
    monkeypatch.chdir(tmp_path)
    with ExitStack() as stack:

        def start(*inputs, output=None, **options):
            session = Session(list(map(Path, inputs)), output, None, Settings(**options))
            stack.enter_context(closing(session))
            client = serve(extend=lambda app, _: app.include_router(review_router(session)))

            def settled():
                while (state := client.get("/review/state").json())["activity"]:
                    time.sleep(0.05)
                return state

            client.settled, client.session = settled, session
            settled()
            return client

        yield start
