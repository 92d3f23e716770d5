"""Listing of a directory of Parquet partitions. It loads no parser, so readers can call it."""

import os
from collections.abc import Iterator
from pathlib import Path

PARQUET_SUFFIXES = (".parquet", ".pq")
_HIDDEN_PREFIXES = (".", "_")  # Spark writes _SUCCESS, _temporary and .crc files.


def find_partitions(directory: Path) -> Iterator[Path]:
    """Yield the Parquet files below `directory`, in order of their paths."""
    for parent, directory_names, file_names in os.walk(directory):
        directory_names[:] = sorted(
            name for name in directory_names if "=" in name or not name.startswith(_HIDDEN_PREFIXES)
        )
        for name in sorted(file_names):
            if name.lower().endswith(PARQUET_SUFFIXES) and not name.startswith(_HIDDEN_PREFIXES):
                yield Path(parent, name)
