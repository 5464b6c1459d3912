import os
import subprocess
import sys

from pictures import ASTRONAUT


def test_onnx_runtime_keeps_no_telemetry(tmp_path):
    # It also stays quiet where it thinks that it runs in CI, which would hide a fault here.
    kept = {
        name: os.environ[name]
        for name in ("PATH", "PYTHONPATH", "FACEVEIL_MODELS")
        if name in os.environ
    }
    command = [sys.executable, "-m", "faceveil", "verify", ASTRONAUT, ASTRONAUT, "--aligned"]
    subprocess.run(command, env=kept | {"HOME": str(tmp_path)}, check=True)
    assert not list(tmp_path.rglob("Microsoft"))
