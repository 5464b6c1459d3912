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


_FROM_CELEBA_HQ = {
    "convolutional": "8a2410acc9a8ef546f8920d2eece778abef64a7124c56bfae1e92d3936040da1",
    "codebook": "ee7d2b5c7e465b531e70bd22d3aced2c87c68f201464e637dfceb54e4b5a31aa",
    "attention": "d2d906c0caa08aea693882d45ee020abe25d49e471f80f69a6c652863b058caa",
    "convolutional-augmented": "3105922e409ce34c88dba5d9af6714ed1f9f0af875b976b69a42217363d7a346",
    "codebook-augmented": "df3b501dcc4efe13270a9da139844155c04e5e45a035e0ee30875d2829bed8a7",
    "parser": "8a425dc4b1fffa780b111190ec0b07de48c18493ac2bcb83433ba69fa495179e",
}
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
            "builtin-judge",
            "recogniser",
            "builtin-judge.onnx",
            "11573f86f112842344cf530a0cc9e572691417ee3be7a58464d803838d5f358b",
            "non-commercial research only (trained on CelebA and FairFace)",
        ),
        Entry(
            "builtin-age",
            "predictor",
            "builtin-age.onnx",
            "c7b1756d3dd45a8fb59b663bbbe1f22396b9aa61669515158c935024aa7940c0",
            "CC BY 4.0 (trained on FairFace)",
            description={
                "outputs": ("age", "gender"),
                "predictions": [
                    {"task": "age", "output": "age"},
                    {"task": "attributes", "output": "gender"},
                ],
            },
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
        Entry(
            "expression",
            "predictor",
            "facial_expression_recognition_mobilefacenet_2022july.onnx",
            "4f61307602fc089ce20488a31d4e4614e3c9753a7d6c41578c854858b183e1a9",
            "Apache-2.0",
            "opencv/facial_expression_recognition",
            {"predictions": [{"task": "expression"}]},
        ),
        Entry(
            "genderage",
            "predictor",
            "genderage.onnx",
            "4fde69b1c810857b88c64a335084f1c3fe8f01246c9a191b48c7bb756d6652fb",
            "non-commercial research only (InsightFace)",
            description={
                "range": (0, 255),
                "crop": (-13, -7, 138, 138),  # One and a half times the face's box.
                "predictions": [
                    {"task": "attributes", "columns": (0, 1), "kind": "classes"},
                    {"task": "age", "columns": (2, 2), "scale": 100},
                ],
            },
        ),
        *(
            Entry(
                name,
                "parser" if name == "parser" else "restorer",
                f"{name}.safetensors",
                sha256,
                "non-commercial research only (trained on CelebA-HQ)",
            )
            for name, sha256 in _FROM_CELEBA_HQ.items()
        ),
    )
}
