"""The many-frame attack, FreM's readability and --keep, on clips of one person each."""

import argparse
import tempfile
from pathlib import Path

import cv2
import numpy as np
from harness import Aligner, Embedder, hide, unit
from video_clips import surviving_faces, upright_frames
from video_scale import encode

from faceveil import Settings
from faceveil.audit.many_frames import audit_videos
from faceveil.core.settings import Recognising
from faceveil.networks.recogniser import Recogniser


def mosaicked(clip, detector, cells):
    """Every frame under a fixed grid, as video editors make a mosaic."""
    side = None
    for frame in upright_frames(clip):
        side = side or round(detector.faces(frame)[0][2] / cells)
        height, width = frame.shape[:2]
        padded = cv2.copyMakeBorder(frame, 0, -height % side, 0, -width % side, cv2.BORDER_REFLECT)
        means = cv2.resize(padded, None, fx=1 / side, fy=1 / side, interpolation=cv2.INTER_AREA)
        yield means.repeat(side, 0).repeat(side, 1)[:height, :width].copy()


def attacks(clips, arguments, detector, scratch):
    judge = Recogniser(Recognising(model=arguments.judge))
    copies = [scratch / f"{index}.mp4" for index in range(len(clips))]
    for clip, copy in zip(clips, copies, strict=True):
        encode(copy, mosaicked(clip, detector, arguments.cells))
    audits = {"per-frame mosaic": audit_videos(clips, copies, judge=judge)}
    for settings in (Settings(method="mosaic", cells=arguments.cells), Settings()):
        audits[settings.method] = audit_videos(clips, settings=settings, judge=judge)
    for name, audit in audits.items():
        scores = [(one["one_frame"], one["merged"]) for one in audit.figures["many_frames"]]
        shown = [video["uncovered_frames"] for video in audit.figures["videos"]]
        print(f"{name}: {audit.verdict}; one frame and merged: {scores}; uncovered: {shown}")
    print(f"The judge's threshold is {judge.match_threshold:.2f}.", flush=True)


def readability(clips, arguments, detector, scratch):
    embed = Embedder(arguments.network)

    def features(clip):
        faces = ((frame, detector.faces(frame)) for frame in upright_frames(clip))
        return [embed(detector.crop(rgb, found[0])) if found else None for rgb, found in faces]

    for clip in clips:
        output = scratch / "frem.mp4"
        hide(clip, "-o", output, "--method", "frem", "--no-key", "--model", arguments.network)
        person = unit(np.mean([row for row in features(clip) if row is not None], axis=0))
        cosines = [0 if row is None else row @ person for row in features(output)]
        print(
            f"frem, {clip.name}: least and median cosine", np.quantile(cosines, [0, 0.5]).round(2)
        )


def choices(clips, detector, scratch):
    """The reference photo is a clip's middle frame. The next clip shows a stranger."""
    for own, other in zip(clips, clips[1:] + clips[:1], strict=True):
        frames, photo, output = list(upright_frames(own)), scratch / "one.png", scratch / "keep.mp4"
        cv2.imwrite(photo, frames[len(frames) // 2][..., ::-1])
        for name, clip in (("the person", own), ("a stranger", other)):
            hide(clip, "-o", output, "--keep", photo)
            found, visible = surviving_faces(clip, output, detector)
            print(f"--keep, {own.name}: {name} is visible in {visible} of {found}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("yunet", type=Path)
    parser.add_argument("network", type=Path, help="The network that FreM is refined for.")
    parser.add_argument("judge", type=Path, help="Another recogniser, which judges the attack.")
    parser.add_argument("clips", type=Path, nargs="+", help="Each of a different person.")
    parser.add_argument("--cells", type=int, default=12)
    parts = ["attack", "frem", "keep"]
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()
    detector = Aligner(arguments.yunet)
    with tempfile.TemporaryDirectory() as folder:
        if "attack" in arguments.parts:
            attacks(arguments.clips, arguments, detector, Path(folder))
        if "frem" in arguments.parts:
            readability(arguments.clips, arguments, detector, Path(folder))
        if "keep" in arguments.parts:
            choices(arguments.clips, detector, Path(folder))


if __name__ == "__main__":
    main()
