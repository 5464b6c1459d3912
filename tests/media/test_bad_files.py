import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pictures import encoded, portrait
from PIL import Image, ImageFile

from faceveil import PictureError
from faceveil.media.read import read_picture

KINDS = ["JPEG", "PNG", "WEBP", "TIFF", "HEIF", "AVIF", "GIF", "BMP", "PPM"]
SMALL = {kind: encoded(portrait().reduce(4), kind) for kind in KINDS}


@pytest.mark.parametrize("kind", KINDS)
def test_a_cut_file_is_named_with_cause_and_fix(kind, tmp_path):
    path = tmp_path / "cut.bin"
    path.write_bytes(SMALL[kind][: len(SMALL[kind]) * 2 // 3])
    with pytest.raises(PictureError, match=r"cut\.bin: is a damaged.*export it again"):
        read_picture(path)


@pytest.mark.filterwarnings("ignore")
@given(st.sampled_from(KINDS), st.integers(0, 300), st.binary(min_size=1, max_size=3))
def test_damage_gives_a_picture_or_a_picture_error(kind, place, junk):
    content = SMALL[kind][:place] + junk + SMALL[kind][place + len(junk) :]
    try:
        outcome = read_picture(content).frames[0].rgb().shape[2]
    except PictureError as error:
        outcome = error.problem[-1]
    assert outcome in (3, ".")


def test_too_many_pixels_are_refused_before_decoding(monkeypatch):
    header = b"IHDR" + struct.pack(">II", 30_000, 30_000) + SMALL["PNG"][24:29]
    bomb = SMALL["PNG"][:12] + header + zlib.crc32(header).to_bytes(4) + SMALL["PNG"][33:]
    monkeypatch.setattr(ImageFile.ImageFile, "load", lambda self: pytest.fail("decoded"))
    with pytest.raises(PictureError, match=r"900 megapixels, and the limit is 250"):
        read_picture(bomb)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
def test_damaged_exif_does_not_cost_the_picture(kind):
    source = encoded(portrait(), kind, exif=b"Exif\0\0garbage that is not TIFF")
    assert read_picture(source).frames[0].size == portrait().size


def test_float_samples_are_refused():
    with pytest.raises(PictureError, match="8 or 16 bits"):
        read_picture(encoded(Image.new("F", (9, 9)), "TIFF"))


@pytest.mark.parametrize(
    "array", [np.zeros((4, 4, 3)), np.zeros((3, 9, 9), "u1"), np.zeros((0, 4), "u1")]
)
def test_unfit_arrays_are_refused(array):
    with pytest.raises(PictureError, match="The array"):
        read_picture(array)
