import errno
import os
import subprocess
import sys

import pytest
from pictures import tree

from faceveil.core.writing import write_whole


@pytest.fixture(params=["nameless files", "named files", "no hard links"])
def folder(request, monkeypatch, tmp_path):
    def no_link(*arguments, **options):
        raise OSError(errno.EPERM, "Operation not permitted")

    if request.param != "nameless files":
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    if request.param == "no hard links":
        monkeypatch.setattr(os, "link", no_link)
    return tmp_path


def test_a_file_is_replaced_only_on_request(folder):
    write_whole(folder / "a/b", b"first")
    with pytest.raises(FileExistsError):
        write_whole(folder / "a/b", b"second")
    assert (folder / "a/b").read_bytes() == b"first"
    write_whole(folder / "a/b", b"third", overwrite=True)
    assert (tree(folder), (folder / "a/b").read_bytes()) == (["a/b"], b"third")


def test_a_full_disk_leaves_the_old_file_and_nothing_else(folder):
    def chunks():
        yield b"half"
        raise OSError(errno.ENOSPC, "No space left on device")

    (folder / "a").write_bytes(b"old")
    with pytest.raises(OSError, match="No space"):
        write_whole(folder / "a", chunks(), overwrite=True)
    assert (tree(folder), (folder / "a").read_bytes()) == (["a"], b"old")


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere a hidden .partial file remains.")
def test_a_kill_in_the_middle_of_a_write_leaves_nothing(tmp_path):
    program = """
import os, pathlib
from faceveil.core.writing import write_whole
write_whole(pathlib.Path("a"), (os.kill(os.getpid(), 9) if i else bytes(10**6) for i in (0, 1)))
"""
    assert subprocess.run([sys.executable, "-c", program], cwd=tmp_path).returncode == -9
    assert tree(tmp_path) == []
