"""Tests of whether one column determines another, beyond what chance explains."""

import functools
import math
from typing import Any, Literal, NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from patmine import Column

MAX_CLASS_COUNT = 20
_PREFIX_ROW_COUNT = 64


class AgreementCriterion(NamedTuple):
    """The fraction of rows that may disagree, and minus the log of the significance level."""

    tolerance: float
    min_log_evidence: float


@attrs.frozen(eq=False, slots=False)
class ColumnValues:
    values: NDArray[Any]  # (row_count,)
    missing: NDArray[np.bool_]  # (row_count,)
    is_ordered: bool

    @classmethod
    def from_column(cls, column: Column) -> "ColumnValues":
        values = column.values.view(np.int64) if column.type == "date" else column.values
        return cls(values, column.missing, column.type != "nominal")

    def take(self, rows: NDArray[np.intp]) -> "ColumnValues":
        return ColumnValues(self.values[rows], self.missing[rows], self.is_ordered)

    @functools.cached_property
    def order(self) -> NDArray[np.intp]:
        return np.lexsort((self.values, self.missing))

    @functools.cached_property
    def classes(self) -> NDArray[np.int64] | None:
        """Return each row's class code, with the highest for missing values.

        Return None for an ordered column with over `MAX_CLASS_COUNT` distinct values.
        """
        codes = self.values
        if self.is_ordered:
            if len(set(self.values[:_PREFIX_ROW_COUNT].tolist())) > MAX_CLASS_COUNT:
                return None
            distinct = np.unique(self.values[~self.missing])
            if len(distinct) > MAX_CLASS_COUNT:
                return None
            codes = np.searchsorted(distinct, self.values)
        missing_code = codes.max(where=~self.missing, initial=-1) + 1
        return np.where(self.missing, missing_code, codes).astype(np.int64, copy=False)


def is_scattered(
    predictor: ColumnValues, classes: NDArray[np.int64], criterion: AgreementCriterion
) -> bool:
    """Return True if two `classes` alternate too often along `predictor` to depend on it.

    This is a cheap filter before `find_dependence`.
    """
    sorted_classes, positive_count = classes[predictor.order], np.count_nonzero(classes)
    max_run_count = 3 if predictor.classes is None else predictor.classes.max() + 3
    error_count = (
        min(positive_count, len(classes) - positive_count)
        * criterion.tolerance
        / (1 - criterion.tolerance)
    )
    return bool(
        np.count_nonzero(sorted_classes[1:] != sorted_classes[:-1])
        > max_run_count + 2 * error_count
    )


def find_dependence(
    predictor: ColumnValues, classes: NDArray[np.int64], criterion: AgreementCriterion
) -> Literal["levels", "thresholds"] | None:
    """Return how `predictor` determines `classes` under `criterion`, or None if it does not."""
    sizes = np.bincount(classes)
    if sizes.max() == len(classes):
        return None
    if predictor.classes is not None and _are_groups_pure(
        predictor.classes, classes, sizes, criterion, 0
    ):
        return "levels"
    if predictor.is_ordered and len(sizes) <= MAX_CLASS_COUNT + 1 and not predictor.missing.all():
        cuts = _find_best_cuts(predictor.values[~predictor.missing], classes[~predictor.missing])
        bands = np.where(predictor.missing, len(cuts) + 1, np.searchsorted(cuts, predictor.values))
        if _are_groups_pure(bands, classes, sizes, criterion, len(cuts)):
            return "thresholds"
    return None


def _are_groups_pure(
    groups: NDArray[np.int64],
    classes: NDArray[np.int64],
    sizes: NDArray[np.int64],
    criterion: AgreementCriterion,
    cut_count: int,
) -> bool:
    """Return True if each of `groups` contains one class, as in few permutations of `classes`."""
    row_count, class_count = len(classes), len(sizes)
    pairs, counts = np.unique(groups * class_count + classes, return_counts=True)
    starts = np.flatnonzero(np.diff(pairs // class_count, prepend=-1))
    error_count = row_count - int(np.maximum.reduceat(counts, starts).sum())
    if error_count > criterion.tolerance * (row_count - sizes.max()):
        return False
    # A union bound: the permutations that some choice of cuts, classes and exceptions would fit.
    log_permutation_count = math.lgamma(row_count + 1) - sum(
        math.lgamma(size + 1) for size in sizes.tolist()
    )
    log_model_count = (len(starts) + error_count) * math.log(np.count_nonzero(sizes))
    return (
        log_permutation_count - log_model_count - (cut_count + error_count) * math.log(row_count)
        >= criterion.min_log_evidence
    )


def _find_best_cuts(values: NDArray[Any], classes: NDArray[np.int64]) -> NDArray[Any]:
    """Return the best threshold between consecutive `classes`, ordered by mean rank."""
    order = np.argsort(values)
    values, classes = values[order], classes[order]
    sizes = np.bincount(classes)
    present = np.flatnonzero(sizes)
    mean_ranks = np.bincount(classes, np.arange(len(classes)))[present] / sizes[present]
    run_ends = np.flatnonzero(np.append(values[1:] != values[:-1], True))
    class_signs, cuts = np.full(len(sizes), -1), []
    for lower in present[np.argsort(mean_ranks)][:-1]:
        class_signs[lower] = 1
        cuts.append(values[run_ends[np.cumsum(class_signs[classes])[run_ends].argmax()]])
    return np.sort(np.array(cuts, values.dtype))


def are_rank_correlated(
    first: ColumnValues, second: ColumnValues, criterion: AgreementCriterion
) -> bool:
    """Return True if `first` and `second` are monotonically related, by Spearman's rho."""
    is_complete = ~(first.missing | second.missing)
    if 2 * np.count_nonzero(is_complete) < len(is_complete):
        return False
    (x, x_distinct), (y, y_distinct) = (
        _compute_centred_ranks(column.values[is_complete]) for column in (first, second)
    )
    distinct = min(x_distinct, y_distinct)
    if distinct < 3 or math.lgamma(distinct + 1) - math.log(2) < criterion.min_log_evidence:
        return False
    # Errors in rank are squared, so a far smaller loss of correlation matches the tolerance.
    min_correlation = 1 - criterion.tolerance / 20 - 1e-12
    return bool(abs((x * y).sum()) >= min_correlation * math.sqrt((x * x).sum() * (y * y).sum()))


def _compute_centred_ranks(values: NDArray[Any]) -> tuple[NDArray[np.float64], int]:
    """Return the mean ranks of `values`, centred on 0, and the count of distinct values."""
    _, positions, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts + len(values)) / 2)[positions], len(counts)
