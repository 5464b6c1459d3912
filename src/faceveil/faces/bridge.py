"""Covers the gaps that the detector leaves between the frames of an animation."""

from dataclasses import replace

from faceveil.core.face import Face

_REACH = 3


def bridged(frames: list[list[Face]]) -> list[list[Face]]:
    """Adds each sighting to the nearby frames that have no face at its place."""
    filled = [list(faces) for faces in frames]
    for distance in range(1, _REACH + 1):
        for index, faces in enumerate(filled):
            for near in (index - distance, index + distance):
                for face in frames[near] if 0 <= near < len(frames) else ():
                    if not any(face.box.overlap(other.box) > 0.2 for other in faces):
                        faces.append(replace(face, origin="interpolated", frame=index))
    return filled
