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
    "convolutional": "7e376db637f652b16b846a5392f0b80c88fb45981084ea0d03035b6bab234335",
    "codebook": "7e376db637f652b16b846a5392f0b80c88fb45981084ea0d03035b6bab234335",
    "attention": "7e376db637f652b16b846a5392f0b80c88fb45981084ea0d03035b6bab234335",
    "convolutional-augmented": "7e376db637f652b16b846a5392f0b80c88fb45981084ea0d03035b6bab234335",
    "codebook-augmented": "7e376db637f652b16b846a5392f0b80c88fb45981084ea0d03035b6bab234335",
    "parser": "49e4bddd3bbf1aad59476858c51a49bc64ceec65af3c3758aa4d7ff910a6f5ab",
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
            "867fea11db9329e40d928b1bedf6c241df5b84842353a98af7de8e5285aedacd",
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
