"""Runs a recipe in three steps: `load_dataset`, `build_problem` and `execute`."""

import contextlib
import importlib
import math
import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import attrs

from patmine.common.logs import logger
from patmine.common.signals import cancel_on_interrupt, handle_termination
from patmine.data.dataset import Dataset
from patmine.data.task import Task
from patmine.hooks.registry import Registry
from patmine.recipe.loading import LoadedRecipe, Overrides, RecipeSource, load_recipe
from patmine.recipe.model import DataOptions, Recipe
from patmine.results.result import Result
from patmine.results.schema import Provenance, RunStats
from patmine.runner.auto_support import resolve_support
from patmine.runner.reading import compute_checksum, read_data
from patmine.runner.stream import Run, RunPlan
from patmine.runner.task_builder import apply_population, build_task
from patmine.runtime.clock import Stopwatch
from patmine.runtime.context import RunContext, open_context
from patmine.runtime.executor import open_workers
from patmine.search.limit_filter import LimitFilter
from patmine.search.problem import Problem


def run(
    recipe: RecipeSource,
    data: object = None,
    *,
    overrides: Overrides = (),
    plugins: Iterable[object] = (),
    progress: bool = False,
) -> Result:
    """Run a recipe: a path, a shipped recipe's name, or a mapping.

    `data` is a path or a data frame, and replaces the recipe's. `overrides` maps dotted keys to
    values, as `--set` does. `plugins` adds modules or objects with hooks to the installed ones.
    Ctrl-C ends the search and returns the patterns found so far. Bad input raises `InputError`.
    """
    registry = Registry(plugins)
    loaded = load_recipe(recipe, data, overrides, registry)
    frame = None if isinstance(data, str | os.PathLike) else data
    with start_run(loaded, registry, frame=frame, progress=progress) as active_run:
        result = active_run.collect()
    # SIGINT may arrive after the last pattern.
    return attrs.evolve(result, stopped="interrupt") if active_run.is_cancelled else result


@contextlib.contextmanager
def start_run(
    loaded: LoadedRecipe, registry: Registry, *, frame: object = None, progress: bool = False
) -> Iterator[Run]:
    """Compose `load_dataset`, `build_problem` and `execute` in a new `RunContext`."""
    recipe = loaded.recipe
    with loaded.locate_errors():
        workers = open_workers(recipe.workers, registry)
        with open_context(workers, recipe.budget.memory_bytes, progress=progress) as context:
            plan = build_problem(recipe, load_dataset(recipe, registry, frame), context)
            with execute(plan, registry) as active_run:
                yield active_run


@attrs.frozen(eq=False)
class LoadedDataset:
    """A dataset, the `data` section with the reader that produced it, and its provenance."""

    dataset: Dataset
    data: DataOptions
    provenance: Mapping[str, Any]


def load_dataset(recipe: Recipe, registry: Registry, frame: object = None) -> LoadedDataset:
    """Read `frame`, or else the recipe's file. The result can serve any number of runs."""
    dataset, data = read_data(recipe, frame, registry)
    provenance = Provenance(versions=registry.get_versions(), data_sha256=compute_checksum(dataset))
    return LoadedDataset(dataset, data, provenance)


def build_problem(recipe: Recipe, source: LoadedDataset, context: RunContext) -> RunPlan:
    """Prepare and index the dataset of `source`. This starts the clock of `context`."""
    components = [component for _, component in recipe.iter_components()]
    if recipe.workers != 1 and not any(getattr(c, "uses_workers", False) for c in components):
        logger.warning("%r runs on one thread", recipe.search.name)
    for module in ("numpy.ma", "numpy.random"):  # Import them before the clock starts.
        importlib.import_module(module)
    context.deadline.clock = Stopwatch()
    context.deadline.seconds = recipe.budget.seconds or math.inf
    dataset, provenance = source.dataset, source.provenance
    row_count, row_names, files = dataset.rows, dataset.get_row_names(), dataset.files
    recipe, task = build_task(attrs.evolve(recipe, data=source.data), dataset)
    del source, dataset  # The task has reordered copies of the columns.
    context.workers.require_plugins(component for _, component in recipe.iter_components())
    kernel_stats = RunStats(search_seconds=0.0, rows=row_count, rows_mined=task.rows)
    if task.positives:
        kernel_stats["positives"] = task.positives
    stats: dict[str, Any] = dict(kernel_stats)
    for preparation in recipe.prepare:
        task, preparation_stats = preparation.apply(task)
        task, stats = (
            apply_population(task, recipe),
            stats | preparation_stats,
        )  # Columns may be dropped.
    if task.support_unit != "rows":
        stats |= RunStats(support_unit=task.support_unit)
    recipe, task = resolve_support(recipe, task, context)
    return RunPlan(bind_problem(recipe, task, context), recipe, provenance, stats, row_names, files)


@contextlib.contextmanager
def execute(plan: RunPlan, registry: Registry | None = None) -> Iterator[Run]:
    """Start the search of `plan`. It advances as the patterns of the yielded `Run` are read.

    Within the block, SIGINT, SIGTERM and SIGHUP cancel the search; see `patmine.common.signals`.
    The `Result` keeps `registry` for its writers and readers; by default, the installed plugins.
    """
    context = plan.problem.context
    exploration = plan.recipe.search.start(plan.problem)
    with (
        handle_termination(cancel_event=context.cancel_event),
        cancel_on_interrupt(context.cancel_event),
    ):
        yield Run(plan, exploration, registry)


def bind_problem(recipe: Recipe, full_task: Task, context: RunContext) -> Problem:
    """Bind the recipe's language and filters to the rows of `full_task` that are not held out."""
    deadline = context.deadline
    task = full_task = attrs.evolve(full_task, deadline=deadline)
    for unbound_filter in recipe.filters:
        task = unbound_filter.hold_out(task)
    space = recipe.language.bind(task)
    # The search gets at least half of the budget, however long indexing took.
    deadline.seconds = max(deadline.seconds, deadline.clock.seconds + deadline.seconds / 2)
    problem = Problem(
        task,
        space,
        recipe.measure,
        recipe.seed,
        context,
        language=recipe.language,
        full_task=None if task is full_task else full_task,
    )
    filters = [unbound.bind(problem) for unbound in recipe.filters]
    if task.limits:  # Also last, because a filter may rewrite or add patterns.
        filters = [LimitFilter(task.limits), *filters, LimitFilter(task.limits)]
    return attrs.evolve(problem, filters=filters)
