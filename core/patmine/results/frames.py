"""Builds the data frames that a result returns."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from patmine.common.errors import InputError, format_unknown_name

FrameBackend = Literal["polars", "pandas", "pyarrow"]

_COMMON_COLUMNS = {"description": "str", "support": "int", "quality": "float"}


def check_backend(backend: FrameBackend) -> None:
    import narwhals as nw

    if nw.Implementation.from_backend(backend) is nw.Implementation.UNKNOWN:
        raise InputError(format_unknown_name("backend", backend, get_args(FrameBackend)))


def build_membership_frame(
    matrix: NDArray[np.bool_], names: Sequence[str], backend: FrameBackend, source: object
) -> Any:
    """Return the [rows, names] `matrix` as a frame, with the index of a pandas `source`."""
    import narwhals as nw

    columns, name_counts = {}, Counter[str]()
    for name, mask in zip(names, matrix.T, strict=True):
        name_counts[name] += 1  # Findings for different classes may have one description.
        columns[name if name_counts[name] == 1 else f"{name} #{name_counts[name]}"] = mask
    if backend == "pandas":
        import pandas

        index = source.index if isinstance(source, pandas.DataFrame) else range(len(matrix))
        return pandas.DataFrame(columns, index=index)
    return nw.from_dict(columns, backend=backend).to_native()


def get_empty_columns(stats: Mapping[str, Any]) -> dict[str, str]:
    """Return the type name of each column of an empty result with these `stats`."""
    return _COMMON_COLUMNS | dict(stats.get("columns", {}))


def build_empty_frame(stats: Mapping[str, Any], backend: Any) -> Any:
    """Return a frame of `backend` with no row and the typed columns of `get_empty_columns`."""
    return build_typed_frame([], get_empty_columns(stats), backend)


def build_typed_frame(
    rows: Sequence[Mapping[str, Any]], column_types: Mapping[str, str], backend: Any
) -> Any:
    """Return `rows` as a frame of `backend`. `column_types` maps each column to a type name."""
    import narwhals as nw

    dtypes = {"str": nw.String(), "int": nw.Int64(), "float": nw.Float64(), "bool": nw.Boolean()}
    schema = {name: dtypes[type_name] for name, type_name in column_types.items()}
    columns = {name: [row.get(name) for row in rows] for name in schema}
    return nw.from_dict(columns, schema, backend=backend).to_native()
