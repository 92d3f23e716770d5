"""Atomic replacement of a file."""

import contextlib
import os
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from patmine.common.signals import handle_termination


@contextlib.contextmanager
def replace_atomically(path: Path) -> Iterator[BinaryIO]:
    """Yield a stream whose content replaces `path` if the block exits without an exception."""
    if path.exists() and not path.is_file():  # a pipe or a device is written to, never replaced
        with path.open("wb") as stream:
            yield stream
        return
    target = Path(os.path.realpath(path))
    with _reserve_temporary_sibling(target) as temporary_path:
        try:
            with temporary_path.open("xb") as stream:
                if target.exists():
                    shutil.copymode(target, temporary_path)
                yield stream
            temporary_path.replace(target)
        except OSError as error:
            if error.filename != str(temporary_path):
                raise
            raise OSError(error.errno, error.strerror, str(path)) from None


@contextlib.contextmanager
def _reserve_temporary_sibling(path: Path) -> Iterator[Path]:
    """Yield an unused path in the directory of `path`. Delete it on exit, SIGTERM and SIGHUP."""
    temporary_path = path.with_name(f".patmine-{secrets.token_hex(6)}.tmp")

    def delete_file() -> None:
        with contextlib.suppress(OSError):
            temporary_path.unlink()

    with handle_termination(cleanup=delete_file):
        try:
            yield temporary_path
        finally:
            delete_file()
