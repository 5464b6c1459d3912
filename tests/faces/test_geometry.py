import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from onnx import TensorProto, helper, numpy_helper

from faceveil import Face
from faceveil.core.settings import Covering
from faceveil.faces.align import TEMPLATE, alignment
from faceveil.faces.cover import cover_for
from faceveil.faces.yunet import OnnxScanner

CANVAS = slice(-900, 1100), slice(-900, 1100)


def face_at(size, nose=0.5, flipped=False):
    points = [(0.3, 0.4), (0.7, 0.4), (nose, 0.6), (0.35, 0.8), (0.65, 0.8)]
    points = [(x * size, (1 - y if flipped else y) * size) for x, y in points]
    return Face((0, 0, size, size), tuple(points))


@given(st.floats(-180, 180), st.floats(0.2, 9), st.floats(-500, 500))
def test_alignment_undoes_any_similarity(angle, scale, shift):
    landmarks = cv2.transform(TEMPLATE[None], cv2.getRotationMatrix2D((shift, 3), angle, scale))
    assert cv2.transform(landmarks, alignment(landmarks[0]))[0] == pytest.approx(TEMPLATE, abs=1e-6)


@given(
    st.integers(4, 150),
    st.floats(0, 1),
    st.floats(0, 1),
    st.booleans(),
    st.sampled_from(["box", "ellipse"]),
)
def test_every_cover_holds_the_whole_box(size, nose, margin, head, shape):
    cover = cover_for(face_at(size, nose), Covering(margin=margin, head=head, shape=shape))
    assert cover.mask(slice(0, size), slice(0, size)).all()


def test_the_cover_scales_with_the_face():
    small, large = (cover_for(face_at(size), Covering()).mask(*CANVAS).sum() for size in (50, 500))
    assert large / small == pytest.approx(100, rel=0.05)


def test_hair_is_above_the_face_whichever_way_up():
    upright, flipped = (cover_for(face_at(100, flipped=f), Covering(head=True)) for f in (0, 1))
    assert -upright.top == flipped.bottom - 100 > upright.bottom - 100


def test_a_turned_head_has_its_ear_covered():
    cover = cover_for(face_at(100, nose=0.95), Covering())
    assert cover.left < -45
    assert cover.right == 120


def stand_in_yunet():
    """It declares 640x640, as the real one does. Its heads see a face in a bright cell of 16 px."""
    biases = {"cls": [-20], "obj": [20], "bbox": [0.5, 0.25, np.log(2), np.log(3)]}
    biases["kps"] = np.arange(10) / 8
    nodes, weights = [], {}
    for level, stride in enumerate((8, 16, 32)):
        size = {"kernel_shape": [stride] * 2, "strides": [stride] * 2}
        nodes.append(helper.make_node("AveragePool", ["input"], [f"level{level}"], **size))
        for head, bias in biases.items():
            stem, width = f"bbox_head.multi_level_{head}.{level}", len(bias)
            red = np.zeros((width, 3, 1, 1))
            red[0, 2] = (head == "cls" and stride == 16) * (20 + np.log(0.64 / 0.36)) / 255
            centre = np.zeros((width, 1, 3, 3))
            centre[..., 1, 1] = 1
            weights |= {f"{stem}.conv1.weight": red, f"{stem}.conv1.bias": bias}
            weights |= {f"{stem}.conv2.weight": centre, f"{stem}.conv2.bias": np.zeros(width)}
            inputs = [f"level{level}", f"{stem}.conv1.weight", f"{stem}.conv1.bias"]
            nodes.append(helper.make_node("Conv", inputs, [stem]))
    graph = helper.make_graph(
        nodes,
        "stand-in",
        [helper.make_tensor_value_info("input", TensorProto.FLOAT, [1, 3, 640, 640])],
        [],
        [numpy_helper.from_array(np.array(v, np.float32), name) for name, v in weights.items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 11)], ir_version=6)


def test_the_onnx_scanner_decodes_yunets_outputs(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    (tmp_path / "yunet.onnx").write_bytes(stand_in_yunet().SerializeToString())
    picture = np.zeros((50, 70, 3), np.uint8)
    picture[32:48, 48:64, 0] = 255  # Row 2 and column 3.
    (row,) = OnnxScanner(tmp_path / "yunet.onnx").scan(picture, 0.5)
    expected = [40, 12, 72, 60, 48, 34, 52, 38, 56, 42, 60, 46, 64, 50, 0.8]
    assert row == pytest.approx(expected, abs=1e-3)
