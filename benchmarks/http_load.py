"""`faceveil serve` under concurrent clients, against `faceveil hide` on the same photos. Linux.

python benchmarks/http_load.py PHOTOS [--clients 16] [--seconds 60]
"""

import argparse
import http.client
import itertools
import os
import re
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from harness import FACEVEIL, hide

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("photos", type=Path)
parser.add_argument("--clients", type=int, default=16)
parser.add_argument("--seconds", type=int, default=60)
arguments = parser.parse_args()
photos = sorted(arguments.photos.glob("*.jpg"))
bodies = itertools.cycle([photo.read_bytes() for photo in photos])


def command_line_rate(copies=4):
    """Photos a second, without the time that starting takes."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in").mkdir()
        for copy, photo in itertools.product(range(copies), photos):
            Path(folder, "in", f"{copy}-{photo.name}").write_bytes(photo.read_bytes())
        start = hide(photos[0], "-o", f"{folder}/one.jpg").seconds
        whole = hide(f"{folder}/in", "-o", f"{folder}/out").seconds
    return (copies * len(photos) - 1) / (whole - start)


def client(port, deadline):
    line, answers = http.client.HTTPConnection("127.0.0.1", port, timeout=60), []
    while (start := time.perf_counter()) < deadline:
        line.request("POST", "/v1/hide", next(bodies), {"Authorization": "Bearer benchmark"})
        answer = line.getresponse()
        is_picture = answer.read().startswith(b"\xff\xd8") and answer.status == 200
        answers.append((is_picture, time.perf_counter() - start))
    return answers


def megabytes(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(r"VmRSS:\s+(\d+)", status)[1]) >> 10


before = command_line_rate()
with (
    subprocess.Popen(
        [FACEVEIL, "serve", "--port", "0"],
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | {"FACEVEIL_TOKEN": "benchmark"},
    ) as server,
    ThreadPoolExecutor(arguments.clients) as threads,
):
    try:
        port = int(server.stderr.readline().rpartition(":")[2])
        start, memory = time.perf_counter(), []
        deadline = start + arguments.seconds
        clients = [threads.submit(client, port, deadline) for _ in range(arguments.clients)]
        for _ in range(6):
            time.sleep(arguments.seconds / 6)
            memory.append(megabytes(server))
        answers = [answer for one in clients for answer in one.result()]
        rate = len(answers) / (time.perf_counter() - start)
    finally:
        server.terminate()
command_line = (before + command_line_rate()) / 2
waits = statistics.quantiles([wait for _, wait in answers], n=100)
print(f"{len(answers)} requests, {sum(not is_picture for is_picture, _ in answers)} failed")
print(f"{rate:.1f} photos a second, {rate / command_line:.0%} of hide's {command_line:.1f}")
print(f"Wait: median {waits[49]:.2f} s, 99th percentile {waits[98]:.2f} s")
print(f"Memory in MB after each sixth: {memory}")
