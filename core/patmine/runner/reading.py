"""Reads a recipe's data with the matching reader, and computes its checksum."""

import contextlib
import functools
import hashlib
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

import attrs
import numpy as np

from patmine.common.errors import InputError
from patmine.common.fork import check_fork_safety
from patmine.common.logs import suppress_logs
from patmine.data.dataset import Dataset, ReadRequest
from patmine.data.reader import Reader, choose_reader
from patmine.hooks.registry import Registry
from patmine.recipe.model import DataOptions, Recipe


def read_data(
    recipe: Recipe,
    frame: object,
    registry: Registry,
    request_type: Callable[..., ReadRequest] = ReadRequest,
) -> tuple[Dataset, DataOptions]:
    """Return the dataset, and the `data` section of `recipe` with the reader that was used."""
    check_fork_safety()
    data = recipe.data if frame is None else attrs.evolve(recipe.data, path=None)
    source = data.path if frame is None else frame
    if source is None and (data.reader is None or data.reader.needs_source):
        raise InputError("no data is given; pass --data or set data.path", key="data")
    if isinstance(source, Path) and not source.exists():
        raise InputError(f"there is no file {source}", key="data.path")
    row_type = recipe.language.row_type
    reader = data.reader or choose_reader(source, registry, row_type)
    _reject_unsupported_keys(data, reader, source)
    extra_targets = {
        f"target.columns.{index}": name for index, name in enumerate(recipe.target.columns)
    }
    extra_targets |= {"target.weights": recipe.target.weights} if recipe.target.weights else {}
    request = request_type(
        data.columns, data.ignore, data.types, data.header, recipe.target.column, extra_targets
    )
    dataset, reader = reader.resolve_and_read(source, attrs.evolve(request, row_type=row_type))
    return dataset, attrs.evolve(data, reader=reader)


class _ReadAborted(Exception):
    def __init__(self, column_names: Sequence[str]) -> None:
        self.column_names = column_names


class _HeaderRequest(ReadRequest):
    """Aborts the reader once it has the column names, before it parses any cell."""

    def plan(self, names: Sequence[str]) -> NoReturn:
        raise _ReadAborted(names)


def read_column_names(recipe: Recipe, registry: Registry) -> Sequence[str]:
    """Return the column names of the file of `recipe`. The reader's warnings are suppressed."""
    with contextlib.suppress(InputError):  # The first rows may end inside a quoted cell.
        return _read_names(recipe, registry, names_only=True)
    return _read_names(recipe, registry, names_only=False)


def _read_names(recipe: Recipe, registry: Registry, *, names_only: bool) -> Sequence[str]:
    request_type = functools.partial(_HeaderRequest, names_only=names_only)
    try:
        with suppress_logs(lambda _: True):
            dataset, _ = read_data(recipe, None, registry, request_type)
    except _ReadAborted as aborted:
        return aborted.column_names
    return [column.name for column in dataset.columns]


def _reject_unsupported_keys(data: DataOptions, reader: Reader, source: object) -> None:
    defaults = DataOptions()
    for key in reader.get_unsupported_keys(source):
        value = getattr(data, key)
        # A stored recipe may contain `header: true` for any reader.
        if value != getattr(defaults, key) and value is not True:
            message = f"the reader {reader.name!r} does not use data.{key} on this data; remove it"
            raise InputError(message, key=f"data.{key}")


def compute_checksum(data: Dataset) -> str:
    """Return the SHA-256 of the files of `data` or, for in-memory data, of its columns."""
    digest = hashlib.sha256()
    for path in data.files:
        if path.is_dir():  # The name of a partition's directory contains values.
            digest.update(b"" if path == data.files[0] else os.fsencode(path.name))
            continue
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    for column in () if data.files else data.columns:
        digest.update(repr((column.name, column.type, column.levels)).encode())
        digest.update(np.packbits(column.missing).tobytes())
        if column.offsets is None:
            present = column.values[~column.missing] if column.missing.any() else column.values
            digest.update(np.ascontiguousarray(present).view(np.uint8).data)
        else:
            digest.update(column.offsets.tobytes() + column.values.tobytes())
    return digest.hexdigest()
