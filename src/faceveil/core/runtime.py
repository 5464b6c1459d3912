"""Threads and ONNX Runtime sessions."""

import os
from typing import Any


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def onnx_session(model: str | bytes) -> Any:
    """A session that runs on its caller's thread.

    Whole pictures side by side keep cores busier than one network split between them, and
    results then do not depend on the number of cores.
    """
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    # Memory plans are kept for each input shape, so they would pile up over a camera roll.
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
