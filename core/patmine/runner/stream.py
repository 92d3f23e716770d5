"""A running search, as a lazy stream of filtered patterns."""

import functools
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO, cast

import attrs
import numpy as np
from numpy.typing import NDArray

from patmine.common.logs import logger
from patmine.hooks.registry import Registry
from patmine.patterns.batch import Patterns
from patmine.patterns.space import Space
from patmine.recipe.budget import BudgetLimit, parse_byte_size
from patmine.recipe.model import Recipe
from patmine.results.pattern import Pattern, PatternList, PatternStream
from patmine.results.result import Result
from patmine.results.schema import RunStats, RunStatus
from patmine.runner.empty_result import report_empty_result
from patmine.runner.loop import run_search_loop
from patmine.runner.progress import ProgressTracker
from patmine.search.problem import Problem
from patmine.search.search import Exploration

_MAX_EAGER_PATTERN_COUNT = 1000  # A longer result builds each `Pattern` on demand.


@attrs.frozen(eq=False)
class RunPlan:
    """A problem, with the resolved recipe and the metadata of its result."""

    problem: Problem
    recipe: Recipe
    provenance: Mapping[str, Any]
    stats: Mapping[str, Any]
    row_names: Sequence[str] | None
    files: Sequence[Path]


class Run:
    """A running search. Consume it once, through `patterns`, `collect` or `count_patterns`."""

    def __init__(self, plan: RunPlan, exploration: Exploration, registry: Registry | None) -> None:
        self.provenance, self.stats = dict(plan.provenance), dict(plan.stats)
        self._kernel_stats = cast(RunStats, self.stats)  # A typed view; plugins add other keys.
        self._get_registry = functools.cache(lambda: registry or Registry())
        self.files = plan.files
        self.stopped: RunStatus = "budget"
        self._recipe, self._problem, self._row_names = plan.recipe, plan.problem, plan.row_names
        self._context, self._exploration = plan.problem.context, exploration
        self._get_written_bytes: Callable[[], int] = int

    @functools.cached_property
    def recipe(self) -> dict[str, Any]:
        return self._recipe.to_dict()

    @property
    def is_cancelled(self) -> bool:
        return self._context.cancel_event.is_set()

    @property
    def registry(self) -> Registry:
        return self._get_registry()

    @property
    def space(self) -> Space:
        return self._problem.space

    @property
    def patterns(self) -> Iterable[Pattern]:
        return PatternStream(
            self._iter_output_batches([] if self._recipe.summaries else None),
            self._problem.task.cleaning,
        )

    def collect(self, max_count: int | None = None) -> Result:
        """Return the result. Stop reading once it has more than `max_count` patterns."""
        batches: list[Patterns] = []
        pattern_count = 0
        for batch in self._iter_output_batches(batches):
            pattern_count += len(batch)
            if max_count is not None and pattern_count > max_count:
                break
        patterns = PatternList(batches, self._problem.task.cleaning)
        return self._build_result(
            patterns if pattern_count > _MAX_EAGER_PATTERN_COUNT else tuple(patterns), batches
        )

    def limit_file_size(self, file: BinaryIO) -> None:
        """Apply `budget.disk` to `file`, unless it is a pipe or a terminal."""
        if file.seekable():
            start_offset = file.tell()
            self._get_written_bytes = lambda: file.tell() - start_offset

    def count_patterns(self) -> Result:
        pattern_count = sum(map(len, self._iter_filtered_batches()))
        self._kernel_stats["count"] = pattern_count
        return self._build_result((), [])

    def _build_result(self, patterns: Sequence[Pattern], batches: Sequence[Patterns]) -> Result:
        masks = _MembershipMasks(
            batches,
            (self._problem.full_task or self._problem.task).source_rows,
            self._kernel_stats["rows"],
        )
        arguments = (self.recipe, self.provenance, self.stopped, self.stats, patterns, masks)
        return Result(
            *arguments,
            self._row_names,
            self.space,
            get_registry=self._get_registry,
            measure=self._recipe.measure,
            task=self._problem.full_task or self._problem.task,
        )

    def _iter_output_batches(self, retained_batches: list[Patterns] | None) -> Iterator[Patterns]:
        for batch in self._iter_filtered_batches(self._recipe.budget.output):
            if retained_batches is not None:
                retained_batches.append(batch)
            yield batch
        for summary in self._recipe.summaries:
            self.stats |= summary.summarise(
                list(_iter_chunks(retained_batches or [])), self._recipe
            )

    def _iter_filtered_batches(self, max_count: int | None = None) -> Iterator[Patterns]:
        stopwatch = self._problem.clock
        stream = (
            _iter_chunks(self._iter_search_batches())
            if self._recipe.filters
            else self._iter_search_batches()
        )
        for bound_filter in self._problem.filters:
            stream = bound_filter.apply(stream)
        stream = report_empty_result(
            stream, self._recipe, self._problem, self._exploration, self._kernel_stats
        )
        write_seconds, remaining_count = 0.0, sys.maxsize if max_count is None else max_count
        disk = self._recipe.budget.disk
        for batch in map(self._problem.add_conclusions, filter(len, stream)):
            if disk is not None and self._get_written_bytes() >= parse_byte_size(disk):
                self._stop_at("disk")
                break
            start_seconds = stopwatch.seconds
            if remaining_count:
                yield (
                    batch[:remaining_count]
                    if "positives" in self._kernel_stats
                    else _drop_positives(batch[:remaining_count])
                )
            write_seconds += stopwatch.seconds - start_seconds
            if (remaining_count := remaining_count - len(batch)) < 0:
                self._stop_at("output")
                break
        for bound_filter in self._problem.filters:
            bound_filter.amend(self.stats)
        if self.is_cancelled:
            self.stopped = "interrupt"
        if (failure := self._context.workers.failure) is not None:
            self._kernel_stats["failure"] = str(failure)
            logger.error("%s; the result contains the patterns found until then", failure)
        self._kernel_stats.setdefault("iterations", self._exploration.iterations)
        self._kernel_stats["search_seconds"] = stopwatch.seconds - write_seconds

    def _iter_search_batches(self) -> Iterator[Patterns]:
        search = self._exploration
        progress = ProgressTracker(search, self._context)
        stop_reason = yield from run_search_loop(
            search, self._recipe.budget, self._context, progress.update
        )
        self._context.status_line.close()
        self.stats |= {"iterations": search.iterations} | search.guarantees() | search.stats()
        if history := progress.finish():
            self._kernel_stats["history"] = history
        if stop_reason == "complete" or stop_reason == "interrupt":
            self.stopped = stop_reason
        else:
            self._stop_at(stop_reason)
        yield from search.found()

    def _stop_at(self, limit: BudgetLimit) -> None:
        self._context.status_line.close()
        self.stopped, self._kernel_stats["limit"] = "budget", limit
        # A ranking search normally ends at its time or iteration limit.
        if limit not in {"iterations", "seconds"} or "ranked" not in self._recipe.search.offers:
            logger.warning(
                "the search stopped at budget.%s = %s, so the output is partial; "
                "raise that limit, or constraints.min_support",
                limit,
                getattr(self._recipe.budget, limit),
                extra={"limit": limit},
            )


def _iter_chunks(batches: Iterable[Patterns]) -> Iterator[Patterns]:
    return (chunk for batch in batches for chunk in batch.iter_chunks())


def _drop_positives(batch: Patterns) -> Patterns:
    metrics = {name: values for name, values in batch.metrics.items() if name != "positives"}
    return attrs.evolve(batch, metrics=metrics)


@attrs.frozen(eq=False)
class _MembershipMasks:
    """Yields each batch's membership masks, in the row order of the user's table."""

    batches: Sequence[Patterns]
    source_rows: NDArray[np.intp]  # [task rows]
    row_count: int

    def __call__(self) -> Iterator[NDArray[np.bool_]]:
        is_in_order = np.array_equal(self.source_rows, np.arange(self.row_count))
        for batch in _iter_chunks(self.batches):
            masks = batch.space.members(batch.covers())
            if not is_in_order:
                task_order_masks, masks = masks, np.zeros((len(batch), self.row_count), bool)
                masks[:, self.source_rows] = task_order_masks
            yield masks
