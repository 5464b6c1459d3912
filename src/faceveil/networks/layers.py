"""Reads tensors from inside an ONNX graph."""

from collections.abc import Sequence
from pathlib import Path

import onnx

_LINEAR = ("Gemm", "MatMul", "Conv")


def with_outputs(path: Path, names: Sequence[str]) -> onnx.ModelProto:
    """The graph with exactly these outputs, which may be inner tensors."""
    model = onnx.load(path)
    declared = {output.name: output for output in model.graph.output}
    chosen = [declared.get(name) or onnx.ValueInfoProto(name=name) for name in names]
    del model.graph.output[:]
    model.graph.output.extend(chosen)
    return model


def task_layer(path: Path, output: str) -> str:
    """The features from which the last linear layer computes `output`."""
    makers = {name: node for node in onnx.load(path).graph.node for name in node.output}
    name = output
    while node := makers.get(name):
        name = next((given for given in node.input if given in makers), "")
        # A product with a single column only averages, as an expected age does.
        if node.op_type in _LINEAR and name and makers[name].op_type != "Softmax":
            return str(name)
    return output
