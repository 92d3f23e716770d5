"""Conceptual scaling (Ganter and Wille, 1999): how a column of values becomes items."""

import bisect
import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

import attrs
import numpy as np
from attrs import validators
from numpy.typing import NDArray

from patmine import Column, Dataset, InputError, Task, component, option
from patmine.common import format_name_list, format_unknown_name, logger
from patmine.data import find_positive_rows, unescape_formula
from patmine.results import Condition
from patmine_readers import (
    exclude_row_id_column,
    find_basket_columns,
    find_customer_columns,
    find_flagged_rows,
    to_boolean_mask,
)
from patmine_tables import format_condition, to_json_value

Scale = Literal["auto", "flag", "nominal", "ordinal", "reverse-ordinal", "interordinal"]

MAX_INCIDENCES = 100_000_000
_DEFAULT_BIN_COUNT = 4
_MIN_ABSENT_SHARE = 0.3  # Of the cells of a count table; a rating scale has fewer zeros.
_OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq,
    "<=": operator.le,
    ">=": operator.ge,
    ">": operator.gt,
    "in": lambda value, allowed_values: value in allowed_values,
}


@attrs.frozen(eq=False)
class ScaledColumn:
    """The items of one column, and the rows that have them."""

    items: Sequence[str]
    conditions: Sequence[Condition] | None
    row_sizes: NDArray[Any]  # [row]: the number of cells of each row
    cells: NDArray[Any]  # [cell]: indices into `items`, in row order
    is_exclusive: bool = False
    """True if no row can have two of these items."""


@component
class Scaling:
    """The options of a language that turns columns into items."""

    scale: Scale = option(
        "auto", "The scale of every column; auto is flag, nominal or interordinal by its values."
    )
    scales: Mapping[str, Scale] = option(attrs.Factory(dict), "The scales of single columns.")
    bins: int | None = option(
        None,
        "The number of equal-frequency bins for numbers; by default 4 under auto, else none.",
        validators.ge(2),
    )
    cuts: Mapping[str, tuple[float, ...]] = option(
        attrs.Factory(dict), "The thresholds of an ordered scale, by numeric column."
    )
    order: Mapping[str, tuple[str, ...]] = option(
        attrs.Factory(dict), "The values of a nominal column from least to greatest, by column."
    )

    def extract_row_names(self, task: Task) -> Task:
        """Return `task` with a leading identifier column used as row names instead of items."""
        data = task.data
        is_scaled = data.columns[0].name in self._resolve_column_option("scales", data)
        if is_scaled:
            return task
        if exclude_row_id_column(task, "set language.scales.{}=nominal") is not None:
            row_names = data.get_row_names()
        elif data.columns[0].name not in task.requested_columns and _has_basket_identifiers(data):
            logger.info(
                "column %r names the rows; list it in data.columns to mine it", data.columns[0].name
            )
            row_names = tuple(data.columns[0].texts())
        else:
            return task
        row_names = row_names and tuple(map(unescape_formula, row_names))
        named_data = attrs.evolve(data, columns=data.columns[1:], row_names=row_names)
        return attrs.evolve(task, data=named_data)

    def scale_columns(self, data: Dataset) -> list[ScaledColumn]:
        """Convert each column of `data` to items."""
        scales, cuts, orders = (
            self._resolve_column_option(key, data) for key in ("scales", "cuts", "order")
        )
        configured_names = {*scales, *cuts, *orders}
        unscaled = [column for column in data.columns if column.name not in configured_names]
        if self.scale == "auto" and self.bins is None and _is_basket_matrix(unscaled):
            scales |= {column.name: "flag" for column in unscaled}
            logger.info(
                "read %s baskets, one in each row, with the marked or positive columns as items; "
                "language.scale chooses another scale",
                f"{data.rows:,}",
            )
        scaled_columns, binned_names, remaining_cell_count = [], [], MAX_INCIDENCES
        for column in data.columns:
            name = column.name
            scale = scales.get(name, self.scale)
            column_cuts = cuts.get(name)
            order = orders.get(name)
            is_ordered = column_cuts is not None or order is not None
            if column.type == "sequences":
                message = "the data contains sequences: use the sequence language"
                raise InputError(message, key="language")
            if column.offsets is not None:
                items = list(map(str, column.levels))
                scaled_columns.append(
                    ScaledColumn(items, None, np.diff(column.offsets), column.values)
                )
            elif scale == "flag" or (
                scale == "auto" and not is_ordered and to_boolean_mask(column) is not None
            ):
                scaled_columns.append(_scale_flag(column))
            elif scale == "nominal" or (
                scale == "auto" and not is_ordered and column.type == "nominal"
            ):
                if is_ordered:
                    raise _make_column_error(
                        column, "has a nominal scale, which takes no cuts or order"
                    )
                scaled_columns.append(_scale_nominal(column))
            else:
                values, ranks = _rank_values(column, order)
                bins = self.bins or (_DEFAULT_BIN_COUNT if scale == "auto" else len(values))
                if column_cuts is not None:
                    bounds = _make_cut_bounds(column, values, column_cuts)
                elif len(values) > bins and column.type != "nominal":
                    bounds = _make_quantile_bounds(values, ranks, bins)
                    if self.bins is None:
                        binned_names.append(name)
                else:
                    bounds = _make_value_bounds(values)
                directions = {"ordinal": "<", "reverse-ordinal": ">"}.get(scale, "<>")
                bounds = [bound for bound in bounds if bound.op[0] in directions]
                scaled_columns.append(
                    _scale_ordered(column, values, ranks, bounds, remaining_cell_count)
                )
                remaining_cell_count -= len(scaled_columns[-1].cells)
        if binned_names:
            hint = "set language.bins, language.cuts or language.scales to choose"
            logger.info("cut %s at the quartiles; %s", format_name_list(binned_names), hint)
        if self.scale == "auto" and all(column.missing.all() for column in data.columns):
            names = format_name_list(column.name for column in data.columns)
            raise InputError(f"there is no item to mine: {names} has no value", key="data")
        return scaled_columns

    def _resolve_column_option(self, key: str, data: Dataset) -> dict[str, Any]:
        """Return the mapping option `key`, with its column names spelled as in `data`."""
        values_by_column = {}
        for name, value in getattr(self, key).items():
            try:
                values_by_column[data[name].name] = value
            except InputError as error:
                raise InputError(str(error), key=f"language.{key}.{name}") from None
        return values_by_column


@attrs.frozen
class _Bound:
    """An ordinal item: it selects the ranks below `split` if `op` is <=, else the other ranks."""

    op: str
    value: Any
    split: int


def _make_column_error(column: Column, reason: str) -> InputError:
    return InputError(f"column {column.name!r} {reason}", key="language")


def _make_condition(column: Column, op: str, value: object) -> Condition:
    return {"column": column.name, "op": op, "value": value}


def _factorize_values(column: Column) -> tuple[list[Any], NDArray[np.integer]]:
    """Return the distinct values of `column` as JSON values, and each present cell's index."""
    values, ranks = column.factorize()
    ranks = ranks[~column.missing]
    if column.type == "nominal" or (column.type == "numeric" and not column.is_single_precision):
        return values.tolist(), ranks
    return [to_json_value(column, value) for value in values], ranks


def _has_basket_identifiers(data: Dataset) -> bool:
    """Return True if the first column is unique, and named like an order or followed by items."""
    first, *others = data.columns
    if not others or first.offsets is not None or first.missing.any() or data.rows < 2:
        return False
    if len(np.unique(first.values)) < data.rows or find_flagged_rows(first) is not None:
        return False
    if first.type == "date" or first.values.dtype.kind == "f":
        return False
    if find_basket_columns([first.name]) or find_customer_columns([first.name]):
        return True
    is_key = first.type == "nominal" or bool((np.diff(first.values) == 1).all())
    return is_key and data.rows > 3 and _is_basket_matrix(others)


def _is_basket_matrix(columns: Sequence[Column]) -> bool:
    """Return True if all of several columns are flags, or counts that are often zero."""
    columns = [column for column in columns if not column.missing.all()]
    if len(columns) < 2:
        return False
    count_column_count = absent_count = 0
    for column in columns:
        present = find_flagged_rows(column)
        if present is None:
            values = column.values[~column.missing] if column.type == "numeric" else None
            if values is None or (values < 0).any() or (values % 1).any():
                return False
            present = ~column.missing & (column.values > 0)
            count_column_count += 1
            # A measurement with a few missing values, such as an age, is not a count.
            if present.all() or (values.min() > 1 and present.mean() > 1 - _MIN_ABSENT_SHARE / 3):
                return False
        absent_count += int(np.count_nonzero(~present))
    if not count_column_count:
        return True
    # One count among many flags, such as an animal's legs, is an attribute of a table.
    has_counts = count_column_count > 1 or len(columns) <= 3
    return has_counts and absent_count >= _MIN_ABSENT_SHARE * len(columns) * len(columns[0].missing)


def scale_target(column: Column, value: str | None) -> ScaledColumn:
    """Return the conclusions about a target: the class `value`, or else each class or range."""
    if value is not None:
        is_positive = find_positive_rows(column, value)[1]
        values, ranks = _factorize_values(column)
        condition = _make_condition(column, "==", values[ranks[is_positive[~column.missing]][0]])
        cells = np.zeros(is_positive.sum(), np.int32)
        return ScaledColumn([format_condition(condition)], [condition], is_positive, cells, True)
    if column.type == "nominal" or to_boolean_mask(column) is not None:
        return _scale_nominal(column)
    return Scaling().scale_columns(Dataset(len(column.missing), (column,)))[0]


def scale_by_condition(data: Dataset, item: str, condition: Condition) -> ScaledColumn:
    """Return one item named `item`, present in the rows of `data` that satisfy `condition`."""
    column, compare = data[condition["column"]], _OPERATORS[condition["op"]]
    values, ranks = _factorize_values(column)
    is_satisfied = np.array([compare(value, condition["value"]) for value in values], bool)
    has_item = np.zeros(data.rows, bool)
    has_item[~column.missing] = is_satisfied[ranks]
    return ScaledColumn([item], [condition], has_item, np.zeros(has_item.sum(), np.int32), True)


def _scale_flag(column: Column) -> ScaledColumn:
    is_flagged = find_flagged_rows(column)
    if is_flagged is None and column.type == "numeric":
        is_flagged = ~column.missing & (column.values > 0)
        cells = np.zeros(is_flagged.sum(), np.int32)
        return ScaledColumn(
            [unescape_formula(column.name)],
            [_make_condition(column, ">", 0)],
            is_flagged,
            cells,
            True,
        )
    if is_flagged is None:
        raise _make_column_error(
            column, "is not a flag: expected only counts, or x, y, yes, true and their opposites"
        )
    values, ranks = _factorize_values(column)
    flag_values = [values[rank] for rank in np.unique(ranks[is_flagged[~column.missing]])] or [True]
    condition = _make_condition(
        column, *(("in", flag_values) if flag_values[1:] else ("==", flag_values[0]))
    )
    return ScaledColumn(
        [unescape_formula(column.name)],
        [condition],
        is_flagged,
        np.zeros(is_flagged.sum(), np.int32),
        True,
    )


def _scale_nominal(column: Column) -> ScaledColumn:
    values, ranks = _factorize_values(column)
    conditions = [_make_condition(column, "==", value) for value in values]
    return ScaledColumn(
        list(map(format_condition, conditions)), conditions, ~column.missing, ranks, True
    )


def _rank_values(
    column: Column, order: Sequence[str] | None
) -> tuple[list[Any], NDArray[np.integer]]:
    values, ranks = _factorize_values(column)
    key = f"language.order.{column.name}"
    if order is None:
        if column.type == "nominal" and any(isinstance(value, str) for value in values):
            hint = f"list {format_name_list(values)} from least to greatest in {key}"
            raise _make_column_error(column, f"has no order; {hint}, or give it a nominal scale")
        return values, ranks
    if column.type != "nominal":
        raise InputError(
            f"column {column.name!r} is {column.type}, so it is already ordered", key=key
        )
    positions = {text: position for position, text in enumerate(order)}
    if len(positions) < len(order):
        repeated = next(text for index, text in enumerate(order) if positions[text] != index)
        raise InputError(f"the order lists the value {repeated!r} twice", key=key)
    for value in values:
        if str(value) not in positions:
            raise InputError(
                f"the order lacks a value: {format_unknown_name('value', str(value), order)}",
                key=key,
            )
    ranking = np.argsort([positions[str(value)] for value in values])
    return [values[position] for position in ranking], np.argsort(ranking)[ranks]


def _make_value_bounds(values: Sequence[Any]) -> list[_Bound]:
    upper = [_Bound("<=", value, rank + 1) for rank, value in enumerate(values)]
    return upper + [_Bound(">=", value, rank) for rank, value in enumerate(values)]


def _make_threshold_bounds(thresholds: Sequence[Any], splits: Sequence[int]) -> list[_Bound]:
    pairs = list(zip(thresholds, splits, strict=True))
    return [_Bound(op, value, split) for op in ("<=", ">") for value, split in pairs]


def _make_cut_bounds(column: Column, values: Sequence[Any], cuts: Sequence[float]) -> list[_Bound]:
    if column.type != "numeric":
        raise _make_column_error(column, f"is {column.type}, and only numbers take cuts")
    thresholds = sorted(set(cuts))
    return _make_threshold_bounds(
        thresholds, [bisect.bisect_right(values, cut) for cut in thresholds]
    )


def _make_quantile_bounds(
    values: Sequence[Any], ranks: NDArray[np.integer], bins: int
) -> list[_Bound]:
    quantiles = np.quantile(ranks, np.arange(1, bins) / bins, method="inverted_cdf")
    last_ranks = np.unique(np.minimum(quantiles, len(values) - 2)).astype(int).tolist()
    return _make_threshold_bounds(
        [values[last_rank] for last_rank in last_ranks], [last_rank + 1 for last_rank in last_ranks]
    )


def _scale_ordered(
    column: Column,
    values: list[Any],
    ranks: NDArray[np.integer],
    bounds: list[_Bound],
    remaining_cell_count: int,
) -> ScaledColumn:
    """Return one item for each of `bounds`.

    Upper bounds come first and both kinds are increasing, so a row's items are consecutive.
    """
    upper = [bound.split for bound in bounds if bound.op == "<="]
    lower = [bound.split for bound in bounds if bound.op != "<="]
    first_items = np.searchsorted(upper, ranks, side="right")
    counts = len(upper) + np.searchsorted(lower, ranks, side="right") - first_items
    if counts.sum() > remaining_cell_count:
        reason = f"makes the scaled table exceed {MAX_INCIDENCES:,} incidences"
        raise _make_column_error(
            column, f"{reason}; set language.bins, or use the interval language"
        )
    cells = np.repeat((first_items - np.cumsum(counts) + counts).astype(np.int32), counts)
    cells += np.arange(len(cells), dtype=np.int32)
    row_sizes = np.zeros(len(column.missing), np.int64)
    row_sizes[~column.missing] = counts
    conditions = [_make_condition(column, bound.op, bound.value) for bound in bounds]
    items = list(map(format_condition, conditions))
    if column.type == "nominal":  # The input table has no order to compare by.
        value_sets = (
            values[: bound.split] if bound.op == "<=" else values[bound.split :] for bound in bounds
        )
        conditions = [_make_condition(column, "in", value_set) for value_set in value_sets]
    return ScaledColumn(items, conditions, row_sizes, cells)
