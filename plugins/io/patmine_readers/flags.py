"""Detection of flag columns, which mark the rows that have one item."""

import numpy as np
from numpy.typing import NDArray

from patmine import Column
from patmine_readers.boolean_columns import to_boolean_mask

# Beside other columns these letters may be codes, so `to_boolean_mask` does not accept them.
_LETTER_MARKS = {"y": "1", "t": "1", "n": "0", "f": "0", "?": "0"}


def find_flagged_rows(column: Column) -> NDArray[np.bool_] | None:
    """Return `to_boolean_mask(column)`, also for the marks Y/N, T/F and t/?."""
    if column.type != "nominal":
        return to_boolean_mask(column)
    levels = tuple(_LETTER_MARKS.get(str(level).lower(), level) for level in column.levels)
    return to_boolean_mask(Column(column.name, "nominal", column.values, column.missing, levels))
