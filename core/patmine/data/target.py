"""The target: which rows count as positive."""

import contextlib
from decimal import Decimal, InvalidOperation

import attrs
import numpy as np
from numpy.typing import NDArray

from patmine.common.errors import InputError, format_name_list, format_unknown_name
from patmine.common.logs import logger
from patmine.data.dataset import Column, Level
from patmine.hooks.component import option

BOOLEAN_WORDS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


@attrs.frozen(kw_only=True)
class Target:
    """The recipe's `target` section: the columns that the patterns should explain."""

    column: str | None = option(None, "The column that holds the class. It is never mined.")
    value: str | None = option(None, "The class of interest; optional where there are two.")
    columns: tuple[str, ...] = option((), "More target columns, for a measure that takes several.")
    weights: str | None = option(None, "A column with each row's weight.")

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, (self.column, *self.columns))))


def find_positive_rows(column: Column, value: str | None) -> tuple[str, NDArray[np.bool_]]:
    """Return the label of the class of `column` that `value` selects, and a mask of its rows."""
    present = np.unique(column.values[~column.missing])
    if column.type == "nominal":
        classes = [column.levels[code] for code in present]
    else:
        classes = present.tolist() if column.type == "numeric" else list(map(str, present))
    if len(classes) < 2:
        found_text = f"only {classes[0]!r}" if classes else "no value"
        message = f"the target {column.name!r} needs two classes or more, but contains {found_text}"
        raise InputError(message, key="target.column")
    class_index = (
        _choose_default_class(column, classes)
        if value is None
        else _find_class(column, classes, value)
    )
    return str(classes[class_index]), (column.values == present[class_index]) & ~column.missing


def parse_boolean(level: Level) -> bool | None:
    """Return the boolean that `level` represents, such as `yes`, `FALSE` or 1, or else None."""
    if isinstance(level, str):
        return BOOLEAN_WORDS.get(level.casefold())
    return bool(level) if level in {0, 1} else None


def _choose_default_class(column: Column, classes: list[Level]) -> int:
    booleans = [parse_boolean(level) for level in classes]
    if len(booleans) == 2 and set(booleans) == {False, True}:
        return booleans.index(True)
    if len(classes) == 2:
        minority_index = int(
            np.unique(column.values[~column.missing], return_counts=True)[1].argmin()
        )
        logger.info(
            "the target is the rarer class, %r; target.value chooses another",
            classes[minority_index],
        )
        return minority_index
    message = f"set target.value to one class of {column.name!r}: {format_name_list(classes)}"
    raise InputError(message, key="target.column")


def _find_class(column: Column, classes: list[Level], value: str) -> int:
    """Return the index of the class `value`: match exactly, caseless, as number, as boolean."""
    labels = [str(level) for level in classes]
    number = None
    with contextlib.suppress(InvalidOperation):
        number = Decimal(value)
    boolean = parse_boolean(value)
    match_masks = (
        [label == value for label in labels],
        [label.casefold() == value.strip().casefold() for label in labels],
        [_equals_number(level, number) for level in classes],
        [
            boolean is not None and len(classes) == 2 and parse_boolean(level) == boolean
            for level in classes
        ],
    )
    for matches in match_masks:
        if sum(matches) == 1:
            return matches.index(True)
    raise InputError(
        f"in {column.name!r}, " + format_unknown_name("label", value, labels), key="target.value"
    )


def _equals_number(level: Level, number: Decimal | None) -> bool:
    if isinstance(level, str) or number is None or not number.is_finite():
        return False
    return level == (float(number) if isinstance(level, float) else number)
