"""Every format comes out as it went in, less the face."""

import io
import struct
import zlib

import cv2
import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from pictures import (
    FACE,
    encoded,
    frames,
    inside,
    is_gone,
    opened,
    outside,
    portrait,
    psnr,
    scenery,
)
from PIL import Image, ImageCms, PngImagePlugin

import faceveil
from faceveil.media.read import read_picture

PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
HIDER = faceveil.Hider(seed=1)


def in_mode(mode):
    image = portrait()
    if mode in ("RGBA", "LA"):
        image.putalpha(Image.linear_gradient("L").resize(image.size).point(lambda v: 128 + v // 2))
    return image.quantize() if mode == "P" else image.convert(mode)


@pytest.mark.parametrize(
    ("kind", "mode"),
    [("PNG", mode) for mode in ("RGB", "RGBA", "L", "LA", "P")]
    + [("TIFF", mode) for mode in ("RGB", "RGBA", "L", "LA", "P", "CMYK")]
    + [("BMP", mode) for mode in ("RGB", "L", "P")]
    + [("GIF", "P"), ("PPM", "L"), ("PPM", "RGB"), ("WEBP", "RGB"), ("WEBP", "RGBA")],
)
def test_lossless_formats_change_only_under_the_cover(kind, mode):
    source = encoded(in_mode(mode), kind, lossless=True)
    output = HIDER.hide(source).content
    assert (opened(output).format, opened(output).mode) == (kind, mode)
    (before,), (after,) = frames(source), frames(output)
    assert is_gone(before, after)
    assert (before == after)[outside(before.shape)].all()


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "BMP", "PPM"])
def test_one_bit_pictures_stay_one_bit(kind):
    source = encoded(portrait().convert("1"), kind)
    output = HIDER.hide(source, faces=[FACE]).content
    (before,), (after,) = frames(source), frames(output)
    assert opened(output).mode == "1"
    assert is_gone(before, after)
    assert (before == after)[outside(before.shape)].all()


@pytest.mark.parametrize("kind", ["WEBP", "HEIF", "AVIF"])
def test_lossy_formats_are_kept(kind):
    source = encoded(portrait(), kind, quality=70)
    output = HIDER.hide(source).content
    (before,), (after,) = frames(source, "RGB"), frames(output, "RGB")
    assert opened(output).format == kind
    assert is_gone(before, after)
    assert psnr(before[outside(before.shape)], after[outside(before.shape)]) > 36


@pytest.mark.parametrize(
    ("mode", "options"),
    [
        ("RGB", {"quality": 50}),
        ("RGB", {"quality": 95}),
        ("RGB", {"quality": 85, "subsampling": 1, "progressive": True}),
        ("RGB", {"quality": 92, "subsampling": 0, "optimize": True}),
        ("RGB", {"quality": 90, "keep_rgb": True}),
        ("L", {}),
        ("CMYK", {}),
    ],
)
def test_jpeg_keeps_45_decibels_and_its_size(mode, options):
    source = encoded(portrait().convert(mode), "JPEG", **options)
    output = HIDER.hide(source).content
    (before,), (after,) = frames(source, "RGB"), frames(output, "RGB")
    assert opened(output).mode == mode
    assert is_gone(before, after)
    assert psnr(before[outside(before.shape)], after[outside(before.shape)]) >= 45
    assert 0.6 < len(output) / len(source) < 1.1


@pytest.mark.parametrize("sampling", ["411", "440"])
def test_jpeg_with_a_rare_sampling_keeps_45_decibels(sampling):
    option = [
        cv2.IMWRITE_JPEG_SAMPLING_FACTOR,
        getattr(cv2, f"IMWRITE_JPEG_SAMPLING_FACTOR_{sampling}"),
    ]
    source = cv2.imencode(".jpg", np.array(portrait())[..., ::-1], [*option, 1, 80])[1].tobytes()
    assert (
        psnr(frames(source, "RGB")[0], frames(HIDER.hide(source, faces=[]).content, "RGB")[0]) > 45
    )


def test_photoshops_cmyk_keeps_45_decibels_and_its_layout():
    inks = np.array(portrait().convert("CMYK"))
    layout = {"colorspace": "CMYK", "outcolorspace": "YCCK", "subsampling": "444"}
    source = bytes(imagecodecs.jpeg8_encode(~inks, level=80, **layout))
    output = HIDER.hide(source, faces=[]).content
    assert psnr(frames(source, "RGB")[0], frames(output, "RGB")[0]) > 45
    assert opened(output).info["adobe_transform"] == 2


STORED_AS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


@pytest.mark.parametrize(
    ("kind", "orientation"),
    [("JPEG", number) for number in STORED_AS]
    + [(kind, 6) for kind in ("PNG", "TIFF", "WEBP", "HEIF", "AVIF")],
)
def test_orientation_tags_are_honoured(kind, orientation):
    upright = portrait().crop((0, 0, 251, 283))
    exif = Image.Exif()
    exif[0x0112] = orientation
    source = encoded(upright.transpose(STORED_AS[orientation]), kind, exif=exif.tobytes())
    result = HIDER.hide(source)
    (before,), (after,) = frames(source, "RGB"), frames(result.content, "RGB")
    assert result.faces[0].box.overlap(faceveil.Box(*FACE)) > 0.7
    assert is_gone(upright, after)
    least = 45 if kind == "JPEG" else 35
    assert psnr(before[outside(before.shape)], after[outside(before.shape)]) >= least


def deep_portrait(channels, peak=65535):
    picture = np.array(portrait().convert({1: "L", 3: "RGB", 4: "RGBA"}[channels])) / 256
    return ((picture + np.random.default_rng(0).random(picture.shape) / 256) * peak).astype("u2")


def opencv_read(content):
    return cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)


@pytest.mark.parametrize(
    ("suffix", "channels", "peak"),
    [(suffix, channels, 65535) for suffix in (".png", ".tif") for channels in (1, 3, 4)]
    + [(".pgm", 1, 65535), (".ppm", 3, 65535), (".png", 1, 1023)],
)
def test_all_16_bits_are_kept(suffix, channels, peak):
    before = deep_portrait(channels, peak)
    stored = before if channels == 1 else before[..., [2, 1, 0, 3][:channels]]
    after = opencv_read(HIDER.hide(cv2.imencode(suffix, stored)[1].tobytes()).content)
    assert after.dtype == np.uint16
    assert is_gone(stored, after)
    assert (stored == after)[outside(stored.shape)].all()


@pytest.mark.parametrize("layout", ["contig", "separate"])
@pytest.mark.parametrize("orientation", [1, 6])
def test_deep_tiff_layouts(layout, orientation):
    upright, file = deep_portrait(3), io.BytesIO()
    stored = np.rot90(upright) if orientation == 6 else upright
    stored = stored.transpose(2, 0, 1) if layout == "separate" else stored
    tags = [(274, "H", 1, orientation, True)]
    tifffile.imwrite(file, stored, photometric="rgb", planarconfig=layout, extratags=tags)
    after = tifffile.imread(io.BytesIO(HIDER.hide(file.getvalue()).content))
    assert is_gone(upright, after)
    assert (upright == after)[outside(upright.shape)].all()


def test_ten_bit_heic_and_avif_stay_ten_bit():
    deep, file = deep_portrait(3), io.BytesIO()
    pillow_heif.encode("RGB;16", deep.shape[1::-1], deep.tobytes(), file)
    avif = cv2.imencode(".avif", deep[..., ::-1] >> 6, [cv2.IMWRITE_AVIF_DEPTH, 10])[1].tobytes()
    heic_out, avif_out = (HIDER.hide(source).content for source in (file.getvalue(), avif))
    assert pillow_heif.open_heif(io.BytesIO(heic_out)).info["bit_depth"] == 10
    assert 255 < opencv_read(avif_out).max() < 1024
    for output in (heic_out, avif_out):
        before, after = np.array(portrait()), frames(output, "RGB")[0]
        assert is_gone(before, after)
        assert psnr(before[outside(before.shape)], after[outside(before.shape)]) > 30


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF", "AVIF"])
def test_colour_profile_is_kept(kind):
    output = HIDER.hide(encoded(portrait(), kind, icc_profile=PROFILE), faces=[FACE]).content
    assert opened(output).info["icc_profile"] == PROFILE


@pytest.mark.parametrize("suffix", [".png", ".tif", ".avif"])
def test_colour_profile_is_kept_with_deep_colour(suffix, tmp_path):
    file = io.BytesIO()
    tifffile.imwrite(file, deep_portrait(3), iccprofile=PROFILE)
    HIDER.hide(file.getvalue(), tmp_path / f"out{suffix}", faces=[FACE])
    frame = read_picture(tmp_path / f"out{suffix}").frames[0]
    assert frame.is_deep
    assert frame.profile == PROFILE


@pytest.mark.parametrize("kind", ["GIF", "PNG", "WEBP", "AVIF", "TIFF", "HEIF"])
def test_every_frame_and_page_is_hidden(kind):
    shifts = (0, 30, -40)
    pages = [Image.fromarray(np.roll(portrait(), shift, axis=1)) for shift in shifts]
    timing = {} if kind in ("TIFF", "HEIF") else {"duration": [100, 200, 300], "loop": 2}
    source = encoded(pages[0], kind, save_all=True, append_images=pages[1:], **timing)
    output = HIDER.hide(source).content
    for shift, before, after in zip(shifts, frames(source), frames(output), strict=True):
        assert is_gone(before, after, (FACE[0] + shift, *FACE[1:]))
        assert kind not in ("GIF", "PNG", "TIFF") or (before == after)[230:].all()
    if timing:
        assert [frame.duration for frame in read_picture(output).frames] == timing["duration"]
        assert kind == "AVIF" or opened(output).info["loop"] == 2


def test_tiff_pages_keep_their_own_size_and_mode():
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as writer:
        for page in (np.array(scenery().convert("L")), deep_portrait(3), np.array(portrait())):
            writer.write(page)
    with tifffile.TiffFile(io.BytesIO(HIDER.hide(file.getvalue()).content)) as output:
        grey, deep, colour = (page.asarray() for page in output.pages)
    assert (grey == scenery().convert("L")).all()
    assert deep.dtype == np.uint16
    assert is_gone(deep_portrait(3), deep)
    assert is_gone(portrait(), colour)


def test_transparent_gif_stays_transparent():
    image = portrait().quantize(255)
    image.paste(255, (0, 250, 256, 288))
    later = Image.fromarray(np.roll(image, 9, axis=0))
    later.putpalette(image.getpalette())
    options = {"transparency": 255, "disposal": 2, "optimize": False}
    source = encoded(image, "GIF", save_all=True, append_images=[later], **options)
    for before, after in zip(frames(source), frames(HIDER.hide(source).content), strict=True):
        assert (before[..., 3] == after[..., 3]).all()


@pytest.mark.parametrize("mode", ["RGBA", "P", "L"])
def test_working_in_strips_changes_nothing(mode, monkeypatch):
    source = encoded(in_mode(mode), "PNG")
    whole = HIDER.hide(source, faces=[FACE]).content
    monkeypatch.setattr("faceveil.media.picture._STRIP_PIXELS", 3000)
    assert HIDER.hide(source, faces=[FACE]).content == whole


def test_four_bit_grey_keeps_its_transparent_value():
    file = io.BytesIO(b"\x89PNG\r\n\x1a\n")
    file.seek(8)
    PngImagePlugin.putchunk(file, b"IHDR", struct.pack(">II5B", 2, 1, 4, 0, 0, 0, 0))
    PngImagePlugin.putchunk(file, b"tRNS", b"\0\x0f")
    PngImagePlugin.putchunk(file, b"IDAT", zlib.compress(b"\0\x1f"))
    PngImagePlugin.putchunk(file, b"IEND")
    assert frames(HIDER.hide(file.getvalue()).content, "LA")[0].tolist() == [[[17, 255], [255, 0]]]


def test_bmp_keeps_alpha():
    source = cv2.imencode(".bmp", np.array(in_mode("RGBA"))[..., [2, 1, 0, 3]])[1].tobytes()
    before, after = opencv_read(source), opencv_read(HIDER.hide(source).content)
    assert (before == after)[outside(before.shape)].all()


@pytest.mark.parametrize("suffix", "jpg png webp heic avif tif gif bmp ppm".split())  # noqa: SIM905
@pytest.mark.parametrize("mode", ["RGBA", "LA", "P", "CMYK", "I;16"])
def test_any_picture_converts_to_any_format(mode, suffix, tmp_path):
    image = Image.fromarray(deep_portrait(1)) if mode == "I;16" else in_mode(mode)
    HIDER.hide(encoded(image, "TIFF"), tmp_path / f"out.{suffix}", faces=[FACE])
    after = read_picture(tmp_path / f"out.{suffix}").frames[0].rgb()
    assert is_gone(portrait(), after)
    assert not is_gone(portrait(), after, (20, 220, 200, 60))


def test_frames_are_never_dropped_to_fit_a_format(tmp_path):
    source = encoded(portrait(), "GIF", save_all=True, append_images=[portrait().rotate(5)])
    with pytest.raises(faceveil.PictureError, match=r"2 frames.*\.gif"):
        HIDER.hide(source, tmp_path / "out.jpg", faces=[FACE])
    assert not any(tmp_path.iterdir())


@given(
    st.sampled_from(["PNG", "GIF", "BMP", "TIFF"]),
    st.integers(1, 40),
    st.integers(1, 40),
    st.integers(1, 256),
)
def test_any_palette_picture_is_exact_outside_the_cover(kind, width, height, colours):
    rng = np.random.default_rng([width, height, colours])
    image = Image.fromarray(rng.integers(colours, size=(height, width), dtype=np.uint8))
    image.putpalette(rng.bytes(3 * colours))
    source, box = encoded(image, kind), (0, 0, 6, 6)
    (before,), (after,) = frames(source), frames(HIDER.hide(source, faces=[box]).content)
    after[inside(box, 2)] = before[inside(box, 2)]
    assert (before == after).all()
