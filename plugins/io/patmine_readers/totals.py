"""Detection of summary rows: totals, subtotals and averages."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from patmine import Column, InputError
from patmine.common import logger
from patmine_readers.records import escape_separator, split_record
from patmine_readers.source_location import format_source_message, format_value

_TOTAL = r"(grand |overall )?(totals?|totaux|totale|sum|summe|gesamt)( ?\(.*\))?:?"
_STATISTIC = (
    r"(average|avg|mean|median|min(imum)?|max(imum)?|count|sd|std\.? ?(dev)?|moyenne|mittelwert)"
    r"\.?( ?\(.*\))?:?"
)
_MAX_NEIGHBOURING_ROWS = 30
_MAX_SUMMED_COLUMNS = 20
_SUM_TOLERANCE = 1e-3
_MEAN_TOLERANCE = 5e-3


def is_summary_label(cell: str) -> bool:
    return bool(re.fullmatch(f"{_TOTAL}|{_STATISTIC}", cell, re.IGNORECASE))


def drop_totals(
    path: Path,
    records: pl.DataFrame,
    separator: str,
    read_text_columns: Callable[[list[int]], pl.DataFrame],
) -> pl.DataFrame:
    """Return `records` without a row that is labelled as totals and equals the column sums.

    `read_text_columns` returns the columns at the indices that it is passed.
    """
    scanner = _RecordScanner(records["text"], separator)
    _reject_other_summaries(path, records, scanner, read_text_columns)
    total_row = scanner.find_total_row() if len(records) > 2 else None
    if total_row is None:
        return records
    before, after = (
        scanner.find_adjacent_rows(total_row, step, scanner.is_statistic) for step in (-1, 1)
    )
    is_last = total_row + len(after) == len(records) - 1
    statistics = before + after

    numeric_indices = [
        i for i, cell in enumerate(scanner.get_cells(total_row)) if re.search(r"\d", cell)
    ]
    numbers = _parse_number_matrix(read_text_columns(numeric_indices[:_MAX_SUMMED_COLUMNS]))
    # An Average beside the totals may be a grade, in which case they include it.
    errors_as_data, errors_as_summary = (
        _compute_sum_errors(numbers, total_row, excluded_rows) for excluded_rows in ([], statistics)
    )
    is_sum = min(errors_as_data.min(), errors_as_summary.min()) < _SUM_TOLERANCE
    hint = "data.reader.keep_totals=true if it is data"
    line, text = records["line"][total_row], format_value(records["text"][total_row])
    if not is_sum and not is_last and total_row > len(before):
        return records
    if not is_sum or (statistics and errors_as_data.sum() == errors_as_summary.sum()):
        lines = records["line"][sorted([total_row, *statistics])].to_list()
        reason = "may not be the only summary" if is_sum else "is not the sum of the other rows"
        hint = f"set data.reader.skip_lines={str(lines).replace(' ', '')}, or {hint}"
        raise InputError(
            format_source_message(path, line, f"{text} is labelled as totals but {reason}; {hint}")
        )
    others = sorted(statistics) if errors_as_summary.sum() < errors_as_data.sum() else []
    other_rows_text = "".join(f" and {format_value(records['text'][row])}" for row in others)
    logger.warning(
        format_source_message(
            path, line, f"skipped the totals row {text}{other_rows_text}; set {hint}"
        )
    )
    return records.filter(~pl.int_range(pl.len()).is_in([total_row, *others]))


def _reject_other_summaries(
    path: Path,
    records: pl.DataFrame,
    scanner: "_RecordScanner",
    read_text_columns: Callable[[list[int]], pl.DataFrame],
) -> None:
    """Raise `InputError` for subtotals, or for a last row that is the mean of the others."""
    last = len(records) - 1
    totals = scanner.find_labelled_rows(f"(sub[- ]?)?{_TOTAL}")
    is_average = not totals and last > 2 and scanner.is_statistic(last)
    if len(totals) < 2 and not is_average:
        return
    candidate_rows = [last] if is_average else totals
    numeric_indices = [
        i for i, cell in enumerate(scanner.get_cells(candidate_rows[0])) if re.search(r"\d", cell)
    ]
    if not numeric_indices:
        return
    numbers = _parse_number_matrix(read_text_columns(numeric_indices[:_MAX_SUMMED_COLUMNS]))
    if is_average:
        means = numbers[:last].mean(axis=0)
        is_mean = np.isclose(means, numbers[last], rtol=_MEAN_TOLERANCE, atol=0) & (means != 0)
        is_summary = bool(is_mean.any())
    else:
        groups = np.split(numbers, [totals[0] + 1, totals[1] + 1])[:2]
        is_summary = all(
            _compute_sum_errors(group, len(group) - 1, []).min() < _SUM_TOLERANCE
            for group in groups
        )
    if is_summary:
        lines = str(records["line"][candidate_rows].to_list()).replace(" ", "")
        problem = f"{format_value(records['text'][candidate_rows[0]])} summarises other rows"
        hint = f"set data.reader.skip_lines={lines}, or data.reader.keep_totals=true if it is data"
        raise InputError(
            format_source_message(path, records["line"][candidate_rows[0]], f"{problem}; {hint}")
        )


class _RecordScanner:
    def __init__(self, texts: pl.Series, separator: str) -> None:
        self._texts, self._separator, self._escaped_separator = (
            texts,
            separator,
            escape_separator(separator),
        )

    def get_cells(self, row: int) -> list[str]:
        return split_record(self._texts[row], self._separator)

    def find_labelled_rows(self, label: str) -> list[int]:
        start = rf'(?i)^[\s"{self._escaped_separator}]*{label}[\s"]*{self._escaped_separator}'
        return self._texts.str.contains(start).arg_true().to_list()

    def find_total_row(self) -> int | None:
        candidate_rows = self.find_labelled_rows(_TOTAL)[-_MAX_NEIGHBOURING_ROWS:]
        return next(
            (row for row in reversed(candidate_rows) if self._is_labelled(row, _TOTAL)), None
        )

    def find_adjacent_rows(
        self, start: int, step: int, predicate: Callable[[int], bool]
    ) -> list[int]:
        """Return the consecutive rows from `start + step` on that satisfy `predicate`."""
        rows = []
        for row in range(start + step, start + step * _MAX_NEIGHBOURING_ROWS, step):
            if not (0 <= row < len(self._texts) and predicate(row)):
                break
            rows.append(row)
        return rows

    def is_statistic(self, row: int) -> bool:
        return self._is_labelled(row, _STATISTIC)

    def _is_labelled(self, row: int, pattern: str) -> bool:
        """Return True if `row` has numbers after a unique label that matches `pattern`."""
        label, *other_cells = list(filter(None, self.get_cells(row))) or [""]
        if not (
            re.fullmatch(pattern, label, re.IGNORECASE) and re.search(r"\d", "".join(other_cells))
        ):
            return False
        separator = self._escaped_separator
        cell = rf'(^|{separator})[\s"]*{pl.escape_regex(label)}[\s"]*({separator}|$)'
        return self._texts.str.contains(cell).sum() == 1


def _parse_number_matrix(columns: pl.DataFrame) -> NDArray[np.float64]:
    """Parse `columns` under both decimal marks, without units, and with 0 for other text."""
    text = pl.all().str.strip_chars().str.replace(r"^\(|\u2212", "-")
    point = text.str.replace_all(r"[^-0-9.]", "").name.suffix(".")
    comma = text.str.replace_all(r"[^-0-9,]", "").str.replace(",", ".").name.suffix(",")
    interpretations = columns.select(text, point, comma).cast(pl.Float64, strict=False)
    return np.asarray(np.nan_to_num(interpretations.to_numpy(), posinf=0, neginf=0), np.float64)


def _compute_sum_errors(
    numbers: NDArray[np.float64], total_row: int, excluded_rows: list[int]
) -> NDArray[np.float64]:
    """Return the relative error of `total_row` in each column, capped at `_SUM_TOLERANCE`."""
    addends, totals = np.delete(numbers, [total_row, *excluded_rows], axis=0), numbers[total_row]
    is_informative = (np.count_nonzero(addends, axis=0) >= 2) & (totals != 0)
    errors = np.abs(addends.sum(axis=0) - totals) / np.where(is_informative, np.abs(totals), 1)
    return np.where(is_informative, errors.round(12).clip(max=_SUM_TOLERANCE), _SUM_TOLERANCE)


@np.errstate(over="ignore", invalid="ignore")  # An overflowed sum matches no cell.
def find_sum_row(columns: Sequence[Column]) -> int | None:
    """Return the index of the last row with numbers if it is the sum of the rows above."""
    numeric = [column for column in columns if column.type == "numeric"]
    if not numeric:
        return None
    last = len(numeric[0].missing) - 1
    while last and all(column.missing[last] for column in numeric):
        last -= 1
    matching_column_count = 0
    for column in numeric:
        if not column.missing[last]:
            preceding_values = column.values[:last][~column.missing[:last]]
            if not np.isclose(
                preceding_values.sum(dtype=float), column.values[last], rtol=1e-4, atol=0
            ):
                return None
            matching_column_count += bool(
                np.count_nonzero(preceding_values) >= 3 and column.values[last] != 0
            )
    is_conclusive = matching_column_count >= 2 or (
        matching_column_count == 1 and any(column.missing[last] for column in columns)
    )
    return last if is_conclusive else None
