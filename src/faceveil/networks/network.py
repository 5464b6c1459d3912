"""A frozen network, and the ways of naming one."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol
from weakref import WeakValueDictionary

import numpy as np

from faceveil.core.arrays import ALIGNED_SIZE, Floats, Pixels, unit
from faceveil.core.errors import ModelError
from faceveil.core.runtime import onnx_session
from faceveil.networks.description import Description, Prediction, Preparation
from faceveil.networks.samples import portraits
from faceveil.store.catalogue import CATALOGUE
from faceveil.store.files import pull, sha256_of

if TYPE_CHECKING:
    import torch

Differentiable = Callable[["torch.Tensor"], "torch.Tensor"]
DESCRIPTION_HINT = "Describe its input in a TOML file beside it (docs/models.md)."


class Network(Protocol):
    name: str
    fingerprint: str  # Of the weights.
    description: Description
    is_recogniser: bool  # Whether the catalogue says so.

    def outputs(self, face: Pixels) -> list[Floats]:
        """Each described output for one aligned face, flattened."""

    def features(self, face: Pixels) -> Floats:
        """Those outputs, joined."""

    def task_layer(self) -> "Network":
        """The network that gives the features behind this one's first output."""

    def differentiable(self, device: "torch.device") -> Differentiable:
        """A function from 1 x 112 x 112 x 3 RGB in 0..1 to features, with gradients."""


class OnnxNetwork:
    """Runs in ONNX Runtime. PyTorch is loaded only when gradients are asked for."""

    def __init__(self, path: Path, description_file: Path | None) -> None:
        self.name, self.path = str(path), path
        try:
            self.fingerprint = sha256_of(path)
            self._session = onnx_session(str(path))
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            problem = f"cannot be loaded ({error}). Give an ONNX file or a catalogue name."
            raise ModelError(problem, path) from error
        if description_file is None and path.with_suffix(".toml").exists():
            description_file = path.with_suffix(".toml")
        known = next((e for e in CATALOGUE.values() if e.sha256 == self.fingerprint), None)
        self.is_recogniser = known is not None and known.job == "recogniser"
        given = _catalogued(known.description) if known else None
        if description_file:
            given = Description.load(description_file)
        self.description = self._completed(given)
        self._converted: dict[torch.device, Differentiable] = {}
        self._prepare: Preparation[Floats] = Preparation(self.description, lambda array: array)

    def _completed(self, given: Description | None) -> Description:
        """Fills in what the graph itself declares."""
        inputs = self._session.get_inputs()
        if len(inputs) != 1 or len(shape := inputs[0].shape) != 4:
            raise ModelError("does not take one batch of pictures. Give a recogniser.", self.path)
        description = given or Description()
        layout = description.layout or ("nhwc" if shape[3] in (1, 3) else "nchw")
        height, width, channels = shape[1:] if layout == "nhwc" else (*shape[2:], shape[1])
        size = tuple(side if isinstance(side, int) else ALIGNED_SIZE for side in (width, height))
        if given is None and (size != (ALIGNED_SIZE, ALIGNED_SIZE) or channels == 1):
            raise ModelError(f"takes {shape}, not 112x112x3. {DESCRIPTION_HINT}", self.path)
        names = [output.name for output in self._session.get_outputs()]
        if missing := set(description.outputs) - set(names):
            problem = f"has no output {min(missing)!r}. Its description may name: {names}."
            raise ModelError(problem, self.path)
        return replace(
            description,
            layout=layout,
            size=description.size or (size[0], size[1]),
            outputs=description.outputs or (names[0],),
        )

    def outputs(self, face: Pixels) -> list[Floats]:
        prepared = np.ascontiguousarray(self._prepare(face[None] / np.float32(255)))
        feed = {self._session.get_inputs()[0].name: prepared}
        return [part.ravel() for part in self._session.run(list(self.description.outputs), feed)]

    def features(self, face: Pixels) -> Floats:
        return np.concatenate(self.outputs(face))

    def task_layer(self) -> "OnnxNetwork":
        from faceveil.networks.layers import task_layer, with_outputs

        inner, names = copy(self), (task_layer(self.path, self.description.outputs[0]),)
        inner.description = replace(self.description, outputs=names, predictions=())
        inner._session = onnx_session(with_outputs(self.path, names).SerializeToString())
        inner._converted = {}
        return inner

    def differentiable(self, device: "torch.device") -> Differentiable:
        from faceveil.networks.from_onnx import differentiable_onnx

        if device not in self._converted:
            self._converted[device] = differentiable_onnx(self, device)
        return self._converted[device]


def _catalogued(fields: dict[str, Any]) -> Description:
    predictions = tuple(Prediction(**given) for given in fields.get("predictions", ()))
    return replace(Description(**fields), predictions=predictions)


_in_use: "WeakValueDictionary[object, OnnxNetwork]" = WeakValueDictionary()


def _opened(path: Path, description: Path | None) -> OnnxNetwork:
    """All who use the same files at the same time share one loaded network."""
    files = (path, description or path.with_suffix(".toml"))
    key = tuple((file, file.is_file() and sha256_of(file)) for file in files)
    network = _in_use.get(key) or OnnxNetwork(path, description)
    _in_use[key] = network
    return network


def open_model(model: Any, description: Path | None) -> Network:
    if not isinstance(model, str | Path):
        from faceveil.networks.from_torch import TorchNetwork

        return TorchNetwork(model, description)
    if isinstance(model, str) and model in CATALOGUE:
        if CATALOGUE[model].job not in ("recogniser", "predictor"):
            raise ModelError(f"{model} is not a recogniser. See `faceveil models list`.")
        return _opened(pull(CATALOGUE[model]), description)
    if not Path(model).is_file():
        raise ModelError("is neither a file nor a name in `faceveil models list`.", model)
    return _opened(Path(model), description)


def require_discerning(network: Network) -> None:
    """Each sample portrait must be nearer to its own mirror image than to the other person."""
    try:
        plain, mirrored = (
            unit(np.stack([network.features(np.ascontiguousarray(face)) for face in faces]))
            for faces in (portraits(), portraits()[:, :, ::-1])
        )
    except Exception as error:  # Whatever the user's network raises.
        problem = f"does not run on an aligned face ({error}). {DESCRIPTION_HINT}"
        raise ModelError(problem, network.name) from error
    same = np.linalg.norm(plain - mirrored, axis=1).max()
    different = np.linalg.norm(plain - mirrored[::-1], axis=1).min()
    if not different > max(1.15 * same, 0.02):
        raise ModelError(
            "cannot tell the two sample portraits apart, so it is no face recogniser or its input "
            f"is scaled wrongly. {DESCRIPTION_HINT}",
            network.name,
        )
