"""Times each feature through each interface, on a small input and a large one.

The command line is timed as a whole process. Python and HTTP have their networks loaded.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import cv2
import httpx
from harness import FACEVEIL, run
from sets import each, row
from video_scale import RE_ENCODE

import faceveil

TOKEN = "benchmark"
SLOW_METHODS = ("frem", "domco")


def seconds(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def command(*words):
    return run(FACEVEIL, *words).seconds


def folder_of(photos, folder):
    folder.mkdir()
    for index, photo in enumerate(photos):
        shutil.copy(photo, folder / f"{index}.jpg")
    return folder


def recode_photos(folder):
    each(lambda path: cv2.imencode(".jpg", cv2.imread(path)), list(folder.iterdir()))


@contextmanager
def server(*options):
    words = [FACEVEIL, "serve", "--port", "0", *map(str, options)]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield next(line for line in process.stderr if "http://" in line).split()[-1]
        finally:
            process.terminate()


class Timings:
    def __init__(self, given, work, url):
        self.given, self.work, self.url = given, work, url
        self.client = httpx.Client(
            base_url=url, headers={"Authorization": f"Bearer {TOKEN}"}, timeout=600
        )
        self.key = faceveil.new_key(work / "key")
        crowds, portraits = (sorted(f.rglob("*.jpg")) for f in (given.photos, given.portraits))
        self.one = folder_of(portraits[:1], work / "one")
        self.crowds = folder_of(crowds[: given.count], work / "crowds")
        self.portraits = folder_of(portraits[: given.count], work / "portraits")
        self.few = folder_of(portraits[: max(given.count // 5, 2)], work / "few")

    def fresh(self):
        return Path(tempfile.mkdtemp(dir=self.work))

    def post(self, route, folder, **query):
        def send(path):
            self.client.post(route, content=path.read_bytes(), params=query).raise_for_status()

        each(send, list(folder.iterdir()))

    def show(self, feature, size, *cells):
        row(feature, size, *("" if cell is None else cell for cell in cells))

    def blurry(self, *inputs):
        return self.given.blurry and run(self.given.blurry, "-o", self.fresh(), *inputs).seconds

    def method(self, name):
        key = {"key": self.key} if name == "frem" else {}
        hider = faceveil.Hider(method=name, **key)
        hider.hide_files(self.one, self.fresh())
        self.post("/v1/hide", self.one, method=name)
        for folder in (self.one, self.few if name in SLOW_METHODS else self.crowds):
            self.show(
                name,
                len(list(folder.iterdir())),
                command("hide", folder, "-o", self.fresh(), "--method", name),
                seconds(hider.hide_files, folder, self.fresh()),
                seconds(lambda folder=folder: self.post("/v1/hide", folder, method=name)),
                seconds(recode_photos, folder),
                self.blurry(*folder.iterdir()) if name == "decoy" else None,
            )

    def detect(self):
        for folder in (self.one, self.crowds):
            self.show(
                "detect",
                len(list(folder.iterdir())),
                command("detect", folder),
                seconds(faceveil.detect_files, folder),
                seconds(self.post, "/v1/detect", folder),
            )

    def video(self):
        for clip in self.given.videos:
            self.show(
                "video",
                clip.name,
                command("hide", clip, "-o", self.fresh()),
                seconds(faceveil.hide_files, clip, self.fresh()),
                None,
                run(sys.executable, "-c", RE_ENCODE, clip, self.fresh() / "floor.mp4").seconds,
                self.blurry(clip),
            )

    def galleries(self):
        for folder in (self.one, self.portraits):
            files, count = (
                [self.fresh() / "gallery.db" for _ in range(2)],
                len(list(folder.iterdir())),
            )
            for name, options in (("enroll", {"label_by": "file"}), ("match", {})):
                words = [
                    name,
                    files[0],
                    folder,
                    "--key",
                    self.key,
                    *["--label-by", "file"] * bool(options),
                ]
                start = time.perf_counter()
                subprocess.run([FACEVEIL, *words], capture_output=True, check=False)
                times = [time.perf_counter() - start]
                for place in (files[1], self.url):
                    start = time.perf_counter()
                    getattr(faceveil, name)(place, folder, key=self.key, **options)
                    times.append(time.perf_counter() - start)
                self.show(name, count, *times)

    def audit(self):
        self.show(
            "audit",
            self.given.count,
            command("audit", self.portraits, "-o", self.fresh() / "a.html"),
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="A folder of crowds and scenes.")
    parser.add_argument("portraits", type=Path, help="A folder of one person in each photo.")
    parser.add_argument("videos", type=Path, nargs="+")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--blurry", type=Path)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as work:
        os.environ |= {"FACEVEIL_TOKEN": TOKEN, "XDG_CONFIG_HOME": work}
        with server("--gallery", Path(work, "served.db")) as url:
            timings = Timings(given, Path(work), url)
            row("Feature", "Input", "Command line", "Python", "HTTP", "Re-encoding", "Blurry")
            for name in ("decoy", "solid", "mosaic", "blur", *SLOW_METHODS):
                timings.method(name)
            for feature in (timings.detect, timings.video, timings.galleries, timings.audit):
                feature()


if __name__ == "__main__":
    main()
