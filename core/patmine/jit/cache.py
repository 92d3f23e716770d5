"""The compile cache on disk: one file for each function, verified by a checksum.

Numba's cache files have no checksum, so a corrupt one fails every run, or is executed as machine
code.
"""

import contextlib
import errno
import functools
import hashlib
import os
import pickle
import stat
import types
from pathlib import Path
from typing import Any

import platformdirs
from llvmlite import binding
from numba.core import caching, compiler, serialize
from numba.core.runtime import nrt

from patmine.common.atomic_write import replace_atomically
from patmine.common.logs import logger

_CHECKSUM_BYTES = hashlib.sha256().digest_size
_BUILT_IN_PREFIXES = ("llvm.", "NRT_")  # Intrinsics, and the runtime linked by `initialize`.
_FORMAT_VERSION = 3
_DIRECTORY_MODE, _FILE_MODE = 0o755, 0o644  # Other users may read, as in an image built by root.


def enable_disk_cache(dispatcher: Any, fingerprint: str) -> None:
    """Cache `dispatcher` under `fingerprint`, which identifies its signature and all its code."""
    # A function defined at an interactive prompt has no source file, and is not cached.
    if Path(dispatcher.py_func.__code__.co_filename).is_file():
        dispatcher._cache = _CacheEntry(dispatcher.py_func, fingerprint)


class _CacheEntry(caching.NullCache):  # type: ignore[misc]
    def __init__(self, function: types.FunctionType, fingerprint: str) -> None:
        code, self._fingerprint = function.__code__, fingerprint
        self._name = f"{Path(code.co_filename).stem}.{code.co_name.strip('<>')}"
        self._root = os.environ.get("PATMINE_CACHE_DIR") or str(
            platformdirs.user_cache_path("patmine") / "compiled"
        )

    def load_overload(self, _: object, context: Any) -> Any:
        path = self._get_path(context.codegen())
        with contextlib.suppress(OSError), path.open("rb") as file:
            if not (_is_private(path.parent.stat()) and _is_private(os.fstat(file.fileno()))):
                return None
            content = file.read()
            checksum, payload = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
            if checksum == _compute_checksum(path, payload):
                symbols, parts = pickle.loads(payload)
                _load_symbols(symbols, context)
                return compiler.CompileResult._rebuild(context, *parts)
        return None

    def save_overload(self, _: object, result: Any) -> None:
        if result.library.has_dynamic_globals or result.lifted:  # Process-specific addresses.
            return
        path, payload = self._get_path(result.codegen), serialize.dumps(_reduce_result(result))
        try:
            path.parent.mkdir(_DIRECTORY_MODE, parents=True, exist_ok=True)
            if not _is_private(path.parent.stat()):
                raise PermissionError(errno.EACCES, "another user can write to it")
            with replace_atomically(path) as file:
                Path(file.name).chmod(_FILE_MODE)
                file.write(_compute_checksum(path, payload) + payload)
        except OSError as error:
            _warn_uncached(self._root, error.strerror)

    def _get_path(self, codegen: Any) -> Path:
        """Return the entry's path. It depends on the CPU, since machines may share the cache."""
        key = repr((_FORMAT_VERSION, self._fingerprint, codegen.magic_tuple())).encode()
        return Path(self._root, f"{self._name}-{hashlib.sha256(key).hexdigest()[:32]}.nbc")


def _is_private(status: os.stat_result) -> bool:
    """Return True if only this user or root can modify the file. Loading an entry runs its code."""
    if os.name != "posix":
        return True
    return status.st_uid in (0, os.geteuid()) and not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)


def _reduce_result(result: Any) -> tuple[list[str], tuple[Any, ...]]:
    """Return the external symbols that `result` needs, and the arguments of `_rebuild`."""
    module = result.library._final_module
    global_values, llvm_ir = (*module.functions, *module.global_variables), str(module)
    *parts, environments = result._reduce()
    # Each inlined function adds an environment, usually unused. Loading one may import SciPy.
    used_environments = tuple(entry for entry in environments if llvm_ir.count(entry.env_name) > 1)
    return [entry.name for entry in global_values if entry.is_declaration], (
        *parts,
        used_environments,
    )


def _load_symbols(symbols: list[str], context: Any) -> None:
    """Load all of Numba, which takes a third of a short run, only if `symbols` require it."""
    nrt.rtsys.initialize(context)
    if not all(
        name.startswith(_BUILT_IN_PREFIXES) or binding.address_of_symbol(name) for name in symbols
    ):
        context.refresh()


def _compute_checksum(path: Path, payload: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + payload).digest()


@functools.cache
def _warn_uncached(root: str, reason: str) -> None:
    logger.warning(
        "cannot use the compile cache %s (%s), so every run compiles; "
        "set PATMINE_CACHE_DIR to a directory that only you can write",
        root,
        reason,
    )
