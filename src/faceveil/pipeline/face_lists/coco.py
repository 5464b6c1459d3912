"""Boxes from COCO JSON."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from faceveil.core.documents import validated
from faceveil.core.errors import UsageError
from faceveil.core.face import EVERY_FRAME, Face
from faceveil.pipeline.face_lists.boxes import checked_box
from faceveil.pipeline.finding import Listed

_FACE_CATEGORY = re.compile(r"(?<![a-z])(face|head)s?(?![a-z])", re.IGNORECASE)


@dataclass
class _Image:
    id: int | str
    file_name: str
    width: int | None = None
    height: int | None = None


@dataclass
class _Annotation:
    image_id: int | str
    bbox: tuple[float, float, float, float]
    category_id: int | str | None = None


@dataclass
class _Category:
    id: int | str
    name: str


@dataclass
class _Coco:
    images: list[_Image]
    annotations: list[_Annotation]
    categories: list[_Category] = field(default_factory=list)


def read(document: Any, path: Path) -> Iterator[tuple[str, Listed]]:
    """Where some categories are faces or heads, the others are left out. Else every box counts."""
    coco = validated(_Coco, document, path)
    images = {str(image.id): image for image in coco.images}
    if len(images) < len(coco.images):
        raise UsageError("gives one id to two images. Make the ids unique.", path)
    others = {str(c.id) for c in coco.categories if not _FACE_CATEGORY.search(c.name)}
    if len(others) == len(coco.categories):
        others = set()
    for index, annotation in enumerate(coco.annotations):
        if (image := images.get(str(annotation.image_id))) is None:
            problem = (
                f"annotation {index} has the image_id {annotation.image_id}, which no image has."
            )
            raise UsageError(f"{problem} Correct it.", path)
        if str(annotation.category_id) not in others:
            face = Face(
                checked_box(annotation.bbox, f"annotation {index}", path), frame=EVERY_FRAME
            )
            size = (image.width, image.height) if image.width and image.height else None
            yield image.file_name, Listed([face], size=size, knows_frames=False)
