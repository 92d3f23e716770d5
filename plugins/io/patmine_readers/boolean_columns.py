"""Detection of the columns of check marks that spreadsheets use for booleans."""

import numpy as np
from numpy.typing import NDArray

from patmine import Column

_TRUE_MARKS = {"x", "\u00d7", "\u2713", "\u2714", "1", "1.0", "yes", "true", "on"}
_FALSE_MARKS = {"", ".", "-", "0", "0.0", "no", "false", "off"}


def to_boolean_mask(column: Column) -> NDArray[np.bool_] | None:
    """Return the rows of `column` that have a mark such as x, 1, yes or true.

    Return None if another row has a value other than a blank, 0, no or false.
    """
    if column.type not in ("numeric", "nominal"):
        return None
    true_values = []
    for value in np.unique(column.values[~column.missing]):
        text = str(column.levels[value] if column.type == "nominal" else value).lower()
        if text in _TRUE_MARKS:
            true_values.append(value)
        elif text not in _FALSE_MARKS:
            return None
    return np.isin(column.values, true_values) & ~column.missing
