"""Detection of a first column of row identifiers, which languages exclude."""

import re

import numpy as np

from patmine import Column, Dataset, InputError, Task
from patmine.common import format_name_list, logger
from patmine_readers.boolean_columns import to_boolean_mask

_ID_NAME_PATTERN = re.compile(r"(.*[ _])?(id|name)|object|column_1", re.IGNORECASE)
_MIN_ROWS_FOR_ID_DETECTION = 20  # In fewer rows, an ordinary column may be unique by chance.


class TableDataset(Dataset):
    """A dataset whose first column may supply the row names."""

    def get_row_names(self) -> tuple[str, ...] | None:
        column = find_row_id_column(self)
        return self.row_names if column is None else tuple(column.texts())


def find_row_id_column(dataset: Dataset) -> Column | None:
    """Return the first column of `dataset` if its values are unique and look like identifiers."""
    if dataset.row_names is not None or len(dataset.columns) < 2:
        return None
    first_column, *other_columns = dataset.columns
    if first_column.type not in ("nominal", "numeric") or first_column.missing.any():
        return None
    if (
        len(np.unique(first_column.values)) < dataset.rows
        or to_boolean_mask(first_column) is not None
    ):
        return None
    is_text = any(isinstance(level, str) for level in first_column.levels)
    if _ID_NAME_PATTERN.fullmatch(first_column.name) and (
        is_text or first_column.values.dtype.kind == "i"
    ):
        return first_column
    is_conclusive = dataset.rows >= _MIN_ROWS_FOR_ID_DETECTION or all(
        to_boolean_mask(column) is not None for column in other_columns
    )
    return first_column if is_text and is_conclusive else None


def exclude_row_id_column(task: Task, text_hint: str | None = None) -> Column | None:
    """Return the row ID column of `task` if the language should skip it, and log that.

    A numeric column is kept if the recipe requests it. A text column is returned only with a
    `text_hint`, which tells the user how to mine it, with {} for the column's name.
    """
    column = find_row_id_column(task.data)
    if column is None:
        return None
    if column.type == "numeric":
        hint = None if column.name in task.requested_columns else "list it in data.columns"
    else:
        hint = text_hint and text_hint.format(column.name)
    if hint is None:
        return None
    logger.info("column %r names the rows; %s to mine it", column.name, hint)
    return column


def select_numeric_columns(task: Task, error_prefix: str, *, dates: bool = False) -> list[Column]:
    """Return the non-empty numeric columns, without row IDs; with `dates`, requested dates too.

    If there is none, raise an `InputError` whose message starts with `error_prefix`.
    """
    row_ids = exclude_row_id_column(task)
    candidates = [column for column in task.data.columns if column is not row_ids]
    columns = [
        column
        for column in candidates
        if column.type == "numeric"
        or (dates and column.type == "date" and column.name in task.requested_columns)
        if not column.missing.all()
    ]
    if not columns:
        suffix = f" beside the row ids {row_ids.name!r}" if row_ids else ""
        raise InputError(f"{error_prefix} a numeric column{suffix}", key="language")
    if skipped_names := [column.name for column in candidates if column not in columns]:
        logger.info("left out, as not numeric: %s", format_name_list(skipped_names))
    return columns
