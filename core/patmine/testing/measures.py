"""Laws for measures. Counts are tried on the smallest tables first, for a small counterexample."""

import itertools
import math
import numbers
from collections.abc import Iterator
from typing import Any, NamedTuple

import attrs
import numpy as np

from patmine.jit.bitset import pack_bits
from patmine.jit.types import BoolArray
from patmine.patterns.evaluator import Judge, score_cover
from patmine.patterns.measure import Measure, SumMeasure
from patmine.testing.errors import NotClaimed, require
from patmine.testing.laws import is_different, is_greater, law, report_exceptions, serialize_json
from patmine.testing.trial import Trial

_CLASS_SIZES = ((1, 1), (2, 1), (1, 3), (3, 3), (4, 7), (9, 5))
_LARGE_CLASS_SIZES = (30_000, 1_200_000)
_GRID_STEP_COUNT = 6
_SUBSET_COUNT = 40

Counts = tuple[int, int]


class _ScoreTable(NamedTuple):
    """Scores on an evenly spaced grid of counts, for one pair of class sizes."""

    sizes: Counts
    scores: dict[Counts, float]

    def format_score(self, counts: Counts) -> str:
        return f"score{(*counts, *self.sizes)} = {self.scores[counts]:.12g}"


def _is_count_measure(trial: Trial) -> bool:
    return not issubclass(trial.cls, SumMeasure)


def _get_measure(trial: Trial) -> Any:
    """Return the recipe's measure, after `resolve`."""
    return trial.recipe.measure


def _compute_score(trial: Trial, *counts: int) -> float:
    with report_exceptions(f"score{counts}"):
        score = _get_measure(trial).score(*counts)
    is_number = isinstance(score, numbers.Real) and not math.isnan(score)
    require(is_number, f"score{counts} = {score!r}")
    return float(score)


def _build_score_tables(trial: Trial) -> list[_ScoreTable]:
    if isinstance(_get_measure(trial), SumMeasure):
        raise NotClaimed("on this target it resolves to a measure of sums")
    tables = []
    for sizes in (
        *_CLASS_SIZES,
        (trial.task.positives, trial.task.rows - trial.task.positives),
        _LARGE_CLASS_SIZES,
    ):
        axes = (range(0, size + 1, 1 if size < 10 else size // _GRID_STEP_COUNT) for size in sizes)
        grid = sorted(filter(any, itertools.product(*axes)), key=sum)
        tables.append(
            _ScoreTable(
                sizes,
                {
                    (positives, negatives): _compute_score(trial, positives, negatives, *sizes)
                    for positives, negatives in grid
                },
            )
        )
    return tables


def _iter_count_pairs(trial: Trial) -> Iterator[tuple[_ScoreTable, Counts, Counts]]:
    for table in trial.get_cached(_build_score_tables):
        yield from ((table, first, second) for first in table.scores for second in table.scores)


@law(Measure, when=_is_count_measure)
def scores_are_numbers(trial: Trial) -> None:
    """Every subgroup of one row or more has a score, and it is not NaN."""
    trial.get_cached(_build_score_tables)


@law(Measure, when=_is_count_measure)
def scores_repeat(trial: Trial) -> None:
    """A score depends on its arguments alone, since searches cache scores."""
    for table in trial.get_cached(_build_score_tables):
        for counts in table.scores:
            repeated = _compute_score(trial, *counts, *table.sizes)
            require(
                repeated == table.scores[counts],
                f"{table.format_score(counts)}, and later {repeated:.12g}",
            )


@law(Measure, when=_is_count_measure)
def range_holds(trial: Trial) -> None:
    """Every score lies within `range`."""
    for table in trial.get_cached(_build_score_tables):
        with report_exceptions(f"range{table.sizes}"):
            low, high = _get_measure(trial).range(*table.sizes)
        for counts, score in table.scores.items():
            is_inside = low <= high and not (is_greater(low, score) or is_greater(score, high))
            require(
                is_inside, f"{table.format_score(counts)}, but range{table.sizes} = {low, high}"
            )


@law(Measure, when=_is_count_measure)
def bound_bounds(trial: Trial) -> None:
    """No subset of a subgroup scores above the subgroup's `bound`."""
    for table in trial.get_cached(_build_score_tables):
        for positives, negatives in table.scores:
            with report_exceptions(call := f"bound{(positives, negatives, *table.sizes)}"):
                bound = _get_measure(trial).bound(positives, negatives, *table.sizes)
            subsets = (
                counts
                for counts in table.scores
                if counts[0] <= positives and counts[1] <= negatives
            )
            best = max(subsets, key=table.scores.__getitem__)
            is_valid = not (math.isnan(bound) or is_greater(table.scores[best], bound))
            require(
                is_valid, f"{call} = {bound:.12g}, but its subset has {table.format_score(best)}"
            )


@law(Measure, offers="discriminant", when=_is_count_measure)
def is_discriminant(trial: Trial) -> None:
    """The score never falls with more positives, nor rises with more negatives."""
    for table, worse, better in _iter_count_pairs(trial):
        is_purer = better[0] >= worse[0] and better[1] <= worse[1]
        if is_purer and is_greater(table.scores[worse], table.scores[better]):
            raise AssertionError(f"{table.format_score(worse)}, but {table.format_score(better)}")


@law(Measure, offers="convex", when=_is_count_measure)
def is_convex(trial: Trial) -> None:
    """The score is convex in the two counts, and least at the table's base rate."""
    for table, first, middle in _iter_count_pairs(trial):
        scores, last = table.scores, (2 * middle[0] - first[0], 2 * middle[1] - first[1])
        if last in scores and is_greater(scores[middle], (scores[first] + scores[last]) / 2):
            endpoints_text = f"{table.format_score(first)} and {table.format_score(last)}"
            raise AssertionError(
                f"{table.format_score(middle)} is above the mean of {endpoints_text}"
            )
        is_at_base = first[0] * table.sizes[1] == first[1] * table.sizes[0]
        if is_at_base and is_greater(scores[first], scores[middle]):
            raise AssertionError(
                f"{table.format_score(first)} at the base rate, but {table.format_score(middle)}"
            )


def _sample_subsets(trial: Trial) -> list[BoolArray]:
    """Return masks of random subsets of the task's rows, by increasing size."""
    rows, random = trial.task.rows, np.random.default_rng(0)
    sizes = np.geomspace(1, rows, _SUBSET_COUNT).round()
    return [random.permutation(rows) < size for size in sizes]


def _format_subset(trial: Trial, subset: BoolArray) -> str:
    rows = np.sort(trial.task.source_rows[subset]) + 1
    ellipsis = ", ..." if len(rows) > 8 else ""
    return f"the subgroup of rows {', '.join(map(str, rows[:8]))}{ellipsis}"


def _compute_qualities(trial: Trial, **changes: Any) -> list[float]:
    judge, qualities = Judge.of(attrs.evolve(trial.task, **changes), _get_measure(trial)), []
    for subset in trial.get_cached(_sample_subsets):
        with report_exceptions(f"scoring {_format_subset(trial, subset)}"):
            qualities.append(score_cover(judge, pack_bits(subset)))
    return qualities


@law(Measure, when=lambda trial: not trial.declares_ability("needs", "unweighted"))
def takes_weights(trial: Trial) -> None:
    """It scores sums of weights, and weights of 1 change nothing. Otherwise, need "unweighted"."""
    rows = trial.task.rows
    unweighted, unit_weighted = (
        _compute_qualities(trial, weights=None),
        _compute_qualities(trial, weights=np.ones(rows)),
    )
    for subset, expected, actual in zip(
        trial.get_cached(_sample_subsets), unweighted, unit_weighted, strict=True
    ):
        scores = f"{expected:.12g}, but {actual:.12g} with weights of 1"
        require(
            not is_different(expected, actual), f"{_format_subset(trial, subset)} scores {scores}"
        )
    with report_exceptions("under weights from 0.25 to 1.75, it"):
        _compute_qualities(trial, weights=np.linspace(0.25, 1.75, rows))


@law(SumMeasure)
def statistics_are_finite(trial: Trial) -> None:
    """`statistics` has one row of finite numbers for each row of the task."""
    values, rows = np.asarray(_get_measure(trial).statistics(trial.task), float), trial.task.rows
    is_shaped = values.ndim == 2 and len(values) == rows and values.size
    require(is_shaped, f"it has the shape {values.shape} for {rows} rows")
    for row in np.flatnonzero(~np.isfinite(values).all(axis=1)):
        raise AssertionError(f"row {trial.task.source_rows[row] + 1} has {values[row].tolist()}")


@law(SumMeasure, offers="marks")
def statistics_are_marks(trial: Trial) -> None:
    """Under "marks", a row's statistics are 1 and then zeros and ones."""
    for row, statistics in zip(
        trial.task.source_rows, _get_measure(trial).statistics(trial.task), strict=True
    ):
        require(
            statistics[0] == 1 and {*statistics} <= {0, 1},
            f"row {row + 1} has {statistics.tolist()}",
        )


@law(SumMeasure)
def qualities_are_in_range(trial: Trial) -> None:
    """Every subgroup has a quality, the same each time, within `range`."""
    task = trial.task
    low, high = _get_measure(trial).range(task.positives, task.rows - task.positives)
    samples = zip(
        trial.get_cached(_sample_subsets),
        _compute_qualities(trial),
        _compute_qualities(trial),
        strict=True,
    )
    for subset, quality, repeated in samples:
        score_text = f"{_format_subset(trial, subset)} scores {quality:.12g}"
        require(quality == repeated, f"{score_text}, and later {repeated:.12g}")
        is_outside = is_greater(low, quality) or is_greater(quality, high)
        require(not is_outside, f"{score_text}, but the range is {low, high}")


@law(SumMeasure)
def explanations_can_be_stored(trial: Trial) -> None:
    """`explain` and `overview` return JSON, and `conclude` returns a string for each subgroup."""
    measure, task, subsets = _get_measure(trial), trial.task, trial.get_cached(_sample_subsets)
    serialize_json(measure.overview(task), "overview")
    for subset in subsets:
        with report_exceptions(call := f"explain, for {_format_subset(trial, subset)},"):
            serialize_json(measure.explain(task, subset), call)
    if measure.conclusion is not None:
        with report_exceptions("conclude"):
            names = list(measure.conclude(task, np.array(subsets)))
        is_complete = len(names) == len(subsets) and all(isinstance(name, str) for name in names)
        require(is_complete, f"conclude returned {names!r:.200} for {len(subsets)} subgroups")
