"""A checksum of a component's files, since an author edits them without a new version number."""

import contextlib
import functools
import hashlib
import importlib.util
import secrets
import sys
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path


def compute_fingerprint(cls: type) -> str:
    """Return a checksum of patmine and of each package that defines `cls` or one of its bases.

    No file determines a class of `__main__` or one defined in a function, so its fingerprint is
    random, and its runs are always repeated.
    """
    checksums = [_hash_patmine()]
    for base in cls.__mro__:
        package = _get_top_package(base.__module__)
        if package in sys.stdlib_module_names or package in _list_patmine_packages():
            continue
        is_dynamic = package == "__main__" or "<locals>" in base.__qualname__
        if is_dynamic or (path := _locate_module(base.__module__)) is None:
            return secrets.token_hex()
        checksums.append(_hash_package(path))
    return _hash_lines(checksums)


def _hash_lines(lines: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(lines).encode(errors="backslashreplace")).hexdigest()


def _get_top_package(module: str) -> str:
    return module.partition(".")[0]


def _locate_module(module: str) -> Path | None:
    """Return the file of `module`, or else that of its top package, without importing either."""
    file = getattr(sys.modules.get(module), "__file__", None)
    with contextlib.suppress(ImportError, ValueError):
        if file is None and (spec := importlib.util.find_spec(_get_top_package(module))):
            file = spec.origin or next(iter(spec.submodule_search_locations or ()), None)
    return Path(file) if file and Path(file).exists() else None


def _hash_package(module_path: Path) -> str:
    """Hash every file, data included, of the outermost package that contains `module_path`."""
    root = module_path
    while root != root.parent and (root.parent / "__init__.py").is_file():
        root = root.parent
    lines = []
    for path in _iter_files(root):
        with contextlib.suppress(OSError), path.open("rb") as file:
            checksum = hashlib.file_digest(file, "sha256").hexdigest()
            lines.append(f"{path.relative_to(root).as_posix()} {checksum}")
    return _hash_lines(lines)


def _iter_files(path: Path) -> Iterator[Path]:
    if path.is_file():
        yield path
    elif path.is_dir() and not (path / "experiment.json").exists():  # results are not code
        for child in sorted(path.iterdir()):
            if not (child.name.startswith(".") or child.name == "__pycache__"):
                yield from _iter_files(child)


@functools.cache
def _list_patmine_packages() -> frozenset[str]:
    entry_points = metadata.distribution("patmine").entry_points
    return frozenset({"patmine", *(_get_top_package(point.module) for point in entry_points)})


@functools.cache
def _hash_patmine() -> str:
    """Hash the packages of an editable install. A regular install is identified by its version."""
    paths = filter(None, map(_locate_module, sorted(_list_patmine_packages())))
    editable = (path for path in paths if {"site-packages", "dist-packages"}.isdisjoint(path.parts))
    return _hash_lines(map(_hash_package, editable))
