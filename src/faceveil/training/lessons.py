"""Turns folders of photos into aligned faces with the teacher's answers."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import torch

from faceveil.core.arrays import Floats, Pixels, as_planes
from faceveil.core.runtime import onnx_session
from faceveil.faces.align import align
from faceveil.pipeline.inputs import collect
from faceveil.training.distil import Lessons
from faceveil.training.portraits import from_portraits


def gather(labelled: Sequence[Path], unlabelled: Sequence[Path], teacher: Path) -> Lessons:
    """Labelled photos are named PERSON_ANYTHING."""
    model = onnx.load(teacher)
    last_residual = [node for node in model.graph.node if node.op_type == "Add"][-1].output[0]
    model.graph.output.append(onnx.ValueInfoProto(name=last_residual))
    session = onnx_session(model.SerializeToString())

    def lesson(path: Path, rgb: Pixels, points: Floats) -> tuple[Pixels, Floats, Floats]:
        face = align(rgb, points)
        features, hint = session.run(None, {session.get_inputs()[0].name: as_planes(face)[None]})
        return face, features[0], hint[0].astype(np.float16)

    names = {source.path: str(source.path) for source in collect(unlabelled)[0]}
    names |= {source.path: source.path.name.partition("_")[0] for source in collect(labelled)[0]}
    done = from_portraits(list(names), lesson)
    people = np.unique([names[path] for path in done], return_inverse=True)[1]
    columns = zip(*done.values(), strict=True)
    return Lessons(*(torch.from_numpy(np.array(column)) for column in (*columns, people)))
