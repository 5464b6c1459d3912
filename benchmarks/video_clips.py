"""Checks faceveil's outputs for folders of clips: faces, timing, tags, streams and sound."""

import argparse
import tempfile
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from harness import Aligner, hide
from photos import SURVIVING_DETAIL, detail

ALLOWED_TAGS = {"encoder", "major_brand", "minor_version", "compatible_brands"}


def upright_frames(path):
    with av.open(path) as file:
        for frame in file.decode(video=0):
            turns = round(frame.rotation / 90)
            yield np.ascontiguousarray(np.rot90(frame.to_ndarray(format="rgb24"), turns))


def facts(path):
    """What an output must share with its source."""
    with av.open(path) as file:
        stream, times = file.streams.video[0], []
        for frame in file.decode(stream):
            times.append(frame.pts * stream.time_base)
        found = {
            "timestamps": times,
            "last frame's length": round(float(frame.duration * stream.time_base), 3),
            "size": (frame.width, frame.height, frame.rotation),
            "pixel shape": stream.sample_aspect_ratio or Fraction(1),
            "depth": frame.format.components[0].bits,
            "colour": (frame.color_primaries, frame.color_trc, frame.colorspace),
            "range": frame.color_range == 2,
            "container": file.format.name,
        }
    with av.open(path) as file:
        sound = list(file.decode(audio=0)) if file.streams.audio else []
        found["sound"] = b"".join(part.to_ndarray().tobytes() for part in sound)
        found["sound's start"] = sound and round(sound[0].time, 3)
    return found


def leftovers(path):
    with av.open(path) as file:
        kinds = [stream.type for stream in file.streams if stream.type != "audio"]
        tags = {name.lower() for name in file.metadata} - ALLOWED_TAGS
    return [*tags, *(["streams"] if kinds != ["video"] else [])]


def surviving_faces(source, output, detector):
    """How many faces the detector finds in all frames of the source, and how many survive."""
    found = survived = 0
    for before, after in zip(upright_frames(source), upright_frames(output), strict=True):
        if not (faces := detector.faces(before)):
            continue
        was, now = detail(before), detail(after)
        for x, y, w, h in (face[:4].astype(int) for face in faces):
            old, new = (d[max(y, 0) : y + h, max(x, 0) : x + w] for d in (was, now))
            found += 1
            shared, energy = (old * new).sum(), (old * old).sum()
            # Among thousands of covers, a few have edges that follow a faint face by chance.
            correlates = shared > 0.5 * np.sqrt(energy * (new * new).sum())
            survived += int(correlates and shared > SURVIVING_DETAIL * energy)
    return found, survived


def fidelity(source, output):
    """The median PSNR of the left eighth of the frame, where these clips have no face."""
    pairs = zip(upright_frames(source), upright_frames(output), strict=True)
    return np.median([cv2.PSNR(*(p[:, : p.shape[1] // 8] for p in pair)) for pair in pairs])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("yunet", type=Path, help="YuNet's ONNX file, run here through OpenCV.")
    parser.add_argument("folders", type=Path, nargs="+")
    arguments = parser.parse_args()
    detector = Aligner(arguments.yunet)
    for folder in arguments.folders:
        with tempfile.TemporaryDirectory() as scratch:
            hide(folder, "-o", scratch, "--keep-audio")
            for source in sorted(folder.iterdir()):
                output = Path(scratch, source.name)
                old, new = facts(source), facts(output)
                faults = [name for name in old if old[name] != new[name]] + leftovers(output)
                found, survived = surviving_faces(source, output, detector)
                print(
                    f"{source.name}: {survived} of {found} faces survive, "
                    f"{fidelity(source, output):.1f} dB, "
                    f"{output.stat().st_size / source.stat().st_size:.2f} of the size, "
                    f"faults: {', '.join(faults) or 'none'}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
