"""Turns folders of photos into aligned faces with the teacher's answers."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import onnx
import torch

from faceveil.core.arrays import Floats, Pixels
from faceveil.core.runtime import onnx_session
from faceveil.faces import sightings
from faceveil.faces.align import align
from faceveil.faces.yunet import open_scanner
from faceveil.media.read import read_picture
from faceveil.pipeline.inputs import collect
from faceveil.pipeline.workers import in_parallel
from faceveil.training.distil import Lessons

_TIGHT_CROP, _LOOSE_CROP = (100, 14), (156, 0)  # The side to scan at, and the border to add.
_FLOOR = 0.6


def gather(labelled: Sequence[Path], unlabelled: Sequence[Path], teacher: Path) -> Lessons:
    """Labelled photos are loose crops named PERSON_ANYTHING. The others are tight crops."""
    scanner, model = open_scanner(), onnx.load(teacher)
    last_residual = [node for node in model.graph.node if node.op_type == "Add"][-1].output[0]
    model.graph.output.append(onnx.ValueInfoProto(name=last_residual))
    session = onnx_session(model.SerializeToString())

    def lesson(item: tuple[Path, str, tuple[int, int]]) -> tuple[Pixels, Floats, Floats] | None:
        path, _, (side, border) = item
        rgb = read_picture(path).frames[0].rgb()
        scale = side / max(rgb.shape)
        small = cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        found = scanner.scan(np.pad(small, [(border, border)] * 2 + [(0, 0)]), _FLOOR)
        if len(found) == 0:
            return None
        points = found[sightings.sizes(found).argmax(), 4 : sightings.SCORE].reshape(5, 2)
        face = align(rgb, (points - border + 0.5) / scale - 0.5)
        planes = face.transpose(2, 0, 1)[None] / np.float32(127.5) - 1
        features, hint = session.run(None, {session.get_inputs()[0].name: planes})
        return face, features[0], hint[0].astype(np.float16)

    items = [(i.path, str(i.path), _TIGHT_CROP) for i in collect(unlabelled)[0]]
    items += [(i.path, i.path.name.partition("_")[0], _LOOSE_CROP) for i in collect(labelled)[0]]
    done = dict(in_parallel(lesson, items, None))
    usable = [(item[1], *answer) for item in items if (answer := done[item])]
    names, *columns = zip(*usable, strict=True)
    people = np.unique(names, return_inverse=True)[1]
    return Lessons(*(torch.from_numpy(np.array(column)) for column in (*columns, people)))
