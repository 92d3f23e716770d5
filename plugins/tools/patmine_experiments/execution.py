"""Runs one recipe on a loaded dataset, and serializes the outcome."""

import contextlib
import logging
import math
import threading
import traceback
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import attrs

from patmine import InputError, Result
from patmine.common import suppress_logs
from patmine.recipe import LoadedRecipe
from patmine.results import iter_json_chunks
from patmine.runner import LoadedDataset, build_problem, execute
from patmine.runtime import open_context, open_workers
from patmine_experiments.memory_budget import PartialBudgetExhaustedError
from patmine_experiments.sources import replace_paths
from patmine_experiments.subsampling import Subsample

FORMAT = 1


@attrs.frozen
class Job:
    """One run. `path_copies` maps each file that is unreachable from this process to its copy."""

    loaded: LoadedRecipe
    subsample: Subsample
    count: bool
    path_copies: Mapping[Path, Path] = attrs.field(factory=dict)

    def run(
        self,
        source: LoadedDataset,
        cancel_event: threading.Event | None = None,
        *,
        progress: bool = False,
    ) -> Result:
        """Return the result of `patmine run`. Raise `KeyboardInterrupt` if it is cancelled."""
        return self._run(source, self.loaded.recipe.budget.memory_bytes, cancel_event, progress)

    def run_with_partial_budget(
        self, source: LoadedDataset, reserved_bytes: float, cancel_event: threading.Event | None
    ) -> Result:
        """Run on `source`, leaving `reserved_bytes` of `budget.memory` to concurrent runs.

        Raise `PartialBudgetExhaustedError` if the remainder does not suffice.
        """
        budget_bytes = self.loaded.recipe.budget.memory_bytes
        max_bytes = None if budget_bytes is None else budget_bytes - reserved_bytes
        with suppress_logs(_is_memory_limit_warning), contextlib.suppress(MemoryError):
            result = self._run(source, max_bytes, cancel_event, progress=False)
            if result.stats.get("limit") != "memory":
                return result
        raise PartialBudgetExhaustedError

    def _run(
        self,
        source: LoadedDataset,
        max_memory_bytes: float | None,
        cancel_event: threading.Event | None,
        progress: bool,
    ) -> Result:
        if cancel_event is not None and cancel_event.is_set():
            raise KeyboardInterrupt
        recipe = replace_paths(self.loaded.recipe, lambda path: self.path_copies.get(path, path))
        if self.subsample != Subsample():
            provenance = {**source.provenance, "take": attrs.asdict(self.subsample)}
            source = LoadedDataset(
                self.subsample.apply(source.dataset, recipe), source.data, provenance
            )
        with (
            self.loaded.locate_errors(),
            open_context(
                open_workers(recipe.workers),
                max_memory_bytes,
                cancel_event=cancel_event,
                progress=progress,
            ) as context,
        ):
            plan = build_problem(recipe, source, context)
            with execute(plan) as run:
                result = run.count_patterns() if self.count else run.collect()
            if context.workers.failure is not None:
                raise context.workers.failure
        if run.is_cancelled:
            raise KeyboardInterrupt
        originals = {copy: path for path, copy in self.path_copies.items()}
        stored_recipe = replace_paths(plan.recipe, lambda path: originals.get(path, path))
        return attrs.evolve(result, recipe=stored_recipe.to_dict())


def _is_memory_limit_warning(record: logging.LogRecord) -> bool:
    return getattr(record, "limit", None) == "memory"


class RunFailure(NamedTuple):
    message: str
    traceback: str

    @classmethod
    def from_exception(cls, error: BaseException) -> "RunFailure":
        prefix = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
        return cls(f"{prefix}{error}", "".join(traceback.format_exception(error)))


class SerializedRun(NamedTuple):
    """The chunks of a run's JSON document, and the same document without its patterns."""

    chunks: Iterable[bytes]
    summary: str


def serialize_run(result: Result, labels: Mapping[str, Any]) -> SerializedRun:
    """Serialize `result` lazily, with a last key `run` for the `labels` and the table's metrics."""
    is_scored = len(result) and result[0].quality is not None
    qualities = [p.quality for p in result if p.quality is not None] if is_scored else []
    history = result.stats.get("history") if "count" in result.stats else None
    metrics = {
        "best_quality": max(qualities, default=history[-1]["quality"] if history else None),
        "mean_quality": sum(qualities) / len(qualities) if qualities else None,
        "sum_quality": sum(qualities) if qualities else None,
        "count": result.stats.get("count", len(result)),
        "seconds": result.stats["search_seconds"],
    }
    metrics = {name: None if v and math.isnan(v) else v for name, v in metrics.items()}
    measure = (result.recipe["measure"] or {}).get("use")
    run = {"format": FORMAT, **labels, "measure": measure, "figures": metrics}
    summary = "".join(iter_json_chunks(attrs.evolve(result, patterns=()), run=run))
    return SerializedRun(map(str.encode, iter_json_chunks(result, run=run)), summary)
