"""Coverage, damage, JPEG fidelity and whole-process time on WIDER FACE photos, beside the peers."""

import argparse
import json
import tempfile
from pathlib import Path

import cv2
import numpy as np
from harness import load
from peers import add_peer_options, tools

from faceveil import Hider

SURVIVING_DETAIL = 0.3
VISIBLE_CHANGE = 24


def detail(rgb):
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(np.float32)
    return cv2.GaussianBlur(grey, (0, 0), 0.7) - cv2.GaussianBlur(grey, (0, 0), 1.5)


def score(source, output, boxes):
    """For each face, its shorter side and whether it is hidden; and the share changed elsewhere."""
    before, after = load(source), load(output)
    was, now = detail(before), detail(after)
    away, faces = np.ones(was.shape, bool), []
    for x, y, w, h in boxes:
        away[max(y - h // 2, 0) : y + h + h // 2, max(x - w // 2, 0) : x + w + w // 2] = False
        if min(w, h) > 0 and max(w, h) >= 20:
            old, new = was[y : y + h, x : x + w], now[y : y + h, x : x + w]
            faces.append((min(w, h), (old * new).sum() < SURVIVING_DETAIL * (old * old).sum()))
    changed = cv2.absdiff(before, after).max(2) > VISIBLE_CHANGE
    return faces, (changed & away).sum() / max(away.sum(), 1)


def fidelity(source, hider):
    """PSNR of the saved JPEG over the pixels that no cover changed before it was encoded."""
    result = hider.hide(source)
    before, after = (
        load(source),
        cv2.imdecode(np.frombuffer(result.content, "u1"), cv2.IMREAD_COLOR_RGB),
    )
    outside = (np.atleast_3d(result.pixels) == before).all(2)
    squared = (before[outside].astype(np.float32) - after[outside]) ** 2
    return 10 * np.log10(255**2 / max(squared.mean() if squared.size else 0, 1e-5))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wider", type=Path, help="A folder with images/ and boxes.json.")
    add_peer_options(parser)
    parser.add_argument("--count", type=int, help="Use only the first photos.")
    arguments = parser.parse_args()
    boxes = dict(
        list(json.loads((arguments.wider / "boxes.json").read_text()).items())[: arguments.count]
    )
    with tempfile.TemporaryDirectory() as scratch:
        inputs = Path(scratch, "in")
        inputs.mkdir()
        for name in boxes:
            (inputs / name).write_bytes((arguments.wider / "images" / name).read_bytes())
        for tool, (work, pattern) in tools(arguments).items():
            outputs = Path(scratch, tool)
            outputs.mkdir()
            cost = work(inputs, outputs)
            scores = [
                score(inputs / name, outputs / pattern.format(Path(name).stem), boxes[name])
                for name in boxes
            ]
            sides, hidden = np.array([face for faces, _ in scores for face in faces]).T
            print(
                f"{tool}: {cost.seconds:.2f} s for {len(boxes)} photos, "
                f"hid {hidden[sides >= 20].mean():.1%} of {(sides >= 20).sum()} faces of 20 px "
                f"({hidden.mean():.1%} of {len(hidden)} by the longer side), "
                f"changed {np.mean([share for _, share in scores]):.2%} elsewhere",
                flush=True,
            )
        ours, hider = Path(scratch, "faceveil"), Hider()
        decibels = [fidelity(inputs / name, hider) for name in boxes]
        growth = [(ours / name).stat().st_size / (inputs / name).stat().st_size for name in boxes]
        print(
            "PSNR outside the covers, least and median:", np.quantile(decibels, [0, 0.5]).round(1)
        )
        print("photos under 45 dB:", (np.array(decibels) < 45).sum())
        print("file size, median and most:", np.quantile(growth, [0.5, 1]).round(2))


if __name__ == "__main__":
    main()
