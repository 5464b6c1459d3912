"""What Ray and S3 add to a job, on the same cores and photos as a local run.

python benchmarks/ray_overhead.py PHOTOS [--copies 12] [--ray ADDRESS] [--s3 s3://BUCKET/PREFIX]
"""

import argparse
import itertools
import os
import tempfile
import time
from pathlib import Path

os.environ.update(OPENBLAS_NUM_THREADS="1", OPENCV_FOR_THREADS_NUM="1")  # As the command sets them.

import faceveil
from faceveil.cluster import ClusterHider
from faceveil.cluster.objects import ObjectStore, as_path


def measure(name, hider, source, output):
    """The rate comes from between the first quarter and the last tenth, when all are at work."""
    start = time.perf_counter()
    report = hider.hide_files(source, output)
    whole, count = time.perf_counter() - start, len(report.files)
    assert report.exit_code == 0
    times = sorted(modified(output))
    first, last = count // 4, count * 9 // 10
    rate = (last - first) / (times[last] - times[first])
    print(f"{name}: {whole:.1f} s, {rate:.1f} photos a second, {whole - count / rate:.1f} s fixed")
    return report


def modified(output):
    if output.startswith("s3://"):
        return [info.mtime_ns / 1e9 for info in ObjectStore().find(as_path(output))]
    return [path.stat().st_mtime for path in Path(output).iterdir()]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--copies", type=int, default=12)
    parser.add_argument("--ray", help="Default: a private cluster.")
    parser.add_argument("--s3", help="An empty prefix, which is filled.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in").mkdir()
        for copy, photo in itertools.product(
            range(arguments.copies), arguments.photos.glob("*.jpg")
        ):
            name, content = f"in/{copy}-{photo.name}", photo.read_bytes()
            Path(folder, name).write_bytes(content)
            if arguments.s3:
                ObjectStore().upload(as_path(f"{arguments.s3}/{name}"), content, overwrite=False)
        report = measure("Local", faceveil.Hider(), f"{folder}/in", f"{folder}/local")
        print(f"{len(report.files)} photos, {sum(len(file.faces) for file in report.files)} faces")
        measure("Ray, files", ClusterHider(address=arguments.ray), f"{folder}/in", f"{folder}/ray")
        if arguments.s3:
            places = f"{arguments.s3}/in", f"{arguments.s3}/out"
            measure("Ray, S3", ClusterHider(address=arguments.ray), *places)


main()
