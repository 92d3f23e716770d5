"""Laws for searches. Some also apply to a search's nested components, such as MCTS policies."""

import itertools
import math

from patmine.hooks.component import Component
from patmine.patterns.batch import Patterns
from patmine.patterns.compiled_space import evaluate
from patmine.runtime.workers import Workers
from patmine.search.search import Exploration, Search
from patmine.testing.errors import NotClaimed, UntestedError, require
from patmine.testing.languages import get_pattern_length, require_long_pattern
from patmine.testing.laws import (
    is_different,
    is_greater,
    law,
    require_enough,
    require_same,
    serialize_json,
)
from patmine.testing.sample_patterns import (
    Harness,
    PatternRecord,
    create_harness,
    format_batches,
    sample_steps,
    search_breadth_first,
    to_records,
)
from patmine.testing.trial import Trial

_MAX_COMPARED_PATTERNS = 300
_MAX_ENUMERATION_ITERATIONS = 100_000


def _is_search_component(trial: Trial) -> bool:
    return issubclass(trial.cls, Search) or trial.is_nested


def _run_search(trial: Trial) -> tuple[Harness, list[Patterns]]:
    harness = create_harness(trial)
    return harness, require_enough(trial.explore(harness.problem), "a pattern from the search")


def _get_records(trial: Trial) -> list[PatternRecord]:
    return to_records(trial.get_cached(_run_search)[1])


def _format_results(trial: Trial) -> list[str]:
    return format_batches(trial.get_cached(_run_search)[1])


def require_correct_metrics(
    harness: Harness, records: list[PatternRecord], *, is_scored: bool
) -> None:
    """Check each record's support, and its quality if `is_scored`, against its cover."""
    judge = harness.compile_space().judge if is_scored and harness.problem.measure else None
    for record in records:
        candidate = harness.create_candidate(record.words)
        rows = len(harness.read_rows(candidate.cover))
        require(rows == record.support or not harness.counts_rows, f"{record} covers {rows} rows")
        if judge is not None and record.quality is not None and evaluate(judge, candidate):
            expected = candidate.quality
            require(
                not is_different(record.quality, expected),
                f"{record} has the quality {expected:.12g}",
            )


def require_ranked(records: list[PatternRecord]) -> None:
    for record in records:
        require(
            record.quality is not None and not math.isnan(record.quality),
            f"{record} has no quality",
        )
    for record, next_record in itertools.pairwise(records):
        require(
            (record.quality or 0) >= (next_record.quality or 0),
            f"{record} comes before {next_record}",
        )


@law(Component, when=_is_search_component)
def figures_are_true(trial: Trial) -> None:
    """Each support is that of the pattern's cover; in a ranking, so is each quality."""
    harness = trial.get_cached(_run_search)[0]
    records = [record for record in trial.get_cached(_get_records) if record.space is harness.space]
    if not records:
        raise NotClaimed("its results are not patterns of the language")
    require_correct_metrics(harness, records, is_scored="ranked" in trial.recipe.search.offers)


@law(Component, when=_is_search_component)
def a_seed_repeats(trial: Trial) -> None:
    """Two runs with one seed and one number of iterations find the same."""
    require_same(
        trial.get_cached(_format_results), _rerun_search(trial), ("in one run", "in the next")
    )


def _rerun_search(trial: Trial, slice_size: int = 64) -> list[str]:
    return format_batches(trial.explore(trial.problem(), slice_size))


@law(Component, when=_is_search_component)
def slicing_changes_nothing(trial: Trial) -> None:
    """The result is the same however the iterations are shared among calls of `advance`."""
    for slice_size in (1, 10**6):
        labels = ("in slices of 64 iterations", f"in slices of {slice_size}")
        require_same(trial.get_cached(_format_results), _rerun_search(trial, slice_size), labels)


@law(
    Search,
    when=lambda trial: trial.cls.uses_workers and not trial.declares_ability("offers", "ranked"),
)
def workers_change_nothing(trial: Trial) -> None:
    """An enumeration that runs to its end lists the same with any number of workers."""
    serial, parallel = (_enumerate_patterns(trial, count) for count in (1, 2))
    require_same(require_enough(serial, "a pattern"), parallel, ("with one worker", "with two"))


def _enumerate_patterns(trial: Trial, count: int) -> list[str]:
    completion_flags: list[bool] = []
    with Workers(count) as workers:
        problem = trial.problem().with_workers(workers)
        batches = trial.explore(
            problem,
            4096,
            lambda search: completion_flags.append(search.complete),
            _MAX_ENUMERATION_ITERATIONS,
        )
    if not any(completion_flags):
        raise UntestedError(
            f"it needs data on which {_MAX_ENUMERATION_ITERATIONS:,} iterations end the search"
        )
    return sorted(format_batches(batches))


@law(Search)
def slices_are_kept(trial: Trial) -> None:
    """`advance(n)` does at most n iterations, and overwrites no batch that was drained."""
    search, slice_size = trial.recipe.search.start(trial.problem()), 3
    drained: list[tuple[Patterns, list[str]]] = []
    for _ in range(20):
        start_iteration = search.iterations
        search.advance(slice_size)
        iteration_count = search.iterations - start_iteration
        require(
            0 <= iteration_count <= slice_size,
            f"advance({slice_size}) took iterations from {start_iteration} to {search.iterations}",
        )
        drained += [(batch, format_batches([batch])) for batch in search.drain()]
        if search.complete:
            break
    for batch, snapshot in drained:
        require_same(
            snapshot, format_batches([batch]), ("when its batch is drained", "some slices later")
        )


@law(Search)
def patterns_come_once(trial: Trial) -> None:
    """No pattern is found twice."""
    seen: dict[str, int] = {}
    for position, record in enumerate(trial.get_cached(_get_records), 1):
        first = seen.setdefault(record.identity, position)
        require(first == position, f"{record} is both pattern {first} and pattern {position}")


@law(Search, offers="ranked")
def ranking_is_ranked(trial: Trial) -> None:
    """Patterns come best first, and `best` is never better than the first of them."""
    best_records: list[PatternRecord] = []

    def on_slice(search: Exploration) -> None:
        best_records.extend(to_records(filter(None, [search.best()])))

    records = require_enough(
        to_records(trial.explore(trial.problem(), on_slice=on_slice), None), "a pattern"
    )
    require_ranked(records)
    for best_record in best_records:
        is_lost = is_greater(best_record.quality or 0, records[0].quality or 0)
        require(
            not is_lost, f"best() returned {best_record}, but the result starts with {records[0]}"
        )


@law(Search)
def min_support_is_kept(trial: Trial) -> None:
    """No pattern has a support below `min_support`."""
    supports = sorted({record.support for record in trial.get_cached(_get_records)})
    if trial.get_cached(_get_records)[0].space is not trial.get_cached(_run_search)[0].space:
        raise NotClaimed("its results are not patterns of the language")
    if len(supports) < 2:
        raise NotClaimed("all the patterns that it finds here have one support")
    for min_support in {supports[len(supports) // 2], supports[0] + 1}:
        problem = trial.problem(min_support=min_support, min_support_fraction=None)
        for record in to_records(trial.explore(problem)):
            require(
                record.support >= min_support,
                f"under min_support = {min_support} it finds {record}",
            )


@law(Search)
def max_length_is_kept(trial: Trial) -> None:
    """No pattern is longer than `max_length`."""
    unlimited = to_records(trial.explore(trial.problem(max_length=None)))
    require_long_pattern(
        get_pattern_length(record.space, record.words)
        for record in require_enough(unlimited, "a pattern")
    )
    for limit in (1, 2):
        for record in to_records(trial.explore(trial.problem(max_length=limit))):
            length = get_pattern_length(record.space, record.words) or 0
            require(
                length <= limit, f"under max_length = {limit} it finds {record}, of length {length}"
            )


@law(Search)
def quality_bound_holds(trial: Trial) -> None:
    """No pattern's quality exceeds a `quality_bound` reported at any iteration."""
    harness, bounds = create_harness(trial), dict[int, float]()

    def on_slice(search: Exploration) -> None:
        if (bound := search.guarantees().get("quality_bound")) is not None:
            bounds[search.iterations] = min(bound, bounds.get(search.iterations, math.inf))

    records = to_records(trial.explore(harness.problem, 1, on_slice))
    if not bounds:
        raise NotClaimed("it reports no quality_bound")
    qualities = {
        record.words: record.quality or 0.0 for record in records if record.space is harness.space
    }
    if "steps" in harness.offers:
        judge = harness.compile_space().judge
        for words in [
            *search_breadth_first(harness, _MAX_COMPARED_PATTERNS)[0],
            *(step.child for step in sample_steps(harness)),
        ]:
            if evaluate(judge, candidate := harness.create_candidate(words)):
                qualities[words] = candidate.quality
    best = max(
        require_enough(qualities, "a pattern to compare with the bound"), key=qualities.__getitem__
    )
    for iteration, bound in bounds.items():
        require(
            not (math.isnan(bound) or is_greater(qualities[best], bound)),
            f"at iteration {iteration} the bound is {bound:.12g}, "
            f"but {harness.format_pattern(best)} has the quality {qualities[best]:.12g}",
        )


@law(Search)
def stats_can_be_stored(trial: Trial) -> None:
    """`stats` and `guarantees` return JSON after any slice."""

    def on_slice(search: Exploration) -> None:
        serialize_json(search.stats(), "stats()")
        serialize_json(search.guarantees(), "guarantees()")

    trial.explore(trial.problem(), on_slice=on_slice)
