"""Laws for the stages before and after a search: preparations, filters and summaries."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np

from patmine.data.preparation import Preparation
from patmine.data.task import Task
from patmine.patterns.batch import Patterns
from patmine.recipe.model import Summary
from patmine.search.problem import Filter
from patmine.testing.errors import NotClaimed, require
from patmine.testing.files import format_cells, require_well_formed
from patmine.testing.laws import (
    law,
    report_exceptions,
    require_enough,
    require_same,
    serialize_json,
)
from patmine.testing.sample_patterns import (
    Harness,
    compute_covered_rows,
    create_harness,
    format_batches,
    to_records,
)
from patmine.testing.searches import require_correct_metrics, require_ranked
from patmine.testing.trial import Trial

_MAX_INPUT_PATTERNS = 120


class _Stream(NamedTuple):
    """The input batches of the filter or summary under test."""

    harness: Harness
    batches: list[Patterns]

    def copy_batches(self, size: int | None = None) -> list[Patterns]:
        return [_copy_batch(chunk) for batch in self.batches for chunk in batch.iter_chunks(size)]


def _copy_batch(batch: Patterns) -> Patterns:
    return attrs.evolve(batch[np.arange(len(batch))], words=batch.words.copy())


def _limit_batches(batches: Iterable[Patterns]) -> Iterator[Patterns]:
    remaining_count = _MAX_INPUT_PATTERNS
    for batch in batches:
        yield from batch[:remaining_count].iter_chunks()
        if (remaining_count := remaining_count - len(batch)) <= 0:
            return


def _get_preceding_filters(trial: Trial) -> list[Filter]:
    return list(
        itertools.takewhile(
            lambda candidate: type(candidate) is not trial.cls, trial.recipe.filters
        )
    )


def _build_stream(trial: Trial) -> _Stream:
    harness = create_harness(trial)
    stream = _limit_batches(trial.explore(harness.problem))
    for preceding in harness.problem.filters[: len(_get_preceding_filters(trial))]:
        stream = preceding.apply(stream)
    batches = [batch for batch in stream if len(batch)]
    require_enough(to_records(batches), "a pattern from the search and the earlier filters")
    return _Stream(harness, batches)


def _apply_filter(trial: Trial, batches: Sequence[Patterns]) -> list[Patterns]:
    bound = trial.configured_component.bind(trial.get_cached(_build_stream).harness.problem)
    kept = [batch for batch in bound.apply(iter(batches)) if len(batch)]
    stats: dict[str, Any] = {}
    bound.amend(stats)
    serialize_json(stats, "amend")
    for batch in kept:
        arrays = {"support": batch.support, "quality": batch.quality, **batch.metrics}
        for name, values in arrays.items():
            if values is not None and len(values) != len(batch):
                raise AssertionError(
                    f"a batch of {len(batch)} patterns has {len(values)} of {name}"
                )
    return kept


def _compute_output(trial: Trial) -> list[Patterns]:
    return require_enough(
        _apply_filter(trial, trial.get_cached(_build_stream).copy_batches()),
        "a pattern that the filter keeps",
    )


@law(Filter)
def filters_invent_nothing(trial: Trial) -> None:
    """Each output pattern is an input pattern with the same support, and occurs once. Only a filter
    that binds to the problem may output others, and their metrics must be correct.
    """
    harness, batches = trial.get_cached(_build_stream)
    inputs = {record.words: record for record in to_records(batches, None)}
    output = to_records(trial.get_cached(_compute_output), None)
    seen: set[str] = set()
    for record in output:
        require(record.identity not in seen, f"{record} is output twice")
        seen.add(record.identity)
        if record.space is not batches[0].space:
            rows = len(compute_covered_rows(record.words, record.space))
            require(rows == record.support, f"{record} covers {rows} rows")
        elif record.words in inputs:
            require(
                record.support == inputs[record.words].support,
                f"{inputs[record.words]} is output as {record}",
            )
        else:
            require(
                trial.cls.bind is not Filter.bind,
                f"{record} is in the output, but not in the input",
            )
            require_correct_metrics(
                harness, [record], is_scored="ranked" not in trial.configured_component.offers
            )


@law(Filter)
def filters_keep_the_ranking(trial: Trial) -> None:
    """Ranked input yields ranked output. A filter that offers "ranked" may sort by any one metric
    instead.
    """
    output = to_records(trial.get_cached(_compute_output), None)
    if "ranked" in trial.configured_component.offers:
        columns: list[list[Any]] = [
            [record.metrics[name] for record in output] for name in output[0].metrics
        ]
        columns += [[record.support for record in output], [record.quality for record in output]]
        numeric = (values for values in columns if np.asarray(values).dtype.kind in "iuf")
        is_sorted = any(
            len(set(values)) > 1 and sorted(values) in (values, values[::-1]) for values in numeric
        )
        if is_sorted or len(output) == 1:
            return
    elif not any(
        "ranked" in component.offers
        for component in (trial.recipe.search, *_get_preceding_filters(trial))
    ):
        raise NotClaimed("the patterns do not arrive ranked")
    require_ranked(output)


@law(Filter)
def limit_and_floor_hold(trial: Trial) -> None:
    """It keeps just the first `limit()` patterns, and none below `floor()`."""
    stream = trial.get_cached(_build_stream)
    bound, output = (
        trial.configured_component.bind(stream.harness.problem),
        to_records(trial.get_cached(_compute_output), None),
    )
    limit, floor = bound.limit(), bound.floor()
    if limit is None and floor == -np.inf:
        raise NotClaimed("it states no limit and no floor")
    for record in output:
        require(
            record.quality is None or record.quality >= floor,
            f"floor() is {floor}, but it keeps {record}",
        )
    if limit is not None:
        first = [str(record) for record in to_records(stream.batches, limit)]
        require_same(first, list(map(str, output)), (f"among the first {limit}", "in its output"))


@law(Filter)
def holding_out_keeps_rows_whole(trial: Trial) -> None:
    """`hold_out` returns a subset of the task's rows, in order, and the same ones each time."""
    task = trial.task
    first, second = (trial.configured_component.hold_out(task) for _ in range(2))
    require_same(
        _format_task_rows(first),
        _format_task_rows(second),
        ("in one choice of rows", "in the next"),
    )
    expected = task.take(np.flatnonzero(np.isin(task.source_rows, first.source_rows)))
    require_same(
        _format_task_rows(expected),
        _format_task_rows(first),
        ("in those rows of the task", "after hold_out"),
    )


def _format_output(trial: Trial, batches: Sequence[Patterns]) -> list[str]:
    if issubclass(trial.cls, Filter):
        return format_batches(_apply_filter(trial, batches))
    metrics = trial.configured_component.summarise(batches, trial.recipe)
    serialize_json(metrics, "summarise")
    return [
        f"{name} = {serialize_json({name: value}, 'summarise')}" for name, value in metrics.items()
    ]


@law(Summary)
def summaries_can_be_stored(trial: Trial) -> None:
    """`summarise` returns a dict of JSON values."""
    _format_output(trial, trial.get_cached(_build_stream).copy_batches())


@law(Filter, Summary)
def batching_changes_nothing(trial: Trial) -> None:
    """The outcome repeats, however the patterns are split into batches."""
    stream = trial.get_cached(_build_stream)
    expected = require_enough(_format_output(trial, stream.copy_batches()), "some output")
    require_same(expected, _format_output(trial, stream.copy_batches()), ("once", "the next time"))
    for size in (1, 7):
        labels = ("from whole batches", f"from batches of {size}")
        require_same(expected, _format_output(trial, stream.copy_batches(size)), labels)


@law(Filter, Summary)
def input_is_left_alone(trial: Trial) -> None:
    """It overwrites no array of a batch, since other batches and the search share them."""
    batches = trial.get_cached(_build_stream).copy_batches()
    before = format_batches(batches)
    _format_output(trial, batches)
    require_same(before, format_batches(batches), ("in the input", "there afterwards"))


@law(Filter, Summary)
def no_patterns_are_no_error(trial: Trial) -> None:
    """A search may find nothing."""
    trial.get_cached(_build_stream)
    with report_exceptions("with no batch, it"):
        _format_output(trial, [])


def _format_task_rows(task: Task) -> list[str]:
    """Return the rows, targets and weights of `task` as strings, without its features."""
    weights = None if task.weights is None else task.weights.tolist()
    return [
        f"{task.rows} rows",
        f"{task.positives} positives",
        *(f"row {row + 1}" for row in task.source_rows.tolist()),
        *format_cells(task.targets),
        *(f"the weight {weight}" for weight in weights or ()),
    ]


@law(Preparation)
def preparations_keep_the_rows(trial: Trial) -> None:
    """The task that it returns has the same rows, targets and weights, and well-formed columns."""
    prepared, _ = trial.configured_component.apply(trial.task)
    require_same(_format_task_rows(trial.task), _format_task_rows(prepared), ("before", "after"))
    require_well_formed(prepared.data)


@law(Preparation)
def preparations_repeat(trial: Trial) -> None:
    """It does not modify its input task, and returns the same columns and JSON stats each time."""
    task = trial.task.take(np.arange(trial.task.rows))
    before, outcomes = format_cells(task.data.columns), []
    for _ in range(2):
        prepared, metrics = trial.configured_component.apply(task)
        require_same(
            before, format_cells(task.data.columns), ("in the given task", "there afterwards")
        )
        outcomes.append([serialize_json(metrics, "apply"), *format_cells(prepared.data.columns)])
    first, second = outcomes
    require_same(first, second, ("once", "the next time"))
