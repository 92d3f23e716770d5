"""Detection of identifier, free-text and constant columns, which describe no subgroup."""

import re
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from patmine import Column, Preparation, Task, component, option
from patmine.common import format_name_list, logger
from patmine.data import ColumnNote
from patmine.hooks import Display, DisplayContext
from patmine_screening.notices import report_columns

_MIN_ROW_COUNT = 10  # In fewer rows, an ordinary column may be unique by chance.
_MIN_MATCH_FRACTION = 0.9
_MIN_GROUP_SIZE = 5
_MIN_OFFSET_SERIES_LENGTH = 200
_MAX_NON_KEY_CARDINALITY = 1000
_MIN_CODE_DIGIT_COUNT = 5
_SAMPLED_LEVEL_COUNT = 200
_PREFIX_ROW_COUNT = 64

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_KEY_WORDS = {"id", "uid", "uuid", "guid", "identifier", "rowid", "userid", "customerid"}
_KEY_WORDS |= {"phone", "telephone", "ssn", "isbn", "imei"}
# These also end the names of measurements: Reynolds number, price index.
_CODE_WORDS = {"no", "nr", "num", "number", "code", "key", "index", "ref", "serial", "account"}
# These may increase by 1 in a series or an experiment, but are still measurements.
_SCALE_WORD = re.compile(
    r"(?:year|quarter|month|week|day|date|hour|minute|second|time(?:stamp)?|period|age|t"
    r"|temp(?:erature)?|dose|depth|distance|angle)s?"
)
_ADDRESS_PATTERNS = {
    "e-mail addresses": re.compile(r"[^@\s]+@[^@\s]+\.\w+"),
    "web addresses": re.compile(r"(?:https?://|www\.)\S+"),
}
_SENTENCE = re.compile(r"(?:\S+\s+){4}.+", re.DOTALL)
_UNPARSED_VALUE_PATTERNS = {
    "dates stored as text": re.compile(r"\d{1,4}([-/.])\d\d?\1\d{1,4}(?:[ T].*)?"),
    "numbers stored as text": re.compile(r"[-+]?\d+[.,]\d+"),
}


@component
class DropIdentifiers(Preparation):
    """Leave out row numbers, unique codes, names, free text and constant columns."""

    name = "drop-identifiers"
    column_notes = (ColumnNote("left_out", "reason"),)

    keep: tuple[str, ...] = option((), "Columns to mine whatever they look like.")

    def apply(self, task: Task) -> tuple[Task, dict[str, Any]]:
        all_columns = attrs.evolve(task.data, columns=(*task.data.columns, *task.targets))
        protected_names = task.requested_columns | {all_columns[name].name for name in self.keep}
        reasons = {
            column.name: reason
            for column in task.data.columns
            if column.name not in protected_names
            and (reason := _find_exclusion_reason(column, task.source_rows))
        }
        kept_columns = tuple(column for column in task.data.columns if column.name not in reasons)
        if not kept_columns:
            message = "every column looks like an identifier, free text or a constant; all are kept"
            logger.warning(message)
            return task, {"left_out": []}
        message = "left out %s; to mine one, give it a type in data.types"
        task = attrs.evolve(task, data=attrs.evolve(task.data, columns=kept_columns))
        return task, {"left_out": report_columns(message, reasons)}

    @classmethod
    def declare_display(cls, context: DisplayContext) -> Display:
        names_by_reason: dict[str, list[str]] = {}
        for entry in context.stats.get("left_out", ()):
            names_by_reason.setdefault(entry["reason"], []).append(entry["column"])
        warnings = (
            f"Left out {format_name_list(names)}: {reason}."
            for reason, names in names_by_reason.items()
        )
        return Display(warnings=tuple(warnings))


def _find_exclusion_reason(column: Column, source_rows: NDArray[np.intp]) -> str | None:
    """Return why `column` should not be mined, or None if it should."""
    if column.offsets is not None:
        return None
    has_missing = bool(column.missing.any())
    values = column.values[~column.missing] if has_missing else column.values
    if not len(values):
        return "empty"
    # One value among missing values is a flag, not a constant.
    if not has_missing and all(
        (part == values[0]).all() for part in (values[:_PREFIX_ROW_COUNT], values)
    ):
        return "constant"
    words = [word.lower() for word in _WORD.findall(column.name)] or [""]
    is_key = words[-1] in _KEY_WORDS or words[0] == "id"
    if column.type == "date" or len(values) < (3 if is_key else _MIN_ROW_COUNT):
        return None
    if column.type == "nominal":
        return _find_nominal_exclusion_reason(column, values, is_key=is_key)
    if values.dtype.kind == "f" and any(
        (part % 1).any() for part in (values[:_PREFIX_ROW_COUNT], values)
    ):
        return None
    if not is_key and any(map(_SCALE_WORD.fullmatch, words)):
        return None
    is_code = is_key or words[-1] in _CODE_WORDS
    may_be_row_numbers = (
        is_code or len(values) >= _MIN_OFFSET_SERIES_LENGTH or values.min() in (0, 1)
    )
    if may_be_row_numbers and not has_missing and _are_row_numbers(values, source_rows):
        return "row numbers"
    if is_code:
        return "identifiers" if _are_keys(np.sort(values), is_key=is_key) else None
    return None


def _are_row_numbers(values: NDArray[Any], source_rows: NDArray[np.intp]) -> bool:
    """Return True if `values` change by 1 along `source_rows`, except for a few deleted rows."""
    span = int(values.max()) - int(values.min()) + 1
    if not len(values) <= span <= (int(source_rows.max()) + 1) / _MIN_MATCH_FRACTION:
        return False
    steps = np.diff(values[np.argsort(source_rows, kind="stable")])
    return bool((steps > 0).all() or (steps < 0).all())


def _are_keys(sorted_values: NDArray[Any], *, is_key: bool) -> bool:
    distinct_count = 1 + int(np.count_nonzero(sorted_values[1:] != sorted_values[:-1]))
    if is_key:
        return distinct_count > min(len(sorted_values) / 2, _MAX_NON_KEY_CARDINALITY)
    low, high = int(sorted_values[0]), int(sorted_values[-1])
    is_dense = high - low < len(sorted_values) / _MIN_MATCH_FRACTION
    has_one_width = low > 0 and len(str(low)) == len(str(high)) >= _MIN_CODE_DIGIT_COUNT
    return distinct_count >= _MIN_MATCH_FRACTION * len(sorted_values) and (
        is_dense or has_one_width
    )


def _find_nominal_exclusion_reason(
    column: Column, codes: NDArray[Any], *, is_key: bool
) -> str | None:
    counts = np.bincount(codes)
    used_codes = np.flatnonzero(counts)
    if len(used_codes) < min(_MIN_ROW_COUNT, len(codes)):
        return None
    texts = [
        str(column.levels[code])
        for code in used_codes[:: -(-len(used_codes) // _SAMPLED_LEVEL_COUNT)]
    ]

    def matches_most_levels(
        pattern: re.Pattern[str], min_fraction: float = _MIN_MATCH_FRACTION
    ) -> bool:
        return sum(bool(pattern.fullmatch(text)) for text in texts) >= min_fraction * len(texts)

    # Recurring labels and addresses are categories. Free text may include one frequent answer.
    if np.count_nonzero(counts == 1) >= 0.3 * len(codes):
        for reason, pattern in _ADDRESS_PATTERNS.items():
            if matches_most_levels(pattern):
                return reason
        if matches_most_levels(_SENTENCE, 0.5):
            return "free text"
    # Unless the column is named like a key, the rows with a missing value also form a group.
    missing_count = 0 if is_key else len(column.missing) - len(codes)
    grouped_row_count = missing_count + counts[counts >= _MIN_GROUP_SIZE].sum()
    if len(used_codes) <= len(codes) / (_MIN_GROUP_SIZE if is_key else 1.5):
        return None
    if grouped_row_count > (0.5 if is_key else 0.2) * (missing_count + len(codes)):
        return None
    unparsed_reasons = (
        reason
        for reason, pattern in _UNPARSED_VALUE_PATTERNS.items()
        if matches_most_levels(pattern)
    )
    return next(unparsed_reasons, "identifiers" if is_key else "names or codes that rarely repeat")
