"""InsightFace's verification sets: pickles that are read without running their code."""

import io
import pickle
import pickletools
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from faceveil.core.errors import UsageError

MAX_BYTES = 2**30


class _Inert:
    """Stands in for NumPy's array and dtype, and only keeps the bytes that it is given."""

    def __init__(self, *arguments: Any) -> None:
        self.content = arguments[0] if arguments else b""

    def __setstate__(self, state: Any) -> None:
        self.content = state[-1]


class _DataOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("_codecs", "encode"):  # How protocol 2 spells bytes.
            return lambda text, _: text.encode("latin-1")
        is_array = name in ("_reconstruct", "_frombuffer", "ndarray", "dtype")
        if module.partition(".")[0] == "numpy" and is_array:
            return _Inert
        raise pickle.UnpicklingError(f"it asks to run {module}.{name}")


def _content(value: Any) -> Any:
    return value.content if isinstance(value, _Inert) else value


def _unpickled(content: bytes) -> tuple[list[bytes], list[bool]]:
    for count, (code, argument, _) in enumerate(pickletools.genops(content)):
        # The unpickler would allocate a table as long as this index.
        if code.name.endswith("PUT") and int(argument or 0) > count + 1:
            raise ValueError("its memo is out of order")
    pictures, flags = _DataOnly(io.BytesIO(content), encoding="bytes").load()
    pictures = [_content(picture) for picture in pictures]
    if not all(isinstance(picture, bytes | bytearray) for picture in pictures):
        raise ValueError("its pictures are not encoded files")
    if len(pictures) != 2 * len(_content(flags)) or not pictures:
        raise ValueError("it does not have two pictures for each flag")
    return list(map(bytes, pictures)), list(map(bool, _content(flags)))


def read_bin(path: Path) -> tuple[list[bytes], list[int], list[tuple[int, int]]]:
    """The distinct pictures, whom each shows as far as the flags tell, and the pairs."""
    if path.stat().st_size > MAX_BYTES:
        raise UsageError(f"is over the limit of {MAX_BYTES >> 30} GiB. Give a smaller set.", path)
    try:
        listed, same = _unpickled(path.read_bytes())
    except Exception as error:  # A damaged pickle can raise nearly every built-in type.
        problem = f"is not an InsightFace verification set ({error}). Download it again."
        raise UsageError(problem, path) from error
    index = {picture: number for number, picture in enumerate(dict.fromkeys(listed))}
    pairs = np.array([index[picture] for picture in listed]).reshape(-1, 2)
    links = coo_array((np.ones(sum(same)), pairs[same].T), shape=(len(index), len(index)))
    return list(index), connected_components(links)[1].tolist(), list(map(tuple, pairs.tolist()))
