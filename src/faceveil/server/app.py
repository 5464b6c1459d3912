"""Puts the routes together behind the guard."""

import logging
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from fastapi import FastAPI, Request, Response, Security
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from starlette.requests import ClientDisconnect

from faceveil.api.sharing import Variants
from faceveil.core.errors import FaceveilError, ModelError, PictureError
from faceveil.core.runtime import core_count
from faceveil.core.serving_options import Hosting
from faceveil.core.version import __version__
from faceveil.server.guard import Access, Guard, refusal
from faceveil.server.picture_routes import picture_router

log = logging.getLogger(__name__)


@dataclass
class Problem:
    detail: str


@dataclass
class Health:
    status: str = "ok"
    version: str = __version__


_REFUSALS: dict[int | str, dict[str, Any]] = {
    401: {"model": Problem, "description": "The token is missing or wrong."},
    403: {"model": Problem, "description": "Host or Origin is not this server."},
    408: {"model": Problem, "description": "The body stopped arriving."},
    413: {"description": "The body is over the limit."},
    422: {"model": Problem, "description": "An option or the body cannot be used."},
    429: {"model": Problem, "description": "Every worker and place in the queue is taken."},
    503: {"model": Problem, "description": "A network that the request needs is missing."},
}


def build_app(variants: Variants, hosting: Hosting, access: Access) -> FastAPI:
    app = FastAPI(
        title="faceveil",
        summary="Hides faces in pictures.",
        version=__version__,
        # These two pages would load their scripts from the internet.
        docs_url=None,
        redoc_url=None,
        # Traces would carry file names and the page's token to wherever they are collected.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        max_body_size=hosting.max_upload << 20,
        responses=_REFUSALS,
        # This only tells OpenAPI of the token, which the guard checks.
        dependencies=[Security(HTTPBearer(auto_error=False))],
        exception_handlers={
            FaceveilError: _refused,
            RequestValidationError: _invalid,
            ClientDisconnect: _abandoned,
        },
    )
    workers = hosting.workers or core_count()
    app.add_middleware(Guard, access=access, capacity=workers + hosting.queue)
    app.include_router(picture_router(variants, ThreadPoolExecutor(workers, "faceveil-request")))

    @app.get("/v1/health")
    async def health() -> Health:
        """Answers at once, under any load."""
        return Health()

    return app


async def _refused(request: Request, error: FaceveilError) -> Response:
    """The error's file stays out of the answer, since it would be a path on the server."""
    if isinstance(error, ModelError):
        log.warning("%s", error)
        return refusal(503, "A network is missing or unfit. The server's log has the cause.")
    subject = "The picture" if isinstance(error, PictureError) else "A file on the server"
    # A problem that begins in lower case is meant to follow a file's name.
    is_predicate = (error.file or isinstance(error, PictureError)) and error.problem[0].islower()
    return refusal(422, f"{subject} {error.problem}" if is_predicate else error.problem)


async def _invalid(request: Request, error: RequestValidationError) -> Response:
    """FastAPI's own answer would echo the input, which may be large or not even text."""
    first = error.errors()[0]
    place = ".".join(map(str, first["loc"][1:] or first["loc"]))
    is_unknown = first["type"] == "extra_forbidden"
    cause = "a request cannot set this. See /openapi.json" if is_unknown else first["msg"]
    return refusal(422, f"{place}: {cause}.")


async def _abandoned(request: Request, error: ClientDisconnect) -> Response:
    return refusal(400, "The body was cut short.")
