"""Detects a forked process in which Polars would deadlock."""

import contextlib
import os
import re
import sys
from pathlib import Path

# Importing Polars is harmless. These thread pools start with its first query.
_POLARS_THREAD_PATTERN = re.compile(rb"polars-\d|async-executor")

_had_polars_threads = False
_is_unsafe_fork = False


def check_fork_safety() -> None:
    """Raise `RuntimeError` if this process was forked after Polars started its thread pools."""
    if _is_unsafe_fork:
        raise RuntimeError(
            "this process was forked after Polars started its threads, so reading data would "
            "deadlock; use the start method 'spawn', as in "
            "multiprocessing.get_context('spawn').Pool()"
        )


def _has_polars_threads() -> bool:
    if "polars" not in sys.modules:
        return False
    if sys.platform != "linux":  # thread names are unavailable
        return True
    for name_path in Path("/proc/self/task").glob("*/comm"):
        with contextlib.suppress(OSError):  # the thread has exited
            if _POLARS_THREAD_PATTERN.match(name_path.read_bytes()):
                return True
    return False


def _inspect_parent() -> None:
    global _had_polars_threads
    _had_polars_threads = _had_polars_threads or _has_polars_threads()


def _mark_child() -> None:
    global _is_unsafe_fork
    _is_unsafe_fork = _had_polars_threads


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_inspect_parent, after_in_child=_mark_child)
