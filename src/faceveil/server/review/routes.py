"""The page and its calls. Files and faces are known by number, so no request holds a path."""

import secrets
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from faceveil.core.errors import UsageError
from faceveil.core.face import Box, Face
from faceveil.core.settings import Covering, MethodName
from faceveil.pipeline.face_lists.boxes import checked_box
from faceveil.server.guard import PAGE, PAGE_FILES
from faceveil.server.query import Options, options_of
from faceveil.server.review.describing import describe_mark, describe_setup, describe_state
from faceveil.server.review.entries import Entry, as_jpeg
from faceveil.server.review.exporting import Exporter
from faceveil.server.review.marks import Mark, is_inside
from faceveil.server.review.people import keep_person
from faceveil.server.review.session import Session
from faceveil.server.review.viewing import Viewer

_LARGEST_DROP = 16 * 2**30
_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_Look: Any = options_of(Covering, method=(MethodName | None, None), keep_audio=(bool | None, None))
_Numbers = tuple[float, float, float, float]


class Drawing(Options):
    frame: int
    box: _Numbers


class Edit(Options):
    frame: int
    hide: bool | None = None
    box: _Numbers | None = None
    whole: bool = False  # Whether the other boxes of the track follow this one.
    end: Literal["first", "last"] | None = None  # The end of the track that moves to this frame.


def _missing(thing: str) -> HTTPException:
    return HTTPException(404, f"That {thing} is not here. Reload the page.")


def _frame(entry: Entry, frame: int) -> int:
    if not 0 <= frame < entry.frames:
        raise _missing("frame")
    return frame


def _mark(entry: Entry, mark: int) -> Mark:
    if found := next((one for one in entry.marks if one.id == mark), None):
        return found
    raise _missing("face")


def _page_router() -> APIRouter:
    router, folder = APIRouter(), Path(__file__).with_name("page")
    files = {path.name: path for path in folder.iterdir() if path.suffix in _TYPES}

    @router.get(PAGE)
    def page() -> Response:
        return Response((folder / "index.html").read_bytes(), media_type="text/html")

    @router.get(PAGE_FILES + "{name}")
    def page_file(name: str) -> Response:
        if name not in files:
            raise _missing("file")
        return Response(files[name].read_bytes(), media_type=_TYPES[files[name].suffix])

    return router


def _file_router(session: Session) -> APIRouter:
    router, viewer = APIRouter(prefix="/files/{file}"), Viewer(session)

    def ready_entry(file: int) -> Entry:
        if not (0 <= file < len(session.entries) and session.entries[file].is_ready):
            raise _missing("file")
        return session.entries[file]

    ready = Depends(ready_entry)

    def checked(entry: Entry, frame: int, numbers: _Numbers) -> tuple[Box, tuple[int, int]]:
        box, size = checked_box(numbers, "box", None), entry.blank.size
        if size is None or not (entry.is_video or entry.frames == 1):  # Pages differ in size.
            height, width = viewer.before(entry, frame).shape[:2]
            size = width, height
        if not is_inside(box, size):
            raise UsageError("The box lies outside the picture. Move it back.")
        return box, size

    @router.get("/thumbnail")
    def thumbnail(entry: Entry = ready) -> Response:
        return Response(entry.thumbnail, media_type="image/jpeg")

    def shown(rgb: Any, is_full: bool) -> Response:
        size = {"Faceveil-Size": f"{rgb.shape[1]},{rgb.shape[0]}"}
        return Response(as_jpeg(rgb, 8192 if is_full else 2048), 200, size, "image/jpeg")

    @router.get("/frames/{frame}/before/{scale}")
    def before(frame: int, scale: Literal["screen", "full"], entry: Entry = ready) -> Response:
        return shown(viewer.before(entry, _frame(entry, frame)), scale == "full")

    @router.get("/frames/{frame}/after/{scale}")
    def after(
        frame: int,
        scale: Literal["screen", "full"],
        look: Annotated[_Look, Query()],
        entry: Entry = ready,
    ) -> Response:
        return shown(viewer.after(entry, _frame(entry, frame), look.given()), scale == "full")

    @router.get("/frames/{frame}/boxes")
    def boxes(frame: int, entry: Entry = ready) -> dict[int, _Numbers]:
        return {m.id: m.at(frame).box for m in entry.marks if m.first <= frame <= m.last}

    @router.get("/marks")
    def marks(entry: Entry = ready) -> list[dict[str, Any]]:
        return list(map(describe_mark, entry.marks))

    @router.post("/marks")
    def draw(drawing: Drawing, entry: Entry = ready) -> int:
        box, _ = checked(entry, frame := _frame(entry, drawing.frame), drawing.box)
        mark = Mark((Face(box, frame=frame),), *entry.shot_around(frame))
        with session.editing():
            session.change({entry: (*entry.marks, mark)})
        return mark.id

    @router.patch("/marks/{mark}")
    def edit(mark: int, edit: Edit, entry: Entry = ready) -> None:
        with session.editing():
            frame, new = _frame(entry, edit.frame), _mark(entry, mark)
            if edit.end == "first":
                new = new.spanning(frame, max(new.last, frame))
            elif edit.end == "last":
                new = new.spanning(min(new.first, frame), frame)
            if edit.box:
                box, size = checked(entry, frame, edit.box)
                new = new.spanning(min(new.first, frame), max(new.last, frame))
                new = new.shifted(frame, box, size) if edit.whole else new.placed(frame, box)
            new = new if edit.hide is None else replace(new, hide=edit.hide)
            session.change({entry: tuple(new if one.id == mark else one for one in entry.marks)})

    @router.delete("/marks/{mark}")
    def remove(mark: int, entry: Entry = ready) -> None:
        with session.editing():
            gone = _mark(entry, mark)
            session.change({entry: tuple(one for one in entry.marks if one is not gone)})

    @router.post("/marks/{mark}/person")
    def person(mark: int, frame: int, entry: Entry = ready) -> None:
        keep_person(session, viewer, entry, _mark(entry, mark), _frame(entry, frame))

    @router.put("/checked")
    def check(value: bool, entry: Entry = ready) -> None:
        entry.is_checked = value
        session.touch(entry)

    return router


def _session_router(session: Session) -> APIRouter:
    router, exporter = APIRouter(), Exporter(session)

    @router.get("/setup")
    def setup() -> dict[str, Any]:
        return describe_setup(session)

    @router.get("/state")
    def state(since: int = -1) -> dict[str, Any]:
        return describe_state(session, since)

    @router.post("/files", max_body_size=_LARGEST_DROP)
    async def drop(request: Request, name: Annotated[str, Query(max_length=1000)]) -> int:
        upload = session.dropped.with_name(secrets.token_hex(8))
        try:
            with upload.open("xb") as file:
                async for chunk in request.stream():
                    await run_in_threadpool(file.write, chunk)
            return session.entries.index(await run_in_threadpool(session.add, upload, name))
        except OSError as error:
            advice = "Name it on the command line instead."
            raise UsageError(f"The file cannot be held ({error.strerror}). {advice}") from error
        finally:
            upload.unlink(missing_ok=True)

    @router.post("/history/{way}")
    def step(way: Literal["undo", "redo"]) -> int | None:
        entry = session.step(back=way == "undo")
        return session.entries.index(entry) if entry else None

    @router.post("/export")
    def export(look: _Look, overwrite: bool = False) -> None:
        exporter.start(look.given(), overwrite)

    return router


def review_router(session: Session) -> APIRouter:
    """The page's calls are its own affair, so they are not part of the documented interface."""
    router = APIRouter(include_in_schema=False)
    router.include_router(_page_router())
    for calls in (_session_router(session), _file_router(session)):
        router.include_router(calls, prefix="/review")
    return router
