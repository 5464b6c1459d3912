"""Records, protocols and errors that every layer shares."""

import os

# ONNX Runtime otherwise keeps a device id and reports to its makers. It reads this when it loads.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
