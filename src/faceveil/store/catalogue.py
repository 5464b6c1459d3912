"""The networks that faceveil knows by name or by hash."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

DATA = Path(__file__).parent.parent / "data"


@dataclass(frozen=True)
class Entry:
    name: str
    job: str
    file: str
    sha256: str
    licence: str
    repository: str | None = None  # On Hugging Face. None for files that are shipped or brought.
    description: dict[str, Any] = field(default_factory=dict)  # How it differs from a bare network.


CATALOGUE = {
    entry.name: entry
    for entry in (
        Entry(
            "builtin",
            "recogniser",
            "builtin.onnx",
            "0a94c40b04276e13ac64d122bea7d3340b1cc6716f4b4959acc2b401b6ab964c",
            "non-commercial research only (trained on CelebA and FairFace)",
        ),
        Entry(
            "yunet",
            "detector",
            "face_detection_yunet_2023mar.onnx",
            "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
            "MIT",
            "opencv/face_detection_yunet",
        ),
        Entry(
            "sface",
            "recogniser",
            "face_recognition_sface_2021dec.onnx",
            "0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79",
            "Apache-2.0",
            "opencv/face_recognition_sface",
            {"range": (0, 255)},
        ),
        Entry(
            "auraface",
            "recogniser",
            "glintr100.onnx",
            "a7933ea5330113b01c9b60351d8f4c33003f145d8470ac5f0e52ee2effe25c60",
            "Apache-2.0",
            "fal/AuraFace-v1",
        ),
        Entry(
            "arcface",
            "recogniser",
            "w600k_r50.onnx",
            "4c06341c33c2ca1f86781dab0e829f88ad5b64be9fba56e56bc9ebdefc619e43",
            "non-commercial research only (InsightFace)",
        ),
    )
}
