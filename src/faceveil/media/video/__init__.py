"""Reads and writes video through PyAV, which only `containers` does without."""
