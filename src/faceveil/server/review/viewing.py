"""The frames that the page shows, before and after hiding."""

from dataclasses import fields, replace
from functools import lru_cache
from typing import Any

from faceveil.core.arrays import Pixels
from faceveil.core.settings import Finding
from faceveil.media.picture import Picture
from faceveil.media.read import read_picture
from faceveil.media.video.seeking import VideoFrames
from faceveil.pipeline.finding import Listed
from faceveil.server.review.entries import Entry
from faceveil.server.review.marks import is_inside
from faceveil.server.review.session import Session

# --keep and the size limits made the first marks. Applied again, they would overrule the user.
AS_MARKED = {known.name: known.default for known in fields(Finding)}


class Viewer:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._opened = lru_cache(2)(self._open)

    def _open(self, entry: Entry) -> VideoFrames | Picture:
        if entry.is_video:
            return VideoFrames(entry.source.path)
        with self._session.budget.opened(entry.source.path) as picture:
            return picture

    def before(self, entry: Entry, frame: int) -> Pixels:
        opened = self._opened(entry)
        return opened.frames[frame].rgb() if isinstance(opened, Picture) else opened[frame]

    def after(self, entry: Entry, frame: int, look: dict[str, Any]) -> Pixels:
        """The frame on its own. In an export, the random colours differ."""
        picture = read_picture(self.before(entry, frame))
        faces = [
            replace(face, frame=0)
            for mark in entry.marks
            if mark.hide and mark.first <= frame <= mark.last
            if is_inside((face := mark.at(frame)).box, picture.frames[0].size)
        ]
        flow = self._session.variants.parts(**look | AS_MARKED | {"seed": 0}).flow()
        return flow.hide(picture, listed=Listed(faces)).picture.frames[0].rgb()
