"""Notices the damage that FFmpeg would play past in silence."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from faceveil.core.errors import PictureError
from faceveil.media.video.containers import Container

_MOST_PARTS = 100_000
_TRANSPORT_PACKETS = (188, 192)
_SEGMENT = b"\x18\x53\x80\x67"
_LONGEST_FRAMING = 256  # The bytes that Matroska may put between two packets.


def damaged(cause: str) -> PictureError:
    return PictureError(f"is a damaged video ({cause}). Copy or export it again.")


def require_whole(path: Path, kind: Container) -> None:
    """Compares the file's length with what its headers declare. MPEG declares none."""
    with path.open("rb") as file:
        length = os.fstat(file.fileno()).st_size
        ends = {"mov": _box_ends, "matroska": _segment_end, "avi": _riff_ends}.get(kind.demuxer)
        declared = max(ends(file), default=0) if ends else 0
    if kind.demuxer == "mpegts" and all(length % packet for packet in _TRANSPORT_PACKETS):
        raise damaged("it is cut short, in the middle of a packet")
    if declared > length:
        raise damaged(f"it is cut short, at {length} of {declared} bytes")


def _box_ends(file: BinaryIO) -> Iterator[int]:
    end = 0
    for _ in range(_MOST_PARTS):
        head = file.read(16)
        size = int.from_bytes(head[:4])
        # Phones append data of their own, which need not be a box.
        if not size or head[4:8] not in b"ftyp moov mdat moof free wide skip sidx uuid".split():
            return
        end += max(int.from_bytes(head[8:]) if size == 1 else size, 8)
        yield end
        file.seek(min(end, 2**40))


def _riff_ends(file: BinaryIO) -> Iterator[int]:
    end = 0
    for _ in range(_MOST_PARTS):
        head = file.read(8)
        if head[:4] != b"RIFF" or (size := int.from_bytes(head[4:], "little")) == 2**32 - 1:
            return
        end += 8 + size
        yield end
        file.seek(end)


def _segment_end(file: BinaryIO) -> Iterator[int]:
    before, _, rest = file.read(256).partition(_SEGMENT)
    if rest and rest[0]:
        width = 9 - rest[0].bit_length()
        unknown = 2 ** (7 * width) - 1  # As a live recording writes it.
        if (size := int.from_bytes(rest[:width]) & unknown) != unknown:
            yield len(before) + len(_SEGMENT) + width + size


class Losses:
    """Hears every packet. Most containers are read on from the next sound spot after damage."""

    def __init__(self, source: Any, stream: Any, kind: Container) -> None:
        self._stream, self._demuxer = stream, kind.demuxer
        self._length, self._seconds = source.size, (source.duration or 0) / 1e6
        self._place: int | None = None
        self._reached = 0.0
        self._is_after_hole = False
        self._last_time: int | None = None

    def hear(self, packet: Any) -> None:
        if packet.is_corrupt:
            raise damaged(f"data is missing after {self._reached:.1f} s")
        if not packet.size or packet.pos is None:
            return
        is_transport = self._demuxer == "mpegts"
        if self._demuxer in ("matroska", "mpegts") and self._place is not None:
            # Skipped bytes alone may be an index or padding, and skipped time a still picture.
            self._is_after_hole |= packet.pos - self._place > _LONGEST_FRAMING
        framing = packet.size // 16 + 1024 if is_transport else 0
        self._place = max(self._place or 0, packet.pos + packet.size + framing)
        time = packet.dts if packet.pts is None or is_transport else packet.pts
        if time is None:
            return
        if packet.stream_index == self._stream.index:
            jump = 0 if self._last_time is None else time - self._last_time
            is_in_order = is_transport or packet.is_keyframe
            if self._is_after_hole and is_in_order and jump > 1.5 * packet.duration > 0:
                raise damaged(f"data is missing after {self._reached:.1f} s")
            self._is_after_hole, self._last_time = False, max(time, self._last_time or time)
        end = float((time + (packet.duration or 0)) * packet.time_base)
        self._reached = max(self._reached, end)

    def finish(self) -> None:
        unread = self._length - (self._place or 0)
        ends_early = self._reached < self._seconds - 0.1 and unread > 2 * _LONGEST_FRAMING
        if ends_early and self._demuxer in ("matroska", "avi"):
            raise damaged(f"only {self._reached:.1f} of {self._seconds:.1f} s can be read")
