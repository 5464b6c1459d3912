"""Rewrites YuNet's ONNX graph to take any size and run faster. What it computes stays the same."""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

# Each output row holds these for one cell: two logits, then a box and five points in cells.
_HEADS = ("cls", "obj", "bbox", "kps")
_COLUMNS = 16


def prepared(path: Path) -> bytes:
    """A graph from `input`, BGR planes, to `rows`, which lists the cells of all three scales."""
    model = onnx.load(path)
    graph = model.graph
    weights = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    added = {"shape": np.array([-1, _COLUMNS])}
    nodes = list(graph.node)
    for level in range(3):
        # Four narrow heads waste most of each vector instruction, and together they fill two.
        stems = [f"bbox_head.multi_level_{head}.{level}" for head in _HEADS]
        source = next(n.input[0] for n in graph.node if f"{stems[0]}.conv1.weight" in n.input)
        for layer, shape in (("conv1", {}), ("conv2", {"group": _COLUMNS, "pads": [1] * 4})):
            name = f"{layer}.{level}"
            for part in ("weight", "bias"):
                pieces = [weights[f"{stem}.{layer}.{part}"] for stem in stems]
                added[f"{name}.{part}"] = np.concatenate(pieces)
            inputs = [source, f"{name}.weight", f"{name}.bias"]
            nodes.append(helper.make_node("Conv", inputs, [source := name], **shape))  # type: ignore[arg-type]
        nodes.append(helper.make_node("Transpose", [source], [f"cells.{level}"], perm=[0, 2, 3, 1]))
        nodes.append(helper.make_node("Reshape", [f"cells.{level}", "shape"], [f"rows.{level}"]))
    nodes.append(helper.make_node("Concat", [f"rows.{i}" for i in range(3)], ["rows"], axis=0))

    needed, kept = {"rows"}, []
    for node in reversed(nodes):
        if needed.intersection(node.output):
            needed.update(node.input)
            kept.append(node)
    rewritten = helper.make_graph(
        kept[::-1],
        "yunet",
        # With the channels known, ONNX Runtime keeps its own layout through the pooling layers.
        [helper.make_tensor_value_info("input", TensorProto.FLOAT, [1, 3, "height", "width"])],
        [helper.make_tensor_value_info("rows", TensorProto.FLOAT, ["cells", _COLUMNS])],
        [
            numpy_helper.from_array(v, name)
            for name, v in (weights | added).items()
            if name in needed
        ],
    )
    whole = helper.make_model(
        rewritten, opset_imports=model.opset_import, ir_version=model.ir_version
    )
    return bytes(whole.SerializeToString())
