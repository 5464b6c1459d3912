"""PNG and animated PNG."""

from io import BytesIO

import cv2
from PIL import Image, PngImagePlugin

from faceveil.media.codecs import SizeCheck
from faceveil.media.codecs.common import (
    allowed_tags,
    read_frames,
    save_frames,
    save_image,
    save_with_opencv,
)
from faceveil.media.formats import PNG
from faceveil.media.picture import Picture

_SIGNATURE_END, _DEPTH_AT, _HEADER_END = 8, 24, 33
_COLOUR_CHUNK_LENGTHS = {b"gAMA": 4, b"cHRM": 32, b"sRGB": 1, b"cICP": 4}
_COMPRESSION = 3  # Higher levels cost photos much time for little gain.


def read(file: BytesIO, check: SizeCheck) -> Picture:
    image = PngImagePlugin.PngImageFile(file)
    depth = file.getvalue()[_DEPTH_AT]
    deep_colour = depth == 16 and image.mode != "I;16"
    if image.mode == "L" and "transparency" in image.info:
        # Pillow widens 2-bit and 4-bit samples to 8 bits, but not the transparent value.
        largest = 2**depth - 1
        image.info["transparency"] = (image.info["transparency"] & largest) * (255 // largest)
    default_image = image.default_image
    picture = read_frames(image, PNG, check, deep=file if deep_colour else None)
    picture.encoding = {"chunks": _colour_chunks(file), "default_image": default_image}
    if picture.frames[0].palette_size and not picture.animated:
        picture.frames[0].palette_size = 2**depth
    return picture


def _colour_chunks(file: BytesIO) -> dict[bytes, bytes]:
    file.seek(_SIGNATURE_END)
    stream = PngImagePlugin.ChunkStream(file)
    chunks = {}
    while (chunk := stream.read())[0] != b"IDAT":
        name, start, length = chunk
        if _COLOUR_CHUNK_LENGTHS.get(name) == length:
            chunks[name] = file.read(length)
        file.seek(start + length + 4)
    return chunks


def write(picture: Picture) -> bytes:
    frame, encoding = picture.frames[0], picture.encoding_for(PNG)
    info = PngImagePlugin.PngInfo()
    for name, content in encoding.get("chunks", {}).items():
        info.add(name, content)
    if frame.is_deep and frame.stored.shape[2] > 1:
        # OpenCV writes the pixels, and the tags come from a one-pixel file of Pillow's.
        pixels = save_with_opencv(frame.samples, ".png", cv2.IMWRITE_PNG_COMPRESSION, _COMPRESSION)
        donor = save_image(Image.new("RGB", (1, 1)), PNG, pnginfo=info, **allowed_tags(picture))
        tags = donor[_HEADER_END : donor.rindex(b"IDAT") - 4]
        return pixels[:_HEADER_END] + tags + pixels[_HEADER_END:]
    options = {"pnginfo": info, "compress_level": _COMPRESSION}
    if frame.palette_size:
        options["bits"] = frame.palette_size.bit_length() - 1
    if encoding.get("default_image"):
        durations = [round(later.duration) for later in picture.frames[1:]]
        options |= {"default_image": True, "duration": durations}
    return save_frames(picture, PNG, **options)
