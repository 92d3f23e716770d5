"""The reader of NumPy arrays and .npy files."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from patmine import Dataset, InputError, Reader, ReadRequest
from patmine_readers.readers import FORMAT_PRIORITY, Frame


class Numpy(Reader):
    """A NumPy array or a .npy file: a table on two axes, and one row for each cell on more."""

    name = "numpy"
    priority = FORMAT_PRIORITY

    @classmethod
    def accepts(cls, source: Path | object) -> bool:
        if isinstance(source, Path):
            return source.suffix.lower() == ".npy"
        return isinstance(source, np.ndarray)

    def get_unsupported_keys(self, source: Any) -> Collection[str]:
        return ("header",)

    def read(self, source: Any, request: ReadRequest) -> Dataset:
        if not isinstance(source, Path):
            return Frame().read(_split_array(source), request)
        try:
            array = np.lib.format.open_memmap(source, "r")  # Never unpickles.
        except (OSError, ValueError) as error:
            raise InputError(f"cannot read {source.name} as an array: {error}") from None
        return attrs.evolve(Frame().read(_split_array(array), request), files=(source,))


def _split_array(source: NDArray[Any]) -> dict[str, NDArray[Any]]:
    """Return the columns of a matrix, or the indices and values of an n-way array's cells."""
    array = np.array(source)
    if array.ndim < 2 or array.dtype.kind not in "biuf":
        raise InputError(
            "expected an array of numbers or booleans, with two axes or more; "
            f"got dtype {array.dtype} and shape {array.shape}"
        )
    if array.dtype.kind == "f" and array.itemsize < 8:
        array = array.astype(str).astype(np.float64)  # so that 0.1 stays 0.1
    if np.ma.is_masked(source):
        array = np.where(np.ma.getmaskarray(source), array.dtype.kind != "b" and np.nan, array)
    if array.ndim == 2:
        return {str(number): column for number, column in enumerate(array.T, 1)}
    is_relation = array.dtype.kind == "b"
    cells = np.nonzero(array if is_relation else ~np.isnan(array))
    axes = {f"axis_{number}": positions + 1 for number, positions in enumerate(cells, 1)}
    return axes if is_relation else axes | {"value": array[cells]}
