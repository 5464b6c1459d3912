"""Hiding and detecting over HTTP. A picture stays in memory, and only while it is worked on."""

import asyncio
from collections import Counter
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Annotated, Any, Literal, get_args

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from faceveil.api.sharing import Variants
from faceveil.core.errors import PictureError, UsageError
from faceveil.core.face import EVERY_FRAME, Face, Origin
from faceveil.core.report import FaceStatus
from faceveil.core.settings import Finding, Settings
from faceveil.media.formats import BY_SUFFIX, PNG, PNM, Format
from faceveil.pipeline.face_lists.boxes import checked_box
from faceveil.pipeline.finding import Listed
from faceveil.pipeline.listing import list_picture
from faceveil.pipeline.workers import PixelBudget
from faceveil.server.query import options_of

_MOST_STEPS = 200  # More would let one request hold a worker for minutes.
_MOST_BOXES = 1000
_BINARY = {"schema": {"type": "string", "format": "binary"}}
_PICTURE_BODY = {
    "requestBody": {
        "required": True,
        "description": "The picture file itself. Its format is told from its content.",
        "content": {"application/octet-stream": _BINARY},
    }
}
_Suffix: Any = Literal[tuple(suffix[1:] for suffix in BY_SUFFIX)]
_DetectQuery: Any = options_of(Finding)
_HideQuery: Any = options_of(
    Settings,
    format=(_Suffix | None, Field(None, description="Default: that of the picture.")),
    strict=(bool, Field(False, description="Answer 422 if no face is found.")),
    box=(
        list[str],
        Field([], max_length=_MOST_BOXES, description="x,y,width,height, in place of detection."),
    ),
)
_COUNTS = {
    f"Faceveil-{status.title().replace('_', '-')}": status for status in get_args(FaceStatus)
} | {"Faceveil-Unreadable": "unreadable"}
_HIDDEN_PICTURE = {
    "description": "The hidden picture.",
    "content": {"image/*": _BINARY},
    "headers": {
        name: {"description": f"How many faces are {status}.", "schema": {"type": "integer"}}
        for name, status in _COUNTS.items()
    },
}


@dataclass
class Found:
    box: tuple[float, float, float, float]
    hide: bool
    frame: int
    score: float
    origin: Origin
    landmarks: tuple[tuple[float, float], ...] | None


@dataclass
class Detection:
    """With `file` added, this is an entry of a face list."""

    width: int
    height: int
    faces: list[Found]


def media_type(kind: Format) -> str:
    return "image/x-portable-anymap" if kind is PNM else f"image/{kind.name.lower()}"


def _given_face(text: str) -> Face:
    try:
        x, y, width, height = map(float, text.split(","))
    except ValueError:
        raise UsageError("A box must be four numbers: x,y,width,height.") from None
    return Face(checked_box((x, y, width, height), "box", None), frame=EVERY_FRAME)


class _Work:
    def __init__(self, variants: Variants) -> None:
        self._variants, self._budget = variants, PixelBudget()

    def hide(self, content: bytes, options: dict[str, Any]) -> Response:
        target = BY_SUFFIX.get(f".{options.pop('format', '')}")
        strict, faces = options.pop("strict"), list(map(_given_face, options.pop("box")))
        for name in ("max_steps", "steps"):
            most = max(_MOST_STEPS, getattr(self._variants.settings, name) or 0)
            if options.get(name, 0) > most:
                raise UsageError(f"{name} is over this server's limit. Give at most {most}.")
        settings = self._variants.settings_with(**options)
        if settings.aligned and (faces or target not in (None, PNG)):
            raise UsageError("aligned makes the picture one face, in PNG. Drop box and format.")
        with self._budget.opened(content) as picture:
            listed = Listed(faces, knows_frames=False) if faces else None
            # Only now, so that a body which is no picture loads no network and makes no key.
            outcome = self._variants.parts(**options).flow().hide(picture, target, listed)
            if strict and not outcome.faces:
                raise PictureError("shows no face that was found, so strict withholds it.")
            counts = Counter[str](face.status for face in outcome.faces)
            counts["unreadable"] = sum(face.readable is False for face in outcome.faces)
            headers = {name: str(counts[status]) for name, status in _COUNTS.items()}
            return Response(outcome.content, headers=headers, media_type=media_type(outcome.format))

    def detect(self, content: bytes, options: dict[str, Any]) -> Detection:
        finder = self._variants.parts(**options).finder
        with self._budget.opened(content) as picture:
            listed, size = list_picture(finder, picture), picture.frames[0].size
        faces = [
            Found(face.box, hide, face.frame, face.score, face.origin, face.landmarks)
            for hide, group in ((True, listed.hide), (False, listed.keep))
            for face in group
        ]
        return Detection(*size, faces)


def picture_router(variants: Variants, threads: Executor) -> APIRouter:
    router, work = APIRouter(prefix="/v1"), _Work(variants)

    @router.post(
        "/hide",
        response_class=Response,
        responses={200: _HIDDEN_PICTURE},
        openapi_extra=_PICTURE_BODY,
    )
    async def hide(request: Request, options: Annotated[_HideQuery, Query()]) -> Response:
        """Hides the faces in a picture."""
        content = await request.body()
        return await asyncio.wrap_future(threads.submit(work.hide, content, options.given()))

    @router.post("/detect", openapi_extra=_PICTURE_BODY)
    async def detect(request: Request, options: Annotated[_DetectQuery, Query()]) -> Detection:
        """Lists the faces that hiding would cover, in pixels of the upright picture."""
        content = await request.body()
        return await asyncio.wrap_future(threads.submit(work.detect, content, options.given()))

    return router
