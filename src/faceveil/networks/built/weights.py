"""The file that holds a restorer or parser that faceveil trained."""

from pathlib import Path

from safetensors import safe_open
from safetensors.torch import load_file, save
from torch import nn

from faceveil.core.documents import header, require_header
from faceveil.core.errors import FaceveilError, ModelError
from faceveil.networks.built.restorers import FAMILIES

VERSION = 1


def to_bytes(module: nn.Module) -> bytes:
    """Filters are kept in half precision, which halves the file."""
    family = next(name for name, kind in FAMILIES.items() if type(module) is kind)
    tensors = {
        name: (tensor.half() if tensor.ndim > 1 else tensor).contiguous()
        for name, tensor in module.state_dict().items()
    }
    facts = header("weights", VERSION) | {"family": family}
    return save(tensors, {name: str(value) for name, value in facts.items()})


def is_ours(path: Path) -> bool:
    try:
        with safe_open(path, "pt") as file:
            return bool((file.metadata() or {}).get("format") == "faceveil-weights")
    except Exception:  # Whatever else it is, its own loader will say what is wrong.
        return False


def load(path: Path) -> nn.Module:
    try:
        with safe_open(path, "pt") as file:
            facts = file.metadata()
        require_header(facts, "weights", VERSION, path)
        module = FAMILIES[facts["family"]]()
        module.load_state_dict(load_file(path))
    except FaceveilError:
        raise
    except Exception as error:  # safetensors and PyTorch share no narrower base.
        problem = f"cannot be loaded ({error}). Give a file from `faceveil train`."
        raise ModelError(problem, path) from error
    return module
