"""Nothing but the picture's own pixels may pass from an input to its output."""

import io

import numpy as np
import pillow_heif
import pytest
import tifffile
from pictures import FACE, encoded, frames, inside, is_gone, opened, portrait, scenery
from PIL import Image, PngImagePlugin
from PIL.ExifTags import GPS, IFD, Base

import faceveil

SECRET = "Secret Subject"
KINDS = ["JPEG", "PNG", "WEBP", "TIFF", "HEIF", "AVIF"]


def tagged(kind):
    exif = Image.Exif()
    exif.update({Base.Artist: SECRET, Base.ImageDescription: SECRET, Base.Make: "Cameras Ltd"})
    exif[IFD.Exif] = {
        Base.CameraOwnerName: SECRET,
        Base.BodySerialNumber: SECRET,
        Base.MakerNote: SECRET.encode(),
        Base.DateTimeOriginal: "2020:02:03 04:05:06",
        Base.ISOSpeedRatings: 400,
        Base.FNumber: 2.8,
    }
    exif[IFD.GPSInfo] = {GPS.GPSLatitude: (1.0, 2.0, 3.0), GPS.GPSMapDatum: SECRET}
    text = PngImagePlugin.PngInfo()
    text.add_text("Author", SECRET)
    extras = {"xmp": f"<x>{SECRET}</x>".encode(), "comment": SECRET, "pnginfo": text}
    return encoded(portrait(), kind, exif=exif.tobytes(), **extras)


@pytest.mark.parametrize("kind", [*KINDS, "GIF"])
def test_no_metadata_survives(kind):
    source = tagged(kind)
    output = faceveil.hide(source, faces=[FACE]).content
    assert SECRET.encode() in source
    assert SECRET.encode() not in output
    assert not {Base.Make, IFD.Exif, IFD.GPSInfo} & set(opened(output).getexif())


@pytest.mark.parametrize("kind", KINDS)
def test_keep_metadata_adds_only_camera_settings_and_dates(kind):
    output = faceveil.hide(tagged(kind), faces=[FACE], keep_metadata=True).content
    image = opened(output)
    tags = {**image.getexif(), **image.getexif().get_ifd(IFD.Exif)}
    assert tags[Base.Make] == "Cameras Ltd"
    assert tags[Base.DateTimeOriginal] == "2020:02:03 04:05:06"
    assert float(tags[Base.FNumber]) == pytest.approx(2.8)
    assert IFD.GPSInfo not in tags
    assert SECRET.encode() not in output


def test_jpeg_loses_thumbnail_second_picture_and_trailer():
    copy = encoded(portrait(), "JPEG")
    thumbnail = b"\xff\xe3" + (len(copy) + 2).to_bytes(2) + copy
    both = encoded(portrait(), "MPO", save_all=True, append_images=[portrait()], extra=thumbnail)
    output = faceveil.hide(both + copy + b"ftypmp42").content
    assert both.count(b"\xff\xd8\xff") >= 3
    assert output.count(b"\xff\xd8\xff") == 1
    assert output.index(b"\xff\xd9") == len(output) - 2


def test_heic_loses_its_thumbnail():
    source = encoded(portrait(), "HEIF", thumbnails=[128])
    output = faceveil.hide(source).content
    counts = [
        len(pillow_heif.open_heif(io.BytesIO(c)).info["thumbnails"]) for c in (source, output)
    ]
    assert counts == [1, 0]


def test_tiff_loses_reduced_copies():
    file = io.BytesIO()
    with tifffile.TiffWriter(file) as writer:
        writer.write(np.array(portrait()), subifds=1)
        for _ in range(2):
            writer.write(np.array(portrait().reduce(4)), subfiletype=1)
    with tifffile.TiffFile(io.BytesIO(faceveil.hide(file.getvalue()).content)) as output:
        assert len(output.pages) == 1
        assert not output.pages[0].subifds


@pytest.mark.parametrize("inverted", [False, True])
def test_a_face_drawn_only_in_alpha_is_found(inverted):
    alpha = np.array(portrait().convert("L"))
    alpha = ~alpha if inverted else alpha
    source = encoded(Image.fromarray(np.dstack([np.zeros((*alpha.shape, 3), "u1"), alpha])), "PNG")
    assert is_gone(alpha, frames(faceveil.hide(source).content)[0][..., 3])


def test_a_face_under_transparent_pixels_is_found():
    image = portrait()
    image.putalpha(0)
    assert is_gone(image, frames(faceveil.hide(encoded(image, "PNG")).content)[0])


@pytest.mark.parametrize("kind", ["PNG", "GIF", "BMP", "TIFF"])
def test_the_palette_does_not_remember_the_face(kind):
    def hidden(face_colour):
        pixels = np.array(scenery().quantize(60).convert("RGB"))
        pixels[inside(FACE)] = face_colour
        source = encoded(Image.fromarray(pixels).quantize(), kind)
        return faceveil.hide(source, faces=[FACE], seed=1).content

    assert hidden((250, 3, 7)) == hidden((1, 2, 251))


def test_a_pillow_image_brings_no_metadata_along():
    result = faceveil.hide(opened(tagged("JPEG")), faces=[FACE])
    assert SECRET.encode() not in result.content + encoded(result.image, "JPEG")
