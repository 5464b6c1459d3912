"""Users' own networks, imitated by wrapping the built-in one."""

import numpy as np
import onnx
import onnx2fx
import pytest
import torch
from onnx import TensorProto, helper, numpy_helper

import faceveil
from faceveil.networks import recogniser, samples
from faceveil.networks.description import Description, Preparation
from faceveil.networks.from_onnx import _prelu
from faceveil.networks.recogniser import Recogniser
from faceveil.store.catalogue import DATA

ONE, OTHER = samples.portraits()


@pytest.fixture(autouse=True)
def fewer_blends(monkeypatch):
    monkeypatch.setattr(recogniser, "blends", lambda: samples.blends()[:200])


def wrapped(path, shape=(3, 112, 112), before=(), after=()):
    """The built-in network between extra operators, each (name, constants, attributes)."""
    model = onnx.load(DATA / "builtin.onnx")
    graph = model.graph

    def chain(steps, first, last):
        names = [first, *(f"{first}{index}" for index in range(len(steps))), last]
        for index, (operator, constants, attributes) in enumerate([*steps, ("Identity", [], {})]):
            labels = [f"{names[index]}_{place}" for place in range(len(constants))]
            graph.initializer.extend(map(numpy_helper.from_array, constants, labels))
            yield helper.make_node(
                operator, [names[index], *labels], [names[index + 1]], **attributes
            )

    nodes = [
        *chain(before, "given", graph.input[0].name),
        *graph.node,
        *chain(after, graph.output[0].name, "result"),
    ]
    del graph.node[:], graph.input[:]
    graph.node.extend(nodes)
    graph.input.append(helper.make_tensor_value_info("given", TensorProto.FLOAT, [1, *shape]))
    graph.output.insert(0, helper.make_tensor_value_info("result", TensorProto.FLOAT, None))
    onnx.save(model, path)
    return path


def features(model):
    return Recogniser(faceveil.Settings(model=model)).network.features(ONE)


def test_a_description_gives_size_order_scaling_and_output(tmp_path):
    undo = [
        ("Transpose", [], {"perm": [0, 3, 1, 2]}),
        ("Gather", [np.array([2, 1, 0])], {"axis": 1}),
        ("AveragePool", [], {"kernel_shape": [2, 2], "strides": [2, 2]}),
        ("Div", [np.float32([127.5])], {}),
    ]
    path = wrapped(tmp_path / "net.onnx", (224, 224, 3), undo, [("Neg", [], {})])
    with pytest.raises(faceveil.ModelError, match=r"net\.onnx: takes .*TOML"):
        features(path)
    text = 'channels = "BGR"\r\nrange = [0, 255]\r\nmean = 127.5\r\noutputs = "features"\r\n'
    path.with_suffix(".toml").write_text(text, encoding="utf-8-sig")
    assert np.corrcoef(features(path), features("builtin"))[0, 1] > 0.97
    result = faceveil.hide(ONE, method="frem", aligned=True, paper=True, model=path)
    assert faceveil.verify(result.content, ONE, model=path).similarity >= 0.6


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("chanels = 'rgb'", "unknown field 'chanels'"),
        ("channels = 'hsv'", "at channels"),
        ("std = 0", "std no 0"),
        ("size = ", "syntax error"),
        ("version = 2", "reads version 1"),
    ],
)
def test_a_wrong_description_names_its_fault(text, cause, tmp_path):
    (tmp_path / "net.toml").write_text(text)
    with pytest.raises(faceveil.UsageError, match=f"net.toml.*{cause}"):
        Description.load(tmp_path / "net.toml")


def test_crop_and_grey_are_the_same_in_numpy_and_torch():
    description = Description(size=(30, 20), crop=(10, 40, 30, 20), channels="grey", range=(0, 1))
    face = ONE[None] / np.float32(255)
    expected = face[:, 40:60, 10:40] @ [0.299, 0.587, 0.114]
    assert Preparation(description, np.array)(face)[0] == pytest.approx(expected, abs=1e-5)
    in_torch = Preparation(description, torch.tensor)(torch.tensor(face))
    assert in_torch[0].numpy() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("factor", [0, np.nan])
def test_a_blind_network_is_refused_with_the_reason(factor, tmp_path):
    path = wrapped(tmp_path / "blind.onnx", before=[("Mul", [np.float32([factor])], {})])
    with pytest.raises(faceveil.ModelError, match="cannot tell the two sample portraits apart"):
        features(path)


def test_features_that_are_not_centred_work(tmp_path):
    offset = np.full(1, 4 * features("builtin").std(), np.float32)
    path = wrapped(tmp_path / "offset.onnx", after=[("Add", [offset], {})])
    assert not faceveil.verify(ONE, OTHER, model=path).match
    result = faceveil.hide(ONE, method="frem", aligned=True, model=path)
    assert faceveil.verify(result.content, ONE, model=path, key=result.key).similarity >= 0.9
    assert faceveil.verify(result.content, OTHER, model=path, key=result.key).similarity < 0.5


def test_any_torch_module_works_and_is_left_as_it_was():
    module = torch.nn.Sequential(
        onnx2fx.convert(str(DATA / "builtin.onnx")), torch.nn.PReLU(init=1)
    )
    result = faceveil.hide(ONE, method="frem", aligned=True, paper=True, model=module)
    assert faceveil.verify(result.content, ONE).similarity >= 0.59
    assert module.training
    assert all(weight.requires_grad and weight.grad is None for weight in module.parameters())


@pytest.mark.parametrize("model", ["nowhere.onnx", "yunet", __file__])
def test_what_is_no_recogniser_is_refused(model, cli):
    run = cli("verify", "a.png", "b.png", "--model", model)
    assert run.code == 3
    assert model in run.err


def test_our_prelu_has_pytorchs_values_and_gradient():
    maps = torch.linspace(-2, 2, 48).reshape(1, 3, 4, 4).requires_grad_()
    slope = torch.tensor([0.2, -0.5, 1.5])
    ours, theirs = _prelu(maps, slope.view(3, 1, 1)), torch.prelu(maps, slope)
    assert torch.allclose(ours, theirs)
    assert torch.allclose(*(torch.autograd.grad(y.square().sum(), maps)[0] for y in (ours, theirs)))
