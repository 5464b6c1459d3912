"""A real cluster and a real S3 server. docs/scaling.md says how to run these."""

import io
import json
import os
import shutil
import signal
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from cluster.loopback import environment, seaweed, two_nodes, until
from pictures import HOPPER, couple, encoded, frames, is_gone, portrait, put, scenery, tree

import faceveil

pytestmark = pytest.mark.skipif(
    not os.environ.get("FACEVEIL_TEST_RAY"), reason="Slow, and needs Ray and SeaweedFS."
)
COUNT = 60


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    assert shutil.which("weed"), "Put SeaweedFS on PATH."
    with pytest.MonkeyPatch.context() as patch:
        for name, value in environment(tmp_path_factory.mktemp("ray")).items():
            patch.setenv(name, value)
        with seaweed(tmp_path_factory.mktemp("s3"), "faces") as (endpoint, store):
            patch.setenv("AWS_ENDPOINT_URL", endpoint)
            yield store


@pytest.fixture(scope="module")
def cluster(s3):
    with two_nodes() as running:
        yield running


@pytest.fixture(scope="module")
def album(s3, tmp_path_factory):
    """The folder, which is also at s3://faces/album, and what a local run makes of it."""
    import av

    folder = tmp_path_factory.mktemp("local") / "album"
    for index in range(COUNT):
        put(folder / f"day {index % 3}" / f"é{index}.jpg", couple(), quality=30 + index)
    put(folder / "empty.png", scenery())
    put(folder / "no suffix", format="PNG")
    (folder / "damaged.jpg").write_bytes(encoded(portrait(), "JPEG")[:300])
    (folder / "notes.txt").write_text("Not a picture.")
    with av.open(folder / "clip.mkv", "w") as clip:
        stream = clip.add_stream("ffv1", 10, width=256, height=288)
        for frame in [av.VideoFrame.from_image(portrait()) for _ in range(3)] + [None]:
            clip.mux(stream.encode(frame))
    for name in tree(folder):
        with s3.open_output_stream(f"faces/album/{name}") as target:
            target.write((folder / name).read_bytes())
    report = faceveil.hide_files(folder, folder.with_name("out"), seed=5)
    return (
        folder,
        {n: (folder.with_name("out") / n).read_bytes() for n in tree(folder.with_name("out"))},
        report,
    )


def start(cluster, *words, **options):
    command = [sys.executable, "-m", "faceveil", "hide", *map(str, words), "--ray", cluster.address]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options)


def finish(driver, code):
    try:
        messages = driver.communicate(timeout=400)[1]
    finally:
        driver.kill()
    assert driver.returncode == code, messages
    return messages


def listed(s3, prefix):
    from pyarrow import fs

    found = s3.get_file_info(fs.FileSelector(f"faces/{prefix}", True, recursive=True))
    return {info.path.removeprefix(f"faces/{prefix}/"): info for info in found if info.is_file}


def fetched(s3, prefix):
    return {n: s3.open_input_file(i.path).read() for n, i in listed(s3, prefix).items()}


def assert_as_local(outputs, album):
    """Matroska gives each file a random identifier, so the clip is compared by its frames."""
    import av

    def comparable(files):
        with av.open(io.BytesIO(files["clip.mkv"])) as clip:
            return files | {"clip.mkv": [f.to_ndarray().tobytes() for f in clip.decode(video=0)]}

    assert len(outputs) == COUNT + 3
    assert comparable(outputs) == comparable(album[1])


def writes(home, prefix):
    """How often the journal has heard of each output."""
    lines = [x for f in home.rglob("*.jsonl") for x in f.read_text().splitlines() if x]
    outputs = [json.loads(line)["report"]["output"] for line in lines]
    return Counter(name for name in outputs if name.startswith(f"s3://faces/{prefix}/"))


def busy_workers(node):
    import psutil  # Ray carries it.

    raylet = node.all_processes["raylet"][0].process.pid
    return [
        process
        for process in psutil.process_iter(["ppid", "cmdline"])
        if process.info["ppid"] == raylet and "MapBatches" in str(process.info["cmdline"])
    ]


@pytest.mark.parametrize("victim", ["worker", "node"])
def test_a_kill_loses_and_duplicates_nothing(cluster, s3, album, private_home, victim):
    report = f"s3://faces/{victim}.json"
    driver = start(
        cluster, "s3://faces/album", "-o", f"s3://faces/{victim}", "--seed", 5, "--report", report
    )
    (node,) = cluster.worker_nodes
    (worker, *_) = until(lambda: len(listed(s3, victim)) > 12 and busy_workers(node))
    worker.kill()
    if victim == "node":
        cluster.remove_node(node, allow_graceful=False)
    before = listed(s3, victim)
    assert len(before) < COUNT
    assert "Failed: s3://faces/album/damaged.jpg" in finish(driver, 1)
    if victim == "node":
        cluster.add_worker()
    assert_as_local(fetched(s3, victim), album)
    # What was complete at the kill was not written again.
    heard = writes(private_home, victim)
    assert {heard[f"s3://faces/{victim}/{name}"] for name in before} == {1}
    merged = s3.open_input_file(f"faces/{victim}.json").read().decode()
    merged = merged.replace("s3://faces/album", str(album[0]))
    merged = json.loads(merged.replace(f"s3://faces/{victim}", str(album[0].with_name("out"))))
    local = json.loads(b"".join(album[2].json_lines()))
    assert sorted(merged["files"], key=str) == sorted(local["files"], key=str)


def test_resume_finishes_the_job_of_a_killed_driver(cluster, s3, album, private_home):
    words = cluster, album[0], "-o", "s3://faces/resumed", "--seed", 5
    driver = start(*words)
    until(lambda: len(listed(s3, "resumed")) > 12)
    driver.kill()
    finish(driver, -signal.SIGKILL)
    until(lambda: not any(map(busy_workers, cluster.list_all_nodes())))
    before = listed(s3, "resumed")
    assert len(before) < COUNT
    assert "s3://faces/resumed/" in finish(start(*words), 2)
    finish(start(*words, "--resume"), 1)
    assert_as_local(fetched(s3, "resumed"), album)
    heard = writes(private_home, "resumed")
    assert {heard[f"s3://faces/resumed/{name}"] for name in before} == {1}


def test_unsafe_jobs_are_refused(cli, s3, album):
    for words, cause in [
        (["s3://faces/album", "-o", "s3://faces/album", "--overwrite"], "is an input"),
        (["s3://faces/absent", "-o", "out"], "s3://faces/absent: holds no object"),
        (["s3://faces/album", "-o", "out", "--report", "s3://faces/album/notes.txt"], "exists"),
        (
            [album[0], "-o", "out", "--resume", "--report", "s3://faces/album/notes.txt"],
            "not a report",
        ),
    ]:
        done = cli("hide", *words, "--ray")
        assert (done.code, cause in done.err) == (2, True), done.err


def test_frem_workers_share_one_new_key_and_get_the_options_files(cluster, s3, album, tmp_path):
    shutil.copy(HOPPER, tmp_path / "speaker.jpg")
    inputs = [f"s3://faces/album/day 0/é{index}.jpg" for index in (54, 57)]
    words = "-o", "out", "--method", "frem", "--keep", "speaker.jpg", "--rename"
    messages = finish(start(cluster, *inputs, *words, cwd=tmp_path), 0)
    assert "2 hidden, 2 left visible" in messages
    key = messages.partition("match these faces to people: ")[2].strip()
    outputs = [frames(path, "RGB")[0][:, :256] for path in (tmp_path / "out").iterdir()]
    assert [faceveil.verify(portrait(), out, key=key).match for out in outputs] == [True] * 2


def test_the_stage_runs_in_a_users_pipeline(cluster):
    import ray

    from faceveil.cluster import HideColumn

    rows = [{"image": np.array(portrait()), "bytes": encoded(portrait(), "PNG")}] * 2
    ray.init(cluster.address)
    try:
        hidden = ray.data.from_items(rows).map(HideColumn()).map(HideColumn("bytes")).take_all()
    finally:
        ray.shutdown()
    assert [row["hidden_faces"] for row in hidden] == [1, 1]
    for row in hidden:
        assert is_gone(portrait(), row["image"])
        assert is_gone(portrait(), frames(row["bytes"])[0])


def test_without_an_address_a_private_cluster_does_the_work(s3, tmp_path):
    source = put(tmp_path / "one.png")
    jobs = f"""
from faceveil.cluster import ClusterHider
ClusterHider(seed=5).hide_files({str(source)!r}, "s3://faces/one.jpg")
ClusterHider(seed=5).hide_files("s3://faces/one.jpg", "again/")
"""
    subprocess.run([sys.executable, "-c", jobs], cwd=tmp_path, check=True, timeout=400)
    assert tree(tmp_path / "again") == ["one.jpg"]
    expected = faceveil.hide(source, tmp_path / "one.jpg", seed=5).content
    assert s3.open_input_file("faces/one.jpg").read() == expected
