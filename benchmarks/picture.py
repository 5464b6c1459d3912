"""Draws docs/methods.jpg: each method above what a restorer that it never met recovers."""

import tempfile
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageFont

import faceveil
from faceveil.faces.align import align
from faceveil.networks.restorer import open_restorer

ROOT, SIDE, GAP, LEFT, TOP = Path(__file__).parent.parent, 168, 6, 96, 28
COLUMNS = {
    "original": None,
    "mosaic": {"method": "mosaic", "cells": 12},
    "domco": {"method": "domco", "cells": 12},
    "frem": {"method": "frem"},
    "decoy (default)": {"cells": 12},
}

photo = np.array(Image.open(ROOT / "examples/astronaut.jpg"))
(face,) = faceveil.detect(photo)
restorer, font = open_restorer("attention", torch.device("cpu")), ImageFont.load_default(15)
sheet = Image.new("RGB", (LEFT + len(COLUMNS) * (SIDE + GAP), TOP + 2 * SIDE + GAP), "white")
draw = ImageDraw.Draw(sheet)
with tempfile.TemporaryDirectory() as folder:
    key = faceveil.new_key(Path(folder, "key"))
    for column, (name, options) in enumerate(COLUMNS.items()):
        keyed = {"key": key} if name == "frem" else {}
        output = faceveil.hide(photo, seed=1, **options, **keyed).pixels if options else photo
        seen, left = align(output, np.array(face.landmarks)), LEFT + column * (SIDE + GAP)
        x, y = face.box.centre
        draw.text((left + SIDE / 2, TOP / 2), name, "black", font, "mm")
        crop = Image.fromarray(output).crop((x - 105, y - 110, x + 105, y + 100))
        for line, tile in enumerate(
            [crop, Image.fromarray(restorer.restore(seen) if options else seen)]
        ):
            sheet.paste(tile.resize((SIDE, SIDE)), (left, TOP + line * (SIDE + GAP)))
for line, words in enumerate(("published", "what an\nattacker\nrestores")):
    place = (LEFT / 2, TOP + SIDE / 2 + line * (SIDE + GAP))
    draw.multiline_text(place, words, "black", font, "mm", align="center")
sheet.save(ROOT / "docs/methods.jpg", quality=88)
