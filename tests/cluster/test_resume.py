"""The driver and a worker in one process, with a dictionary for a bucket."""

from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import pytest
from pictures import encoded, frames, is_gone, portrait

import faceveil
from faceveil.cluster import ClusterHider, driver, objects
from faceveil.cluster.dispatch import Sizing
from faceveil.cluster.worker import Worker

pyarrow = pytest.importorskip("pyarrow")


class Bucket(dict):
    """As much of Arrow's file system as faceveil uses."""

    def get_file_info(self, wanted):
        if not isinstance(wanted, str):
            return [
                self.get_file_info(key) for key in self if key.startswith(f"{wanted.base_dir}/")
            ]
        size = len(self.get(wanted, b""))
        return SimpleNamespace(path=wanted, is_file=wanted in self, size=size, mtime_ns=0)

    def open_input_stream(self, key, **options):
        return pyarrow.BufferReader(self[key])

    open_input_file = open_input_stream

    def open_output_stream(self, key, **options):
        return nullcontext(SimpleNamespace(write=lambda data: self.update({key: bytes(data)})))


def test_resume_trusts_only_objects_that_the_job_wrote(monkeypatch):
    bucket = Bucket({f"b/in/{name}.png": encoded(portrait(), "PNG") for name in "abc"})
    worked = []

    def open_desk(orders, record):
        return nullcontext(lambda number, *entry: record(orders[number].task, *entry))

    def dispatch(worker, tickets, sizing, most):
        for ticket in tickets:
            worked.append(ticket.order.task.name.stem)
            if worked == ["a", "b"]:
                raise KeyboardInterrupt
            yield from worker._share([ticket]).items()

    monkeypatch.setattr(objects, "_file_system", lambda endpoint, name: bucket)
    monkeypatch.setattr(
        Worker, "_ask", lambda w, asked, entry: asked == "record" and w.desk(*entry)
    )
    monkeypatch.setattr(driver, "connected", nullcontext)
    monkeypatch.setattr(driver, "cluster_sizing", lambda device: Sizing(1, 0, 1))
    monkeypatch.setattr(driver, "open_desk", open_desk)
    monkeypatch.setattr(driver, "dispatch", dispatch)

    def run(**options):
        job = faceveil.Job(report=Path("s3://b/report.json"), **options)
        return ClusterHider(address="local").hide_files("s3://b/in", "s3://b/out", job)

    with pytest.raises(KeyboardInterrupt):
        run()
    with pytest.raises(faceveil.UsageError, match=r"s3://b/out/a\.png: exists"):
        run()
    assert [file.output for file in run(resume=True).files] == [
        f"s3://b/out/{n}.png" for n in "abc"
    ]
    assert worked == ["a", "b", "b", "c"]
    assert all(is_gone(portrait(), frames(bucket[f"b/out/{name}.png"])[0]) for name in "abc")
    assert b'"written": 3' in bucket["b/report.json"]
    bucket["b/out/a.png"] = bucket["b/in/a.png"]
    with pytest.raises(faceveil.UsageError, match="no record"):
        run(resume=True)
