"""Runs faceveil, Blurry and deface over a folder at their default settings."""

import shutil
import tempfile
from pathlib import Path

from harness import hide, run


def add_peer_options(parser):
    parser.add_argument("yunet", type=Path, help="YuNet's ONNX file.")
    parser.add_argument("--blurry", type=Path, help="Blurry's program, in its own environment.")
    parser.add_argument("--deface", type=Path, help="deface's program, in its own environment.")


def tools(arguments):
    """By name: a function of input and output folders, and the name it gives an output."""

    def faceveil(with_onnx, *options):
        def work(inputs, outputs):
            with tempfile.TemporaryDirectory() as store:
                if with_onnx:
                    shutil.copy(arguments.yunet, store)
                return hide(inputs, "-o", outputs, *options, env={"FACEVEIL_MODELS": store})

        return work, "{}.jpg"

    def blurry(inputs, outputs):
        return run(arguments.blurry, "-o", outputs, *sorted(inputs.iterdir()))

    def deface(inputs, outputs):
        for photo in inputs.iterdir():  # It writes beside its inputs.
            shutil.copyfile(photo, outputs / photo.name)
        return run(arguments.deface, outputs)

    found = {
        "faceveil": faceveil(True),
        "faceveil, solid": faceveil(True, "--method", "solid"),
        "faceveil with yuface": faceveil(False),
    }
    if arguments.blurry:
        found["Blurry"] = blurry, "{}.blurry.jpg"
    if arguments.deface:
        found["deface"] = deface, "{}_anonymized.jpg"
    return found
