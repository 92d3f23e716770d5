"""Measures each finding on new rows, and decides whether it held."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from patmine.common.logs import logger
from patmine.data.task import Task
from patmine.patterns.estimate import Estimate
from patmine.patterns.measure import Measure
from patmine.results.frames import FrameBackend, build_typed_frame
from patmine.results.pattern import Pattern

FindingStatus = Literal["held", "weakened", "vanished", "inconclusive"]

_MIN_RETAINED_FRACTION = 0.5  # Of the earlier excess over the base.
_MIN_CONCLUSIVE_SUPPORT = 5  # A few equal values would give an interval of width 0.
_SUPPORT_COLUMNS = {
    "description": "str",
    "support": "int",
    "support_before": "int",
    "share": "float",
    "share_before": "float",
}
ESTIMATE_COLUMNS = ("{}", "{}_low", "{}_high", "base_{}", "{}_before", "base_{}_before")


class StoredEstimate(NamedTuple):
    """A finding's estimate on the mined rows."""

    value: float
    reference: float  # The same quantity on all mined rows.
    expected: float  # `value`, corrected for the search if the result stores a correction.


def build_evaluation_frame(
    patterns: Sequence[Pattern],
    stats: Mapping[str, Any],
    membership: NDArray[np.bool_],
    measure: Measure | None,
    task: Task | None,
    backend: FrameBackend,
) -> Any:
    """Return one row for each of `patterns`. `membership` has the shape [new rows, patterns].

    `task` contains the targets of the new rows. If it is None, only supports are compared.
    """
    if task is not None:
        membership = membership[task.source_rows]
    row_count, mined_row_count = len(membership), stats.get("rows_mined") or stats["rows"]
    rows: list[dict[str, Any]] = [
        {
            "description": pattern.description,
            "support": support,
            "support_before": pattern.support,
            "share": support / row_count if row_count else None,
            "share_before": pattern.support / mined_row_count,
        }
        for pattern, support in zip(patterns, membership.sum(axis=0).tolist(), strict=True)
    ]
    if measure is None or task is None:
        return build_typed_frame(rows, _SUPPORT_COLUMNS, backend)
    estimates = [
        _estimate_finding(measure, task, selected, pattern.fields)
        for pattern, selected in zip(patterns, membership.T, strict=True)
    ]
    has_stored_estimates = True
    for row, pattern, estimate in zip(rows, patterns, estimates, strict=True):
        status: FindingStatus = "inconclusive"
        if estimate is not None:
            stored = _get_stored_estimate(estimate.name, pattern, stats, task)
            row |= _build_estimate_cells(estimate, stored)
            has_stored_estimates &= stored is not None
            if stored is not None and row["support"] >= _MIN_CONCLUSIVE_SUPPORT:
                status = classify_finding(estimate, stored)
        row |= {"status": status, "held": status == "held"}
    if not has_stored_estimates:
        logger.warning(
            "the result stores no earlier estimate to compare with, so the status is "
            "inconclusive; run the recipe with the filter 'effect'"
        )
    column_types = dict(_SUPPORT_COLUMNS)
    for name in _list_estimate_names(estimates, measure, task):
        column_types |= {template.format(name): "float" for template in ESTIMATE_COLUMNS}
    return build_typed_frame(rows, column_types | {"status": "str", "held": "bool"}, backend)


def classify_finding(estimate: Estimate, stored: StoredEstimate) -> FindingStatus:
    """Compare the interval of `estimate` with its base, and with the excess in `stored`."""
    if any(map(math.isnan, (estimate.low, estimate.high, estimate.reference))):
        return "inconclusive"
    sign = 1 if stored.value >= stored.reference else -1
    min_excess, max_excess = sorted(
        sign * (bound - estimate.reference) for bound in (estimate.low, estimate.high)
    )
    earlier_excess = max(sign * (stored.expected - stored.reference), 0)
    is_size_plausible = max_excess >= _MIN_RETAINED_FRACTION * earlier_excess
    if min_excess > 0:
        return "held" if is_size_plausible else "weakened"
    return "inconclusive" if is_size_plausible else "vanished"


def _estimate_finding(
    measure: Measure, task: Task, selected: NDArray[np.bool_], fields: Mapping[str, Any]
) -> Estimate | None:
    """Return the estimate for `selected`. If that is empty, only its base is not NaN."""
    if selected.any():
        return measure.estimate(task, np.ascontiguousarray(selected), fields)
    overall = measure.estimate(task, np.ones(task.rows, bool), fields)
    return overall and overall._replace(value=math.nan, low=math.nan, high=math.nan)


def _get_stored_estimate(
    name: str, pattern: Pattern, stats: Mapping[str, Any], task: Task
) -> StoredEstimate | None:
    """Return the estimate `name` of `pattern`, or None if the result does not determine it."""
    fields, base_key = pattern.fields, f"base_{name}"
    value, reference = fields.get(name), fields.get(base_key, stats.get(base_key, stats.get(name)))
    if value is None and "positives" in fields and pattern.support and task.weights is None:
        value = fields["positives"] / pattern.support
        reference = stats["positives"] / stats["rows_mined"]
    if value is None or reference is None:
        return None
    expected = fields.get(f"{name}_expected")
    return StoredEstimate(value, reference, value if expected is None else expected)


def _build_estimate_cells(estimate: Estimate, stored: StoredEstimate | None) -> dict[str, Any]:
    values = [estimate.value, estimate.low, estimate.high, estimate.reference]
    values += [math.nan, math.nan] if stored is None else [stored.value, stored.reference]
    return {
        template.format(estimate.name): None if math.isnan(value) else float(value)
        for template, value in zip(ESTIMATE_COLUMNS, values, strict=True)
    }


def _list_estimate_names(
    estimates: Sequence[Estimate | None], measure: Measure, task: Task
) -> list[str]:
    """Return the distinct names in `estimates` or, if there are none, the measure's own."""
    if names := list(dict.fromkeys(estimate.name for estimate in estimates if estimate)):
        return names
    if measure.conclusion:  # The estimate depends on a finding's class or label.
        return ["rate"]
    overall = measure.estimate(task, np.ones(task.rows, bool), {})
    return [overall.name] if overall else []
