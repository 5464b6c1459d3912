"""Thread pools that live as long as the process."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache


def lasting(make: Callable[..., ThreadPoolExecutor]) -> Callable[..., ThreadPoolExecutor]:
    """Makes the pool on first use, and again after a fork, which copies none of its threads."""
    cached = cache(make)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=cached.cache_clear)
    return cached
