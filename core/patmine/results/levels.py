"""Matches the levels of new rows with those of the mined data, one level at a time."""

from collections import defaultdict

import attrs
import numpy as np

from patmine.common.errors import InputError
from patmine.common.logs import logger
from patmine.data.cleaning import Cleaning, parse_number
from patmine.data.dataset import Column, Level
from patmine.data.target import parse_boolean


class LevelIndex:
    """Maps mined levels to a column's codes. A frame's number may be text in a file."""

    def __init__(self, column: Column, cleaning: Cleaning) -> None:
        self._column, self._cleaning = column, cleaning
        self._by_text: dict[str, list[int]] = defaultdict(list)
        self._by_number: dict[Level, list[int]] = defaultdict(list)
        for code, level in enumerate(column.levels):
            if isinstance(level, str):
                self._by_text[cleaning.normalize_text(level)].append(code)
                # Release 0.2.0 stored no cleaning, and read the code 250.10 as the number 250.1.
                if not cleaning.type and (number := parse_number(level)) is not None:
                    self._by_number[number].append(code)
            else:
                self._by_number[level].append(code)

    def find_codes(self, value: Level) -> list[int]:
        """Return the codes of the levels that are spellings of the mined level `value`."""
        if isinstance(value, str):
            return self._find_text_codes(value)
        codes = list(self._by_number.get(value, ()))
        if isinstance(value, bool):
            texts = {text for text in self._by_text if parse_boolean(text) is value}
        else:
            texts = {str(value), str(value).removesuffix(".0"), f"{value}.0"}
        return codes + [code for text in texts for code in self._by_text.get(text, ())]

    def _find_text_codes(self, value: str) -> list[int]:
        name, levels = self._column.name, self._column.levels
        codes = list(self._by_text.get(self._cleaning.normalize_text(value), ()))
        number = {"true": True, "false": False}.get(value.lower(), parse_number(value))
        for code in () if number is None else self._by_number.get(number, ()):
            if isinstance(levels[code], str):
                continue
            if value in self._cleaning.ambiguous_codes:
                raise InputError(
                    f"column {name!r} is numeric, which does not distinguish the code {value!r} "
                    "from an equal one; read the column as text"
                )
            codes.append(code)
        if not codes and (
            case_variants := [text for text in self._by_text if text.casefold() == value.casefold()]
        ):
            message = "column %r has %r but not %r; they count as different values"
            logger.warning(message, name, case_variants[0], value)
        return codes


def restore_null_level(column: Column, cleaning: Cleaning) -> Column:
    """Undo the conversion of a level such as `None` to a missing value by `pandas.read_csv`."""
    levels = cleaning.null_like_levels
    if not levels or not column.missing.any():
        return column
    if len(levels) > 1 or cleaning.has_missing:
        logger.warning(
            "column %r had the level %r, which pandas.read_csv reads as missing; "
            "pass the path of the file, or read it with keep_default_na=False",
            column.name,
            levels[0],
        )
        return column
    return attrs.evolve(
        column,
        values=np.where(column.missing, len(column.levels), column.values),
        missing=np.zeros_like(column.missing),
        levels=(*column.levels, levels[0]),
    )
