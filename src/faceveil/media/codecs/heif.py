"""HEIC. Only top-level pictures are read, so thumbnails, depth maps and gain maps stay behind."""

from io import BytesIO
from typing import cast

import numpy as np
import pillow_heif

from faceveil.media.codecs import SizeCheck
from faceveil.media.exif import build_exif, camera_tags, read_tags
from faceveil.media.formats import HEIF
from faceveil.media.picture import Frame, Picture

QUALITY = 70
_MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}


def read(file: BytesIO, check: SizeCheck) -> Picture:
    source = pillow_heif.open_heif(file, convert_hdr_to_8bit=False)
    check(sum(image.size[0] * image.size[1] for image in source), len(source))
    frames = []
    for image in source:
        samples = np.atleast_3d(np.array(image))  # libheif has turned it upright.
        profile = cast(bytes | None, image.info.get("icc_profile")) or None
        frames.append(Frame(samples, "grey" if samples.shape[2] < 3 else "rgb", profile=profile))
    exif = read_tags(source.info.get("exif") or b"")
    encoding = {
        "primary": source.primary_index,
        "pages": [
            {name: image.info[name] for name in ("nclx_profile", "bit_depth") if name in image.info}
            for image in source
        ],
    }
    return Picture(frames, HEIF, encoding=encoding, camera=camera_tags(exif))


def write(picture: Picture) -> bytes:
    encoding = picture.encoding_for(HEIF)
    pages = encoding.get("pages", [{}] * len(picture.frames))
    output = pillow_heif.HeifFile()
    for frame, page in zip(picture.frames, pages, strict=True):
        mode = _MODES[frame.stored.shape[2]] + (";16" if frame.is_deep else "")
        image = output.add_frombytes(mode, frame.size, frame.samples.tobytes())
        image.info |= page | {
            "icc_profile": frame.profile,
            "exif": build_exif(picture.camera) or None,
        }
    file = BytesIO()
    output.save(
        file,
        quality=QUALITY,
        primary_index=encoding.get("primary", 0),
        enc_params={"preset": "ultrafast"},
    )
    return file.getvalue()
